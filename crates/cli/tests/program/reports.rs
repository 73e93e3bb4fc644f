//! What the commands other than `run` print, and the profile and the trace.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{MOTION, Sandbox};

#[test]
fn check_gives_types_and_with_data_shapes() {
    let sandbox = Sandbox::with_motion();
    assert!(
        sandbox
            .run("check motion.ron")
            .done()
            .contains("strong  Threshold  U8, 1 channel\n")
    );
    let shapes = sandbox.run(&format!("check {MOTION}")).done();
    assert!(
        shapes.contains("small   Scale      U8 256x256x1\n"),
        "{shapes}"
    );
}

#[test]
fn check_shows_the_valid_region_shrinking() {
    let sandbox = Sandbox::with_motion();
    let nodes = r#""b": Box(input: "a", size: 3, border: Undefined), "c": Box(input: "b", size: 5, border: Undefined)"#;
    let shapes = sandbox
        .graph(nodes, &["c"])
        .run("check graph.ron -i before.png")
        .done();
    assert!(
        shapes.contains("510x510 at (1, 1)") && shapes.contains("506x506 at (3, 3)"),
        "{shapes}"
    );
}

#[test]
fn the_main_job_is_one_group_with_no_scratch() {
    let plan = Sandbox::with_motion()
        .run(&format!("explain {MOTION} --json --device cpu"))
        .json();
    assert_eq!(plan["groups"].as_array().unwrap().len(), 1);
    assert_eq!(
        plan["groups"][0]["nodes"],
        json!(["diff", "small", "peaks", "strong"])
    );
    assert_eq!(plan["scratch_bytes"], 0);
    let fill = &plan["border_fills"][0];
    assert_eq!(
        (&fill["of"], &fill["fused"]),
        (&json!("small"), &json!(true))
    );
}

#[test]
fn an_unfused_chain_of_20_nodes_takes_three_buffers_at_most() {
    let sandbox = Sandbox::with_motion();
    let node = |n: usize| format!(r#""n{}": Nms(input: "n{n}", border: Replicate),"#, n + 1);
    let nodes = (0..20)
        .map(node)
        .collect::<String>()
        .replace("\"n0\"", "\"a\"");
    let plan = sandbox
        .graph(&nodes, &["n20"])
        .run("explain graph.ron -i before.png --json --no-fuse")
        .json();
    // A filled border makes an image a little larger.
    assert!(
        plan["scratch_bytes"].as_u64().unwrap() <= 3 * 512 * 512,
        "{}",
        plan["scratch_bytes"]
    );
    assert!(plan["scratch_bytes_unshared"].as_u64().unwrap() >= 19 * 512 * 512);
    let fills = plan["border_fills"].as_array().unwrap();
    assert!(
        fills.len() == 20
            && fills
                .iter()
                .all(|f| f["fused"] == false && f["mode"] == "Replicate")
    );
}

const ODD_NAME: &str = "é \"]; x -> y */ \\";

fn with_odd_name() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .graph(&format!(r#"{ODD_NAME:?}: Nms(input: "a")"#), &[ODD_NAME])
        .image("a.png", "U8: 1 2");
    sandbox
}

#[test]
fn names_stay_text_in_dot_and_json() {
    let sandbox = with_odd_name();
    let dot = sandbox.run("explain graph.ron -i a.png --dot").done();
    assert!(
        dot.contains(r#"n1 [label="é \"]; x -> y */ \\\nNms\nU8 2x1x1"];"#),
        "{dot}"
    );
    assert!(dot.contains("n0 -> n1"));
    assert_eq!(
        sandbox.run("explain graph.ron -i a.png --json").json()["nodes"][1]["name"],
        ODD_NAME
    );
}

#[test]
fn a_trace_has_the_passes_and_each_group_by_name() {
    let sandbox = with_odd_name();
    sandbox
        .run("run graph.ron -i a.png -o out.png --trace trace.json")
        .done();
    let trace: Value = fs::read_to_string(sandbox.path("trace.json"))
        .unwrap()
        .parse()
        .unwrap();
    let slices = trace["traceEvents"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|event| event["dur"].is_number());
    let names: Vec<_> = slices
        .map(|event| event["name"].as_str().unwrap())
        .collect();
    assert!(
        names.contains(&"pass fuse") && names.contains(&ODD_NAME),
        "{names:?}"
    );
}

#[test]
fn the_rows_of_a_profile_add_up() {
    let ran = Sandbox::with_motion().run(&format!("run {MOTION} -o out.png --profile --no-fuse"));
    let first_number = |row: &str| row.split_whitespace().next()?.parse::<f64>().ok();
    let mut times: Vec<_> = ran.stderr.lines().filter_map(first_number).collect();
    let total = times.pop().unwrap();
    assert!(
        times.len() >= 4 && (times.iter().sum::<f64>() - total).abs() < 0.01,
        "{ran:?}"
    );
    assert!(ran.stderr.contains("GB/s") && ran.stderr.contains("peaks"));
    assert!(ran.stderr.contains("(plan)") && ran.stderr.contains("(bind)"));
}

#[test]
fn bench_reports_its_device_and_times() {
    let timed = Sandbox::with_motion()
        .run(&format!("bench {MOTION} --json"))
        .json();
    let number = |field: &str| timed[field].as_f64().unwrap();
    assert_eq!(timed["device"], "cpu");
    assert!(0.0 < number("min_ms") && number("min_ms") <= number("median_ms"));
    assert!(number("runs") >= 3.0 && number("compile_ms") > 0.0);
}

#[test]
fn ops_lists_every_operator_and_describes_one() {
    let sandbox = Sandbox::new();
    let overview = sandbox.run("ops").done();
    for operator in pixgraph_graph::catalogue::operators() {
        assert!(overview.contains(&format!("\n  {} ", operator.name)));
    }
    assert!(
        sandbox
            .run("ops scale")
            .done()
            .contains("ShorterSide(length)")
    );
}

#[test]
fn help_has_examples_and_shells_have_completions() {
    let sandbox = Sandbox::new();
    for command in ["", "run", "check", "explain", "bench", "ops"] {
        assert!(
            sandbox
                .run(&format!("{command} --help"))
                .done()
                .contains("\nExample")
        );
    }
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            sandbox
                .run(&format!("completions {shell}"))
                .done()
                .contains("no-fuse")
        );
    }
}
