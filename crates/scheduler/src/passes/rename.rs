//! Points the readers of planes and lists at others, for the passes that merge or insert some.

use pixgraph_ir::{BatchAxis, Collective, IdVec, ListId, PlaneId, Program, Source};

/// Renames the planes that one plane reads.
pub(super) fn in_source(source: &mut Source, names: &IdVec<PlaneId, PlaneId>) {
    match source {
        Source::Input { .. } | Source::Table(_) | Source::State(_) => {}
        Source::Collective(collective) => planes_in(collective, names),
        Source::Stage(body) => body.rename_sources(|plane| names[plane]),
    }
}

/// Renames the planes that a collective reads.
pub(super) fn planes_in(collective: &mut Collective, names: &IdVec<PlaneId, PlaneId>) {
    for plane in collective.planes_mut() {
        *plane = names[*plane];
    }
}

/// Renames the lists that a collective reads.
pub(super) fn lists_in(collective: &mut Collective, names: &IdVec<ListId, ListId>) {
    for list in collective.lists_mut() {
        *list = names[*list];
    }
}

/// Renames the list whose items are an axis.
pub(super) fn axis(axis: &mut BatchAxis, names: &IdVec<ListId, ListId>) {
    if let BatchAxis::Items(list) = axis {
        *list = names[*list];
    }
}

/// Renames the planes that lists, outputs and states name.
pub(super) fn in_results(program: &mut Program, names: &IdVec<PlaneId, PlaneId>) {
    let lists = program.lists.values_mut().iter_mut();
    let outputs = program.outputs.iter_mut();
    let states = program.states.values_mut().iter_mut();
    (lists.flat_map(|list| list.source.planes_mut()))
        .chain(outputs.flat_map(|output| &mut output.planes))
        .chain(states.map(|state| &mut state.next))
        .for_each(|plane| *plane = names[*plane]);
}
