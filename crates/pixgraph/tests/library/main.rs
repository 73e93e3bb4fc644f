//! The library, as its users call it.

mod batches;
mod budgets;
mod calls;
mod empty;
mod files;
mod fork;
mod frames;
mod loader;
mod state;

use pixgraph::{Graph, Options, Pipeline};

/// A graph of the inputs `a` and `b` and the parameter `level`. Every node is an output.
fn graph(nodes: &[(&str, &str)]) -> Graph {
    let mut graph = Graph::new();
    graph.input("a", pixgraph::Input::image()).param("level", 1);
    if nodes.iter().any(|(_, node)| node.contains("\"b\"")) {
        graph.input("b", pixgraph::Input::image());
    }
    for &(name, node) in nodes {
        graph
            .node(name, node.parse::<pixgraph::Node>().unwrap())
            .output(name);
    }
    graph
}

fn pipeline(nodes: &[(&str, &str)]) -> Pipeline {
    Pipeline::new(graph(nodes), Options::new()).unwrap()
}
