//! Sequences of frames.

use pixgraph::{Pipeline, State, Tensor};
use pixgraph_graph::cases::image;

use crate::pipeline;

const PREVIOUS: (&str, &str) = ("out", r#"Previous(input: "a")"#);

fn next(pipeline: &Pipeline, state: &mut State, frame: &str) -> Tensor {
    let outputs = pipeline.call().input("a", &image(frame)).state(state).run();
    outputs.unwrap().take_tensor("out").unwrap()
}

#[test]
fn each_state_is_a_sequence_of_its_own() {
    let (pipeline, mut states) = (pipeline(&[PREVIOUS]), [State::new(), State::new()]);
    for (state, frame, previous) in [(0, 1, 1), (1, 50, 50), (0, 2, 1), (0, 3, 2), (1, 60, 50)] {
        let found = next(&pipeline, &mut states[state], &format!("U8: {frame}"));
        assert_eq!(found.bytes(), [previous]);
    }
    states[0].reset();
    assert_eq!(next(&pipeline, &mut states[0], "U8: 9").bytes(), [9]);
    assert_eq!(states[0].restarts(), 0);
}

#[test]
fn another_size_type_or_pipeline_starts_again() {
    let (first, second, mut state) = (pipeline(&[PREVIOUS]), pipeline(&[PREVIOUS]), State::new());
    for (pipeline, frame) in [
        (&first, "U8: 1"),
        (&first, "U8: 2 3"),
        (&first, "U16: 4 5"),
        (&second, "U16: 6 7"),
    ] {
        assert_eq!(next(pipeline, &mut state, frame), image(frame));
    }
    assert_eq!(
        next(&second.clone(), &mut state, "U16: 8 9"),
        image("U16: 6 7")
    );
    assert_eq!(state.restarts(), 3);
}

#[test]
fn a_new_parameter_or_a_refused_call_leaves_the_state_alone() {
    let pipeline = pipeline(&[("out", r#"RunningAverage(input: "a", alpha: "$level")"#)]);
    let mut state = State::new();
    let mut run = |frame, alpha: f64| {
        let outputs = pipeline
            .call()
            .input("a", &image(frame))
            .param("level", alpha)
            .state(&mut state)
            .run();
        outputs.ok()?.take_tensor("out").ok()
    };
    assert_eq!(run("U8: 0", 0.5), Some(image("F32: 0")));
    assert_eq!(run("U8: 100", 0.5), Some(image("F32: 50")));
    assert_eq!(run("U8: 7", 9.0), None);
    assert_eq!(run("U8: 150", 0.25), Some(image("F32: 75")));
}
