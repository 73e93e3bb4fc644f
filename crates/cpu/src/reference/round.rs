//! Runs steps on some pictures of the batch, and keeps every plane and list that they make.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::{
    BatchAxis, Budget, Id, IdVec, List, ListId, Owners, PlaneId, Program, Scalar, Source, Stop,
    View,
};
use pixgraph_scheduler::{Plan, Step};

use super::{Grid, States, collectives, instrs};

pub(super) struct Round<'a> {
    pub program: &'a Program,
    inputs: &'a [View<'a>],
    pub earlier: &'a States,
    pub budget: &'a Arc<Budget>,
    /// The position of its first picture among those of the job.
    pub first: usize,
    /// That of the job's first picture in the caller's batch.
    job_start: usize,
    owners: Owners,
    /// For each plane, each of its pictures.
    pub planes: IdVec<PlaneId, Vec<Arc<Grid>>>,
    /// For each list, a list for each of its pictures.
    pub lists: IdVec<ListId, Vec<List>>,
}

/// What one picture of a step can see.
#[derive(Clone, Copy)]
pub(super) struct Picture<'a> {
    pub round: &'a Round<'a>,
    pub program: &'a Program,
    pub budget: &'a Arc<Budget>,
    axis: BatchAxis,
    /// Its position on that axis.
    pub number: usize,
}

impl<'a> Picture<'a> {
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

    fn compute(&self, id: PlaneId) -> Result<Arc<Grid>, Stop> {
        let (plane, round, budget) = (&self.program.planes[id], self.round, self.budget);
        let grid = match &plane.source {
            &Source::Input { input, channel } => Grid::from_fn(plane, budget, |x, y| {
                let view = &round.inputs[input];
                Scalar::load(
                    plane.element,
                    &view.bytes()[view.offset([round.first + self.number, y, x, channel])..],
                )
            }),
            &Source::Table(table) => Grid::from_fn(plane, budget, |x, _| {
                self.program.tables[table].values.get(x)
            }),
            Source::State(state) => {
                return Ok(round.earlier.planes[state.index()][round.first + self.number].clone());
            }
            Source::Collective(collective) => collectives::plane(collective, plane, self),
            Source::Stage(body) => {
                let mut values = body.instrs.map(|_| Scalar::Int(0));
                Grid::from_fn(plane, budget, |x, y| {
                    instrs::evaluate(body, [x, y], self, &mut values)
                })
            }
        };
        grid.map(Arc::new)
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

    fn pictures(&self, axis: BatchAxis) -> impl Iterator<Item = Picture<'_>> {
        let (program, budget) = (self.program, self.budget);
        (0..self.owners.count(axis)).map(move |number| Picture {
            round: self,
            program,
            budget,
            axis,
            number,
        })
    }

    pub fn run(&mut self, plan: &Plan, step: &Step) -> Result<(), Stop> {
        for &id in plan.reads(step).iter().chain(plan.computes(step)) {
            if self.planes[id].is_empty() {
                let pictures = self.pictures(self.program.planes[id].batch_axis);
                self.planes[id] = pictures
                    .map(|picture| picture.compute(id))
                    .collect::<Result<_, _>>()?;
            }
        }
        if let Step::List(id) = *step {
            let definition = &self.program.lists[id];
            let lists = self
                .pictures(definition.batch_axis)
                .map(|picture| collectives::list(definition, &picture));
            self.lists[id] = lists.collect::<Result<_, _>>()?;
            self.owners
                .open(id, self.lists[id].iter().map(|list| list.items().len()));
        }
        Ok(())
    }
}
