use pixgraph_ir::{self as ir, Axis, Extent, MAX_SIDE, Range};

use super::prelude::*;
use crate::{emit::Transform, stages::shift};

operator! {
    /// Turns an image clockwise by quarter turns.
    Rotate90 in Geometry {
        /// The image.
        input: Image,
    } with {
        /// How many, up to 3, which is one turn anticlockwise.
        turns: Natural = "1",
    }
}

fn lower(Fields { input, turns }: Fields, cx: &mut Context) -> Lower {
    let Extent { width, height } = input.extent;
    let last = match turns {
        0 | 2 => {
            cx.note_motion(input.extent, input.extent, Way::Mirror([turns == 2; 2]));
            return Ok(if turns == 0 { input } else { shift::mirrored(cx, &input, [true, true]) });
        }
        1 => height - 1,
        3 => width - 1,
        // Taken round and round, an angle in degrees would give a wrong picture in silence.
        _ => Err(Problem::wrong("`turns`", turns, "0 to 3 quarter turns"))?,
    };
    let rows = match turns {
        1 => [[0.0, -1.0, last as f64], [1.0, 0.0, 0.0]],
        _ => [[0.0, 1.0, 0.0], [-1.0, 0.0, last as f64]],
    };
    cx.note_motion(input.extent, Extent::new(height, width), Way::Warp(Transform::affine(rows), ir::Border::Replicate));
    let last = cx.int_uniform(last as i128, Range::new(0, MAX_SIDE as i128));
    Ok(cx.map_to(&input, Extent::new(height, width), input.element, |e, plane| {
        let ([x, y], last) = (Axis::BOTH.map(|axis| e.position(axis)), e.uniform(last));
        let from = if turns == 1 { [y, last - x] } else { [last - y, x] };
        e.gather(plane, from, [0, 0], ir::Border::Inside)
    }))
}

const SAMPLES: &[&str] =
    &[r#"Rotate90(input: "a")"#, r#"Rotate90(input: "a", turns: 2)"#, r#"Rotate90(input: "a", turns: 3)"#];
const WIDE: &[&str] = &["U8: 1 2 3; 4 5 6"];
const CASES: &[Case] = &[
    Case::new("clockwise", SAMPLES[0], WIDE, "U8: 4 1; 5 2; 6 3"),
    Case::new("upside_down", SAMPLES[1], WIDE, "U8: 6 5 4; 3 2 1"),
    Case::new("anticlockwise", SAMPLES[2], WIDE, "U8: 3 6; 2 5; 1 4"),
];
