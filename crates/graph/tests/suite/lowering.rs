//! What lowering does for every graph: parameters, merging, outputs, valid regions and state.

use pixgraph_graph::{Graph, InputSpec, OutputSlot, Request, cases::image, check, lower};
use pixgraph_ir::{Element, Shape, Tensor};
use pixgraph_scheduler::Carried;

use crate::interpret::{execute, graph_of, lower_for, numbers, run_node};

const GREY: (Element, Shape) = (Element::U8, Shape::new(20, 10, 1));

#[test]
fn parameters_change_no_body() {
    let graph = Graph::parse(
        r#"(inputs: {"a": Image()}, params: {"n": 3, "f": 0.7}, outputs: ["out"], nodes: {
            "s": Scale(input: "a", size: Factor("$f")),
            "c": Crop(input: "s", x: "$n", y: 1, width: "$n", height: 2),
            "t": Threshold(input: "c", value: "$n", mode: ToZero),
            "w": WarpAffine(input: "t", matrix: [["$f", 0, "$n"], [0, 1, 0]]),
            "e": Expr(inputs: {"p": "w"}, formula: "p * $f"),
            "g": Gaussian(input: "e", size: 5, sigma: "$f"),
            "out": Normalize(input: "g", mean: ["$n"], std: ["$f"]),
        })"#,
    );
    let (graph, inputs) = (graph.unwrap(), [InputSpec::Array(GREY.0, GREY.1)]);
    let [usual, other] = [
        vec![],
        vec![("n".to_owned(), 4.into()), ("f".to_owned(), 0.9.into())],
    ]
    .map(|params| {
        lower(
            &graph,
            &Request {
                params: &params,
                ..Request::new(&inputs)
            },
        )
        .unwrap()
        .program
    });
    assert_ne!(usual.uniforms, other.uniforms);
    let [usual, other] =
        [usual, other].map(|program| program.planes.map(|plane| plane.body().cloned()));
    assert_eq!(usual, other);
}

#[test]
fn equal_nodes_are_lowered_once() {
    let twice = r#""p": Not(input: "a"), "q": Not(input: "a"),
        "r": Threshold(input: "p", value: 9), "s": Threshold(input: "q", value: 9), "out": Add(a: "r", b: "s")"#;
    let planes = |nodes: &str| {
        lower_for(&graph_of(1, nodes), &[GREY])
            .unwrap()
            .program
            .planes
            .len()
    };
    // The input, three stages and the output.
    assert_eq!(planes(twice), 5);
    assert_eq!(planes(&twice.replacen('9', "8", 1)), 6);
}

#[test]
fn a_result_has_a_batch_axis_exactly_when_an_input_has() {
    let graph = graph_of(
        2,
        r#""sum": Add(a: "a", b: "b"), "out": Planar(input: "sum")"#,
    );
    let dims = |second: Shape| match lower_for(&graph, &[GREY, (GREY.0, second)])
        .unwrap()
        .outputs[0]
        .slot
    {
        OutputSlot::Tensor { shape, .. } => shape.dims(),
        _ => panic!("an image is a tensor"),
    };
    assert_eq!(dims(GREY.1), [1, 10, 20]);
    assert_eq!(dims(GREY.1.with_batch(1)), [1, 1, 10, 20]);
    assert_eq!(dims(GREY.1.with_batch(7)), [7, 1, 10, 20]);
}

#[test]
fn the_valid_region_shrinks_along_the_graph() {
    let nodes = r#""blur": Box(input: "a", size: 5, border: Undefined),
        "edge": Sobel(input: "blur", size: 1),
        "half": Scale(input: "edge", size: Factor(0.5)),
        "turned": WarpAffine(input: "half", matrix: [[1, 1, 0], [0, 1, 0]]),
        "out": Erode(input: "half", size: 5)"#;
    let nodes = lower_for(&graph_of(1, nodes), &[GREY]).unwrap().nodes;
    let regions: Vec<String> = nodes.iter().map(|node| node.valid.to_string()).collect();
    assert_eq!(
        regions,
        [
            "all",
            "16x6 at (2, 2)",
            "14x6 at (3, 2)",
            "6x3 at (2, 1)",
            "unknown",
            "none"
        ]
    );
}

#[test]
fn later_nodes_read_undefined_zeros_as_pixels() {
    let nodes = r#""rim": Convolve(input: "a", kernel: [[1, 1, 1]], border: Undefined),
        "out": Dilate(input: "rim", size: 3)"#;
    assert_eq!(run_node(nodes, image("U8: 1 2 3 4")), [6.0, 9.0, 9.0, 9.0]);
}

#[test]
fn sizes_round_as_stated() {
    let size = |node: &str, width, height| {
        let lowered = lower_for(
            &graph_of(1, node),
            &[(Element::U8, Shape::new(width, height, 1))],
        );
        lowered.unwrap().nodes[1].result.to_string()
    };
    assert_eq!(
        size(r#"Scale(input: "a", size: Factor(0.5))"#, 13, 15),
        "U8 6x8x1"
    );
    assert_eq!(
        size(r#"Scale(input: "a", size: Factor(0.001))"#, 13, 15),
        "U8 1x1x1"
    );
    assert_eq!(
        size(r#"Scale(input: "a", size: ShorterSide(256))"#, 640, 427),
        "U8 383x256x1"
    );
    assert_eq!(size(r#"PyrDown(input: "a")"#, 13, 16), "U8 7x8x1");
}

#[test]
fn a_centre_crop_starts_where_torchvisions_does() {
    let nodes = r#""small": Scale(input: "a", size: ShorterSide(256)),
        "places": Expr(inputs: {"p": "small"}, formula: "1000 * x + y"),
        "out": CenterCrop(input: "places", width: 224, height: 224)"#;
    let photo = Tensor::zeros(Element::U8, Shape::new(640, 427, 1)).unwrap();
    assert_eq!(run_node(nodes, photo)[0], 80_016.0);
}

#[test]
fn state_passes_from_run_to_run() {
    let nodes =
        r#""before": Previous(input: "a"), "out": RunningAverage(input: "before", alpha: 0.25)"#;
    let (graph, mut state) = (graph_of(1, nodes), Carried::default());
    let frames = ["U8: 8,0", "U8: 16,4", "U8: 0,0", "U8: 0,0"].map(image);
    let results = frames.into_iter().enumerate().map(|(n, frame)| {
        let inputs = [InputSpec::Array(frame.element(), frame.shape())];
        let lowered = lower(
            &graph,
            &Request {
                first_run: n == 0,
                ..Request::new(&inputs)
            },
        )
        .unwrap();
        numbers(&execute(lowered, &[frame], &mut state).0[0])
    });
    assert_eq!(
        results.collect::<Vec<_>>(),
        [[8.0, 0.0], [8.0, 0.0], [10.0, 1.0], [7.5, 0.75]]
    );
}

#[test]
fn a_check_with_no_data_claims_only_what_is_declared() {
    let graph = Graph::parse(
        r#"(inputs: {"known": Image(color: Rgb, dtype: U8), "open": Image()}, outputs: ["edge"], nodes: {
            "edge": Sobel(input: "known"),
            "far": Crop(input: "known", x: 9000, y: 0, width: 9, height: 9),
            "hue": Color(input: "open", from: Rgb, to: Hsv),
        })"#,
    );
    let results: Vec<_> = check(&graph.unwrap())
        .unwrap()
        .into_iter()
        .map(|node| node.result)
        .collect();
    let known = |text: &str| Some(text.to_owned());
    assert_eq!(
        results,
        [
            known("U8, 3 channels"),
            None,
            known("I16, 3 channels"),
            None,
            None
        ]
    );
}
