//! Runs one step on the pictures of a round.

use std::sync::Arc;

use pixgraph_ir::{Id, PlaneId, Scalar, Source, Stop};
use pixgraph_scheduler::{Plan, Step};

use super::{
    collectives,
    grid::Grid,
    instrs,
    round::{Round, RoundPicture},
};

pub(super) fn run(plan: &Plan, step: &Step, round: &mut Round<'_>) -> Result<(), Stop> {
    for &id in plan.reads(step).iter().chain(plan.computes(step)) {
        if round.planes[id].is_empty() {
            let pictures = round.pictures(round.program.planes[id].batch_axis);
            round.planes[id] = pictures
                .map(|picture| compute(id, &picture))
                .collect::<Result<_, _>>()?;
        }
    }
    if let Step::List(id) = *step {
        let definition = &round.program.lists[id];
        let lists = round
            .pictures(definition.batch_axis)
            .map(|picture| collectives::list(definition, &picture));
        round.lists[id] = lists.collect::<Result<_, _>>()?;
        round
            .owners
            .open(id, round.lists[id].iter().map(|list| list.items().len()));
    }
    Ok(())
}

fn compute(id: PlaneId, picture: &RoundPicture<'_>) -> Result<Arc<Grid>, Stop> {
    let (plane, round, budget) = (&picture.program.planes[id], picture.round, picture.budget);
    let grid = match &plane.source {
        &Source::Input { input, channel } => Grid::from_fn(plane, budget, |x, y| {
            let view = &round.inputs[input];
            Scalar::load(
                plane.element,
                &view.bytes()[view.offset([round.first + picture.number, y, x, channel])..],
            )
        }),
        &Source::Table(table) => Grid::from_fn(plane, budget, |x, _| {
            picture.program.tables[table].values.get(x)
        }),
        Source::State(state) => {
            return Ok(round.earlier.planes[state.index()][round.first + picture.number].clone());
        }
        Source::Collective(collective) => collectives::plane(collective, plane, picture),
        Source::Stage(body) => {
            let mut values = body.instrs.map(|_| Scalar::Int(0));
            Grid::from_fn(plane, budget, |x, y| {
                instrs::evaluate(body, [x, y], picture, &mut values)
            })
        }
    };
    grid.map(Arc::new)
}
