//! Which picture each item of a list belongs to, during a run.

use crate::{BatchAxis, Id, ListId, Program};

/// The pictures of each axis in one run on the host.
#[derive(Default)]
pub struct Owners {
    given: usize,
    /// For each list whose items are an axis, the picture that each item belongs to.
    of_items: Vec<Vec<u32>>,
}

impl Owners {
    /// Begins a run on so many pictures.
    pub fn reset(&mut self, given: usize) {
        self.given = given;
    }

    /// Makes the items of a list an axis, from how many each picture has.
    pub fn open(&mut self, list: ListId, counts: impl Iterator<Item = usize>) {
        let len = self.of_items.len().max(list.index() + 1);
        self.of_items.resize_with(len, Vec::new);
        let owners = &mut self.of_items[list.index()];
        owners.clear();
        for (picture, count) in (0..).zip(counts) {
            owners.extend(std::iter::repeat_n(picture, count));
        }
    }

    /// The number of pictures on an axis.
    pub fn count(&self, axis: BatchAxis) -> usize {
        match axis {
            BatchAxis::Joined => 1,
            BatchAxis::Given => self.given,
            BatchAxis::Items(list) => self.of_items[list.index()].len(),
        }
    }

    /// The picture on the axis `to` that owns one on `from`. It is 0 if `to` is not above `from`.
    #[inline]
    pub fn owner(
        &self,
        program: &Program,
        mut from: BatchAxis,
        mut picture: usize,
        to: BatchAxis,
    ) -> usize {
        while from != to {
            let BatchAxis::Items(list) = from else {
                return 0;
            };
            (from, picture) = (
                program.lists[list].batch_axis,
                self.of_items[list.index()][picture] as usize,
            );
        }
        picture
    }
}
