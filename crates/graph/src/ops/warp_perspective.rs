use super::{Interpolation, Size, prelude::*};
use crate::{emit::Transform, stages::warp};

operator! {
    /// Maps an image by a homography, as OpenCV's `warpPerspective` does.
    WarpPerspective in Geometry {
        /// The image.
        input: Image,
        /// Three rows of three, which take `(x, y, 1)` of the input to the result. If it names
        /// values and has no inverse, every pixel comes from outside the input.
        matrix: MatrixOfValues,
    } with {
        /// The size of the result. It is the input's if left out.
        size: Size,
        /// The matrix takes the result to the input.
        inverse: bool = "false",
        /// `Nearest`, `Bilinear` or `Bicubic`.
        interpolation: Interpolation = "Bilinear",
        /// What lies outside the input.
        border: Border = "Constant(0)",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
}

fn lower(
    Fields { input, matrix, size, inverse, interpolation, border, premultiply }: Fields,
    cx: &mut Context,
) -> Lower {
    let transform = Transform::of_field(cx, &matrix, 3, inverse)?;
    let to = size.map_or(Ok(input.extent), |size| size.of(input.extent, cx))?;
    Ok(warp::by_matrix(cx, &input, (transform, to), interpolation, border.of(input.element), premultiply)?)
}

const SAMPLES: &[&str] = &[
    r#"WarpPerspective(input: "a", matrix: [[1, 0.2, 1], [0.1, 1, -2], [0.01, 0.02, 1]], border: Replicate)"#,
    r#"WarpPerspective(input: "a", matrix: [[1, 0, 0], [0, 1, 0], [-0.25, 0, 1]], inverse: true, border: Wrap)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "divides_by_the_third_row",
        r#"WarpPerspective(input: "a", matrix: [[1, 0, 0], [0, 1, 0], [1, 0, 1]], inverse: true)"#,
        &["U8: 0 120 9 9"],
        "U8: 0 60 80 90",
    ),
    Case::new(
        "a_value_is_inverted_with_the_rest",
        r#"WarpPerspective(input: "a", matrix: [[1, 0, 0], [0, 1, 0], ["b", 0, 1]])"#,
        &["U8: 0 120 9 9", "F32: -1"],
        "U8: 0 60 80 90",
    ),
    Case::new(
        "a_nan_value_gives_the_border",
        r#"WarpPerspective(input: "a", matrix: [[1, 0, "b"], [0, 1, 0], [0, 0, 1]], border: Constant(7))"#,
        &["U8: 20 40", "F32: NaN"],
        "U8: 7 7",
    ),
    Case::new(
        "the_identity_spreads_no_nan",
        r#"WarpPerspective(input: "a", matrix: [[2, 0, 0], [0, 2, 0], [0, 0, 2]])"#,
        &["F32: 1 2; 3 NaN"],
        "F32: 1 2; 3 NaN",
    ),
    Case::new(
        "premultiplied_stays_white",
        r#"WarpPerspective(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0], [0, 0, 1]], premultiply: true)"#,
        &["U8: 255,255"],
        "U8: 255,128",
    ),
];
