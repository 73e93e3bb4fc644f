//! What holds for every operator of the catalogue.

use std::collections::HashSet;

use pixgraph_graph::{
    cases::{Case, Expected},
    catalogue::operators,
};
use pixgraph_ir::{Element, Scalar, Shape};

use crate::interpret::{inputs_of_every_kind, lower_for, run, sample_graph, scalars};

fn passes(case: &Case) -> Result<(), String> {
    let near =
        |a: f64, b: f64| a == b || (a - b).abs() <= case.tolerance || (a.is_nan() && b.is_nan());
    let (tensors, lists) = run(&case.graph(), &case.inputs());
    match case.expected() {
        Expected::Image(expected) => {
            let (got, wanted) = (scalars(&tensors[0]), scalars(&expected));
            let same = |(a, b): (&Scalar, &Scalar)| match a {
                Scalar::Int(_) => a == b,
                Scalar::Float(_) => near(a.to_f64(), b.to_f64()),
            };
            let alike = tensors[0].element() == expected.element()
                && tensors[0].shape().planar()
                    == expected
                        .shape()
                        .with_batch(expected.shape().batch())
                        .planar();
            let right = alike && got.iter().zip(&wanted).all(same);
            right
                .then_some(())
                .ok_or(format!("{:?} {got:?}", tensors[0].shape()))
        }
        Expected::List(expected) => {
            let got: Vec<&[f64]> = lists[0].items().collect();
            let (flat, wanted) = (got.concat(), expected.concat());
            let right =
                flat.len() == wanted.len() && flat.iter().zip(wanted).all(|(&a, b)| near(a, b));
            right.then_some(()).ok_or(format!("{got:?}"))
        }
    }
}

#[test]
fn every_case_gives_its_hand_worked_result() {
    let mut failures = Vec::new();
    for operator in operators() {
        assert!(!operator.cases.is_empty(), "{} has no case", operator.name);
        for case in operator.cases {
            failures.extend(
                passes(case)
                    .err()
                    .map(|got| format!("{} {}: {got}", operator.name, case.name)),
            );
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

#[test]
fn every_sample_lowers_or_is_refused_at_every_type_and_tiny_size() {
    for sample in operators().iter().flat_map(|operator| operator.samples) {
        let graph = sample_graph(sample);
        for input in inputs_of_every_kind() {
            if let Ok(result) = lower_for(&graph, &[input; 3]) {
                assert_eq!(result.program.verify(), Ok(()), "{sample} on {input:?}");
            }
        }
    }
}

#[test]
fn many_sizes_share_a_few_sets_of_bodies() {
    for sample in operators().iter().flat_map(|operator| operator.samples) {
        let graph = sample_graph(sample);
        for element in [Element::U8, Element::F32] {
            let programs = (0..60).filter_map(|n| {
                let [long, short] = [100 + 37 * n, 90 + n * n % 311];
                // One side of a detector's tensor counts its classes, which like channels shape the program.
                let (width, height) =
                    match (sample.starts_with("Detections"), sample.contains("YoloV5")) {
                        (false, _) => (long, short),
                        (true, false) => (long, 84),
                        (true, true) => (85, long),
                    };
                let input = (element, Shape::new(width, height, 1));
                // A template is a window.
                let second = if sample.starts_with("MatchTemplate") {
                    (element, Shape::new(9, 7, 1))
                } else {
                    input
                };
                let planes = lower_for(&graph, &[input, second, input])
                    .ok()?
                    .program
                    .planes;
                Some(
                    planes
                        .values()
                        .iter()
                        .map(|plane| plane.body().cloned())
                        .collect::<Vec<_>>(),
                )
            });
            let variants = programs.collect::<HashSet<_>>().len();
            assert!(
                variants <= 4,
                "{sample} on {element} has {variants} variants"
            );
        }
    }
}
