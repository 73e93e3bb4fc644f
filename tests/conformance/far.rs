//! Coordinates past 16 bits, offsets past 32, and windows past 8.

use pixgraph::{Element, Graph, Input, Node, Options, Pipeline, Shape, View, ViewMut};
use pixgraph_tests::Workload;

use crate::{
    compare::{agree, in_each},
    subjects::{Subject, check_all},
};

/// A graph of these nodes of the input `a`, each of which is an output.
fn graph(nodes: &[(&str, &str)]) -> Graph {
    let mut graph = Graph::new();
    graph.input("a", Input::image());
    for &(name, node) in nodes {
        graph.node(name, node.parse::<Node>().unwrap()).output(name);
    }
    graph
}

pub fn sides_of_70_000_agree(subject: &Subject) {
    let graph = graph(&[
        ("soft", r#"Box(input: "a", size: 3)"#),
        ("small", r#"Scale(input: "soft", size: Factor(0.97))"#),
        ("turned", r#"Rotate90(input: "a")"#),
        ("mask", r#"Threshold(input: "a", value: 200)"#),
        ("points", r#"Points(input: "mask", per_cell: 1)"#),
        ("boxes", r#"Components(input: "mask")"#),
        ("sums", r#"Integral(input: "a")"#),
    ]);
    let workloads = [(70_000, 3), (3, 70_000)].map(|(width, height)| {
        let like = (Element::U8, Shape::new(width, height, 1));
        Workload::on_random_images("a long side".into(), graph.clone(), 1, like, false)
    });
    check_all(&workloads, |number, workload| {
        agree(subject.forms(number), workload)
    });
}

pub fn windows_of_hundreds_of_pixels_agree(subject: &Subject) {
    let graph = graph(&[
        ("soft", r#"Gaussian(input: "a", sigma: 50)"#),
        ("mean", r#"Box(input: "a", size: 1001, border: Replicate)"#),
    ]);
    let workloads = [Element::U8, Element::F32].map(|element| {
        let like = (element, Shape::new(75, 19, 1));
        Workload::on_random_images("a wide window".into(), graph.clone(), 1, like, false)
    });
    // The kernels for F32 take a minute to build, so OpenCL gets them only at a larger scale.
    check_all(
        &workloads[..subject.count(2, 1).min(2)],
        |number, workload| agree(subject.forms(number), workload),
    );
}

/// The buffers are zeros that are never touched but for three rows, so they take next to no memory.
pub fn rows_more_than_4_gib_apart_are_found(subject: &Subject) {
    let (shape, stride) = (Shape::new(1, 3, 1), (1 << 31) + 64);
    let graph = graph(&[(
        "out",
        r#"Convolve(input: "a", kernel: [[1], [0], [2]], border: Replicate)"#,
    )]);
    let workload =
        Workload::on_random_images("far rows".into(), graph, 0, (Element::U8, shape), false);
    let mut input = vec![0u8; 2 * stride + 1];
    (input[0], input[stride], input[2 * stride]) = (1, 10, 50);
    let checked = in_each(subject.forms(0), &workload, |form| {
        let mut output = vec![0u8; input.len()];
        (form.pipeline(&workload.graph).call())
            .input("a", View::with_row_stride(&input, shape, stride).unwrap())
            .output_into(
                "out",
                ViewMut::with_row_stride(&mut output, shape, stride).unwrap(),
            )
            .run()
            .map_err(|error| error.to_string())?;
        assert_eq!([0, 1, 2].map(|y| output[y * stride]), [21, 101, 110]);
        Ok(())
    });
    checked.unwrap();
}

#[test]
fn the_last_pixel_of_an_image_of_more_than_4_gib_is_found() {
    let (width, height) = (70_000, 15_400);
    let mut image = vec![0f32; width * height];
    image[width * height - 1] = 7.0;
    let graph = graph(&[("points", r#"Points(input: "a")"#)]);
    let image = View::new(&image, Shape::new(width, height, 1)).unwrap();
    let pipeline = Pipeline::new(graph, Options::new().device(pixgraph::Device::Cpu)).unwrap();
    let outputs = pipeline.call().input("a", image).run().unwrap();
    let points: Vec<_> = outputs.list("points").unwrap().items().collect();
    assert_eq!(points, [[69_999.0, 15_399.0, 7.0]]);
}
