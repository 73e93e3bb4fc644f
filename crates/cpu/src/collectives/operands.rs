//! What a collective reads: the planes and lists that earlier steps made.

use pixgraph_ir::{Budget, Id, List, ListId, PlaneId, Reused, Stop, collective::Flow};

use crate::memory::{Memory, Picture};

/// The most planes that a collective reads at once: the two pyramids of optical flow.
pub(super) const MOST_PLANES: usize = 2 * Flow::MOST_LEVELS;

/// What a run knows beside its inputs.
#[derive(Clone, Copy)]
pub(crate) struct Setting<'a> {
    /// The lists that the run before left as state.
    pub earlier_lists: &'a [List],
    /// See [`Job::first_picture`](pixgraph_scheduler::Job::first_picture).
    pub first_picture: usize,
}

/// What earlier steps made of one picture.
#[derive(Clone, Copy)]
pub(super) struct Operands<'a> {
    pub memory: &'a Memory<'a>,
    pub setting: Setting<'a>,
    pub picture: usize,
    lists: &'a [List],
    budget: &'a Budget,
}

impl<'a> Operands<'a> {
    pub fn new(
        memory: &'a Memory<'a>,
        lists: &'a [List],
        setting: Setting<'a>,
        picture: usize,
        budget: &'a Budget,
    ) -> Self {
        Self {
            memory,
            setting,
            picture,
            lists,
            budget,
        }
    }

    /// A whole list, with the items of all pictures.
    pub fn list(self, id: ListId) -> &'a List {
        &self.lists[id.index()]
    }

    /// The rows of a plane. They are copied to `packed` if its elements are not side by side.
    pub fn rows(self, plane: PlaneId, packed: &'a mut Reused<u64>) -> Result<Picture<'a>, Stop> {
        self.memory.rows(plane, self.picture, packed, self.budget)
    }

    /// Calls `work` with the rows of several planes.
    pub fn with_rows(
        self,
        planes: &[PlaneId],
        packed: &'a mut [Reused<u64>],
        work: impl FnOnce(&[Picture<'a>]) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let mut each = planes
            .iter()
            .zip(packed)
            .map(|(&plane, packed)| self.rows(plane, packed));
        let Some(first) = each.next() else {
            return work(&[]);
        };
        let mut all = [first?; MOST_PLANES];
        for (slot, rows) in all[1..].iter_mut().zip(each) {
            *slot = rows?;
        }
        work(&all[..planes.len()])
    }
}
