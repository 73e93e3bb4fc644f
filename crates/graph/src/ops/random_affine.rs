use super::{Interpolation, prelude::*};
use crate::{
    field::Outside,
    stages::{
        drawn::{self, ANY, POSITIVE},
        pillow_warp::{self, Row},
    },
};

operator! {
    /// Turns, moves, scales and shears by random amounts, as torchvision does with a Pillow image.
    ///
    /// A range is `[low, high]`, and one number `n` stands for `[-n, n]`. `Nearest` has Pillow's bytes, up to about 5,000 pixels a
    /// side. `Bilinear` works in F32, so a few samples are one level from Pillow's.
    RandomAffine in Random {
        /// The image.
        input: Image,
    } with {
        /// The range of the angle. As in torchvision, it goes clockwise.
        degrees: Floats = "0",
        /// The greatest move along x and along y, as shares of the sides. A move is a whole number of pixels.
        translate: Floats = "[0, 0]",
        /// The least and the greatest factor.
        scale: Floats = "[1, 1]",
        /// The range of the shear along x, in degrees.
        shear_x: Floats = "0",
        /// The same along y.
        shear_y: Floats = "0",
        /// The point that stays, as shares of the sides.
        center: Floats = "[0.5, 0.5]",
        /// `Nearest` or `Bilinear`.
        interpolation: Interpolation = "Nearest",
        /// What comes in from outside.
        fill: Float = "0",
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(fields: Fields, cx: &mut Context) -> Lower {
    let Fields { input, degrees, translate, scale, shear_x, shear_y, center, interpolation, fill, when } = fields;
    let (degrees, scale) =
        (drawn::ends("degrees", &degrees, Some(0.0), ANY)?, drawn::ends("scale", &scale, None, POSITIVE)?);
    let shears = [
        drawn::ends("shear_x", &shear_x, Some(0.0), -89.0..=89.0)?,
        drawn::ends("shear_y", &shear_y, Some(0.0), -89.0..=89.0)?,
    ];
    let in_pixels = |field: &str, shares: &[f64]| match *shares {
        [x, y] if (0.0..=1.0).contains(&x) && (0.0..=1.0).contains(&y) => {
            Ok([x * input.extent.width as f64, y * input.extent.height as f64])
        }
        _ => Err(Problem::wrong(format_args!("`{field}`"), format_args!("{shares:?}"), "[x, y], both from 0 to 1")),
    };
    let (reach, centre) = (in_pixels("translate", &translate)?, in_pixels("center", &center)?);
    pillow_warp::require_filter(&input, interpolation)?;
    optional::motion(cx, when, &input, |cx| {
        let mut generator = cx.generator();
        let degrees = generator.uniform(degrees);
        let moves = reach.map(|most| generator.uniform([-most, most]).round_ties_even() + 0.0);
        let (scale, shear) = (generator.uniform(scale), shears.map(|ends| generator.uniform(ends)));
        cx.note_draw("degrees", degrees);
        cx.note_draw("translate", moves);
        cx.note_draw("scale", scale);
        cx.note_draw("shear", shear);
        let rows = backward(degrees, scale, shear, centre, moves);
        pillow_warp::by_matrix(cx, &input, &rows, interpolation, Outside::Constant(fill).of(input.element))
    })
}

/// The inverse of: shear along x and then along y, turn and scale, all about the centre; then move.
fn backward(degrees: f64, scale: f64, shear: [f64; 2], centre: [f64; 2], moves: [f64; 2]) -> [Row; 2] {
    let (turn, [across, down]) = (degrees.to_radians(), shear.map(f64::to_radians));
    // Where the two unit vectors go.
    let (sin, cos) = libm::sincos(turn - down);
    let first = [cos, sin].map(|part| part / libm::cos(down));
    let second = [-first[0] * libm::tan(across) - libm::sin(turn), -first[1] * libm::tan(across) + libm::cos(turn)];
    let linear = [[second[1], -second[0]], [-first[1], first[0]]];
    [0, 1].map(|n| {
        let [a, b] = linear[n].map(|entry| entry / scale);
        [a, b, a * (-centre[0] - moves[0]) + b * (-centre[1] - moves[1]) + centre[n]]
    })
}

const SAMPLES: &[&str] = &[
    r#"RandomAffine(input: "a", degrees: 30, translate: [0.2, 0.1], shear_x: 10, fill: 9)"#,
    r#"RandomAffine(input: "a", degrees: 180, scale: [0.5, 2], interpolation: Bilinear)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "it_turns_clockwise",
        r#"RandomAffine(input: "a", degrees: [90, 90])"#,
        &["U8: 1 2; 3 4"],
        "U8: 3 1; 4 2",
    ),
    Case::new(
        "the_fill_is_not_blended",
        r#"RandomAffine(input: "a", scale: [0.5, 0.5], interpolation: Bilinear, fill: 7)"#,
        &["U8: 0 11 20 40"],
        "U8: 7 5 30 7",
    ),
];
