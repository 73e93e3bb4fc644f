//! Files that use files.

use std::fs;

use pixgraph_graph::{Graph, Limits};
use pixgraph_ir::{Element, Shape};
use tempfile::TempDir;

use crate::interpret::{graph_of, noise, picture, run};

const CLEAN: &str = r#"Pipeline(
    inputs: { "photo": Image(color: Gray) },
    params: { "floor": 9, "gain": 2, "reach": 1, "sides": [3, 1] },
    nodes: {
        "soft": Box(input: "photo", size: "$sides"),
        "level": Otsu(input: "soft"),
        "edge": Expr(inputs: {"p": "soft"}, formula: "$gain * (p[-$reach, 0] - p) - $floor", dtype: U8),
        "same": Scale(input: "edge", size: Like("photo")),
        "mask": Threshold(input: "same", value: "$floor"),
    },
    outputs: ["mask", "level.level"],
)"#;

fn text_of(nodes: &str) -> String {
    format!(
        r#"(inputs: {{"a": Image()}}, params: {{"low": 4}}, nodes: {{{nodes}}}, outputs: ["out"])"#
    )
}

/// A folder with `parts/clean.ron`, and files with these nodes.
fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("parts")).unwrap();
    fs::write(folder.path().join("parts/clean.ron"), CLEAN).unwrap();
    for (name, nodes) in files {
        fs::write(folder.path().join(name), text_of(nodes)).unwrap();
    }
    folder
}

/// The error of the first file, without the folder's path.
fn refusal(files: &[(&str, &str)]) -> String {
    let folder = folder_with(files);
    let error = Graph::load(folder.path().join(files[0].0))
        .unwrap_err()
        .to_string();
    error.replace(&format!("{}/", folder.path().display()), "")
}

#[test]
fn a_use_equals_its_nodes_written_out_and_needs_no_file_afterwards() {
    let folder = folder_with(&[
        (
            "job.ron",
            r#""out": Use(file: "parts/middle.ron", inputs: {"a": "a"}, params: {"low": 5})"#,
        ),
        (
            "parts/middle.ron",
            r#""out": Add(a: "c", b: "c.level.level"),
            "c": Use("clean.ron", inputs: {"photo": "a"}, params: {"floor": "$low", "reach": -2, "sides": 3})"#,
        ),
    ]);
    let text = Graph::load(folder.path().join("job.ron")).unwrap().to_ron();
    drop(folder);
    let by_hand = graph_of(
        1,
        r#""gray": Gray("a"), "soft": Box("gray", 3), "level": Otsu("soft"),
        "edge": Expr({"p": "soft"}, "2 * (p[2, 0] - p) - 5", dtype: U8), "mask": Threshold("edge", 5),
        "out": Add("mask", "level.level")"#,
    );
    let photo = [picture(Element::U8, Shape::new(31, 7, 3), |n| {
        255.0 * noise(n)
    })];
    assert_eq!(
        run(&Graph::parse(&text).unwrap(), &photo),
        run(&by_hand, &photo)
    );
}

#[test]
fn only_text_with_a_folder_reads_files() {
    let folder = folder_with(&[]);
    let path = folder.path().join("parts/clean.ron");
    let text = text_of(&format!(
        r#""out": Use(file: {path:?}, inputs: {{"photo": "a"}})"#
    ));
    assert!(
        Graph::parse(&text)
            .unwrap_err()
            .to_string()
            .contains("came from no file")
    );
    Graph::parse_in_folder(&text, folder.path(), Limits::default()).unwrap();
}

#[test]
fn a_missing_file_and_a_cycle_show_their_chain() {
    let first = ("a.ron", r#""out": Use("b.ron", {"a": "a"})"#);
    let missing = refusal(&[first, ("b.ron", r#""out": Use("c.ron")"#)]);
    assert!(missing.starts_with("b.ron:1:"), "{missing}");
    assert!(
        missing.contains("cannot read the last of a.ron -> b.ron -> c.ron"),
        "{missing}"
    );
    let cycle = refusal(&[first, ("b.ron", r#""out": Use("parts/../a.ron")"#)]);
    assert!(
        cycle.contains("in a cycle: a.ron -> b.ron -> parts/../a.ron"),
        "{cycle}"
    );
}

#[test]
fn each_mistake_in_a_use_is_named() {
    let used = r#""c": Use("parts/clean.ron", {"photo": "a"}"#;
    for (nodes, words) in [
        (r#""out": Use("parts")"#.to_owned(), "it is not a file"),
        (
            r#""out": Use(inputs: {})"#.to_owned(),
            "needs the field `file`",
        ),
        (
            r#""out": Use("parts/clean.ron")"#.to_owned(),
            "such as `photo`",
        ),
        (
            r#""out": Use("parts/clean.ron", {"foto": "a"})"#.to_owned(),
            "unknown input `foto`",
        ),
        (
            r#""out": Use("parts/clean.ron", {"photo": "b"})"#.to_owned(),
            "unknown input or node `b`",
        ),
        (
            format!(r#"{used}, {{"flor": 1}}), "out": Not("c")"#),
            "did you mean `floor`?",
        ),
        (
            format!(r#"{used}, {{"gain": [1]}}), "out": Not("c")"#),
            "`gain`, which a formula reads",
        ),
        (
            format!(r#"{used}, {{"sides": 4}}), "out": Not("c")"#),
            "a.ron:1:108: node `c.soft`: `size` is 4",
        ),
        (
            format!(r#"{used}, {{"gain": "$low + 1"}}), "out": Not("c")"#),
            "node `c`: unknown parameter `low + 1`",
        ),
        (
            format!(r#"{used}, {{"gain": Foo(3)}}), "out": Not("c")"#),
            "node `c`: a parameter is",
        ),
        (
            r#""c": Use("lost.ron"), "out": Use("gone.ron")"#.to_owned(),
            "gone.ron: ",
        ),
        (
            format!(r#"{used}), "out": Not("c.soft")"#),
            "unknown port `soft`",
        ),
        (
            format!(r#"{used}), "c": Not("a"), "out": Not("c")"#),
            "`c` appears twice",
        ),
    ] {
        let error = refusal(&[("a.ron", &nodes)]);
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_name_is_never_read_as_a_part_of_a_formula() {
    let text = text_of(r#""out": Use("parts/clean.ron", {"photo": "a"}, {"gain": "$low-1"})"#);
    let text = text.replace(r#""low": 4"#, r#""low": 4, "low-1": 9"#);
    let error = Graph::parse_in_folder(&text, folder_with(&[]).path(), Limits::default());
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("only letters, digits and `_`")
    );
}

#[test]
fn no_line_is_shown_of_a_file_that_is_no_pipeline() {
    let error = refusal(&[
        ("a.ron", r#""out": Use("notes.txt")"#),
        ("notes.txt", "private"),
    ]);
    assert!(
        error.contains("it is no valid pipeline") && !error.contains("private"),
        "{error}"
    );
}

#[test]
fn the_copies_of_a_long_name_meet_the_limit() {
    let folder = folder_with(&[]);
    let entries = |value: &str| String::from_iter((0..500).map(|n| format!(r#""i{n}": {value},"#)));
    let wide = format!(r#"(inputs: {{{}}}, outputs: ["i0"])"#, entries("Image()"));
    fs::write(folder.path().join("wide.ron"), wide).unwrap();
    let (name, inputs) = ("n".repeat(100_000), entries(r#""a""#));
    let text = text_of(&format!(
        r#""out": Not("a"), "{name}": Use("wide.ron", {{{inputs}}})"#
    ));
    let error = Graph::parse_in_folder(&text, folder.path(), Limits::default());
    assert!(
        error
            .unwrap_err()
            .to_string()
            .contains("the limit `graph_bytes`")
    );
}

#[test]
fn labels_that_might_not_fit_are_refused() {
    let labels = |dtype: &str| {
        let node = format!(r#""out": As("a", color: Labels, dtype: {dtype})"#);
        Graph::parse(&text_of(&node).replace("Image()", "Image(color: Gray, dtype: U16)"))
    };
    for dtype in ["U16", "I32", "F32"] {
        labels(dtype).unwrap();
    }
    for dtype in ["U8", "I16", "F16"] {
        assert!(
            labels(dtype)
                .unwrap_err()
                .to_string()
                .contains("cannot hold every label of U16")
        );
    }
}

#[test]
fn files_that_double_at_each_level_meet_the_limit() {
    let texts = Vec::from_iter((0..60).map(|n| {
        let next = format!(r#"Use("{}.ron", {{"a": "a"}})"#, n + 1);
        let nodes = if n < 59 {
            format!(r#""x": {next}, "out": {next}"#)
        } else {
            r#""out": Not("a")"#.to_owned()
        };
        (format!("{n}.ron"), nodes)
    }));
    let error = refusal(&Vec::from_iter(
        texts.iter().map(|(name, nodes)| (&**name, &**nodes)),
    ));
    assert!(error.contains("the limit `graph_bytes`"), "{error}");
}
