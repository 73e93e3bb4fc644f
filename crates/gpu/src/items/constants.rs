//! The constants of a batch: those of each binding, and the records and guides of its launches.

use std::borrow::Cow;

use foldhash::HashMap;

use crate::{
    binding::Binding,
    fault::{Fault, Result},
    layout::ALIGNMENT,
    memory::Buffer,
    run::Run,
    transfer::staging::{self, Piece},
};

/// Rows of words, each at an aligned place. Places are counted in words.
#[derive(Default)]
pub(super) struct BatchConstants<'a> {
    rows: Vec<Piece<Cow<'a, [u32]>>>,
    places: HashMap<*const Binding, usize>,
    pub bytes: usize,
}

impl<'a> BatchConstants<'a> {
    /// Appends a row, and says where it starts.
    pub fn add(&mut self, words: impl Into<Cow<'a, [u32]>>) -> usize {
        let (start, host) = (self.bytes, words.into());
        let bytes = size_of_val(&*host);
        self.rows.push(Piece { start, bytes, host });
        self.bytes += bytes.next_multiple_of(ALIGNMENT);
        start / 4
    }

    /// Where the constants of a binding start. They are added once, however many items share it.
    pub fn place_of(&mut self, binding: &'a Binding) -> usize {
        if let Some(&place) = self.places.get(&std::ptr::from_ref(binding)) {
            return place;
        }
        let place = self.add(&binding.constants.words);
        self.places.insert(binding, place);
        place
    }

    pub fn upload(mut self, run: &Run, buffer: &Buffer) -> Result<()> {
        if i32::try_from(self.bytes).is_err() {
            return Err(Fault::Memory("the tables take more than 2 GiB".to_owned()));
        }
        staging::upload(run, buffer, &mut self.rows, |words, staged| {
            staged.copy_from_slice(bytemuck::cast_slice(words));
        })
    }
}
