//! Pipelines inside a user's own configuration.

use pixgraph_graph::{Graph, catalogue::operators};
use serde::{Deserialize, Serialize};

use crate::interpret::sample_graph;

#[derive(Debug, Deserialize, PartialEq, Serialize)]
struct Settings {
    camera: u32,
    pipeline: Graph,
}

const PIPELINE: &str = r#"Pipeline(
    inputs: { "inf": Image(color: Gray, bits: 12) },
    params: { "m": [[1, 0.5, 0], [0, 1, -inf]], "big": 18446744073709551615 },
    nodes: {
        "small": Scale(input: "inf", size: Exact(64, 48), interpolation: Area, antialias: true),
        "back": Scale(input: "small", size: Like("inf")),
        "out": Pad(input: "back", left: 1, border: Constant(NaN)),
    },
    outputs: ["out"],
)"#;

const JSON: &str = r#"{"camera": 2, "pipeline": {
    "version": 1,
    "inputs": {"inf": {"Image": {"color": "Gray", "bits": 12}}},
    "params": {"m": [[1, 0.5, 0], [0, 1, "-inf"]], "big": 18446744073709551615},
    "nodes": {
        "small": {"Scale": {"input": "inf", "size": {"Exact": [64, 48]}, "interpolation": "Area", "antialias": true}},
        "back": {"Scale": {"input": "small", "size": {"Like": "inf"}}},
        "out": {"Pad": {"input": "back", "left": 1, "border": {"Constant": "NaN"}}}
    },
    "outputs": ["out"]
}}"#;

#[test]
fn a_pipeline_lies_in_ron_and_in_json() {
    let settings = Settings {
        camera: 2,
        pipeline: Graph::parse(PIPELINE).unwrap(),
    };
    assert_eq!(
        ron::from_str::<Settings>(&format!("(camera: 2, pipeline: {PIPELINE})")).unwrap(),
        settings
    );
    assert_eq!(serde_json::from_str::<Settings>(JSON).unwrap(), settings);
    let by_hand: serde_json::Value = serde_json::from_str(JSON).unwrap();
    assert_eq!(serde_json::to_value(&settings).unwrap(), by_hand);
}

#[test]
fn every_sample_comes_back_from_both() {
    let samples = operators().iter().flat_map(|op| op.samples);
    for graph in samples.copied().map(sample_graph) {
        assert_eq!(
            ron::from_str::<Graph>(&ron::to_string(&graph).unwrap()).unwrap(),
            graph
        );
        assert_eq!(ron::from_str::<Graph>(&graph.to_ron()).unwrap(), graph);
        assert_eq!(
            serde_json::from_str::<Graph>(&serde_json::to_string(&graph).unwrap()).unwrap(),
            graph
        );
    }
}

#[test]
fn what_is_read_is_checked() {
    for (right, wrong, words) in [
        ("Pad", "Padd", "did you mean `Pad`?"),
        ("Area", "Aera", "did you mean `Area`?"),
        (r#""left""#, r#""lft""#, "node `out`: unknown field `lft`"),
        (r#""input": "back""#, r#""input": "out""#, "in a cycle"),
        (r#""back": {"#, r#""small": {"#, "`small` appears twice"),
        (r#""version": 1"#, r#""version": 2"#, "upgrade pixgraph"),
    ] {
        let error = serde_json::from_str::<Settings>(&JSON.replace(right, wrong)).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
}

#[test]
fn distributions_keep_their_names() {
    let text = r#"Pipeline(inputs: {"a": Image()}, outputs: ["a"], params: {"u": Uniform(-1, 2.5), "i": UniformInt(0, 3),
        "n": Normal(0, 1), "c": Chance(0.5), "o": OneOf([3]), "m": OneOf([[1, 2], [3, 4]]), "plain": [-1, 2.5]})"#;
    let graph = Graph::parse(text).unwrap();
    let json = serde_json::to_string(&graph).unwrap();
    assert!(json.contains(r#""u":{"Uniform":[-1,2.5]}"#), "{json}");
    assert_eq!(serde_json::from_str::<Graph>(&json).unwrap(), graph);
    assert_eq!(ron::from_str::<Graph>(text).unwrap(), graph);
    assert_eq!(Graph::parse(&graph.to_ron()).unwrap(), graph);
}
