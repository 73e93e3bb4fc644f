//! Cutting an image into chunks.

use pixgraph_graph::{
    Chunking, Graph, GraphError, InputSpec, Request, catalogue::operators, chunking,
};
use pixgraph_ir::{Element, Shape};

use crate::interpret::{graph_of, noise, numbers, picture, run, sample_graph};

fn plan(
    graph: &Graph,
    element: Element,
    width: usize,
    height: usize,
) -> Result<Chunking, GraphError> {
    let inputs =
        vec![InputSpec::Array(element, Shape::new(width, height, 1)); graph.inputs().len()];
    chunking(graph, &Request::new(&inputs))
}

/// The result for the columns `left..right` and the rows `top..bottom` of a fixed noisy image.
fn result_of(
    graph: &Graph,
    element: Element,
    [left, right, top, bottom]: [usize; 4],
) -> (Vec<f64>, usize) {
    let width = right - left;
    let input = |seed: usize| {
        let value =
            |n| (255.0 * noise(seed + 3 * (left + n % width + 1000 * (top + n / width)))).floor();
        picture(element, Shape::new(width, bottom - top, 1), value)
    };
    let output = run(
        graph,
        &(0..graph.inputs().len()).map(input).collect::<Vec<_>>(),
    )
    .0
    .remove(0);
    (
        numbers(&output),
        output.shape().width() * output.shape().channels(),
    )
}

/// Compares one inner chunk with the same part of the whole. Says whether the graph could be cut.
fn has_no_seam(graph: &Graph, element: Element) -> bool {
    let (width, height) = (60, 60);
    let Ok(plan) = plan(graph, element, width, height) else {
        return false;
    };
    let output = &plan.outputs[0];
    if output.is_list {
        return false;
    }
    let [[x0, x1], [y0, y1]] = plan
        .alignment
        .map(|step| [21_usize, 37].map(|cut| cut.next_multiple_of(step)));
    let [dx, dy] = plan.overlap;
    let (left, top) = (x0.saturating_sub(dx), y0.saturating_sub(dy));
    let (whole, whole_row) = result_of(graph, element, [0, width, 0, height]);
    let (part, part_row) = result_of(
        graph,
        element,
        [left, width.min(x1 + dx), top, height.min(y1 + dy)],
    );
    let [(xa, xb), (ya, yb)] = output.scale;
    let channels = whole_row / (width * xa).div_ceil(xb);
    let (column, row) = (|x: usize| x * xa / xb * channels, |y: usize| y * ya / yb);
    for (y, x) in (row(y0)..row(y1)).flat_map(|y| (column(x0)..column(x1)).map(move |x| (y, x))) {
        let (a, b) = (
            whole[y * whole_row + x],
            part[(y - row(top)) * part_row + x - column(left)],
        );
        assert!(
            a == b || (a.is_nan() && b.is_nan()),
            "{graph:?} on {element} at ({x}, {y}): {plan:?}"
        );
    }
    true
}

#[test]
fn every_sample_that_can_be_cut_has_no_seam() {
    let samples = operators()
        .iter()
        .filter(|op| op.name != "Pyramid")
        .flat_map(|op| op.samples);
    let graphs = samples.copied().map(sample_graph);
    let cut =
        graphs.map(|graph| [Element::U8, Element::F32].map(|element| has_no_seam(&graph, element)));
    assert!(cut.flatten().filter(|&cut| cut).count() > 120);
}

#[test]
fn overlaps_add_up_through_scalings() {
    let graph = graph_of(
        1,
        r#""soft": Gaussian(input: "a", size: 5),
           "half": Scale(input: "soft", size: Factor(0.5)),
           "quarter": PyrDown(input: "half"),
           "peaks": Nms(input: "quarter"),
           "out": Scale(input: "peaks", size: Factor(2), interpolation: Nearest)"#,
    );
    assert!(has_no_seam(&graph, Element::U8));
    // 2 for the blur, 2 * 2 for the second halving, 4 for the peaks, and 2 for half a repeated pixel.
    let plan = plan(&graph, Element::U8, 100_000, 80_000).unwrap();
    assert_eq!(
        (plan.overlap, plan.alignment, plan.outputs[0].scale),
        ([12; 2], [4; 2], [(1, 2); 2])
    );
}

#[test]
fn what_needs_the_whole_image_is_refused_by_name() {
    for node in [
        r#"Scale(input: "a", size: Exact(500, 400))"#,
        r#"Scale(input: "a", size: Exact(1000, 800))"#,
        r#"Scale(input: "a", size: ShorterSide(400))"#,
        r#"Scale(input: "a", size: Factor(0.377))"#,
        r#"Scale(input: "a", size: Factor(0.5), antialias: true)"#,
        r#"Scale(input: "a", size: Factor(2), align_corners: true)"#,
        r#"Box(input: "a", size: 3, border: Wrap)"#,
        r#"Expr(inputs: {"p": "a"}, formula: "p + x")"#,
        r#"Scale(input: "a", size: LongerSide(500))"#,
        r#"Flip(input: "a")"#,
        r#"Rotate90(input: "a")"#,
        r#"Crop(input: "a", x: 0, y: 0, width: 9, height: 9)"#,
        r#"Previous(input: "a")"#,
        r#"Equalize(input: "a")"#,
        r#"Canny(input: "a", low: 9, high: 90)"#,
    ] {
        let graph = graph_of(
            1,
            &format!(r#""culprit": {node}, "out": Gray(input: "culprit")"#),
        );
        let error = plan(&graph, Element::U8, 1000, 800).expect_err(node);
        assert_eq!(error.faults()[0].node(), Some("culprit"), "{error}");
    }
}

#[test]
fn a_node_that_no_output_needs_is_no_obstacle() {
    for unused in [
        r#"Flip(input: "a")"#,
        r#"Crop(input: "a", x: 900, y: 0, width: 100, height: 700)"#,
        r#"Scale(input: "a", size: Exact(500, 400))"#,
        r#"Previous(input: "a")"#,
    ] {
        let graph = graph_of(1, &format!(r#""unused": {unused}, "out": Not(input: "a")"#));
        let plan = plan(&graph, Element::U8, 1000, 800).unwrap();
        assert_eq!(plan.overlap, [0, 0]);
        assert_eq!(
            plan.graph_for_chunks(&graph),
            graph_of(1, r#"Not(input: "a")"#)
        );
    }
}

#[test]
fn the_lower_levels_of_a_pyramid_are_no_obstacle() {
    let graph = graph_of(
        1,
        r#""p": Pyramid(input: "a", levels: 5), "out": Not(input: "p.level1")"#,
    );
    assert!(has_no_seam(&graph, Element::U8));
}

#[test]
fn a_size_like_the_input_can_be_cut() {
    let graph = graph_of(
        1,
        r#""small": Scale(input: "a", size: Factor(0.25)), "out": Scale(input: "small", size: Like("a"))"#,
    );
    assert!(has_no_seam(&graph, Element::U8));
    // A quarter of this width is rounded.
    assert!(plan(&graph, Element::U8, 766, 400).is_err());
}

#[test]
fn a_constant_image_has_a_scale_and_edges() {
    let cut = |before: &str, after: &str| {
        let constant = r#"Expr(inputs: {"p": "before"}, formula: "1")"#;
        let graph = graph_of(
            1,
            &format!(r#""before": {before}, "one": {constant}, "out": {after}"#),
        );
        let plan = plan(&graph, Element::U8, 101, 101);
        plan.map(|plan| (plan.outputs[0].scale[0], plan.overlap[0]))
            .map_err(|error| error.faults()[0].node().unwrap().to_owned())
    };
    let (pad, same) = (r#"Pad(input: "a", left: 10)"#, r#"Gray(input: "one")"#);
    assert_eq!(cut(pad, same), Ok(((1, 1), 0)));
    assert_eq!(cut(r#"PyrDown(input: "a")"#, same), Ok(((1, 2), 0)));
    assert_eq!(
        cut(pad, r#"Box(input: "one", size: 5, border: Constant(0))"#),
        Ok(((1, 1), 2))
    );
    assert_eq!(cut(pad, r#"Pad(input: "one", top: 3)"#), Err("out".into()));
    for before in [
        r#"Rotate90(input: "a")"#,
        r#"CenterCrop(input: "a", width: 9, height: 9)"#,
        r#"Scale(input: "a", size: Factor(0.5))"#,
    ] {
        assert_eq!(cut(before, same), Err("one".into()), "{before}");
    }
}

#[test]
fn points_are_limited_only_after_their_chunks_are_joined() {
    let graph = graph_of(1, r#"FastCorners(input: "a", threshold: 20, limit: 5)"#);
    let cut = plan(&graph, Element::U8, 1000, 800).unwrap();
    // The ring's radius, and one neighbour for the suppression.
    assert_eq!((cut.overlap, cut.outputs[0].limit), ([4, 4], Some(5)));
    let unlimited = graph_of(1, r#"FastCorners(input: "a", threshold: 20)"#);
    assert_eq!(cut.graph_for_chunks(&graph), unlimited);

    for node in [
        r#"Components(input: "a")"#,
        r#"Points(input: "a", per_cell: 2)"#,
    ] {
        assert!(
            plan(&graph_of(1, node), Element::U8, 1000, 800).is_err(),
            "{node}"
        );
    }
}
