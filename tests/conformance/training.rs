//! The recipes for training, on items that draw unlike steps.

use pixgraph::{Element, Frame, Graph, Shape};
use pixgraph_tests::{Workload, random_image};

use crate::{
    compare::agree_on,
    subjects::{Subject, check_all},
};

const OTHERS: &str = r#"(inputs: {"photo": Image()}, params: {"a": Chance(0.5), "b": Chance(0.5)}, outputs: ["out"], nodes: {
    "leaning": RandomPerspective("photo", when: "$a"), "noisy": Noise("leaning", 20, when: "$b"),
    "even": Equalize("noisy", Pillow), "out": Erase("even", sigma: 50)})"#;

pub fn each_item_of_a_recipe_agrees(subject: &Subject) {
    let recipes = [
        include_str!("../../graphs/train-trivial-augment.ron"),
        include_str!("../../graphs/train-objects.ron"),
        OTHERS,
    ];
    let shapes = (0..subject.count(40, 4)).map(|n| Shape::new(50 + 3 * (n % 20), 61 - n % 20, 3));
    let photos = Vec::from_iter(
        shapes
            .clone()
            .map(|shape| random_image(1, Element::U8, shape, false)),
    );
    let masks = shapes.map(|shape| {
        random_image(
            2,
            Element::U8,
            Shape::new(shape.width(), shape.height(), 1),
            false,
        )
    });
    let masks = Vec::from_iter(masks);
    let boxes = [3.0, 4.0, 20.0, 30.0, 1.0, 30.5, 9.0, 15.0, 8.0, 2.0];
    let boxes = Frame::list(&["x", "y", "width", "height", "class"], &boxes).unwrap();
    check_all(&recipes, |number, text| {
        let graph = Graph::parse(&text.replace("224", "40").replace("512", "40")).unwrap();
        let workload = Workload {
            name: "a recipe".to_owned(),
            graph,
            inputs: Vec::new(),
        };
        // Fused forms share launches between the items of unlike templates.
        agree_on(subject.forms(2 * number), &workload, |pipeline| {
            let mut call = pipeline.call();
            if pipeline.graph().inputs().len() > 1 {
                call.input_each("mask", &masks).input("objects", &boxes);
            }
            Ok(vec![call.input_each("photo", &photos).run()?])
        })
    });
}
