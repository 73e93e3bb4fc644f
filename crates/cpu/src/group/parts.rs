//! Cuts a group into parts that pass no rows to each other, where they run faster one after the other.

use std::collections::{BTreeMap, BTreeSet};

use pixgraph_ir::PlaneId;
use pixgraph_scheduler::Home;

use super::{Setting, alike, inline::body_of};

/// A part that is so many times smaller than another would only keep that from taking many rows in a call.
const TINY_SHARE: usize = 64;

/// Parts of one kind stay together, and so share the rows that they read.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// It treats its channels alike, and stays alone. This is its first stage.
    Alike(PlaneId),
    Tiny,
    Other,
}

pub(super) fn of(group: &[PlaneId], setting: Setting<'_>) -> Vec<Vec<PlaneId>> {
    if alike::find(group, setting).is_some() {
        return vec![group.to_vec()];
    }
    let area = |part: &[PlaneId]| part.iter().map(|&s| setting.plan.needed(s).area()).max();
    let least_area = area(group).map(|largest| largest / TINY_SHARE);
    let mut kinds = BTreeMap::<Kind, Vec<PlaneId>>::new();
    for part in connected(group, setting) {
        let kind = match alike::find(&part, setting) {
            Some(_) => Kind::Alike(part[0]),
            None if area(&part) < least_area => Kind::Tiny,
            None => Kind::Other,
        };
        kinds.entry(kind).or_default().extend(part);
    }
    kinds.values_mut().for_each(|stages| stages.sort_unstable());
    kinds.into_values().collect()
}

/// Stages are connected where one reads the other, or both are channels of one output.
fn connected(group: &[PlaneId], setting: Setting<'_>) -> Vec<Vec<PlaneId>> {
    let program = setting.plan.program();
    let mut parts = Vec::<Vec<PlaneId>>::new();
    for &stage in group {
        let channels = match setting.plan.home(stage) {
            Home::Output { output, .. } => &program.outputs[output].planes[..],
            _ => &[],
        };
        let related: BTreeSet<_> = body_of(stage, program)
            .sources()
            .chain(channels.iter().copied())
            .collect();
        let joined = parts.extract_if(.., |part| part.iter().any(|plane| related.contains(plane)));
        let mut part: Vec<_> = joined.flatten().chain([stage]).collect();
        part.sort_unstable();
        parts.push(part);
    }
    parts
}
