use pixgraph_ir::{Collective, collective::MAX_DISTANCE_SIDE};

use super::prelude::*;
use crate::stages::objects;

operator! {
    /// The exact distance from each pixel to the nearest one that is 0, as F32. With no 0 at all, it is infinite.
    ///
    /// It is SciPy's `distance_transform_edt`, for sides of up to 46,340.
    Distance in Objects {
        /// A mask of any type.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    objects::require_sides(&input, MAX_DISTANCE_SIDE)?;
    let mask = objects::mask(cx, &input)?;
    let squares = objects::numbers(cx, &input, Collective::Distance(mask));
    Ok(cx.map(&squares, Element::F32, |e, plane| {
        let square = e.read(plane);
        square.equal(i64::from(u32::MAX)).select(f32::INFINITY, square.to_float().sqrt())
    }))
}

const SAMPLES: &[&str] = &[r#"Distance(input: "a")"#];
const CASES: &[Case] = &[
    Case::new(
        "the_edge_is_no_zero",
        SAMPLES[0],
        &["U8: 0 9 9 9; 9 9 9 9"],
        "F32: 0 1 2 3; 1 1.4142135 2.236068 3.1622777",
    )
    .within(1e-6),
    Case::new("with_no_zero", SAMPLES[0], &["I16: -1 4"], "F32: inf inf"),
];
