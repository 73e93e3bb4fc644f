use super::prelude::*;
use crate::stages::harris::Harris;

operator! {
    /// Harris's corner measure, as F32 on the scale of OpenCV's `cornerHarris`.
    ///
    /// With A, B and C the sums of `dx dx`, `dx dy` and `dy dy` over the block, it is
    /// `A C - B^2 - k (A + C)^2`. Gradients are divided by `block * 2^(gradient - 1)`, and on U8 by 255 too.
    HarrisResponse in Features {
        /// The image.
        input: Image,
    } with {
        /// The side of the window of sums. An even one reaches further up and to the left.
        block: Count = "3",
        /// The side of the Sobel filter: 3, 5 or 7.
        gradient: Count = "3",
        /// How much an edge counts against a corner.
        k: FloatOrValue = "0.04",
        /// The border of the image, and then of the products. A constant one is 0 for the products.
        border: Border = "Reflect101",
    }
}

fn lower(Fields { input, block, gradient, k, border }: Fields, cx: &mut Context) -> Lower {
    let harris = Harris { block, gradient, k: Some(k.setting(cx, "k")?) }.check(cx)?;
    let border = border.of(input.element);
    let planes = input.planes.iter().map(|&plane| harris.response(cx, plane, border)).collect();
    Ok(Image { planes, extent: input.extent, element: Element::F32 })
}

const SAMPLES: &[&str] = &[
    r#"HarrisResponse(input: "a")"#,
    r#"HarrisResponse(input: "a", block: 2, gradient: 5, border: Constant(9))"#,
    r#"HarrisResponse(input: "a", block: 5, gradient: 7, k: 0.1, border: Replicate)"#,
    r#"HarrisResponse(input: "a", border: Undefined)"#,
];
const CASES: &[Case] = &[
    Case::new("flat_is_zero", r#"HarrisResponse(input: "a")"#, &["U8: 7 7; 7 7"], "F32: 0 0; 0 0"),
    // Each gradient is 4 * 255, so A is 9 / 3^2 and the response is -k.
    Case::new(
        "an_edge_is_negative",
        r#"HarrisResponse(input: "a", border: Replicate)"#,
        &["U8: 0 255"],
        "F32: -0.04 -0.04",
    )
    .within(1e-7),
];
