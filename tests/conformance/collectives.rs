//! What is not per-element, on the shapes and at the sizes where its parts must be joined.

use fastrand::Rng;
use pixgraph::{Element, Graph, Shape, State, Tensor};
use pixgraph_tests::Workload;

use crate::{
    compare::{agree, agree_on, in_each},
    subjects::{Subject, check_all},
};

/// Several bands of rows on a few threads. Neither side is a multiple of a word or a cell.
const LARGE: (usize, usize) = (651, 419);

/// A graph that reads `a`, and whose outputs are these nodes.
fn graph_of(nodes: &[&str]) -> Graph {
    let mut graph = Graph::new();
    graph.input("a", pixgraph::Input::image());
    for (number, node) in nodes.iter().enumerate() {
        let (name, node) = (
            format!("n{number}"),
            node.parse::<pixgraph::Node>().unwrap(),
        );
        graph.node(&name, node).output(&name);
    }
    graph
}

/// Masks with long chains, many sets, or one huge one, as a batch.
pub fn hard_masks(width: usize, height: usize) -> Tensor {
    let mut rng = Rng::with_seed(1);
    let masks: [&mut dyn FnMut(usize, usize) -> bool; 8] = [
        &mut |_, _| false,
        &mut |_, _| true,
        &mut |x, y| (x + y) % 2 == 0,
        // One line that winds down and up, and one that winds left and right.
        &mut |x, y| x % 2 == 0 || y == [0, height - 1][x / 2 % 2],
        &mut |x, y| y % 2 == 0 || x == [0, width - 1][y / 2 % 2],
        &mut |x, y| (x + y) % 5 == 0,
        &mut |x, y| (x + 4 * y) % 5 == 0,
        // Near this density, random pixels form the most tangled sets.
        &mut |_, _| rng.u8(..100) < 45,
    ];
    let mut samples = Vec::new();
    for mask in masks {
        samples.extend((0..width * height).map(|i| 255 * u8::from(mask(i % width, i / width))));
    }
    Tensor::from_vec(samples, Shape::new(width, height, 1).with_batch(8)).unwrap()
}

/// Stripes 4 wide that wind down and up. Their edges are weak, but for one strong spot at the far end.
fn winding_edge(width: usize, height: usize) -> Tensor {
    let value = |x: usize, y: usize| {
        let turn = [4..8, height - 8..height - 4][x / 8 % 2].contains(&y);
        let on_stripe = (4..height - 4).contains(&y) && (x % 8 < 4 || turn);
        u8::from(on_stripe) * if x + 8 >= width && y < 12 { 255 } else { 40 }
    };
    let samples = (0..width * height)
        .map(|i| value(i % width, i / width))
        .collect();
    Tensor::from_vec::<u8>(samples, Shape::new(width, height, 1)).unwrap()
}

fn masks_agree(subject: &Subject, sizes: &[(usize, usize)]) {
    let sets = graph_of(&[
        r#"Components(input: "a")"#,
        r#"Components(input: "a", connectivity: 4, min_area: 2)"#,
        r#"Points(input: "a")"#,
    ]);
    let edges = graph_of(&[r#"Canny(input: "a", low: 100, high: 900)"#]);
    let mut workloads = Vec::new();
    for &(width, height) in sizes {
        let grain = (0..width * height).scan(Rng::with_seed(2), |rng, _| Some(rng.u8(..190)));
        let grain = Tensor::from_vec(grain.collect(), Shape::new(width, height, 1)).unwrap();
        for (name, graph, input) in [
            ("hard masks", &sets, hard_masks(width, height)),
            ("a winding edge", &edges, winding_edge(width, height)),
            ("grain", &edges, grain),
        ] {
            workloads.push(Workload {
                name: name.to_owned(),
                graph: graph.clone(),
                inputs: vec![input],
            });
        }
    }
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

pub fn hard_masks_agree(subject: &Subject) {
    masks_agree(subject, &[(64, 17), (133, 21)]);
}

pub fn hard_masks_agree_across_bands(subject: &Subject) {
    masks_agree(subject, &[LARGE]);
}

/// Noise of three scores, so that nearly every pixel is a point and ties with thousands.
pub fn ties_keep_one_order_in_a_complete_list(subject: &Subject) {
    let ((width, height), mut rng) = (LARGE, Rng::with_seed(3));
    let samples: Vec<u8> = (0..width * height).map(|_| rng.u8(..4)).collect();
    let with_score = |score: u8| {
        let places = (0..)
            .zip(&samples)
            .filter(move |&(_, &sample)| sample == score);
        places.map(move |(i, _): (usize, _)| [(i % width) as f64, (i / width) as f64, score.into()])
    };
    let all: Vec<[f64; 3]> = [3, 2, 1].into_iter().flat_map(with_score).collect();
    let mut counts = std::collections::HashMap::new();
    let mut two_per_cell = all.clone();
    two_per_cell.retain(|&[x, y, _]| {
        *counts
            .entry([x as usize / 23, y as usize / 23])
            .and_modify(|n| *n += 1)
            .or_insert(1)
            <= 2
    });
    let workload = Workload {
        name: "noise".to_owned(),
        graph: graph_of(&[
            r#"Points(input: "a")"#,
            r#"Points(input: "a", limit: 1000)"#,
            r#"Points(input: "a", per_cell: 2, cell: 23)"#,
        ]),
        inputs: vec![Tensor::from_vec(samples.clone(), Shape::new(width, height, 1)).unwrap()],
    };
    let checked = in_each(subject.forms(0), &workload, |form| {
        let outputs = workload
            .call(&form.pipeline(&workload.graph))
            .run()
            .map_err(|error| error.to_string())?;
        for (name, expected) in [
            ("n0", &all[..]),
            ("n1", &all[..1000]),
            ("n2", &two_per_cell),
        ] {
            let found = outputs.list(name).unwrap().items();
            if !found.clone().eq(expected) {
                return Err(format!(
                    "`{name}` has {} items for {}, or others",
                    found.len(),
                    expected.len()
                ));
            }
        }
        Ok(())
    });
    checked.unwrap_or_else(|report| panic!("{report}"));
}

/// Each node alone gives what it gives beside its twin, and beside others that differ in one parameter.
pub fn equal_collectives_are_shared_and_others_are_not(subject: &Subject) {
    let nodes = [
        r#"Integral(input: "a")"#,
        r#"Histogram(input: "a")"#,
        r#"Equalize(input: "a")"#,
        r#"Otsu(input: "a")"#,
        r#"Stats(input: "a")"#,
        r#"Canny(input: "a", low: 100, high: 900)"#,
        r#"Canny(input: "a", low: 100, high: 300)"#,
        r#"Points(input: "a", limit: 9)"#,
        r#"Points(input: "a", limit: 9, min_distance: 30)"#,
        r#"Components(input: "a")"#,
    ];
    let on_noise = |nodes: &[&str]| {
        let input = (Element::U8, Shape::new(45, 31, 1));
        Workload::on_random_images("twins".to_owned(), graph_of(nodes), 5, input, false)
    };
    let together = on_noise(&[nodes, nodes].concat());
    let checked = in_each(subject.forms(0), &together, |form| {
        let run = |workload: &Workload| {
            let outputs = workload
                .call(&form.pipeline(&workload.graph))
                .run()
                .unwrap();
            outputs.into_iter().map(|(_, output)| output)
        };
        let alone: Vec<_> = nodes
            .iter()
            .flat_map(|node| run(&on_noise(&[node])))
            .collect();
        let pipeline = form.pipeline(&together.graph);
        let plan = together.call(&pipeline).explain().unwrap().to_string();
        let count = |step: &str| plan.matches(&format!("({step};")).count();
        let counts = [
            "integral",
            "histogram",
            "stats",
            "hysteresis",
            "points",
            "components",
        ]
        .map(count);
        assert_eq!(counts, [1, 1, 1, 2, 2, 1], "{plan}");
        match run(&together)
            .zip(alone.iter().cycle())
            .position(|(a, b)| a != *b)
        {
            Some(position) => Err(format!("`n{position}` differs from that node alone")),
            None => Ok(()),
        }
    });
    checked.unwrap_or_else(|report| panic!("{report}"));
}

pub fn sums_agree_across_bands(subject: &Subject) {
    let (stats, integral, histogram) = (
        r#"Stats(input: "a")"#,
        r#"Integral(input: "a")"#,
        r#"Histogram(input: "a")"#,
    );
    let otsu = r#"Otsu(input: "a")"#;
    let bytes = [stats, integral, histogram, r#"Equalize(input: "a")"#, otsu];
    let best = r#"Points(input: "a", per_cell: 3, cell: 50)"#;
    let all = r#"Points(input: "a")"#;
    let kinds: [(Element, &[&str]); 4] = [
        (Element::U8, &bytes),
        (Element::U16, &[stats, integral, histogram, otsu, all]),
        (Element::I32, &[stats, best]),
        (Element::F32, &[stats, best, all]),
    ];
    let shape = Shape::new(LARGE.0, LARGE.1, 1).with_batch(2);
    let workloads = kinds.map(|(element, nodes)| {
        Workload::on_random_images(
            "sums".to_owned(),
            graph_of(nodes),
            5,
            (element, shape),
            false,
        )
    });
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

/// On several pictures, with more points than a GPU takes at a time, and with long chains of ties.
pub fn every_rule_of_selection_agrees(subject: &Subject) {
    let graph = graph_of(&[
        r#"Points(input: "a", min_distance: 1.5)"#,
        r#"Points(input: "a", min_distance: 5, limit: 40)"#,
        r#"Points(input: "a", min_distance: 1000000)"#,
        r#"Points(input: "a", min_distance: 2, per_cell: 3, cell: 10)"#,
        r#"Points(input: "a", per_cell: 40, cell: 9, limit: 700)"#,
        r#"Points(input: "a", per_cell: 1, cell: 16, limit: 7)"#,
    ]);
    let noise = |element| {
        let images = (element, Shape::new(71, 23, 1).with_batch(3));
        Workload::on_random_images("noise".to_owned(), graph.clone(), 9, images, true)
    };
    let masks = Workload {
        inputs: vec![hard_masks(67, 17)],
        ..noise(Element::U8)
    };
    let workloads = [masks, noise(Element::I16), noise(Element::F32)];
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

/// A GPU guesses the length of a list from the run before. In the third frame one picture has as many points as
/// all had, and in the fourth the whole batch has far more.
pub fn a_list_that_outgrows_the_one_before_is_whole_and_advances_the_state_once(subject: &Subject) {
    let graph = graph_of(&[
        r#"Points(input: "a")"#,
        r#"Components(input: "a", connectivity: 4)"#,
        r#"Points(input: "a", min_distance: 2)"#,
        r#"Draw(input: "a", items: "n1")"#,
        r#"RunningAverage(input: "a", alpha: 0.5)"#,
    ]);
    let (shape, mut rng) = (Shape::new(90, 60, 1).with_batch(40), Rng::with_seed(4));
    let mut frame = |first: u16, others: u16| {
        let densities = (0..90 * 60 * 40).map(|n| if n < 90 * 60 { first } else { others });
        let samples = densities.map(|density| {
            if rng.u16(..5400) < density {
                rng.u8(1..)
            } else {
                0
            }
        });
        Tensor::from_vec(samples.collect(), shape).unwrap()
    };
    let frames = [
        frame(20, 20),
        frame(20, 20),
        frame(800, 0),
        frame(300, 300),
        frame(0, 0),
    ];
    let workload = Workload {
        name: "sparse, then dense".to_owned(),
        graph,
        inputs: frames[..1].to_vec(),
    };
    let checked = agree_on(subject.forms(0), &workload, |pipeline| {
        let mut state = State::new();
        let run = |frame| pipeline.call().input("a", frame).state(&mut state).run();
        frames.iter().map(run).collect()
    });
    checked.unwrap_or_else(|report| panic!("{report}"));
}
