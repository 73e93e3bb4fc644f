use super::{Interpolation, Size, prelude::*};
use crate::{emit::Transform, stages::warp};

operator! {
    /// Turns, scales, shears and moves an image, as OpenCV's `warpAffine` does.
    WarpAffine in Geometry {
        /// The image.
        input: Image,
        /// Two rows of three, which take `(x, y, 1)` of the input to the result. If it names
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
    let transform = Transform::of_field(cx, &matrix, 2, inverse)?;
    let to = size.map_or(Ok(input.extent), |size| size.of(input.extent, cx))?;
    Ok(warp::by_matrix(cx, &input, (transform, to), interpolation, border.of(input.element), premultiply)?)
}

const SAMPLES: &[&str] = &[
    r#"WarpAffine(input: "a", matrix: [[0.9, 0.3, -2], [-0.3, 0.9, 4.5]])"#,
    r#"WarpAffine(input: "a", matrix: [[2, 0.1, 0], [0, 0.5, -9]], interpolation: Nearest, border: Reflect)"#,
    r#"WarpAffine(input: "a", matrix: [[1, 0, 0.25], [0.2, 1, 0]], size: Factor(1.2), border: Undefined)"#,
    r#"WarpAffine(input: "a", matrix: [[0.8, 0.4, 1], [-0.4, 0.8, 3]], premultiply: true)"#,
    r#"WarpAffine(input: "a", matrix: [[0.9, 0.2, 1], [0, 1, -2]], interpolation: Bicubic, border: Undefined)"#,
];
const CASES: &[Case] = &[
    // Half way, the weights are -3/32, 19/32, 19/32 and -3/32.
    Case::new(
        "a_cubic_overshoots",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0]], interpolation: Bicubic)"#,
        &["I16: 0 32 0 0"],
        "I16: -3 19 19 -3",
    ),
    Case::new(
        "moves_the_picture_right",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0]])"#,
        &["U8: 20 40 80"],
        "U8: 10 30 60",
    ),
    Case::new(
        "values_move_the_picture",
        r#"WarpAffine(input: "a", matrix: [["b", 0, "b"], [0, 1, 0]])"#,
        &["U8: 20 40 80 160 0 0", "I8: 2"],
        "U8: 0 10 20 30 40 60",
    ),
    Case::new(
        "values_with_no_inverse_give_the_border",
        r#"WarpAffine(input: "a", matrix: [[1, 2, 0], [2, "b", 0]], border: Constant(7))"#,
        &["U8: 20 40; 80 160", "F32: 4"],
        "U8: 7 7; 7 7",
    ),
    Case::new(
        "undefined_needs_no_tap_of_weight_zero",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0]], inverse: true, border: Undefined)"#,
        &["U8: 20 40 80"],
        "U8: 30 60 0",
    ),
    Case::new(
        "the_identity_spreads_no_nan",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0], [0, 1, 0]], border: Constant(NaN))"#,
        &["F32: 1 2 3; 4 NaN 6; -inf 8 inf"],
        "F32: 1 2 3; 4 NaN 6; -inf 8 inf",
    ),
    Case::new(
        "an_infinity_stays_one",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0]], inverse: true)"#,
        &["F16: 2 inf inf 4 -inf inf; 2 4 6 8 10 12"],
        "F16: inf inf inf -inf NaN inf; 3 5 7 9 11 6",
    ),
    Case::new(
        "a_premultiplied_edge_fades_and_stays_white",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0]], premultiply: true)"#,
        &["U8: 255,255 255,255"],
        "U8: 255,128 255,255",
    ),
    // The colour is (3 * 3 + 7 * 1) / (3 + 1).
    Case::new(
        "a_constant_border_has_its_own_alpha",
        r#"WarpAffine(input: "a", matrix: [[1, 0, 0.5], [0, 1, 0]], border: Constant(3), premultiply: true)"#,
        &["F32: 7,1"],
        "F32: 4,2",
    ),
    Case::new(
        "like_may_name_a_later_node",
        r#""out": WarpAffine(input: "a", matrix: [[1, 0, 0], [0, 1, 0]], size: Like("wide")),
           "wide": Pad(input: "a", left: 1)"#,
        &["U8: 20 40"],
        "U8: 20 40 0",
    ),
];
