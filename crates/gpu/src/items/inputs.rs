//! The inputs of a batch of items, in one buffer. One that several items share is there once.

use foldhash::HashMap;
use pixgraph_ir::{Element, Shape, View};

use crate::{Gpu, layout::Layout, transfer::Paired};

/// Equal for views of the same pixels: the handle of device memory, the first sample's place, and the strides, shape
/// and type. On the host there is no handle, and the place is an address.
type Identity = (Option<usize>, usize, [isize; 4], Shape, Element);

/// Where each input starts in the buffer.
#[derive(Default)]
pub(super) struct Inputs {
    starts: HashMap<Identity, usize>,
    pub bytes: usize,
}

fn identity(view: &View<'_>) -> Identity {
    let (handle, first) = match view.device() {
        Some(device) => (Some(Gpu::handle_of(device)), view.offset([0; 4])),
        None => (None, view.bytes().as_ptr().addr() + view.offset([0; 4])),
    };
    (handle, first, view.strides(), view.shape(), view.element())
}

impl Inputs {
    /// Lays the distinct views one after another, and gives them to be uploaded.
    pub fn place<'a>(views: impl Iterator<Item = View<'a>>) -> (Self, Vec<Paired<View<'a>>>) {
        let (mut this, mut distinct) = (Self::default(), Vec::new());
        for view in views {
            this.starts.entry(identity(&view)).or_insert_with(|| {
                let (start, layout) = (this.bytes, Layout::of_input(&view));
                let bytes = layout.picture_bytes().saturating_mul(view.shape().batch());
                this.bytes = start.saturating_add(bytes);
                distinct.push(Paired {
                    view,
                    start,
                    layout,
                });
                start
            });
        }
        (this, distinct)
    }

    pub fn start(&self, view: &View<'_>) -> usize {
        let start = self.starts.get(&identity(view));
        *start.expect("every input that is read has been placed")
    }
}
