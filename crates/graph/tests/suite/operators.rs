//! What holds for every operator of the catalogue.

use std::collections::HashSet;

use pixgraph_graph::{
    Graph,
    cases::{Case, Expected},
    catalogue::operators,
};
use pixgraph_ir::{Element, Scalar, Shape};

use crate::interpret::{graph_of, lower_for, run, scalars};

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
                && tensors[0].shape().without_batch().planar() == expected.shape().planar();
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

/// A graph in which the sample's own result need not be fit for an output.
fn sample_graph(sample: &str) -> Graph {
    graph_of(
        3,
        &format!(r#""sample": {sample}, "out": Gray(input: "a")"#),
    )
}

#[test]
fn every_sample_lowers_or_is_refused_at_every_type_and_tiny_size() {
    for sample in operators().iter().flat_map(|operator| operator.samples) {
        let (graph, mut lowered) = (sample_graph(sample), 0);
        for &element in Element::ALL {
            for (width, height, channels) in [
                (1, 1, 1),
                (2, 3, 1),
                (7, 1, 2),
                (36, 24, 1),
                (36, 24, 3),
                (1, 9, 4),
            ] {
                let input = (element, Shape::new(width, height, channels));
                if let Ok(result) = lower_for(&graph, &[input; 3]) {
                    assert_eq!(result.program.verify(), Ok(()), "{sample} on {input:?}");
                    lowered += 1;
                }
            }
        }
        let takes_a_list = sample.contains("items") || sample.contains("list");
        assert!(lowered > 0 || takes_a_list, "{sample} takes nothing");
    }
}

#[test]
fn many_sizes_share_a_few_sets_of_bodies() {
    for sample in operators().iter().flat_map(|operator| operator.samples) {
        let graph = sample_graph(sample);
        for element in [Element::U8, Element::F32] {
            let programs = (0..60).filter_map(|n| {
                let input = (element, Shape::new(100 + 37 * n, 90 + n * n % 311, 1));
                let planes = lower_for(&graph, &[input; 3]).ok()?.program.planes;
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
