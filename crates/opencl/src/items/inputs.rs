//! The inputs of a batch of items, in one buffer. One that several items share is there once.

use pixgraph_ir::{Element, Shape, View, ViewMut};
use rustc_hash::FxHashMap as HashMap;

use super::staging::{self, Piece};
use crate::{fault::Result, layout::ALIGNMENT, pool::Buffer, run::Run};

/// The address of a view's first sample, and how the others follow. Views with the same have the same pixels.
type Identity = (usize, [isize; 4], Shape, Element);

/// Where each input starts in the buffer.
#[derive(Default)]
pub(super) struct Inputs {
    starts: HashMap<Identity, usize>,
    pub bytes: usize,
}

/// The pictures that are still to be uploaded.
pub(super) struct Pictures<'a>(Vec<Piece<View<'a>>>);

fn identity(view: &View<'_>) -> Identity {
    let address = view.bytes().as_ptr().addr() + view.offset([0; 4]);
    (address, view.strides(), view.shape(), view.element())
}

fn pitch(view: &View<'_>) -> usize {
    let row_bytes = view.shape().width() * view.shape().channels() * view.element().size();
    row_bytes.next_multiple_of(ALIGNMENT)
}

impl Inputs {
    /// Lays the distinct views one after another.
    pub fn place<'a>(views: impl Iterator<Item = View<'a>>) -> (Self, Pictures<'a>) {
        let (mut this, mut pictures) = (Self::default(), Vec::new());
        for view in views {
            this.starts.entry(identity(&view)).or_insert_with(|| {
                let (first, bytes) = (this.bytes, pitch(&view) * view.shape().height());
                for picture in 0..view.shape().batch() {
                    let (start, host) = (this.bytes, view.picture(picture));
                    pictures.push(Piece { start, bytes, host });
                    this.bytes = start.saturating_add(bytes);
                }
                first
            });
        }
        (this, Pictures(pictures))
    }

    pub fn start(&self, view: &View<'_>) -> usize {
        let start = self.starts.get(&identity(view));
        *start.expect("every input that is read has been placed")
    }
}

impl Pictures<'_> {
    pub fn upload(mut self, run: &Run, buffer: &Buffer) -> Result<()> {
        let _span = tracing::info_span!("upload").entered();
        run.budget.check()?;
        staging::upload(run, buffer, &mut self.0, |view, staged| {
            let own = view.shape();
            let interleaved = Shape::new(own.width(), own.height(), own.channels());
            ViewMut::from_padded_bytes(staged, view.element(), interleaved, pitch(view))
                .expect("a piece has room for its picture")
                .copy_from(view);
        })
    }
}
