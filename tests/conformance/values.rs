//! Values that feed other nodes, in batches and from frame to frame.

use pixgraph::{Element, Graph, Shape, State};
use pixgraph_tests::random_image;

use crate::subjects::{Form, Subject, check_all};

const GRAPHS: &[&str] = &[
    r#""s": Stats(input: "a"), "out": Normalize(input: "a", mean: "s.mean", std: "s.deviation", scale: "s.max")"#,
    r#""p": Percentile(input: "a", percent: 80), "soft": Box(input: "a", size: [5, 1]),
        "out": Threshold(input: "soft", value: "p", mode: Truncate)"#,
    r#""f": Convert(input: "a", dtype: F32), "s": Stats(input: "f"), "d": Sub(a: "f", b: "s.min"),
        "gain": Expr(inputs: {"low": "s.min", "high": "s.max"}, formula: "255 / (high - low)"),
        "out": Convert(input: "d", dtype: U8, scale: "gain")"#,
    r#""p": Percentile(input: "a", percent: 5), "share": Expr(inputs: {"p": "p"}, formula: "p % 2 / 2"),
        "mean": RunningAverage(input: "a", alpha: "share"), "f": Convert(input: "a", dtype: F32),
        "out": Blend(a: "mean", b: "f", alpha: "share", gamma: "p")"#,
    r#""gray": As(input: "a", color: Gray, dtype: U8), "s": Stats(input: "gray"),
        "out": Canny(input: "gray", low: "s.mean", high: "s.max", l2: true)"#,
    r#""gray": As(input: "a", color: Gray, dtype: U8), "s": Stats(input: "gray"),
        "tilt": Expr(inputs: {"m": "s.mean"}, formula: "sin(m) / 100"),
        "out": WarpPerspective(input: "a", matrix: [[1, "tilt", "s.min"], [0, 1, 2], ["tilt", 0, 1]], border: Reflect)"#,
    r#""gray": As(input: "a", color: Gray, dtype: U8), "s": Stats(input: "gray"), "all": Stats(input: "a"),
        "corners": FastCorners(input: "gray", threshold: "s.deviation"),
        "soft": Convolve(input: "a", kernel: [[1, 2], [3, 4]], divisor: "all.max", offset: "s.min"),
        "out": Draw(input: "soft", items: "corners", color: "all.mean")"#,
    r#""old": Previous(input: "out", first: "a"), "soft": Erode(input: "old", size: 3),
        "out": AbsDiff(a: "soft", b: "a")"#,
];

pub fn values_and_cycles_agree(subject: &Subject) {
    let types = [(Element::U8, 3), (Element::U16, 1), (Element::F32, 2)];
    let cases = Vec::from_iter(GRAPHS.iter().flat_map(|nodes| types.map(|ty| (nodes, ty))));
    check_all(&cases, |number, &(nodes, (element, channels))| {
        let text = format!(r#"(inputs: {{"a": Image()}}, nodes: {{{nodes}}}, outputs: ["out"])"#);
        let (graph, shape) = (
            Graph::parse(&text).unwrap(),
            Shape::new(53, 21, channels).with_batch(3),
        );
        let results = |form: &Form| {
            let (pipeline, mut state) = (form.pipeline(&graph), State::new());
            [0, 1, 2].map(|seed| {
                let frame = random_image(seed, element, shape, false);
                pipeline
                    .call()
                    .input("a", &frame)
                    .state(&mut state)
                    .run()
                    .unwrap()
            })
        };
        let expected = results(&Form::reference());
        match subject
            .forms(number)
            .iter()
            .find(|form| results(form) != expected)
        {
            Some(form) => Err(format!("{} differs on {element} for {nodes}", form.name)),
            None => Ok(()),
        }
    });
}
