//! Makes the readers of equal stages read the first of them, so that two nodes that both take a
//! gradient share it. The later ones stay in the program, with no reader.

use foldhash::HashMap;
use pixgraph_ir::{IdVec, PlaneId};

use super::{Target, rename, sinks};
use crate::Plan;

pub(super) fn run(plan: &mut Plan, _: &Target<'_>) {
    let program = &mut plan.program;
    let mut is_sink = program.planes.map(|_| false);
    sinks(program).flatten().for_each(|&p| is_sink[p] = true);
    let mut names: IdVec<PlaneId, PlaneId> = program.planes.ids().collect();
    let mut first = HashMap::default();
    for (id, plane) in program.planes.ids().zip(program.planes.values_mut()) {
        rename::in_source(&mut plane.source, &names);
        if let (Some(body), false) = (plane.body(), is_sink[id]) {
            names[id] = *first
                .entry((plane.extent, plane.element, body))
                .or_insert(id);
        }
    }
    rename::in_results(program, &names);
}
