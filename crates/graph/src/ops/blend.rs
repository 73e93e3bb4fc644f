use super::prelude::*;
use crate::stages::weight::{Weight, complement};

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
        alpha: FloatOrValue = "0.5",
        /// The weight of `b`. It is `1 - alpha` if left out.
        beta: FloatOrValue,
        /// What is added.
        gamma: FloatOrValue = "0",
    }
}

fn lower(Fields { a, b, alpha, beta, gamma }: Fields, cx: &mut Context) -> Lower {
    let beta = beta.unwrap_or_else(|| match &alpha {
        Amount::Known(alpha) => Amount::Known(1.0 - alpha),
        Amount::Computed(alpha) => complement(cx, alpha),
    });
    let widest = if a.planes.len() < b.planes.len() { &b } else { &a };
    let (alpha, beta) = (Weight::each(cx, &alpha, widest, "alpha")?, Weight::each(cx, &beta, widest, "beta")?);
    let gamma = gamma.settings(cx, widest, "gamma")?;
    Ok(cx.zip_by_channel([&a, &b], ["a", "b"], a.element, |_, c, a, b| alpha[c].fma(a, beta[c].fma(b, gamma[c])))?)
}

const SAMPLES: &[&str] =
    &[r#"Blend(a: "a", b: "b", alpha: 0.3)"#, r#"Blend(a: "a", b: "b", alpha: 1.5, beta: -0.7, gamma: 4)"#];
const CASES: &[Case] = &[
    Case::new(
        "a_computed_weight_of_zero_hides_nan",
        r#"Blend(a: "a", b: "b", alpha: "c")"#,
        &["F32: NaN,8 1,NaN", "F32: 2,4 3,4", "F32: 0,0.25"],
        "F32: 2,5 3,NaN",
    ),
    Case::new("halves_round_to_even", r#"Blend(a: "a", b: "b")"#, &["U8: 1 3", "U8: 0 0"], "U8: 0 2"),
    Case::new(
        "saturates",
        r#"Blend(a: "a", b: "b", alpha: 2, beta: -1, gamma: 5)"#,
        &["U8: 10 200 0", "U8: 3 0 90"],
        "U8: 22 255 0",
    ),
    Case::new("weight_zero_hides_nan", r#"Blend(a: "a", b: "b", alpha: 1)"#, &["F32: 1 2", "F32: NaN inf"], "F32: 1 2"),
];
