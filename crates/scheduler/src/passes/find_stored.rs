//! Finds the part of each plane that other steps read. A plane's own group may need much more of it.

use pixgraph_ir::{IdVec, PlaneId, Rect};

use super::{Context, find_needed::part_read, walk::sinks};
use crate::{Plan, Step};

pub(super) fn run(plan: &mut Plan, _: &Context<'_>) {
    plan.stored = regions(plan);
}

pub(super) fn regions(plan: &Plan) -> IdVec<PlaneId, Rect> {
    let (program, mut stored) = (&plan.program, plan.needed.map(|_| Default::default()));
    let collectives = plan
        .schedule
        .steps
        .iter()
        .filter_map(|step| plan.collective(step));
    let whole = collectives.flat_map(|collective| collective.planes());
    for &plane in sinks(program).flatten().chain(whole) {
        stored[plane] = plan.needed[plane];
    }
    for step in &plan.schedule.steps {
        let Step::Group(stages) = step else { continue };
        for &stage in stages {
            let bodies = program.planes[stage].body().into_iter();
            let reads = (bodies.flat_map(|body| body.instrs.values()))
                .filter_map(|instr| part_read(instr, plan.needed[stage], program));
            for (source, part) in reads.filter(|(source, _)| stages.binary_search(source).is_err())
            {
                stored[source] = part.union(stored[source]);
            }
        }
    }
    stored
}
