//! Moves pictures between a caller's views and the device's padded rows.
//!
//! | the view | how |
//! | --- | --- |
//! | on the device, and laid out as kernels need it | not at all: see [`in_place`] |
//! | on the device, with any other strides | by a kernel, in [`strided`] |
//! | on the host, and small or pinned | by the driver, from its own memory |
//! | any other | through pinned memory, which the host's threads fill or empty, in [`staging`] |

mod host;
mod resident;
pub(crate) mod staging;
mod strided;

use pixgraph_ir::{View, ViewMut};

use crate::{
    fault::Result,
    layout::{ALIGNMENT, Layout},
    memory::Buffer,
    run::Run,
};

/// A view, and the padded rows that stand for it in a buffer. Its pictures follow each other there.
pub(crate) struct Paired<V> {
    pub view: V,
    pub start: usize,
    pub layout: Layout,
}

impl<V> Paired<V> {
    /// A view that has a buffer to itself, as [`upload`] and [`download`] take it.
    pub fn alone(view: V, layout: Layout) -> Vec<Self> {
        vec![Self {
            view,
            start: 0,
            layout,
        }]
    }
}

/// Copies views to their places, which are in the buffer's order.
pub(crate) fn upload(run: &Run, buffer: &Buffer, all: Vec<Paired<View<'_>>>) -> Result<()> {
    run.budget.check()?;
    let (on_device, on_host): (Vec<_>, _) =
        all.into_iter().partition(|it| it.view.device().is_some());
    // The host's come first, since their transfers overwrite the gaps between them.
    host::upload(run, buffer, &on_host)?;
    strided::copy(run, buffer, &on_device, strided::Direction::Inward)
}

/// Copies places to their views.
pub(crate) fn download(run: &Run, buffer: &Buffer, all: Vec<Paired<ViewMut<'_>>>) -> Result<()> {
    let (mut on_device, mut on_host) = (Vec::new(), Vec::new());
    for paired @ Paired { start, layout, .. } in all {
        match paired.view.on_device() {
            Some(view) => on_device.push(Paired {
                view,
                start,
                layout,
            }),
            None => on_host.push(paired),
        }
    }
    strided::copy(run, buffer, &on_device, strided::Direction::Outward)?;
    host::download(run, buffer, on_host)
}

/// Whether kernels can use a view on the device as it is. They may read the padding of any row, and write that of
/// an output.
pub(crate) fn in_place(view: &View<'_>, layout: &Layout, is_output: bool) -> bool {
    let (Some(device), shape) = (view.device(), view.shape()) else {
        return false;
    };
    let [picture, row, column, channel] = view.strides();
    let steps_by = |len: usize, stride: isize, bytes: usize| len == 1 || stride == bytes as isize;
    let has_our_rows = match layout.rows > shape.height() {
        true => {
            steps_by(shape.width(), column, layout.pixel_bytes)
                && channel == (layout.pitch * shape.height()) as isize
        }
        false => view.has_packed_rows(),
    };
    let [first, last] = [0, shape.batch() - 1].map(|picture| view.offset([picture, 0, 0, 0]));
    has_our_rows
        && steps_by(shape.height(), row, layout.pitch)
        && (shape.batch() == 1 || picture >= 0 && picture % ALIGNMENT as isize == 0)
        && (device.address + first).is_multiple_of(ALIGNMENT)
        && last + layout.picture_bytes() <= device.len
        && (!is_output || layout.row_bytes == layout.pitch)
}
