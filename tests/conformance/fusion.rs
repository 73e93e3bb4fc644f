//! What the CPU fuses, and what it keeps apart because fusion would add work.

use pixgraph::{Element, Graph, Shape};
use pixgraph_cpu::Cpu;
use pixgraph_graph::{InputSpec, Request, lower};
use pixgraph_scheduler::{Backend, Fusion, Plan, Target, schedule};

pub fn plan_on_cpu(graph: &Graph, shape: Shape) -> Plan {
    let program = lower(
        graph,
        &Request::new(&[InputSpec::Array(Element::U8, shape)]),
    )
    .unwrap()
    .program;
    schedule(
        program,
        &Target {
            cost_model: Cpu::new(1).cost_model(),
            fusion: Fusion::AcrossNodes,
        },
    )
}

/// The plan of some nodes on one input, `a`, of 640 x 480.
fn plan_of(nodes: &str, outputs: &[&str], channels: usize) -> Plan {
    let text =
        format!(r#"Pipeline(inputs: {{"a": Image()}}, outputs: {outputs:?}, nodes: {{{nodes}}})"#);
    plan_on_cpu(
        &Graph::parse(&text).unwrap(),
        Shape::new(640, 480, channels),
    )
}

fn share_a_step(plan: &Plan, nodes: [&str; 2]) -> bool {
    let mut steps = plan.steps().iter().map(|step| plan.node_names(step));
    steps.any(|names| nodes.iter().all(|node| names.contains(node)))
}

const WARP: &str = r#""warp": WarpAffine(input: "a", matrix: [[0.8, 0.6, 0], [-0.6, 0.8, 0]]),"#;

#[test]
fn the_channels_of_a_warp_share_one_gather_whatever_reads_them() {
    for (readers, outputs) in [
        (r#""out": Min(a: "warp", b: "a")"#, &["out"][..]),
        (r#""out": Blend(a: "warp", b: "a", alpha: 0.3)"#, &["out"]),
        (
            r#""kept": Previous(input: "warp"),
            "red": Channel(input: "kept", index: 0),
            "out": Rotate90(input: "red")"#,
            &["out"],
        ),
    ] {
        let source = Cpu::new(1).source(&plan_of(&format!("{WARP}{readers}"), outputs, 3));
        assert_eq!(source.matches("gather from").count(), 1, "{source}");
    }
}

#[test]
fn a_result_that_is_also_read_far_away_is_written_apart_from_that_reader() {
    for reader in [
        r#"Flip(input: "blur", axis: Y)"#,
        r#"Color(input: "blur", from: Nv12, to: Rgb)"#,
        r#"Median(input: "blur", size: 3, border: Wrap)"#,
        r#"Rotate90(input: "blur")"#,
    ] {
        let nodes = format!(r#""blur": Gaussian(input: "a", size: 5), "out": {reader}"#);
        let plan = plan_of(&nodes, &["blur", "out"], 1);
        assert!(!share_a_step(&plan, ["blur", "out"]), "{plan}");
    }
    let nodes = r#""blur": Gaussian(input: "a", size: 5), "out": Median(input: "blur", size: 3)"#;
    let plan = plan_of(nodes, &["blur", "out"], 1);
    assert!(share_a_step(&plan, ["blur", "out"]), "{plan}");
}

#[test]
fn stacked_planes_that_only_their_conversion_reads_are_fused_into_it() {
    let nodes = r#""not": Not(input: "a"), "out": Color(input: "not", from: Nv12, to: Rgb)"#;
    assert_eq!(plan_of(nodes, &["out"], 1).steps().len(), 1);
}

#[test]
fn a_cropped_stage_shares_no_loop_with_a_whole_one() {
    let nodes = r#""whole": Add(a: "a", b: "a"),
        "median": Median(input: "a", size: 3, border: Wrap),
        "part": Crop(input: "median", x: 1, y: 1, width: 2, height: 1)"#;
    let source = Cpu::new(1).source(&plan_of(nodes, &["whole", "part"], 1));
    let mixed = |code: &str| code.contains("Add") && code.contains("Max");
    assert!(source.contains("Add") && source.contains("Max"));
    assert!(!source.split("loop in").any(mixed), "{source}");
}

#[test]
fn pointwise_loops_pass_a_result_on_through_its_output() {
    let nodes = r#""square": Mul(a: "a", b: "a"), "float": Convert(input: "square", dtype: F32)"#;
    let source = Cpu::new(1).source(&plan_of(nodes, &["square", "float"], 1));
    assert_eq!(source.matches("loop in").count(), 2, "{source}");
    assert!(!source.contains("line"), "{source}");
}

#[test]
fn a_warp_is_fused_into_a_pointwise_reader_and_not_into_a_tall_window() {
    let steps = |reader: &str| {
        let text = format!(
            r#"Pipeline(inputs: {{"a": Image()}}, outputs: ["out"], nodes: {{
                "warp": WarpAffine(input: "a", matrix: [[0.8, 0.6, 0], [-0.6, 0.8, 0]]),
                "out": {reader},
            }})"#
        );
        let plan = plan_on_cpu(&Graph::parse(&text).unwrap(), Shape::new(640, 480, 3));
        plan.steps().len()
    };
    assert_eq!(steps(r#"Not(input: "warp")"#), 1);
    assert_eq!(steps(r#"Erode(input: "warp", size: 13)"#), 2);
}

#[test]
fn dear_work_is_fused_into_a_short_resampling_filter_and_not_into_a_long_one() {
    let is_fused = |size: &str, filter: &str, after: &str| {
        let nodes = format!(
            r#""dear": HarrisResponse(input: "a"),
            "small": Scale(input: "dear", size: {size}, interpolation: {filter}, antialias: true),
            "out": {after}"#
        );
        share_a_step(&plan_of(&nodes, &["out"], 1), ["dear", "small"])
    };
    let (pointwise, window) = (
        r#"Add(a: "small", b: "small")"#,
        r#"Gaussian(input: "small", size: 9)"#,
    );
    assert!(is_fused("Factor(0.4)", "Bilinear", pointwise));
    assert!(!is_fused("Factor(0.05)", "Lanczos3", pointwise));
    assert!(!is_fused("Factor(0.125)", "Bilinear", window));
}

#[test]
fn light_work_stays_out_of_a_group_with_many_row_buffers() {
    let shares_a_step = |other: &str| {
        let text = format!(
            r#"Pipeline(inputs: {{"a": Image()}}, outputs: ["light", "other"], nodes: {{
                "light": Not(input: "a"),
                "other": {other},
            }})"#
        );
        let plan = plan_on_cpu(&Graph::parse(&text).unwrap(), Shape::new(3840, 2160, 1));
        let mut steps = plan.steps().iter().map(|step| plan.node_names(step));
        steps.any(|names| names.contains(&"light") && names.contains(&"other"))
    };
    assert!(shares_a_step(r#"Erode(input: "a", size: 3)"#));
    assert!(!shares_a_step(r#"HarrisCorners(input: "a")"#));
}

#[test]
fn a_copy_of_an_input_stays_out_of_a_group_that_only_crops_it() {
    let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["copy", "part"], nodes: {
        "copy": Planar(input: "a"),
        "part": CenterCrop(input: "a", width: 9, height: 4),
    })"#;
    let plan = plan_on_cpu(&Graph::parse(text).unwrap(), Shape::new(640, 480, 1));
    assert_eq!(plan.steps().len(), 2, "{plan}");
}

#[test]
fn a_result_is_written_apart_from_a_small_crop_of_it() {
    let nodes = r#""whole": Not(input: "a"),
        "part": Crop(input: "whole", x: 1, y: 1, width: 2, height: 1)"#;
    let plan = plan_of(nodes, &["whole", "part"], 1);
    assert!(!share_a_step(&plan, ["whole", "part"]), "{plan}");
    let source = Cpu::new(1).source(&plan);
    assert!(!source.contains("line"), "{source}");
}

#[test]
fn rows_that_are_needed_upright_and_flipped_are_computed_once() {
    let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["upright", "flipped"], nodes: {
        "blur": Gaussian(input: "a", size: 5),
        "upright": Min(a: "blur", b: "a"),
        "change": Sub(a: "upright", b: "blur"),
        "flipped": Flip(input: "change", axis: Y),
    })"#;
    let plan = plan_on_cpu(&Graph::parse(text).unwrap(), Shape::new(640, 480, 1));
    for names in plan.steps().iter().map(|step| plan.node_names(step)) {
        assert!(
            !(names.contains(&"blur") && names.contains(&"flipped")),
            "{plan}"
        );
    }
}

#[test]
fn a_loop_in_64_bit_lanes_takes_in_no_narrower_work() {
    let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["normal", "words"], nodes: {
        "half": Convert(input: "a", dtype: F16, scale: 0.37),
        "normal": Normalize(input: "half", mean: [0.45], std: [0.225]),
        "words": Convert(input: "half", dtype: U32),
    })"#;
    let plan = plan_on_cpu(&Graph::parse(text).unwrap(), Shape::new(640, 480, 1));
    let source = Cpu::new(1).source(&plan);
    let (_, wide) = source.split_once("64-bit lanes").expect("U32 needs them");
    let instructions = wide
        .lines()
        .skip(1)
        .take_while(|line| line.starts_with("    "));
    assert_eq!(
        instructions.filter(|line| line.contains("Mul")).count(),
        0,
        "{source}"
    );
}

#[test]
fn what_a_gather_takes_its_coordinates_from_is_computed_once() {
    let table = format!("{:?}", Vec::from_iter((0..=255).rev()));
    let comparisons = |reader: &str| {
        let text = format!(
            r#"Pipeline(inputs: {{"a": Image()}}, outputs: ["median", "out"], nodes: {{
                "median": Median(input: "a", size: 3),
                "out": {reader},
            }})"#
        );
        let plan = plan_on_cpu(&Graph::parse(&text).unwrap(), Shape::new(640, 480, 1));
        Cpu::new(1).source(&plan).matches("Max").count()
    };
    for reader in [
        &format!(r#"Lut(input: "median", table: {table})"#),
        r#"Remap(input: "a", x: "median", y: "median", interpolation: Nearest)"#,
    ] {
        let apart = comparisons(&reader.replace("median", "a"));
        assert!(apart > 9, "the median is not in the source");
        assert_eq!(comparisons(reader), apart, "{reader}");
    }
}
