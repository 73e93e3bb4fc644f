//! Huge graphs work, and what is past a limit is refused.

use pixgraph_graph::{Graph, Input, Limits, Problem, ops};
use pixgraph_ir::{Element, Shape};

use crate::interpret::{graph_of, lower_for};

fn limit_of(error: pixgraph_graph::GraphError) -> &'static str {
    match error.faults()[0].problem() {
        Problem::Limit { limit, .. } => limit,
        _ => panic!("{error}"),
    }
}

/// A chain from `n0` to `out`, written last node first.
fn chain(nodes: usize, node: impl Fn(String) -> pixgraph_graph::Node) -> Graph {
    let mut graph = Graph::new();
    graph
        .input("n0", Input::image())
        .output(format!("n{nodes}"));
    for n in (0..nodes).rev() {
        graph.node(format!("n{}", n + 1), node(format!("n{n}")));
    }
    graph
}

#[test]
fn a_chain_of_ten_thousand_nodes_needs_little_stack() {
    let work = || {
        let text = chain(10_000, |input| ops::Gaussian::new(input).size(5).into()).to_ron();
        let lowered = lower_for(
            &Graph::parse(&text).unwrap(),
            &[(Element::U8, Shape::new(64, 64, 1))],
        );
        assert_eq!(lowered.unwrap().nodes.len(), 10_001);
        let cycle = Graph::parse(&text.replace("input: \"n0\"", "input: \"n10000\""));
        assert!(matches!(
            cycle.unwrap_err().faults()[0].problem(),
            Problem::Cycle { .. }
        ));
    };
    std::thread::Builder::new()
        .stack_size(256 << 10)
        .spawn(work)
        .unwrap()
        .join()
        .unwrap();
}

#[test]
fn a_million_open_brackets_are_refused() {
    for bracket in ["(", "[", "Some("] {
        assert_eq!(
            limit_of(Graph::parse(&bracket.repeat(1_000_000 / bracket.len())).unwrap_err()),
            "nesting"
        );
    }
}

#[test]
fn a_long_flat_formula_works_and_a_deep_one_is_refused() {
    let node = |formula: String| format!(r#"Expr(inputs: {{"p": "a"}}, formula: "{formula}p")"#);
    for flat in ["p+", "-"] {
        let graph = graph_of(1, &node(flat.repeat(8000)));
        assert!(lower_for(&graph, &[(Element::U8, Shape::new(9, 9, 1))]).is_ok());
    }
    let mut graph = graph_of(1, r#"Not(input: "a")"#);
    graph.node(
        "deep",
        node("abs(".repeat(4000))
            .parse::<pixgraph_graph::Node>()
            .unwrap(),
    );
    assert!(graph.check().unwrap_err().to_string().contains("`nesting`"));
}

#[test]
fn tables_cannot_fill_the_memory() {
    let widths = std::cell::Cell::new(16_000_000);
    let graph = chain(1000, |input| {
        let size = ops::Size::exact(widths.replace(widths.get() - 1), 1);
        ops::Scale::new(input, size).into()
    });
    let error = lower_for(&graph, &[(Element::U8, Shape::new(9, 1, 1))]).unwrap_err();
    assert_eq!(limit_of(error), "program_bytes");
}

#[test]
fn limits_can_be_raised_and_lowered() {
    let mut graph = chain(3, |input| ops::Box::new(input, 2049).into());
    assert_eq!(limit_of(graph.check().unwrap_err()), "window");
    let mut limits = Limits::default();
    (limits.window, limits.pixels) = (2049, 99);
    graph.set_limits(limits);
    let lower_at = |side| lower_for(&graph, &[(Element::U8, Shape::new(side, side, 1))]);
    assert!(lower_at(9).is_ok());
    assert_eq!(limit_of(lower_at(10).unwrap_err()), "pixels");
    limits.nodes = 3;
    assert_eq!(
        limit_of(Graph::parse_with_limits(&graph.to_ron(), limits).unwrap_err()),
        "nodes"
    );
}

#[test]
fn wide_windows_of_ordinary_use_are_within_the_default_limits() {
    for node in [
        r#"Gaussian(input: "a", sigma: 50)"#,
        r#"Gaussian(input: "a", sigma: 50, border: Undefined)"#,
        r#"Gaussian(input: "a", sigma: 255)"#,
        r#"Box(input: "a", size: 1001)"#,
        r#"Erode(input: "a", size: 501, shape: Disc)"#,
        r#"Nms(input: "a", window: 501)"#,
        r#"Expr(inputs: {"p": "a"}, formula: "p - p[512, 0]")"#,
    ] {
        for element in [Element::U8, Element::U16, Element::F32] {
            let lowered = lower_for(&graph_of(1, node), &[(element, Shape::new(6000, 4000, 3))]);
            assert_eq!(lowered.err(), None, "{node} on {element}");
        }
    }
}

#[test]
fn the_search_for_errors_stops() {
    let graph = chain(10_000, |input| ops::Not::new(input + "x").into());
    assert_eq!(graph.check().unwrap_err().faults().len(), 50);
}
