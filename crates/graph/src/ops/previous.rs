use super::prelude::*;
use crate::field::{Anything, Later};

operator! {
    /// The image or the list of the run before. Each batch item has its own state.
    ///
    /// With `first`, it may close a cycle: `input` may be computed from this node. A list then has
    /// the columns of `first`, which `input` must have too.
    Previous in Time {
        /// The image or the list.
        input: Later,
    } with {
        /// What the first frame sees, of the same type and shape. Without it, that frame sees itself.
        first: Anything,
    }
}

fn lower(Fields { input: (name, input), first }: Fields, cx: &mut Context) -> Lower<Data> {
    cx.require_lasting_pictures()?;
    let closes_cycle = first.is_some();
    let first = first.or(input).expect("with no `first`, `input` comes before");
    let before = match &first {
        Data::Image(image) => {
            let planes = image.planes.iter().map(|&plane| {
                let before = cx.state(image.extent, image.element);
                cx.add_state(plane);
                before.unwrap_or(plane)
            });
            Data::Image(image.with_planes(planes.collect::<Vec<_>>()))
        }
        Data::List(list) => Data::List(cx.list_state(*list)),
        Data::Planar(_) | Data::Pyramid(_) => {
            Err(Problem::conflict("it takes a list, or one image that is not planar"))?
        }
    };
    if closes_cycle {
        cx.feed_back(name, first);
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
