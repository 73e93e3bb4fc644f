//! Each operator alone.

use pixgraph::{Element, Output, Shape, Tensor};
use pixgraph_graph::{
    cases::{Case, Expected},
    catalogue,
};
use pixgraph_tests::{Recipe, Workload, sample_graph};

use crate::{
    compare::{agree, in_each, is_same, samples},
    subjects::{Subject, check_all},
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
    let shape = Shape::new(shape.width(), shape.height(), shape.channels());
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

pub fn samples_agree_on_each_type(subject: &Subject) {
    let samples = catalogue::operators().iter().flat_map(|op| op.samples);
    let workloads = samples.zip(0..).flat_map(|(sample, turn)| {
        let workloads = sample_workloads(sample, turn);
        assert!(!workloads.is_empty(), "the sample {sample} takes no input");
        workloads
    });
    check_all(
        &subject.sample(workloads.collect(), 800, 40),
        |number, workload| agree(subject.forms(number), workload),
    );
}
