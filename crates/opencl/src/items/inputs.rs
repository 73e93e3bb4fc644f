//! The inputs of a batch of items, in one buffer. One that several items share is there once.

use pixgraph_ir::{Shape, View, ViewMut};
use rustc_hash::FxHashMap as HashMap;

use crate::{
    fault::Result,
    layout::{ALIGNMENT, Layout},
    pool::Buffer,
    run::Run,
    staging::{self, Piece},
};

/// Where each input of each item lies.
#[derive(Default)]
pub(super) struct Inputs<'a> {
    /// For each input of the graph, and each item.
    places: Vec<Vec<Option<Place>>>,
    /// Each distinct picture.
    pictures: Vec<Piece<View<'a>>>,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
struct Place {
    start: usize,
    bytes: usize,
}

fn pitch(view: &View<'_>) -> usize {
    let row_bytes = view.shape().width() * view.shape().channels() * view.element().size();
    row_bytes.next_multiple_of(ALIGNMENT)
}

impl<'a> Inputs<'a> {
    /// Finds a place for each view that `is_read` by its item.
    pub fn place(items: &[&[View<'a>]], is_read: impl Fn(usize, usize) -> bool) -> Self {
        let (mut this, mut known) = (Self::default(), HashMap::default());
        // Input by input, so that the pictures of neighbouring items lie together, as a collective needs.
        for input in 0..items.iter().map(|views| views.len()).max().unwrap_or(0) {
            let places = items.iter().enumerate().map(|(item, views)| {
                let view = views.get(input).filter(|_| is_read(item, input))?;
                let address = view.bytes().as_ptr().addr() + view.offset([0; 4]);
                let identity = (address, view.shape(), view.strides(), view.element());
                Some(*known.entry(identity).or_insert_with(|| this.add(view)))
            });
            let places = places.collect();
            this.places.push(places);
        }
        this
    }

    fn add(&mut self, view: &View<'a>) -> Place {
        let (first, bytes) = (self.bytes, pitch(view) * view.shape().height());
        for picture in 0..view.shape().batch() {
            let (start, host) = (self.bytes, view.picture(picture));
            self.pictures.push(Piece { start, bytes, host });
            self.bytes = start.saturating_add(bytes);
        }
        Place {
            start: first,
            bytes: self.bytes - first,
        }
    }

    /// Where an item's input starts. It must have so many pictures of this layout.
    pub fn start(&self, item: usize, input: usize, pictures: usize, layout: &Layout) -> usize {
        let place = self.places[input][item].expect("an input that is read has a place");
        assert_eq!(
            place.bytes,
            pictures * layout.picture_bytes(),
            "a plan suits its inputs"
        );
        place.start
    }

    pub fn upload(&mut self, run: &Run, buffer: &Buffer) -> Result<()> {
        let _span = tracing::info_span!("upload").entered();
        run.budget.check()?;
        staging::upload(run, buffer, &mut self.pictures, |view, staged| {
            let own = view.shape();
            let interleaved = Shape::new(own.width(), own.height(), own.channels());
            ViewMut::from_padded_bytes(staged, view.element(), interleaved, pitch(view))
                .expect("a piece has room for its picture")
                .copy_from(view);
        })
    }
}
