use super::prelude::*;
use crate::stages::weight::Weight;

operator! {
    /// `a * alpha + b * beta + gamma`, as OpenCV's `addWeighted`.
    ///
    /// It is two fused multiply-adds in F32, rounded and saturated to the type of the inputs.
    Blend in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    } with {
        /// The weight of `a`.
        alpha: Float = "0.5",
        /// The weight of `b`. It is `1 - alpha` if left out.
        beta: Float,
        /// What is added.
        gamma: Float = "0",
    }
}

fn lower(Fields { a, b, alpha, beta, gamma }: Fields, cx: &mut Context) -> Lower {
    let [alpha, beta] = [alpha, beta.unwrap_or(1.0 - alpha)].map(|weight| Weight::new(cx, weight as f32));
    let gamma = cx.float(gamma);
    Ok(cx.zip([&a, &b], a.element, |e, a, b| alpha.fma(a, beta.fma(b, e.uniform(gamma))))?)
}

const SAMPLES: &[&str] =
    &[r#"Blend(a: "a", b: "b", alpha: 0.3)"#, r#"Blend(a: "a", b: "b", alpha: 1.5, beta: -0.7, gamma: 4)"#];
const CASES: &[Case] = &[
    Case::new("halves_round_to_even", r#"Blend(a: "a", b: "b")"#, &["U8: 1 3", "U8: 0 0"], "U8: 0 2"),
    Case::new(
        "saturates",
        r#"Blend(a: "a", b: "b", alpha: 2, beta: -1, gamma: 5)"#,
        &["U8: 10 200 0", "U8: 3 0 90"],
        "U8: 22 255 0",
    ),
    Case::new("weight_zero_hides_nan", r#"Blend(a: "a", b: "b", alpha: 1)"#, &["F32: 1 2", "F32: NaN inf"], "F32: 1 2"),
];
