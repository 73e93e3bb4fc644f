//! Seeded random graphs.

use std::collections::BTreeSet;

use fastrand::Rng;
use pixgraph::{Element, Shape};
use pixgraph_graph::catalogue;
use pixgraph_tests::{Recipe, Workload};

use crate::{
    compare::agree,
    subjects::{Subject, check_all, first_seed},
};

/// Sizes that are cut into several strips, bands or work groups.
const LARGE: [(usize, usize); 6] = [
    (333, 217),
    (8400, 19),
    (1031, 67),
    (23, 2900),
    (640, 360),
    (18001, 5),
];

/// Half of the graphs start from U8, which the most operators take.
fn recipe(rng: &mut Rng, (width, height): (usize, usize)) -> Recipe {
    let element = match rng.bool() {
        true => Element::U8,
        false => Element::ALL[rng.usize(..Element::ALL.len())],
    };
    let shape = Shape::new(width, height, [1, 1, 1, 1, 2, 3, 3, 4][rng.usize(..8)]);
    let shape = match rng.u8(..5) {
        0 => shape.with_batch(rng.usize(1..=3)),
        _ => shape,
    };
    Recipe {
        extremes: true,
        ..Recipe::new(element, shape)
    }
}

pub fn small(seed: u64) -> Workload {
    let mut rng = Rng::with_seed(seed);
    let (width, height) = [(2, 2), (5, 5), (20, 20), (48, 36), (150, 12), (12, 80)][rng.usize(..6)];
    let size = (rng.usize(1..=width), rng.usize(1..=height));
    Workload::random(rng.u64(..), &recipe(&mut rng, size)).named(format!("small seed {seed}"))
}

fn large(seed: u64) -> Workload {
    let mut rng = Rng::with_seed(!seed);
    let recipe = recipe(&mut rng, LARGE[seed as usize % LARGE.len()]);
    let recipe = Recipe {
        nodes: 2..=5,
        instructions_per_pixel: 120 / recipe.shape.batch(),
        ..recipe
    };
    Workload::random(rng.u64(..), &recipe).named(format!("large seed {seed}"))
}

pub fn seeds(count: usize) -> Vec<u64> {
    (first_seed()..).take(count).collect()
}

pub fn small_graphs_agree(subject: &Subject) {
    check_all(&seeds(subject.count(1000, 30)), |number, &seed| {
        agree(subject.forms(number), &small(seed))
    });
}

pub fn large_graphs_agree(subject: &Subject) {
    check_all(&seeds(subject.count(36, 6)), |number, &seed| {
        agree(subject.forms(number), &large(seed))
    });
}

#[test]
fn the_graphs_use_every_operator_border_and_type() {
    let workloads: Vec<_> = (0..600).map(small).collect();
    let text: String = workloads.iter().map(ToString::to_string).collect();
    let operators = catalogue::operators()
        .iter()
        .map(|op| format!(": {}(", op.name));
    let borders = [
        "Constant",
        "Replicate",
        "Reflect)",
        "Reflect101",
        "Wrap",
        "Undefined",
    ];
    let elements = Element::ALL.iter().map(|element| format!("on {element} "));
    let words = operators.chain(elements).chain(borders.map(String::from));
    let missing: Vec<_> = words
        .chain([" 1x1x".into()])
        .filter(|word| !text.contains(word))
        .collect();
    assert_eq!(missing, [""; 0]);

    let has_branch = |workload: &&Workload| {
        let readers = workload
            .graph
            .nodes()
            .map(|(_, node)| BTreeSet::from_iter(node.inputs()));
        let read: Vec<_> = readers.flatten().collect();
        BTreeSet::from_iter(&read).len() < read.len()
    };
    assert!(workloads.iter().filter(has_branch).count() > 200);
}
