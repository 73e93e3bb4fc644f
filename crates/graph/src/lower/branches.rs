//! Finds the nodes that only serve branches which a `Choose` does not take.
//!
//! The scheduler would drop their stages, but each item would pay for lowering them, and their draws would multiply the
//! templates.

use std::collections::BTreeMap;

use crate::{
    Graph, Node, ParamValue,
    field::{Field, Natural, Scope},
};

/// Which branches are lowered.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Branching {
    All,
    Taken,
}

/// For each input and node, whether neither an output nor a state needs it.
pub(super) fn untaken(graph: &Graph, params: &BTreeMap<&str, &ParamValue>) -> Vec<bool> {
    let mut is_skipped = vec![true; graph.inputs.len() + graph.nodes.len()];
    let states = graph.nodes().filter(|(_, node)| node.remembers());
    let mut names = Vec::from_iter(graph.outputs().chain(states.map(|(name, _)| name)));
    while let Some(name) = names.pop() {
        let Some((entry, _)) = graph
            .order()
            .names
            .resolve(name)
            .filter(|&(entry, _)| is_skipped[entry])
        else {
            continue;
        };
        is_skipped[entry] = false;
        let node = entry
            .checked_sub(graph.inputs.len())
            .and_then(|position| graph.nodes[position].item.as_ref());
        match node.and_then(|node| taken(node, params)) {
            Some(branch) => names.push(branch),
            None => names.extend(node.into_iter().flat_map(Node::inputs)),
        }
    }
    is_skipped
}

/// The name that a `Choose` takes, unless the node has a mistake.
fn taken<'n>(node: &'n Node, params: &BTreeMap<&str, &ParamValue>) -> Option<&'n str> {
    let index = node.field("index").filter(|_| node.is_choice())?;
    let index = Scope::empty("index", |scope| {
        Natural::read(index, &Scope { params, ..*scope })
    })
    .ok()?;
    node.field("inputs")?.items()?.get(index)?.as_text()
}
