//! Flow, descriptors and large windows, on a picture that moves.

use pixgraph::{Element, Graph, Shape, State, Tensor};
use pixgraph_tests::{Workload, random_image};

use crate::{
    compare::{agree, agree_on},
    objects::workload,
    subjects::{Form, Subject, check_all},
};

/// Blurred noise, moved by a fraction of so many pixels.
fn scene(element: Element, shape: Shape, shift: f64) -> Tensor {
    let scale = match element {
        Element::U8 => 1.0,
        Element::U16 => 257.0,
        _ => 1.0 / 255.0,
    };
    let nodes = format!(
        r#""soft": Gaussian(input: "a", size: 5), "typed": Convert(input: "soft", dtype: {element}, scale: {scale}),
        "out": WarpAffine(input: "typed", matrix: [[1, 0.004, {shift}], [0, 1, {}]], border: Reflect)"#,
        shift * -0.6
    );
    let noise = workload(
        &nodes,
        &["out"],
        vec![random_image(3, Element::U8, shape, false)],
    );
    noise
        .call(&Form::reference().pipeline(&noise.graph))
        .run()
        .unwrap()
        .take_tensor("out")
        .unwrap()
}

pub fn flow_and_matches_agree(subject: &Subject) {
    let nodes = r#""corners": GoodFeatures(input: "a", limit: 90, min_distance: 4, subpixel: true),
        "near": OpticalFlow(before: "a", after: "b", items: "corners", window: 9, check: 0.5),
        "wide": OpticalFlow(before: "a", after: "b", items: "corners", window: 33, iterations: 3),
        "first": Orb(input: "a", limit: 300, levels: 2, threshold: 5, margin: 3), "second": Orb(input: "b", limit: 300, levels: 2, threshold: 5, margin: 3),
        "pairs": Match(a: "first", b: "second", ratio: 0.9), "drawn": Draw(input: "a", items: "pairs", thickness: 2)"#;
    let workloads = [Element::U8, Element::U16, Element::F32].map(|element| {
        let frames =
            [0.0, 2.3].map(|shift| scene(element, Shape::new(131, 83, 1).with_batch(2), shift));
        workload(
            nodes,
            &["near", "wide", "first", "pairs", "drawn"],
            frames.into(),
        )
    });
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

pub fn tracks_agree_from_frame_to_frame(subject: &Subject) {
    let graph = Graph::parse(include_str!("../../graphs/track.ron")).unwrap();
    let frames = [0.0, 1.5, 9.0].map(|shift| scene(Element::U8, Shape::new(120, 70, 1), shift));
    let workload = Workload {
        name: "a pan".to_owned(),
        graph,
        inputs: frames[..1].to_vec(),
    };
    let checked = agree_on(subject.forms(0), &workload, |pipeline| {
        let mut state = State::new();
        frames
            .iter()
            .map(|frame| {
                pipeline
                    .call()
                    .input("frame", frame)
                    .state(&mut state)
                    .run()
            })
            .collect()
    });
    checked.unwrap_or_else(|report| panic!("{report}"));
}

/// The picture is cut into several strips, blocks and bands.
pub fn large_windows_agree(subject: &Subject) {
    let nodes = r#""part": Crop(input: "a", x: 9, y: 5, width: 11, height: 6), "like": MatchTemplate(input: "a", template: "part"),
        "even": Clahe(input: "a", clip: 2, tiles: 3), "bytes": Convert(input: "a", dtype: U8), "median": Median(input: "bytes", size: [17, 9]),
        "few": Threshold(input: "bytes", value: 240), "lines": HoughLines(input: "few", threshold: 9, angles: 30, limit: 50)"#;
    let workloads = [
        (Element::U8, 601, 231),
        (Element::U16, 90, 37),
        (Element::F32, 47, 70),
    ]
    .map(|(element, width, height)| {
        workload(
            nodes,
            &["like", "even", "median", "lines"],
            vec![random_image(4, element, Shape::new(width, height, 1), true)],
        )
    });
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}
