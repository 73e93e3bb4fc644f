//! Makes the readers of equal stages or collectives read the first of them, so that two nodes that both
//! take a gradient or a histogram share it. The later ones stay in the program, with no reader.

use foldhash::HashMap;
use pixgraph_ir::{Collective, IdVec, ListId, PlaneId, Program, Source};

use super::{
    Context, rename,
    walk::{Definition, last_to_first, sinks},
};
use crate::{Plan, plan::Merged};

pub(super) fn run(plan: &mut Plan, cx: &Context<'_>) {
    let program = &mut plan.program;
    let mut is_sink = program.planes.map(|_| false);
    sinks(program).flatten().for_each(|&p| is_sink[p] = true);
    let order: Vec<_> = last_to_first(program).collect();
    let mut names: IdVec<PlaneId, PlaneId> = program.planes.ids().collect();
    let mut list_names: IdVec<ListId, ListId> = program.lists.ids().collect();
    let (mut stages, mut wholes) = (HashMap::default(), HashMap::default());
    let mut lists = HashMap::default();
    let mut planes_left = program.planes.values_mut().iter_mut();
    for definition in order.into_iter().rev() {
        match definition {
            Definition::Plane(id) => {
                let plane = planes_left.next().expect("each plane is defined once");
                rename::in_source(&mut plane.source, &names);
                rename::axis(&mut plane.batch_axis, &list_names);
                let kind = (plane.extent, plane.element, plane.batch_axis);
                match &mut plane.source {
                    Source::Stage(body) if !is_sink[id] => {
                        names[id] = *stages.entry((kind, &*body)).or_insert(id);
                    }
                    Source::Collective(whole) => {
                        rename::lists_in(whole, &list_names);
                        names[id] = *wholes.entry((kind, &*whole)).or_insert(id);
                    }
                    _ => {}
                }
            }
            Definition::List(id) => {
                let list = &mut program.lists[id];
                rename::planes_in(&mut list.source, &names);
                rename::lists_in(&mut list.source, &list_names);
                rename::axis(&mut list.batch_axis, &list_names);
                // A literal takes no work, so there is none to share.
                if !matches!(list.source, Collective::Literal(_)) {
                    list_names[id] = *lists
                        .entry((list.columns, list.batch_axis, list.source.clone()))
                        .or_insert(id);
                }
            }
        }
    }
    if names.iter().all(|(id, &name)| id == name) && list_names.iter().all(|(id, &name)| id == name)
    {
        return;
    }
    let merged = Merged { names, list_names };
    merged.rename_results(program);
    // The settings of a collective are no part of the structure, so guards check that merged ones stay equal.
    for (id, &name) in merged.names.iter().filter(|&(id, &name)| id != name) {
        if plan.program.planes[id].body().is_none() {
            cx.guards.ask_plan(plan, [id, name], |plan, [a, b]| {
                plan.program.planes[a].source == plan.program.planes[b].source
            });
        }
    }
    for (id, &name) in merged.list_names.iter().filter(|&(id, &name)| id != name) {
        cx.guards.ask_plan(plan, [id, name], |plan, [a, b]| {
            plan.program.lists[a].source == plan.program.lists[b].source
        });
    }
    plan.schedule_mut().merged = Some(merged);
}

impl Merged {
    /// Does the same to another program of the same structure.
    pub(super) fn apply(&self, program: &mut Program) {
        for plane in program.planes.values_mut() {
            rename::in_source(&mut plane.source, &self.names);
            rename::axis(&mut plane.batch_axis, &self.list_names);
            if let Source::Collective(whole) = &mut plane.source {
                rename::lists_in(whole, &self.list_names);
            }
        }
        for list in program.lists.values_mut() {
            rename::lists_in(&mut list.source, &self.list_names);
            rename::axis(&mut list.batch_axis, &self.list_names);
        }
        self.rename_results(program);
    }

    fn rename_results(&self, program: &mut Program) {
        rename::in_results(program, &self.names);
        for list in program
            .list_outputs
            .iter_mut()
            .chain(&mut program.list_states)
        {
            *list = self.list_names[*list];
        }
    }
}
