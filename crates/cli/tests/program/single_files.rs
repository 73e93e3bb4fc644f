//! `run`, on one file for each input.

use std::fs;

use pixgraph::Shape;
use pixgraph_graph::cases::image;

use crate::sandbox::{MOTION, Sandbox};

const TWO_NODES: &str =
    r#""on": Threshold(input: "a", value: 9), "half": Convert(input: "a", dtype: F32, scale: 0.5)"#;

#[test]
fn the_main_job_marks_the_figure_and_not_the_sky() {
    let sandbox = Sandbox::with_motion();
    assert_eq!(
        sandbox
            .run(&format!("run {MOTION} --output out.png"))
            .done(),
        ""
    );
    let out = sandbox.read("out.png");
    assert_eq!(out.shape(), Shape::new(256, 256, 1));
    // OpenCV's `absdiff` and `resize`, and a suppression written in numpy, give these.
    let lit = out.bytes().iter().filter(|&&value| value > 0);
    assert_eq!(
        (lit.clone().count(), lit.map(|&v| u64::from(v)).sum::<u64>()),
        (658, 66512)
    );
    assert_eq!(out.bytes()[..256 * 20], [0; 256 * 20]);
}

#[test]
fn set_replaces_a_parameter() {
    let sandbox = Sandbox::with_motion();
    sandbox
        .run(&format!("run {MOTION} --output out.npy --set floor=150"))
        .done();
    let faintest = sandbox
        .read("out.npy")
        .bytes()
        .iter()
        .copied()
        .filter(|&v| v > 0)
        .min();
    assert!(faintest > Some(150), "{faintest:?}");
}

#[test]
fn set_takes_a_matrix() {
    let sandbox = Sandbox::new();
    let graph = r#"(inputs: {"a": Image()}, params: {"m": [[1, 0, 0], [0, 1, 0]]},
        nodes: {"moved": WarpAffine(input: "a", matrix: "$m")}, outputs: ["moved"])"#;
    std::fs::write(sandbox.path("graph.ron"), graph).unwrap();
    sandbox.image("a.png", "U8: 3 4 5");
    let run = |value| {
        sandbox.run(&format!(
            "run graph.ron -i a.png -o out.npy --set m={value}"
        ))
    };
    run("[[1,0,1],[0,1,0]]").done();
    assert_eq!(sandbox.read("out.npy").bytes(), [0, 3, 4]);
    run("[[1,0,1],[0,1]]").fails(2, "a matrix such as");
}

#[test]
fn each_output_goes_to_its_own_file_whatever_their_order() {
    let sandbox = Sandbox::new();
    sandbox
        .graph(TWO_NODES, &["on", "half"])
        .image("a.png", "U16: 3 1000");
    sandbox
        .run("run graph.ron --input a.png --output half=h.npy on=o.png")
        .done();
    assert_eq!(sandbox.read("h.npy"), image("F32: 1.5 500"));
    assert_eq!(sandbox.read("o.png"), image("U8: 0 255"));
}

#[test]
fn a_path_may_hold_an_equals_sign() {
    let sandbox = Sandbox::new();
    sandbox
        .graph(TWO_NODES, &["on"])
        .image("day=1.png", "U8: 3 10");
    sandbox
        .run("run graph.ron --input day=1.png --output on=day=2.png")
        .done();
    assert_eq!(sandbox.read("day=2.png"), image("U8: 0 255"));
}

#[test]
fn a_picture_is_converted_and_an_array_is_not() {
    let sandbox = Sandbox::with_motion();
    sandbox
        .image("black.png", "U8: 0")
        .image("red.png", "U16: 65535,0,0")
        .image("red.npy", "U8: 255,0,0");
    sandbox
        .run("run motion.ron -i before=black.png after=red.png -o out.png")
        .done();
    assert_eq!(sandbox.read("out.png"), image("U8: 76"));
    sandbox
        .run("run motion.ron -i before=black.png after=red.npy -o out.png")
        .fails(1, "never converted");
}

#[test]
fn a_list_is_written_as_json_lines() {
    let sandbox = Sandbox::new();
    let nodes = r#""boxed": Letterbox(input: "a", width: 4, height: 4)"#;
    sandbox
        .graph(nodes, &["boxed.transform"])
        .image("a.png", "U8: 1 2");
    sandbox.run("run graph.ron -i a.png -o out.jsonl").done();
    let line: serde_json::Value = fs::read_to_string(sandbox.path("out.jsonl"))
        .unwrap()
        .parse()
        .unwrap();
    assert_eq!(
        (&line["frame"], &line["source"]),
        (&0.into(), &"a.png".into())
    );
    assert_eq!(line["items"].as_array().unwrap().len(), 1);
}

#[test]
fn an_output_that_cannot_be_written_leaves_no_other_behind() {
    let sandbox = Sandbox::new();
    sandbox
        .graph(TWO_NODES, &["on", "half"])
        .image("a.png", "U8: 3");
    sandbox
        .run("run graph.ron -i a.png -o on=o.png half=h.png")
        .fails(1, "`Convert`");
    assert!(!sandbox.path("o.png").exists());
}
