//! Chains of windows and differences, whose values a GPU keeps packed in words from one stage to the next.

use pixgraph::{Element, Graph, Shape};
use pixgraph_tests::Workload;

use crate::{
    compare::agree,
    subjects::{Subject, check_all},
};

const CHAINS: &[&str] = &[
    r#""b": Gaussian(input: "a", size: 5), "c": Dilate(input: "b", size: 3), "d": Erode(input: "b", size: 3),
        "out": Sub(a: "c", b: "d")"#,
    r#""b": Erode(input: "a", size: 5, border: Replicate), "c": Dilate(input: "b", size: 3),
        "out": Sub(a: "c", b: "a")"#,
    r#""b": Median(input: "a", size: 3), "c": Box(input: "b", size: 3), "d": Sub(a: "b", b: "c"),
        "out": Nms(input: "d")"#,
    r#""b": Flip(input: "a", axis: X), "c": Sub(a: "a", b: "b"), "d": Max(a: "c", b: "b"),
        "out": Gaussian(input: "d", size: 3, sigma: 0.7)"#,
];

pub fn chains_of_windows_agree(subject: &Subject) {
    let types = [(Element::U8, 1), (Element::U8, 3), (Element::U16, 1)];
    let cases = Vec::from_iter(CHAINS.iter().flat_map(|nodes| types.map(|ty| (nodes, ty))));
    check_all(&cases, |number, &(nodes, (element, channels))| {
        let text = format!(r#"(inputs: {{"a": Image()}}, nodes: {{{nodes}}}, outputs: ["out"])"#);
        let (graph, input) = (
            Graph::parse(&text).unwrap(),
            (element, Shape::new(75, 37, channels)),
        );
        let workload =
            Workload::on_random_images("a chain".to_owned(), graph, number as u64, input, false);
        // Every case needs the first form, which is the fused one.
        agree(subject.forms(0), &workload)
    });
}

#[test]
fn packed_chains_agree_on_any_opencl_device() {
    Subject::packed().iter().for_each(chains_of_windows_agree);
}
