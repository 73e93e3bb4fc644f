//! A round: the pictures of the batch that run together, with every plane and list that their steps have made.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::{BatchAxis, Budget, IdVec, List, ListId, Owners, PlaneId, Program, View};

use super::grid::Grid;

/// What a run leaves for the next, for each state and each of its pictures.
#[derive(Default)]
pub(super) struct States {
    pub planes: Vec<Vec<Arc<Grid>>>,
    pub lists: Vec<Vec<List>>,
}

pub(super) struct Round<'a> {
    pub program: &'a Program,
    pub inputs: &'a [View<'a>],
    pub earlier: &'a States,
    pub budget: &'a Arc<Budget>,
    /// The position of its first picture among those of the job.
    pub first: usize,
    /// The position of the job's first picture in the caller's batch.
    job_start: usize,
    pub owners: Owners,
    /// For each plane, each of its pictures.
    pub planes: IdVec<PlaneId, Vec<Arc<Grid>>>,
    /// For each list, a list for each of its pictures.
    pub lists: IdVec<ListId, Vec<List>>,
}

/// What one picture of a step can see.
#[derive(Clone, Copy)]
pub(super) struct RoundPicture<'a> {
    pub round: &'a Round<'a>,
    pub program: &'a Program,
    pub budget: &'a Arc<Budget>,
    axis: BatchAxis,
    /// Its position on that axis.
    pub number: usize,
}

impl<'a> RoundPicture<'a> {
    fn owner(&self, axis: BatchAxis) -> usize {
        self.round
            .owners
            .owner(self.program, self.axis, self.number, axis)
    }

    pub fn plane(&self, plane: PlaneId) -> &'a Grid {
        &self.round.planes[plane][self.owner(self.program.planes[plane].batch_axis)]
    }

    pub fn list(&self, list: ListId) -> &'a List {
        &self.round.lists[list][self.owner(self.program.lists[list].batch_axis)]
    }

    /// The item of a list that this is the picture of.
    pub fn item(&self, list: ListId) -> &'a [f64] {
        let axis = self.program.lists[list].batch_axis;
        let has_same_owner =
            |&number: &usize| Self { number, ..*self }.owner(axis) == self.owner(axis);
        // Its owner has at most as many items as its list is long, so a binary search finds the first.
        let (mut low, mut high) = (
            self.number.saturating_sub(self.list(list).items().len()),
            self.number,
        );
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if has_same_owner(&middle) {
                (low, middle)
            } else {
                (middle + 1, high)
            };
        }
        self.list(list).item(self.number - low)
    }

    /// The position of its frame in the caller's batch.
    pub fn frame_number(&self) -> usize {
        self.round.job_start + self.round.first + self.owner(BatchAxis::Given)
    }
}

impl<'a> Round<'a> {
    pub fn new(
        program: &'a Program,
        inputs: &'a [View<'a>],
        earlier: &'a States,
        budget: &'a Arc<Budget>,
        pictures: Range<usize>,
        job_start: usize,
    ) -> Self {
        let mut owners = Owners::default();
        owners.reset(pictures.len());
        Self {
            program,
            inputs,
            earlier,
            budget,
            first: pictures.start,
            job_start,
            owners,
            planes: program.planes.map(|_| Vec::new()),
            lists: program.lists.map(|_| Vec::new()),
        }
    }

    pub fn pictures(&self, axis: BatchAxis) -> impl Iterator<Item = RoundPicture<'_>> {
        let (program, budget) = (self.program, self.budget);
        (0..self.owners.count(axis)).map(move |number| RoundPicture {
            round: self,
            program,
            budget,
            axis,
            number,
        })
    }
}
