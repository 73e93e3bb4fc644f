//! Each operator alone, and beside one that only moves pixels.

use pixgraph::{Element, Graph, Output, Shape, Tensor};
use pixgraph_graph::{
    cases::{Case, Expected},
    catalogue,
    samples::with_operands,
};
use pixgraph_tests::{Recipe, Workload, sample_graph};

use crate::{
    compare::{agree, in_each, is_same, samples},
    subjects::{Form, Subject, check_all},
};

pub fn cases_give_the_results_worked_out_by_hand(subject: &Subject) {
    let operators = catalogue::operators().iter();
    let cases = operators.flat_map(|op| op.cases.iter().map(|case| (op.name, case)));
    check_all(
        &subject.sample(cases.collect(), 100_000, 400),
        |number, (operator, case)| {
            let workload = Workload {
                name: format!("{operator}: {}", case.name),
                graph: case.graph(),
                inputs: case.inputs(),
            };
            in_each(subject.forms(number), &workload, |form| {
                let outputs = workload.call(&form.pipeline(&workload.graph)).run();
                let outputs = outputs.map_err(|error| error.to_string())?;
                let (_, found) = outputs.iter().next().expect("a case has an output");
                let wrong = || format!("{found:?}, not {:?}", case.expected());
                is_expected(found, case).then_some(()).ok_or_else(wrong)
            })
        },
    );
}

fn is_expected(found: &Output, case: &Case) -> bool {
    let near = |a: f64, b: f64| a == b || (a - b).abs() <= case.tolerance;
    match (found, case.expected()) {
        (Output::Tensor(found), Expected::Image(expected)) => {
            let found = interleaved(found);
            let close =
                |(a, b)| is_same(a, b) || (case.tolerance > 0.0 && near(a.to_f64(), b.to_f64()));
            (found.element(), found.shape()) == (expected.element(), expected.shape())
                && samples(&found).zip(samples(&expected)).all(close)
        }
        (Output::List(found), Expected::List(expected)) => {
            let same = |(a, b): (&f64, &f64)| near(*a, *b) || (a.is_nan() && b.is_nan());
            let same_item =
                |(a, b): (&[f64], &Vec<f64>)| a.len() == b.len() && a.iter().zip(b).all(same);
            found.items().len() == expected.len() && found.items().zip(&expected).all(same_item)
        }
        _ => false,
    }
}

fn interleaved(tensor: &Tensor) -> Tensor {
    let shape = tensor.shape();
    let picture = Shape::new(shape.width(), shape.height(), shape.channels());
    let shape = if shape.is_batched() {
        picture.with_batch(shape.batch())
    } else {
        picture
    };
    let mut copy = Tensor::zeros(tensor.element(), shape).unwrap();
    copy.view_mut().copy_from(&tensor.view());
    copy
}

/// Each sample on each element type that it takes. The channel counts take turns.
fn sample_workloads(sample: &str, turn: usize) -> Vec<Workload> {
    let on = |(turn, &element): (usize, &Element)| {
        // Wide enough for a whole vector and a tail, and for a GPU's interior blocks.
        let sizes = [(75, 19), (76, 30), (8, 12), (256, 1)].into_iter();
        let shapes = sizes.flat_map(|(width, height)| {
            (turn..turn + 4).map(move |turn| Shape::new(width, height, turn % 4 + 1))
        });
        let (graph, shape) = { shapes }.find_map(|shape| {
            let mut recipe = Recipe::new(element, shape);
            recipe.instructions_per_pixel = 20_000;
            Some((sample_graph(sample, &recipe)?, shape))
        })?;
        let name = "a sample".to_owned();
        Some(Workload::on_random_images(
            name,
            graph,
            turn as u64,
            (element, shape),
            true,
        ))
    };
    (turn..).zip(Element::ALL).filter_map(on).collect()
}

pub fn all_sample_workloads() -> Vec<Workload> {
    let samples = catalogue::operators().iter().flat_map(|op| op.samples);
    let workloads = samples.zip(0..).flat_map(|(sample, turn)| {
        let workloads = sample_workloads(sample, turn);
        assert!(!workloads.is_empty(), "the sample {sample} takes no input");
        workloads
    });
    workloads.collect()
}

pub fn samples_agree_on_each_type(subject: &Subject) {
    check_all(
        &subject.sample(all_sample_workloads(), 800, 40),
        |number, workload| agree(subject.forms(number), workload),
    );
}

/// Back ends fold these into the reads or the stores of a neighbour.
const MOVES: [&str; 4] = [
    r#"Crop(input: "IN", x: 6, y: 3, width: 66, height: 12)"#,
    r#"Pad(input: "IN", left: 4, right: 70)"#,
    r#"Pad(input: "IN", top: 3, bottom: 3, border: Reflect)"#,
    r#"Flip(input: "IN", axis: X)"#,
];

/// Holds to the reference each graph that `nodes` makes of a sample and a move, on U8 with so many channels.
fn agree_beside_moves(
    subject: &Subject,
    channels: &[usize],
    on_cpu: usize,
    nodes: fn(&str, &str) -> String,
) {
    let samples = catalogue::operators().iter().flat_map(|op| op.samples);
    let pairs = samples.flat_map(|sample| MOVES.map(|moved| nodes(sample, moved)));
    let graphs = pairs.filter_map(|nodes| {
        let inputs = r#"inputs: {"x": Image(), "y": Image(), "z": Image()}"#;
        Graph::parse(&format!(
            r#"({inputs}, outputs: ["out"], nodes: {{{nodes}}})"#
        ))
        .ok()
    });
    let workloads = graphs.zip(0..).flat_map(|(graph, seed)| {
        channels.iter().map(move |&count| {
            let (name, shape) = ("a sample and a move".into(), Shape::new(76, 18, count));
            Workload::on_random_images(name, graph.clone(), seed, (Element::U8, shape), true)
        })
    });
    // Some samples take other types or channels.
    let is_valid = |it: &Workload| {
        it.call(&Form::reference().pipeline(&it.graph))
            .explain()
            .is_ok()
    };
    let workloads: Vec<_> = workloads.filter(is_valid).collect();
    assert!(workloads.len() > 300, "only {} are valid", workloads.len());
    check_all(&subject.sample(workloads, on_cpu, 8), |number, workload| {
        agree(subject.forms(number), workload)
    });
}

/// The operands `a`, `b` and `c` of a sample, each of which is this node on an input.
fn operands(node: &str) -> String {
    let named = |(name, input)| format!(r#""{name}": {},"#, node.replace("IN", input));
    [("a", "x"), ("b", "y"), ("c", "z")].map(named).concat()
}

pub fn samples_agree_before_a_move(subject: &Subject) {
    agree_beside_moves(subject, &[3], 100_000, |sample, moved| {
        let sample = with_operands(sample, ["x", "y", "z"]);
        format!(r#""IN": {sample}, "out": {moved}"#)
    });
}

pub fn samples_agree_after_a_move(subject: &Subject) {
    agree_beside_moves(subject, &[1, 3, 4], 2000, |sample, moved| {
        format!(r#"{} "out": {sample}"#, operands(moved))
    });
}
