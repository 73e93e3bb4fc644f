use super::{Interpolation, prelude::*};
use crate::{emit::Transform, stages::warp};

operator! {
    /// Turns an image anticlockwise about its centre, as OpenCV and Pillow do.
    Rotate in Geometry {
        /// The image.
        input: Image,
        /// The angle.
        degrees: Float,
    } with {
        /// Makes the result large enough for the whole image, by Pillow's rule.
        expand: bool = "false",
        /// `Nearest`, `Bilinear` or `Bicubic`.
        interpolation: Interpolation = "Bilinear",
        /// What lies outside the input.
        border: Border = "Constant(0)",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
}

fn lower(Fields { input, degrees, expand, interpolation, border, premultiply }: Fields, cx: &mut Context) -> Lower {
    let (sin, cos) = libm::sincos(degrees.rem_euclid(360.0).to_radians());
    let is_upright = degrees % 90.0 == 0.0;
    let [sin, cos] = [sin, cos].map(|it| if is_upright { it.round() } else { it });
    let [width, height] = [input.extent.width, input.extent.height].map(|side| side as f64);
    let side = |own: f64, other: f64| {
        let turned = own * cos.abs() + other * sin.abs();
        (if is_upright { turned } else { ((own + turned) / 2.0).ceil() - ((own - turned) / 2.0).floor() }) as usize
    };
    let to = if expand { cx.extent(side(width, height), side(height, width))? } else { input.extent };
    let [x, y, to_x, to_y] = [width, height, to.width as f64, to.height as f64].map(|side| (side - 1.0) / 2.0);
    let transform = Transform::affine([[cos, sin, to_x - cos * x - sin * y], [-sin, cos, to_y + sin * x - cos * y]]);
    Ok(warp::by_matrix(cx, &input, (transform, to), interpolation, border.of(input.element), premultiply)?)
}

const SAMPLES: &[&str] = &[r#"Rotate(input: "a", degrees: 12, expand: true)"#];
const CASES: &[Case] = &[
    Case::new(
        "the_right_goes_to_the_top",
        r#"Rotate(input: "a", degrees: 90, expand: true)"#,
        &["U8: 1 2 3; 4 5 6"],
        "U8: 3 6; 2 5; 1 4",
    ),
    Case::new("it_keeps_its_size", r#"Rotate(input: "a", degrees: -90)"#, &["U8: 1 2 3"], "U8: 0 2 0"),
];
