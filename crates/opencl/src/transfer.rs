//! Moves pictures between a caller's views and the device's padded rows.

use std::ops::Range;

use pixgraph_ir::{View, ViewMut};

use crate::{
    driver::{DeviceMemory, Queue, Rows},
    fault::{Fault, Result},
    layout::Layout,
};

fn rows(layout: &Layout, host_pitch: usize, first_picture: usize, pictures: usize) -> Rows {
    Rows {
        count: layout.rows * pictures,
        row_bytes: layout.row_bytes,
        host_pitch,
        device_pitch: layout.pitch,
        device_row: layout.rows * first_picture,
    }
}

/// Copies some pictures of a view to the start of a buffer. The driver reads the view's own memory
/// wherever it can, since that memory may be pinned.
pub(crate) fn upload(
    queue: &Queue,
    view: &View<'_>,
    pictures: Range<usize>,
    buffer: &DeviceMemory,
    layout: &Layout,
) -> Result<()> {
    let [picture_stride, row_stride, ..] = view.strides();
    let host_pitch = match layout.rows {
        1 => Some(layout.row_bytes),
        _ => usize::try_from(row_stride).ok(),
    };
    let host_pitch =
        host_pitch.filter(|&pitch| pitch >= layout.row_bytes && view.has_packed_rows());
    let from = |picture| &view.bytes()[view.offset([picture, 0, 0, 0])..];
    if let Some(pitch) = host_pitch.filter(|pitch| (pitch * layout.rows) as isize == picture_stride)
    {
        return queue.write(
            buffer,
            rows(layout, pitch, 0, pictures.len()),
            from(pictures.start),
        );
    }
    for (slot, picture) in pictures.enumerate() {
        if let Some(pitch) = host_pitch {
            queue.write(buffer, rows(layout, pitch, slot, 1), from(picture))?;
        } else {
            let packed = view
                .picture(picture)
                .to_tensor()
                .map_err(|cause| Fault::Memory(cause.to_string()))?;
            queue.write(
                buffer,
                rows(layout, layout.row_bytes, slot, 1),
                packed.bytes(),
            )?;
        }
    }
    Ok(())
}

/// Copies the pictures at the start of a buffer to their places in a view.
pub(crate) fn download(
    queue: &Queue,
    view: &mut ViewMut<'_>,
    pictures: Range<usize>,
    buffer: &DeviceMemory,
    layout: &Layout,
) -> Result<()> {
    // An output's rows are evenly spaced, across its planar channels and its pictures too.
    let rows = rows(layout, view.strides()[1].unsigned_abs(), 0, pictures.len());
    let start = view.offset([pictures.start, 0, 0, 0]);
    queue.read(buffer, rows, &mut view.bytes_mut()[start..])
}
