use super::{Interpolation, prelude::*};
use crate::stages::warp;

operator! {
    /// Samples an image at the places that two others hold, as OpenCV's `remap` does.
    Remap in Geometry {
        /// The image.
        input: Image,
        /// For each pixel of the result, the column in `input`. It has one channel.
        x: Image,
        /// The row, likewise.
        y: Image,
    } with {
        /// `Nearest`, `Bilinear` or `Bicubic`.
        interpolation: Interpolation = "Bilinear",
        /// What lies outside the input.
        border: Border = "Constant(0)",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
}

fn lower(Fields { input, x, y, interpolation, border, premultiply }: Fields, cx: &mut Context) -> Lower {
    let places = [x.plane_of_field("x")?, y.plane_of_field("y")?];
    x.require_size_of(&y, ["x", "y"])?;
    Ok(warp::sample(cx, &input, places, interpolation, border.of(input.element), premultiply)?)
}

const SAMPLES: &[&str] = &[
    r#"Remap(input: "a", x: "b", y: "c", border: Reflect101)"#,
    r#"Remap(input: "a", x: "b", y: "b", interpolation: Nearest, border: Wrap)"#,
    r#"Remap(input: "a", x: "b", y: "b", border: Replicate)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "nan_and_far_places_lie_outside",
        r#"Remap(input: "a", x: "b", y: "c", border: Constant(7))"#,
        &["U8: 0 40; 80 120", "F32: 0.5 1 NaN 1e30", "F32: 0.5 0.25 0 0"],
        "U8: 60 60 7 7",
    ),
    Case::new(
        "only_taps_with_a_weight_give_nan",
        r#"Remap(input: "a", x: "b", y: "c")"#,
        &["F32: 2 4; 6 NaN", "F32: 0 0.5 0 1 0.5", "F32: 0 0 0.5 0 0.5"],
        "F32: 2 3 4 4 NaN",
    ),
    Case::new(
        "premultiplied_stays_white",
        r#"Remap(input: "a", x: "b", y: "c", premultiply: true)"#,
        &["U8: 255,255 0,0", "F32: 0.75", "F32: 0"],
        "U8: 255,64",
    ),
];
