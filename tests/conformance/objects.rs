//! Labels, distances, watersheds and measures, on the pictures that are hardest for them.

use fastrand::Rng;
use pixgraph::{Element, Graph, Shape, Tensor};
use pixgraph_tests::{Workload, random_image};

use crate::{
    collectives::hard_masks,
    compare::agree,
    subjects::{Subject, check_all},
};

pub fn workload(nodes: &str, outputs: &[&str], inputs: Vec<Tensor>) -> Workload {
    let declared: String = ["a", "b"][..inputs.len()]
        .iter()
        .map(|name| format!("{name:?}: Image(),"))
        .collect();
    let text = format!("(inputs: {{{declared}}}, nodes: {{{nodes}}}, outputs: {outputs:?})");
    Workload {
        name: "objects".to_owned(),
        graph: Graph::parse(&text).unwrap_or_else(|error| panic!("{error}")),
        inputs,
    }
}

/// About so many pixels have a label, and the others 0.
fn sprinkled(shape: Shape, count: usize) -> Tensor {
    let (mut rng, area) = (Rng::with_seed(5), shape.width() * shape.height());
    let samples = (0..area * shape.batch()).map(|_| {
        if rng.usize(..area) < count {
            rng.u32(1..)
        } else {
            0
        }
    });
    Tensor::from_vec(samples.collect(), shape).unwrap()
}

fn agree_at(subject: &Subject, (width, height): (usize, usize)) {
    let (masks, shape) = (
        hard_masks(width, height),
        Shape::new(width, height, 1).with_batch(2),
    );
    let sets = r#""eight": Label(input: "a"), "four": Label(input: "a", connectivity: 4), "filled": FillHoles(input: "a"),
        "far": Distance(input: "a"), "shapes": Measure(labels: "eight"), "levels": Measure(labels: "four", image: "far")"#;
    let floods = r#""sides": Watershed(input: "a", markers: "b"), "corners": Watershed(input: "a", markers: "b", mask: "a", connectivity: 8),
        "sizes": Measure(labels: "sides", image: "a")"#;
    let cones = r#""holes": Expr(inputs: {"b": "b"}, formula: "b == 0"), "far": Distance(input: "holes"), "cells": Watershed(input: "far", markers: "b")"#;
    let plateaus = Tensor::from_vec(
        Vec::from_iter(
            random_image(1, Element::U8, shape, false)
                .bytes()
                .iter()
                .map(|it| it % 3),
        ),
        shape,
    )
    .unwrap();
    let flooded = |relief: Tensor| {
        let markers = sprinkled(relief.shape(), 7);
        workload(
            floods,
            &["sides", "corners", "sizes"],
            vec![relief, markers],
        )
    };
    let workloads = [
        workload(
            sets,
            &["eight", "four", "filled", "far", "shapes", "levels"],
            vec![masks.clone()],
        ),
        workload(
            cones,
            &["far", "cells"],
            vec![plateaus.clone(), sprinkled(shape, 3)],
        ),
        flooded(masks),
        flooded(plateaus),
        flooded(random_image(2, Element::F32, shape, true)),
    ];
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

pub fn objects_agree(subject: &Subject) {
    agree_at(subject, (70, 19));
}

pub fn objects_agree_across_bands(subject: &Subject) {
    // A GPU has no bands, and a driver for the CPU would take minutes over the winding masks.
    agree_at(
        subject,
        (
            subject.count(531, 133).min(531),
            subject.count(259, 37).min(259),
        ),
    );
}

/// A GPU leaves the end of so long a flood to the host.
pub fn floods_meet_in_a_winding_corridor(subject: &Subject) {
    let shape = Shape::new(96, 61, 1).with_batch(2);
    let mut rng = Rng::with_seed(3);
    let (mut relief, mut markers) = (Vec::new(), vec![0u8; 2 * 96 * 61]);
    for y in (0..61).chain(0..61) {
        let gap = if y % 4 == 1 { 95 } else { 0 };
        relief.extend((0..96).map(|x| u8::from(y % 2 == 0 || x == gap) * rng.u8(1..4)));
    }
    (markers[0], markers[96 * 61 - 1], markers[96 * 61]) = (1, 2, 3);
    let inputs = [relief, markers].map(|samples| Tensor::from_vec(samples, shape).unwrap());
    let nodes = r#""sides": Watershed(input: "a", markers: "b", mask: "a"),
        "corners": Watershed(input: "a", markers: "b", mask: "a", connectivity: 8)"#;
    check_all(
        &[workload(nodes, &["sides", "corners"], inputs.into())],
        |number, workload| agree(subject.forms(number), workload),
    );
}
