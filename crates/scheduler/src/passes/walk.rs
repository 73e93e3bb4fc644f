//! Goes through a program from its results back to its inputs.

use pixgraph_ir::{Id, ListId, MAX_INTERLEAVED, PlaneId, Program};

/// The stages that write results, in the sets that must share a step: the channels of an output, up to
/// [`MAX_INTERLEAVED`] at a time, and each next state alone.
pub(super) fn sinks(program: &Program) -> impl Iterator<Item = &[PlaneId]> {
    let outputs = (program.outputs.iter()).flat_map(|output| output.planes.chunks(MAX_INTERLEAVED));
    let states = program.states.values().iter();
    outputs.chain(states.map(|state| std::slice::from_ref(&state.next)))
}

#[derive(Clone, Copy)]
pub(super) enum Definition {
    Plane(PlaneId),
    List(ListId),
}

/// Every plane and list, each before all that it reads.
pub(super) fn last_to_first(program: &Program) -> impl Iterator<Item = Definition> {
    let mut lists = program.lists.iter().rev().peekable();
    let mut planes = program.planes.ids().rev().peekable();
    std::iter::from_fn(move || {
        let planes_left = planes.peek().map_or(0, |plane| plane.index() + 1);
        match lists.next_if(|(_, list)| list.planes_before >= planes_left) {
            Some((list, _)) => Some(Definition::List(list)),
            None => planes.next().map(Definition::Plane),
        }
    })
}
