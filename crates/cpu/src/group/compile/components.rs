//! Cuts a step into groups that pass no rows to each other, where those run faster one after the other.

use std::collections::{BTreeMap, BTreeSet};

use pixgraph_ir::PlaneId;
use pixgraph_scheduler::Home;

use super::{Compiler, alike, inline::body_of};

/// A component with so many times fewer pixels than the largest counts as tiny.
const TINY_SHARE: usize = 64;

/// Components of one kind stay together, and so share the input rows that they read.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ComponentKind {
    /// It treats its channels alike, which pays only in a group of its own. This is its first stage.
    Alike(PlaneId),
    /// Beside the others, it would keep pointwise loops from taking many rows in a call.
    Tiny,
    Other,
}

pub(super) fn of(stages: &[PlaneId], cx: &Compiler<'_>) -> Vec<Vec<PlaneId>> {
    let components = connected(stages, cx);
    if components.len() == 1 || alike::find(stages, cx).is_some() {
        return vec![stages.to_vec()];
    }
    let largest_of = |stages: &[PlaneId]| {
        let by_area = (stages.iter().copied()).max_by_key(|&stage| cx.plan.needed(stage).area());
        by_area.expect("a component has a stage")
    };
    let is_tiny = |component: &[PlaneId]| {
        let both = [largest_of(component), largest_of(stages)];
        cx.guards.ask_plan(cx.plan, both, |plan, [own, largest]| {
            plan.needed(own).area() < plan.needed(largest).area() / TINY_SHARE
        })
    };
    let mut kinds = BTreeMap::<ComponentKind, Vec<PlaneId>>::new();
    for component in components {
        let kind = match alike::find(&component, cx) {
            Some(_) => ComponentKind::Alike(component[0]),
            None if is_tiny(&component) => ComponentKind::Tiny,
            None => ComponentKind::Other,
        };
        kinds.entry(kind).or_default().extend(component);
    }
    kinds.values_mut().for_each(|stages| stages.sort_unstable());
    kinds.into_values().collect()
}

/// Two stages are connected if one reads the other, or if both are channels of one output.
fn connected(stages: &[PlaneId], cx: &Compiler<'_>) -> Vec<Vec<PlaneId>> {
    let mut components = Vec::<Vec<PlaneId>>::new();
    for &stage in stages {
        let channels = match cx.plan.home(stage) {
            Home::Output { output, .. } => &cx.program.outputs[output].planes[..],
            _ => &[],
        };
        let sources = body_of(stage, cx.program).sources();
        let related: BTreeSet<_> = sources.chain(channels.iter().copied()).collect();
        let touched = components.extract_if(.., |other| other.iter().any(|p| related.contains(p)));
        let mut joined: Vec<_> = touched.flatten().chain([stage]).collect();
        joined.sort_unstable();
        components.push(joined);
    }
    components
}
