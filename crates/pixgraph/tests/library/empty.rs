//! Batches of no pictures.

use std::time::Duration;

use pixgraph::{Element, Shape, State, Tensor, View, ViewMut};
use pixgraph_graph::cases::image;

use crate::pipeline;

const fn none_of(width: usize, height: usize) -> Shape {
    Shape::new(width, height, 1).with_batch(0)
}

#[test]
fn an_empty_batch_gives_empty_results_of_the_right_type() {
    let pipeline = pipeline(&[
        ("change", r#"AbsDiff(a: "a", b: "b")"#),
        ("sums", r#"Integral(input: "change")"#),
        ("points", r#"Points(input: "change")"#),
    ]);
    let (none, one) = (
        View::new::<u8>(&[], none_of(2, 1)).unwrap(),
        image("U8: 1 2"),
    );
    let mut call = pipeline.call();
    call.input("a", none).input("b", &one);
    let outputs = call.run().unwrap();
    assert_eq!(
        outputs.tensor("sums").unwrap(),
        &Tensor::zeros(Element::U32, none_of(3, 2)).unwrap()
    );
    let points = outputs.list("points").unwrap();
    assert_eq!(
        (
            points.batch(),
            points.items().len(),
            points.column_index("score")
        ),
        (0, 0, Some(2))
    );
    assert!(call.explain().is_ok() && call.benchmark(Duration::ZERO).is_ok());

    let stream = pipeline.call().input("b", &one).stream().unwrap();
    assert_eq!(
        stream
            .run([none.to_tensor().unwrap()])
            .next()
            .unwrap()
            .unwrap(),
        outputs
    );

    let lent = ViewMut::new::<u8>(&mut [], none_of(2, 1)).unwrap();
    assert_eq!(
        call.output_into("change", lent).run().unwrap().iter().len(),
        0
    );
}

#[test]
fn an_empty_batch_is_checked_like_any_other() {
    let pipeline = pipeline(&[("change", r#"AbsDiff(a: "a", b: "b")"#)]);
    let message = |other: Shape| {
        let [a, b] = [none_of(2, 1), other].map(|shape| Tensor::zeros(Element::U8, shape).unwrap());
        pipeline
            .call()
            .input("a", &a)
            .input("b", &b)
            .run()
            .unwrap_err()
            .to_string()
    };
    assert!(message(none_of(3, 1)).contains("must have one size"));
    let beside_three = message(Shape::new(2, 1, 1).with_batch(3));
    assert!(
        beside_three.contains("`a`") && beside_three.contains("empty"),
        "{beside_three}"
    );
}

#[test]
fn an_empty_batch_leaves_the_state_alone() {
    let (pipeline, mut state) = (
        pipeline(&[("out", r#"Previous(input: "a")"#)]),
        State::new(),
    );
    let none = Tensor::zeros(Element::U8, none_of(1, 1)).unwrap();
    let found = [image("U8: 1"), none.clone(), image("U8: 2")].map(|frame| {
        let outputs = pipeline.call().input("a", &frame).state(&mut state).run();
        outputs.unwrap().take_tensor("out").unwrap()
    });
    assert_eq!(found, [image("U8: 1"), none, image("U8: 1")]);
}
