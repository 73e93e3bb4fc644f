//! A plan as a Graphviz drawing. Nodes go by number, so a user's names stand only in quoted labels.

use std::{collections::BTreeMap, fmt};

use foldhash::HashMap;

use super::Explanation;
use crate::printable::printable;

pub(super) struct Dot<'a>(pub &'a Explanation);

/// Graphviz reads escapes and entities even within quotes.
fn escaped(text: &str) -> String {
    let text = printable(text).replace('\\', "\\\\").replace('"', "\\\"");
    text.replace('&', "&amp;")
}

impl Dot<'_> {
    fn nodes(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // A node of several steps is drawn in its last.
        let mut group_of = HashMap::default();
        for (number, group) in (1..).zip(self.0.groups()) {
            group_of.extend(group.nodes.into_iter().map(|name| (name, number)));
        }
        let mut members = BTreeMap::<usize, String>::new();
        for (id, node) in self.0.nodes.iter().enumerate() {
            let (name, operator, result) = (escaped(&node.name), node.operator, &node.result);
            writeln!(f, "  n{id} [label=\"{name}\\n{operator}\\n{result}\"];")?;
            if let Some(&number) = group_of.get(node.name.as_str()) {
                *members.entry(number).or_default() += &format!(" n{id};");
            }
        }
        members.iter().try_for_each(|(number, ids)| {
            writeln!(
                f,
                "  subgraph cluster_{number} {{ label=\"group {number}\";{ids} }}"
            )
        })
    }

    fn edges(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.0.nodes.iter().map(|node| node.name.as_str());
        let ids: HashMap<&str, usize> = names.zip(0..).collect();
        let without_port = |name: &str| ids.get_key_value(name.rsplit_once('.')?.0);
        let find = |name: &str| ids.get_key_value(name).or_else(|| without_port(name));
        let fills = self.0.fills().into_iter();
        let borders: HashMap<_, _> = fills.map(|f| ((f.of, f.reader), f.mode)).collect();
        let graph = self.0.pipeline.graph();
        for (reader, node) in graph.nodes() {
            for (&of, from) in node.inputs().filter_map(find) {
                let border = borders.get(&(of, reader)).map_or("", String::as_str);
                writeln!(f, "  n{from} -> n{} [label=\"{border}\"];", ids[reader])?;
            }
        }
        (graph.outputs().filter_map(find))
            .try_for_each(|(_, id)| writeln!(f, "  n{id} [peripheries=2];"))
    }
}

impl fmt::Display for Dot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "digraph pipeline {{\n  node [shape=box];")?;
        self.nodes(f)?;
        self.edges(f)?;
        writeln!(f, "}}")
    }
}
