//! The shell commands and pipeline files in the README and the docs.

use std::{path::Path, process::Command};

use pixgraph_tests::{
    manual::{self, Example},
    skip,
};

use crate::sandbox::{Ran, Sandbox};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// Both ways to start the program lead to the one under test.
const PRELUDE: &str = r#"
set -eo pipefail
pixgraph() { "$PIXGRAPH_PROGRAM" "$@"; }
cargo() { [ "$1" = run ]; while [ "$1" != -- ]; do shift; done; shift; pixgraph "$@"; }
"#;

fn examples(tag: &str) -> Vec<Example> {
    let mut examples = manual::examples(Path::new(ROOT)).unwrap();
    examples.retain(|example| example.tag == tag);
    assert!(!examples.is_empty());
    examples
}

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    manual::furnish(Path::new(ROOT), &sandbox.path("")).unwrap();
    sandbox
}

#[test]
fn every_block_has_a_tag_that_says_whether_it_is_run() {
    let known = [
        "ron",
        "rust",
        "sh",
        "python",
        "python cuda",
        "bash",
        "text",
        "toml",
        "json",
    ];
    for Example { place, tag, .. } in manual::examples(Path::new(ROOT)).unwrap() {
        assert!(
            known.contains(&&*tag),
            "{place}: `{tag}` is not in {known:?}"
        );
    }
}

#[test]
fn every_pipeline_file_runs() {
    for Example { place, text, .. } in examples("ron") {
        let graph = pixgraph::Graph::parse(&text).unwrap_or_else(|e| panic!("{place}: {e}"));
        let pipeline = pixgraph::Pipeline::new(graph, pixgraph::Options::new()).unwrap();
        let photo = pixgraph::read_image(format!("{ROOT}/graphs/samples/coffee.jpg")).unwrap();
        let mut call = pipeline.call();
        for (name, _) in pipeline.graph().inputs() {
            call.input(name, &photo);
        }
        call.run()
            .unwrap_or_else(|error| panic!("{place}: {error}"));
    }
}

#[test]
fn every_shell_example_runs() {
    let has_ffmpeg = Command::new("ffmpeg").arg("-version").output().is_ok();
    for Example { place, text, .. } in examples("sh") {
        let lacks_ffmpeg = !has_ffmpeg && (text.contains("ffmpeg") || text.contains(".mp4"));
        if lacks_ffmpeg || (text.contains("opencl") && !has_opencl()) {
            skip(format_args!("{place} needs ffmpeg or an OpenCL device"));
            continue;
        }
        let (sandbox, mut shell) = (sandbox(), Command::new("bash"));
        shell.arg("-c").arg(format!("{PRELUDE}{text}"));
        shell.env("PIXGRAPH_PROGRAM", env!("CARGO_BIN_EXE_pixgraph"));
        shell.env("PIXGRAPH_CACHE_DIR", sandbox.path(".cache"));
        let ran = Ran::of(shell.current_dir(sandbox.path("")));
        assert_eq!(ran.status, Some(0), "{place}: {}", ran.stderr);
    }
}

fn has_opencl() -> bool {
    Sandbox::new()
        .run("devices --json")
        .done()
        .contains("\"opencl:0\"")
}
