use super::{Interpolation, prelude::*};
use crate::{
    field::Outside,
    stages::{
        pillow_warp::{self, Row},
        transform::inverted,
    },
};

operator! {
    /// Pulls each corner inwards by a random amount, as torchvision does with a Pillow image.
    ///
    /// It works in F32, so a few samples are one level from Pillow's, and a pixel on the very edge may fall on its other side.
    RandomPerspective in Random {
        /// The image.
        input: Image,
    } with {
        /// The greatest pull, as a share of the way to the centre.
        distortion: Float = "0.5",
        /// `Nearest` or `Bilinear`.
        interpolation: Interpolation = "Bilinear",
        /// What comes in from outside.
        fill: Float = "0",
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, distortion, interpolation, fill, when }: Fields, cx: &mut Context) -> Lower {
    if !(0.0..=1.0).contains(&distortion) {
        Err(Problem::wrong("`distortion`", distortion, "from 0 to 1"))?;
    }
    pillow_warp::require_filter(&input, interpolation)?;
    optional::motion(cx, when, &input, |cx| {
        let (mut generator, sides) = (cx.generator(), [input.extent.width, input.extent.height]);
        let corners = [[false, false], [true, false], [true, true], [false, true]].map(|is_far| {
            [0, 1].map(|n| {
                let pull = generator.below((distortion * (sides[n] / 2) as f64) as usize + 1);
                (if is_far[n] { sides[n] - 1 - pull } else { pull }) as f64
            })
        });
        cx.note_draw("corners", corners);
        let identity = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
        let rows = backward(corners, sides).unwrap_or(identity);
        pillow_warp::by_matrix(cx, &input, &rows, interpolation, Outside::Constant(fill).of(input.element))
    })
}

/// The map from these corners to those of the image. There is none if three lie on a line, as in an image of one row.
fn backward([p, q, r, s]: [[f64; 2]; 4], sides: [usize; 2]) -> Option<[Row; 3]> {
    // Heckbert's map from the unit square.
    let [bend, u, v] =
        [[0, 1].map(|n| p[n] - q[n] + r[n] - s[n]), [0, 1].map(|n| q[n] - r[n]), [0, 1].map(|n| s[n] - r[n])];
    let cross = |a: [f64; 2], b: [f64; 2]| a[0] * b[1] - a[1] * b[0];
    let (g, h) = (cross(bend, v) / cross(u, v), cross(u, bend) / cross(u, v));
    let [x, y] = [0, 1].map(|n| [q[n] * (1.0 + g) - p[n], s[n] * (1.0 + h) - p[n], p[n]]);
    let (to_square, lengths) = (inverted([x, y, [g, h, 1.0]]), [sides[0] - 1, sides[1] - 1, 1]);
    let rows = [0, 1, 2].map(|n| to_square[n].map(|entry| entry * lengths[n] as f64));
    let is_sound = |rows: [Row; 3]| rows.as_flattened().iter().all(|entry| entry.abs() < 1e12);
    (is_sound(rows) && is_sound(inverted(rows))).then_some(rows)
}

const SAMPLES: &[&str] = &[r#"RandomPerspective(input: "a", fill: 9)"#];
const CASES: &[Case] = &[
    Case::new(
        "no_distortion_moves_nothing",
        r#"RandomPerspective(input: "a", distortion: 0)"#,
        &["U8: 1 2 3; 4 5 6; 7 8 9"],
        "U8: 1 2 3; 4 5 6; 7 8 9",
    ),
    Case::new("a_row_has_no_perspective", SAMPLES[0], &["U8: 1 2 3 4 5 6"], "U8: 1 2 3 4 5 6"),
];
