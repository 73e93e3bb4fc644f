use super::prelude::*;
use crate::field::Later;

operator! {
    /// The image of the run before. Each batch item has its own state.
    ///
    /// With `first`, it may close a cycle: `input` may be computed from this node.
    Previous in Time {
        /// The image.
        input: Later,
    } with {
        /// What the first frame sees, of the same type and shape. Without it, that frame sees itself.
        first: Image,
    }
}

fn lower(Fields { input: (name, input), first }: Fields, cx: &mut Context) -> Lower {
    let (closes_cycle, mut states) = (first.is_some(), Vec::new());
    let first = first.or(input).expect("with no `first`, `input` comes before");
    let planes = first.planes.iter().map(|&plane| {
        let before = cx.state(first.extent, first.element);
        states.push(cx.add_state(plane));
        before.unwrap_or(plane)
    });
    let before = first.with_planes(planes.collect::<Vec<_>>());
    if closes_cycle {
        cx.feed_back(name, first, states);
    }
    Ok(before)
}

const SAMPLES: &[&str] = &[r#"Previous(input: "a")"#, r#"Previous(input: "a", first: "b")"#];
const CASES: &[Case] = &[
    Case::new("the_first_frame_sees_itself", SAMPLES[0], &["U8: 1 2"], "U8: 1 2"),
    Case::new(
        "a_cycle_starts_from_first",
        r#""sum": Previous(input: "out", first: "b"), "out": Add(a: "sum", b: "a")"#,
        &["U8: 1 2", "U8: 10 20"],
        "U8: 11 22",
    ),
];
