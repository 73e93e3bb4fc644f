//! Each mistake gets its cause, and its exit status.

use crate::sandbox::{MOTION, Ran, Sandbox};

#[test]
fn wrong_usage_exits_with_2() {
    let sandbox = Sandbox::with_motion();
    for (flags, words) in [
        ("", "--output"),
        (
            "-o strng=x.png",
            "unknown output `strng`; did you mean `strong`?",
        ),
        ("-o x.png y.png", "the output `strong` is given twice"),
        ("-o strong=", "empty path"),
        ("-o {steam}.png", "{steam} stands for nothing"),
        ("-o x.png --set flor=1", "did you mean `floor`?"),
        ("-o x.png --set floor=2,5", "a number such as"),
        ("-o x.png --set floor", "NAME=VALUE"),
        ("-o x.png --device metal", "use auto, cpu, opencl"),
        ("-o x.png -i after.png", "as in --input before=after.png"),
    ] {
        sandbox
            .run(&format!("run {MOTION} {flags}"))
            .fails(2, words);
    }
    sandbox
        .run("check motion.ron -i before=before.png")
        .fails(2, "add --input after=PATH");
    sandbox
        .run(&format!("explain {MOTION} --json --dot"))
        .fails(2, "cannot be used with");
    sandbox.run("ops Scail").fails(2, "did you mean `Scale`?");
}

#[test]
fn a_missing_file_is_named() {
    let sandbox = Sandbox::with_motion();
    sandbox.run("check gone.ron").fails(1, "gone.ron");
    sandbox
        .run("run motion.ron -i before=gone.png after=after.png -o x.png")
        .fails(1, "gone.png");
    sandbox
        .run(&format!("run {MOTION} -o x.png --trace gone/trace.json"))
        .fails(1, "gone/trace.json");
    assert!(!sandbox.path("x.png").exists());
}

#[test]
fn an_error_in_a_graph_has_its_line_and_node() {
    let sandbox = Sandbox::new();
    let ran = sandbox
        .graph(r#""n": Nms(input: "a", windw: 3)"#, &["n"])
        .run("check graph.ron");
    assert!(ran.stderr.starts_with("error: graph.ron:3:"), "{ran:?}");
    ran.fails(1, "node `n`: unknown field `windw`; did you mean `window`?");
}

#[test]
fn a_limit_names_the_flag_that_raises_it() {
    let sandbox = Sandbox::with_motion();
    for flag in [
        "max-pixels",
        "max-memory-bytes",
        "max-file-bytes",
        "max-graph-bytes",
        "max-nodes",
        "max-nesting",
        "max-window",
        "max-program-bytes",
    ] {
        sandbox
            .run(&format!("run {MOTION} -o x.png --{flag} 1"))
            .fails(1, flag);
    }
    sandbox.graph(r#""n": Scale(input: "a", size: Factor(1e9))"#, &["n"]);
    sandbox
        .run("run graph.ron -i before.png -o x.png")
        .fails(1, "node `n`");
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let sandbox = Sandbox::new();
    let closed = || std::io::pipe().unwrap().1;
    for arguments in ["ops", "completions bash", "--help"] {
        let ran = Ran::of(sandbox.command(arguments).stdout(closed()));
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
    }
    assert_eq!(
        Ran::of(sandbox.command("check gone.ron").stderr(closed())).status,
        Some(1)
    );
}
