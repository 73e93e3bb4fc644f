//! The one buffer of numbers that a run's kernels read: tables, filters, surplus arguments and records.

use std::borrow::Cow;

use pixgraph_ir::{Element, Numbers};
use rustc_hash::FxHashMap as HashMap;

use crate::{
    fault::{Fault, Result},
    layout::ALIGNMENT,
    pool::Buffer,
    run::Run,
    staging::{self, Piece},
};

/// Rows of words, each at an aligned place. Places are counted in words.
#[derive(Default)]
pub(crate) struct Constants<'a> {
    rows: Vec<Piece<Cow<'a, [u32]>>>,
    /// The place of each borrowed row, by its address and its length.
    places: HashMap<(usize, usize), usize>,
    bytes: usize,
}

impl<'a> Constants<'a> {
    /// Appends a row, and says where it starts.
    pub fn add(&mut self, words: impl Into<Cow<'a, [u32]>>) -> usize {
        let (start, host) = (self.bytes, words.into());
        let bytes = size_of_val(&*host);
        self.rows.push(Piece { start, bytes, host });
        self.bytes += bytes.next_multiple_of(ALIGNMENT);
        start / 4
    }

    /// The place of a row that is added only once, however many kernels and items ask for it.
    pub fn shared(&mut self, words: &'a [u32]) -> usize {
        let (key, next) = ((words.as_ptr().addr(), words.len()), self.bytes / 4);
        match *self.places.entry(key).or_insert(next) {
            place if place == next => self.add(words),
            place => place,
        }
    }

    /// The same for a table.
    pub fn numbers(&mut self, numbers: &'a Numbers) -> usize {
        self.shared(match numbers {
            Numbers::Ints(values) => bytemuck::cast_slice(values),
            Numbers::Floats(values) => bytemuck::cast_slice(values),
        })
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Copies them to a buffer of at least [`Constants::bytes`].
    pub fn upload(mut self, run: &Run, buffer: &Buffer) -> Result<()> {
        if i32::try_from(self.bytes).is_err() {
            let detail = "the graph's tables take more than 2 GiB";
            return Err(Fault::Refused(detail.to_owned()));
        }
        staging::upload(run, buffer, &mut self.rows, |words, staged| {
            staged.copy_from_slice(bytemuck::cast_slice(words));
        })
    }
}

/// The first numbers of a table as the row of a plane, which holds samples of the plane's own type.
pub(crate) fn as_plane(table: &Numbers, element: Element, width: usize) -> Vec<u32> {
    let mut row = vec![0; (width * element.size()).div_ceil(4)];
    let samples = bytemuck::cast_slice_mut::<u32, u8>(&mut row).chunks_exact_mut(element.size());
    for (x, sample) in samples.enumerate().take(width) {
        table.get(x).store(element, sample);
    }
    row
}
