//! What the pictures of a plane or a list are.

use crate::{Collective, Id, ListId, Program};

/// The pictures that a plane or a list has.
///
/// The axes of a program form a tree, with `Joined` at its root. Each picture has one *owner* on every axis above its
/// own, as a crop has its frame, and may read that owner's planes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum BatchAxis {
    /// One picture for the whole batch.
    Joined,
    /// Those of the inputs.
    #[default]
    Given,
    /// One for each item of a list. How many there are is known only during the run.
    Items(ListId),
}

impl BatchAxis {
    /// Whether the number of its pictures is known only during the run.
    pub fn is_of_items(self) -> bool {
        matches!(self, Self::Items(_))
    }
}

impl Program {
    /// An axis, and then each above it.
    pub fn axes_from(&self, axis: BatchAxis) -> impl Iterator<Item = BatchAxis> + Clone {
        std::iter::successors(Some(axis), |axis| match *axis {
            BatchAxis::Joined => None,
            BatchAxis::Given => Some(BatchAxis::Joined),
            BatchAxis::Items(list) => Some(self.lists[list].batch_axis),
        })
    }

    /// Of two axes, the one whose pictures can read those of both.
    pub fn finer_axis(&self, a: BatchAxis, b: BatchAxis) -> Option<BatchAxis> {
        let reads = |&(reader, source): &(_, _)| self.axes_from(reader).any(|axis| axis == source);
        [(a, b), (b, a)]
            .into_iter()
            .find(reads)
            .map(|(reader, _)| reader)
    }

    /// The axis with a picture for each item of a list. Lists that differ only in their columns share it.
    pub fn axis_of_items(&self, mut list: ListId) -> BatchAxis {
        while let Collective::Compute(formulas) = &self.lists[list].source {
            list = formulas.list;
        }
        BatchAxis::Items(list)
    }

    /// The pictures that a plan counts on an axis. On one of items, its sizes are for each item.
    pub fn planned_pictures(&self, axis: BatchAxis) -> usize {
        match axis {
            BatchAxis::Given => self.batch,
            BatchAxis::Joined | BatchAxis::Items(_) => 1,
        }
    }
}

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
