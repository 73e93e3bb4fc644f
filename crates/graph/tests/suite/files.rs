//! Pipeline files as people save them, and the round trip through the builder.

use pixgraph_graph::{ColorMode, Graph, Input, Node, catalogue::operators, ops};
use pixgraph_ir::Element;

use crate::interpret::{lower_for, noise, sample_graph};

const MOTION: &str = r#"// Différence, 差分
Pipeline(
    inputs: { "avant é": Image(color: Gray, dtype: U8), "後": Image() },
    params: { "floor": 25 },
    nodes: {
        "diff": AbsDiff(a: "avant é", b: "後"),
        "small": Scale(input: "diff", size: Factor(0.5), interpolation: Bilinear),
        "strong": Threshold(input: "small", value: "$floor", mode: ToZero),
    },
    outputs: ["strong"],
)
"#;

fn motion() -> Graph {
    let mut graph = Graph::new();
    let small = ops::Scale::new("diff", ops::Size::factor(0.5));
    graph
        .input(
            "avant é",
            Input::image().color(ColorMode::Gray).dtype(Element::U8),
        )
        .input("後", Input::image())
        .param("floor", 25)
        .node("diff", ops::AbsDiff::new("avant é", "後"))
        .node("small", small.interpolation(ops::Interpolation::Bilinear))
        .node(
            "strong",
            ops::Threshold::new("small", "$floor").mode(ops::ThresholdMode::ToZero),
        )
        .output("strong");
    graph
}

#[test]
fn a_file_equals_the_same_graph_in_code() {
    assert_eq!(Graph::parse(MOTION).unwrap(), motion());
    assert_ne!(
        Graph::parse(&MOTION.replace("0.5", "0.6")).unwrap(),
        motion()
    );
}

#[test]
fn every_encoding_of_an_editor_reads_alike() {
    let text = MOTION.replace('\n', "\r\n").replace("    ", "\t");
    let marked = format!("\u{FEFF}{text}");
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pipé line.ron");
    let files: [Vec<u8>; 6] = [
        marked.clone().into(),
        MOTION.replace('\n', "\r").into(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(&text, u16::to_le_bytes),
        utf16(&text, u16::to_be_bytes),
    ];
    for bytes in files {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Graph::load(&path).unwrap(), motion());
    }
}

#[test]
fn lines_are_counted_whatever_ends_them() {
    for end in ["\n", "\r\n", "\r"] {
        let error = Graph::parse(&["Pipeline(", "", "?"].join(end)).unwrap_err();
        assert_eq!(error.faults()[0].line(), Some(3), "{end:?}");
    }
}

#[test]
fn commas_between_whole_numbers_need_no_space() {
    let node = |list: &str| {
        format!("Lut(\"a\", {list})")
            .parse::<pixgraph_graph::Node>()
            .unwrap()
    };
    for list in ["[1,0,-1,2]", "[1,0,\n-1,2]", "[1,0, -1, 2]"] {
        assert_eq!(node(list), node("[1, 0, -1, 2]"));
    }
}

#[test]
fn other_spellings_read_alike() {
    for (usual, other) in [
        ("Bilinear", "bilinear"),
        ("U8", "u8"),
        ("ToZero", "TO_ZERO"),
        ("AbsDiff", "absdiff"),
        ("inputs", "Inputs"),
        (
            "mode: ToZero",
            "Mode : Some(ToZero) /* a /* nested */ comment */,",
        ),
        (
            "interpolation: Bilinear",
            "interpolation: Bilinear, border: None",
        ),
        ("input: \"diff\", size:", "r#\"diff\"#,"),
        ("25", "2_5.0"),
        ("25", "0x19"),
        ("25", "25u8"),
        ("25", "0x19_i128"),
        ("25", "b'\\x19'"),
        ("0.5", "0.5f32"),
        ("0.5", ".5_f64"),
        ("\"small\":", "r#\"small\"#:"),
        ("mode: ToZero", "r#mode: r#ToZero"),
        ("é", "\\xc3\\xa9"),
        ("\"strong\"]", "\"\\x73tr\\\n   ong\"\u{200E}]"),
        ("Pipeline(", "# ! [enable(implicit_some,)] Pipeline("),
        ("0.5", "+5e-1"),
        ("Pipeline(", "#![enable(implicit_some)]\n(version: 1,"),
        ("\"後\"", "\"\\u{5F8C}\""),
        (" { ", "\u{A0}{\u{A0}"),
    ] {
        let graph = Graph::parse(&MOTION.replace(usual, other));
        assert_eq!(
            graph.unwrap_or_else(|error| panic!("{error}")),
            motion(),
            "{other}"
        );
    }
}

#[test]
fn what_is_written_is_valid_ron_and_reads_back() {
    let mut odd = motion();
    let name = "quote \" slash \\ line \n nul \0 dot. '";
    odd.param("huge", u64::MAX)
        .param("tiny", -1e-300)
        .param("endless", f64::NEG_INFINITY);
    odd.node(
        name,
        ops::Pad::new("diff").border(ops::Border::constant(-0.25)),
    )
    .output(name);
    odd.node("e", ops::Expr::new([("p", name)], "p * $floor"));
    odd.node("c", ops::Convolve::new("e", [[1, 2], [3, 4]]));
    odd.node("m", ops::Merge::new(["e", "c"]));
    odd.node("n", ops::Normalize::new("m", [0.5], ["$floor"]));
    let samples = operators().iter().flat_map(|op| op.samples);
    for graph in samples.copied().map(sample_graph).chain([odd]) {
        let text = graph.to_ron();
        ron::from_str::<ron::Value>(&text).unwrap_or_else(|error| panic!("{error} in {text}"));
        assert_eq!(Graph::parse(&text).unwrap(), graph);
    }
}

#[test]
fn a_node_parses_from_its_own_text() {
    let node: Node = "nms(INPUT: \"a\", window: 5)".parse().unwrap();
    assert_eq!(node, ops::Nms::new("a").window(5).into());
    assert_eq!(node.to_string(), "Nms(input: \"a\", window: 5)");
}

#[test]
fn damaged_files_never_panic() {
    const PIECES: &[&str] = &[
        "(",
        ")",
        "[",
        "]",
        "{",
        "}",
        ",",
        ":",
        "\"",
        "\\",
        "$",
        ".",
        "-",
        "0",
        "1",
        "9",
        "255",
        "1e9",
        "1e38",
        "99999999999999999999",
        "inf",
        "NaN",
        "é",
        "/*",
        "r#",
        "None",
        "Undefined",
        "\"out\"",
        "",
    ];
    let samples = operators().iter().flat_map(|operator| operator.samples);
    let mut draws = (0..).map(noise);
    let mut below = |count: usize| (draws.next().unwrap() * count as f64) as usize;
    let mut accepted = 0;
    for sample in samples {
        for _ in 0..60 {
            let mut letters: Vec<String> = sample.chars().map(String::from).collect();
            let digits: Vec<usize> = (0..letters.len())
                .filter(|&n| letters[n].parse::<u8>().is_ok())
                .collect();
            let at = if digits.is_empty() || below(2) == 0 {
                below(letters.len())
            } else {
                digits[below(digits.len())]
            };
            letters[at] = PIECES[below(PIECES.len())].to_owned();
            let inputs = r#""a": Image(), "b": Image(), "c": Image()"#;
            let text = format!(
                r#"(inputs: {{{inputs}}}, nodes: {{"out": {}}}, outputs: ["a"])"#,
                letters.concat()
            );
            let input = (
                Element::ALL[below(10)],
                pixgraph_ir::Shape::new(1 + below(40), 1 + below(40), 1 + below(4)),
            );
            match Graph::parse(&text).and_then(|graph| lower_for(&graph, &[input; 3])) {
                Ok(_) => accepted += 1,
                Err(error) => assert!(error.faults()[0].line().is_some(), "{error} in {text}"),
            }
        }
    }
    assert!(accepted > 300, "only {accepted} reach lowering");
}
