//! Sizes that come from another node.

use pixgraph_graph::{Graph, Input, InputSpec, Request, lower, ops};
use pixgraph_ir::{Element, Shape};

use crate::interpret::{execute, graph_of, lower_for, picture};

#[test]
fn like_names_an_input_a_node_or_a_port() {
    let others = r#""pyramid": Pyramid(input: "a", levels: 2), "wide": Pad(input: "a", left: 3),
                    "planar": Planar(input: "wide")"#;
    let inputs = [
        (Element::U8, Shape::new(20, 10, 1)),
        (Element::F32, Shape::new(7, 9, 3)),
    ];
    for (size, expected) in [
        (r#"Like("b")"#, "U8 7x9x1"),
        (r#"like(node: "wide")"#, "U8 23x10x1"),
        (r#"Some(Like("planar"))"#, "U8 23x10x1"),
        (r#"Like("pyramid.level1")"#, "U8 10x5x1"),
    ] {
        for start in [
            r#"Scale("a""#,
            r#"WarpAffine("a", [[1, 0, 0], [0, 1, 0]]"#,
            r#"WarpPerspective("a", [[1, 0, 0], [0, 1, 0], [0, 0, 1]]"#,
        ] {
            let graph = graph_of(2, &format!(r#""out": {start}, size: {size}), {others}"#));
            let nodes = lower_for(&graph, &inputs).unwrap().nodes;
            let out = nodes.iter().find(|node| node.name == "out").unwrap();
            assert_eq!(out.result.to_string(), expected, "{start}, {size}");
        }
    }
}

#[test]
fn a_built_like_reads_back_and_counts_as_an_input() {
    let mut graph = Graph::new();
    graph
        .input("a", Input::image())
        .node("out", ops::Scale::new("small", ops::Size::like("a")))
        .node("small", ops::Scale::new("a", ops::Size::longer_side(9)))
        .output("out");
    assert_eq!(Graph::parse(&graph.to_ron()).unwrap(), graph);
    let (_, out) = graph.nodes().next().unwrap();
    assert_eq!(out.inputs().collect::<Vec<_>>(), ["small", "a"]);
}

#[test]
fn an_undeclared_model_hides_no_mistake_of_type() {
    let text = r#"(inputs: {"a": Image(dtype: U64), "b": Image()},
                   nodes: {"out": Scale("a", Like("b"))}, outputs: ["out"])"#;
    let error = Graph::parse(text).unwrap_err().to_string();
    assert!(error.contains("the input is U64"), "{error}");
}

#[test]
fn the_boxes_of_watch_end_with_the_frame() {
    let graph = Graph::parse(include_str!("../../../../graphs/watch.ron")).unwrap();
    // A quarter of these sides is rounded up, and of the next ones down.
    for (width, height) in [(766, 430), (201, 113)] {
        let shape = Shape::new(width, height, 1);
        let inputs = [InputSpec::Array(Element::U8, shape)];
        let (outputs, mut state) = (["boxes".to_owned()], Default::default());
        let [_, boxes] = [0.0, 255.0].map(|corner| {
            let request = Request {
                first_run: corner == 0.0,
                outputs: Some(&outputs),
                ..Request::new(&inputs)
            };
            let is_corner = |n| n % width >= width - 60 && n / width >= height - 60;
            let frame = picture(
                Element::U8,
                shape,
                |n| if is_corner(n) { corner } else { 0.0 },
            );
            let lowered = lower(&graph, &request).unwrap();
            execute(lowered, &[frame], &mut state).1.remove(0)
        });
        let ends = boxes
            .items()
            .map(|item| [item[0] + item[2], item[1] + item[3]]);
        assert_eq!(ends.collect::<Vec<_>>(), [[width as f64, height as f64]]);
    }
}
