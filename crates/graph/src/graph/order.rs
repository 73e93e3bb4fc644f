//! Resolves names, finds cycles, and puts each node after those that it reads.

use std::{
    collections::{HashMap, HashSet},
    fmt::Write,
};

use petgraph::{algo::kosaraju_scc, graph::DiGraph};

use super::{Graph, Named};
use crate::{
    Input, Node, Problem,
    error::{Faults, Offset},
    names::Names,
    syntax::{Kind, Tree},
    wording::shortened,
};

/// What a graph's names say, whatever the data. [`Names`] says what an *entry* is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Order {
    pub names: Names,
    /// The positions of the nodes, each after those that it reads unless they form a cycle.
    pub sequence: Vec<usize>,
    /// For each entry, the first that computes the same.
    pub original: Vec<usize>,
    /// Whether a node is a `Choose`.
    pub has_choices: bool,
    pub faults: Faults,
}

impl Order {
    pub fn of(graph: &Graph) -> Self {
        let mut order = Self::default();
        order.collect_names(graph);
        let reads = order.link(graph);
        order.sort(graph, &reads);
        order.merge_equal_nodes(graph);
        order.has_choices = graph.nodes().any(|(_, node)| node.is_choice());
        order
    }

    fn collect_names(&mut self, graph: &Graph) {
        let inputs = graph.inputs.iter().map(|input| &input.name);
        self.names = Names::new(inputs.chain(graph.nodes.iter().map(|node| &node.name)));
        let (names, faults) = (&mut HashSet::new(), &mut self.faults);
        refuse_repeats(&graph.inputs, "name", names, faults);
        refuse_repeats(&graph.nodes, "name", names, faults);
        refuse_repeats(&graph.params, "parameter", &mut HashSet::new(), faults);
        refuse_repeats(&graph.outputs, "output", &mut HashSet::new(), faults);
        let has_places = |(_, input): (_, Input)| {
            (input.declared_columns().unwrap_or_default().iter()).any(|it| it.name() == "x")
        };
        for input in graph
            .inputs
            .iter()
            .filter(|input| input.item.declared_draft().is_some())
        {
            if graph.inputs().any(has_places) {
                let problem = Problem::conflict(
                    "`draft` shrinks the picture, but not the places in a list that is an input; leave it out",
                );
                input.blame("input", problem, faults);
            }
        }
        for param in &graph.params {
            if let Some(problem) = param.item.flaw() {
                param.blame("parameter", problem, faults);
            }
        }
    }

    /// An edge from each node to each node that it reads.
    fn link(&mut self, graph: &Graph) -> DiGraph<(), ()> {
        let mut reads = DiGraph::new();
        let ids: Vec<_> = graph.nodes.iter().map(|_| reads.add_node(())).collect();
        for (node, &reader) in graph.nodes.iter().zip(&ids) {
            for (name, at) in node.item.iter().flat_map(Node::references) {
                self.require(graph, name, at, node, "node");
            }
            for (name, _) in node.item.iter().flat_map(Node::prerequisites) {
                let entry = self.names.resolve(name).map(|(entry, _)| entry);
                if let Some(read) = entry.and_then(|entry| entry.checked_sub(graph.inputs.len())) {
                    reads.add_edge(reader, ids[read], ());
                }
            }
        }
        for output in &graph.outputs {
            self.require(graph, &output.name, output.at, output, "");
        }
        reads
    }

    fn require<T>(
        &mut self,
        graph: &Graph,
        name: &str,
        at: Offset,
        user: &Named<T>,
        what: &'static str,
    ) {
        if self.names.resolve(name).is_none() && !self.faults.is_full() {
            let nodes = graph.nodes.iter().map(|node| node.name.as_str());
            let known = graph.inputs().map(|(name, _)| name).chain(nodes);
            let problem =
                Problem::unknown("input or node", name, known.filter(|&n| n != user.name));
            user.blame(what, problem.at(at), &mut self.faults);
        }
    }

    fn sort(&mut self, graph: &Graph, reads: &DiGraph<(), ()>) {
        for mut set in kosaraju_scc(reads) {
            if set.len() > 1 || reads.contains_edge(set[0], set[0]) {
                set.sort();
                let name = |id: &petgraph::graph::NodeIndex| &graph.nodes[id.index()].name;
                let names = set
                    .iter()
                    .take(8)
                    .map(|id| format!("`{}`", shortened(name(id))));
                let more = if set.len() > 8 { " and more" } else { "" };
                let nodes = names.collect::<Vec<_>>().join(", ") + more;
                graph.nodes[set[0].index()].blame(
                    "node",
                    Problem::Cycle { nodes },
                    &mut self.faults,
                );
            }
        }
        // A walk from each node in turn keeps the author's order wherever that is a valid one.
        let mut walk = petgraph::visit::DfsPostOrder::empty(reads);
        for start in reads.node_indices() {
            walk.move_to(start);
            while let Some(id) = walk.next(reads) {
                self.sequence.push(id.index());
            }
        }
    }

    fn merge_equal_nodes(&mut self, graph: &Graph) {
        self.original = (0..graph.inputs.len() + graph.nodes.len()).collect();
        let mut seen = HashMap::new();
        for &position in &self.sequence {
            // A node that draws does so under its own name.
            if let Some(node) = graph.nodes[position]
                .item
                .as_ref()
                .filter(|node| !node.draws())
            {
                let entry = graph.inputs.len() + position;
                self.original[entry] = *seen.entry(self.identity(node)).or_insert(entry);
            }
        }
    }

    /// The node's text, with each name that it reads replaced by the entry of its original.
    fn identity(&self, node: &Node) -> String {
        let mut text = node.operator.name.to_owned();
        for (field, tree) in node.operator.fields.iter().zip(&node.fields) {
            text.push(',');
            match tree {
                Some(names) if field.ty.kind.names_nodes() => {
                    self.write_originals(names, &mut text)
                }
                Some(value) => _ = write!(text, "{value}"),
                None => {}
            }
        }
        text
    }

    fn write_originals(&self, names: &Tree, text: &mut String) {
        text.push('[');
        match &names.kind {
            Kind::Text(name) => {
                let found = self.names.resolve(name);
                _ = write!(
                    text,
                    "{:?}",
                    found.map(|(entry, port)| (self.original[entry], port))
                );
            }
            Kind::List(items) => items
                .iter()
                .for_each(|item| self.write_originals(item, text)),
            Kind::Map(entries) => {
                for entry in entries {
                    _ = write!(text, "{:?}:", entry.key);
                    self.write_originals(&entry.value, text);
                }
            }
            // The scheduler merges what is missed here, such as a tuple of names.
            Kind::Record(..) | Kind::Number(_) => _ = write!(text, "{names}"),
        }
        text.push(']');
    }
}

fn refuse_repeats<'a, T>(
    items: &'a [Named<T>],
    what: &'static str,
    seen: &mut HashSet<&'a str>,
    faults: &mut Faults,
) {
    for item in items.iter().filter(|item| !seen.insert(&item.name)) {
        item.blame("", Problem::repeated(what, &item.name), faults);
    }
}
