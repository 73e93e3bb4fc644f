use pixgraph_ir::{self as ir, Range, Value};

use super::prelude::*;
use crate::stages::{
    alpha::premultiplied_if,
    window::{Reduce, centred},
};

operator! {
    /// The mean of a window, as OpenCV's `blur`. Integers are summed exactly and rounded once.
    Box in Filters {
        /// The image.
        input: Image,
        /// The sides of the window.
        size: Rectangle,
    } with {
        /// What lies outside.
        border: Border = "Reflect101",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
}

fn lower(Fields { input, size, border, premultiply }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    Ok(premultiplied_if(premultiply && size != [1, 1], cx, &input, border.of(input.element), |cx, image, border| {
        Ok(mean(cx, image, size, border))
    })?)
}

fn mean(cx: &mut Context, input: &Image, size: [usize; 2], border: ir::Border) -> Image {
    let (element, count) = (input.element, (size[0] * size[1]) as i128);
    let planes = input.planes.iter().map(|&plane| {
        let sum = Reduce::Sum.rectangle(cx, plane, size.map(centred), border);
        cx.stage_as(input.extent, element, |e| match sum.value(e) {
            sum if element.is_float() => sum / count as f32,
            sum => rounded_quotient(sum, count, element),
        })
    });
    input.with_planes(planes.collect::<Vec<_>>())
}

/// The integer nearest to `sum / count` for an odd `count`, in the narrowest lanes that are exact.
fn rounded_quotient(sum: Value<'_>, count: i128, element: Element) -> Value<'_> {
    let Range { min, max } = sum.ty().range().expect("the sum is an integer");
    let (half, top) = (count / 2, max + count / 2);
    let reciprocals = (16..32).map(|bits| (bits, (1 << bits) / count + 1));
    let mut exact = reciprocals.filter(|&(bits, factor)| (factor * count - (1 << bits)) * top < 1 << bits);
    if let Some((bits, factor)) = exact.next()
        && min >= 0
        && top.max(factor) < 1 << 16
    {
        return ((sum + half) * factor) >> 16 >> (bits - 16);
    }
    let guess = (sum.to_float() * (1.0 / count as f64) as f32).convert(element);
    // A quotient is at least 1 / (2 count) from a tie, and two roundings move it by 2^-23 of itself.
    if max.max(-min) < 1 << 22 {
        return guess;
    }
    let rest = sum - guess * count;
    guess + rest.greater(half).select(1, rest.less(-half).select(-1, 0))
}

const SAMPLES: &[&str] = &[
    r#"Box(input: "a", size: 3)"#,
    r#"Box(input: "a", size: 5, border: Constant(99))"#,
    r#"Box(input: "a", size: 11, border: Reflect)"#,
    r#"Box(input: "a", size: 17, border: Undefined)"#,
    r#"Box(input: "a", size: [1, 13], border: Constant(7))"#,
];
const CASES: &[Case] = &[
    Case::new("one_column", r#"Box(input: "a", size: [1, 3], border: Replicate)"#, &["U8: 9 0; 0 3"], "U8: 6 1; 3 2"),
    Case::new(
        "each_filter_has_its_own_border",
        r#""once": Box(input: "a", size: 3, border: Replicate),
           "out": Box(input: "once", size: 3, border: Replicate)"#,
        &["U8: 90 0 0 0"],
        "U8: 50 30 10 0",
    ),
    Case::new(
        "rounds_to_nearest",
        r#"Box(input: "a", size: 3, border: Constant(0))"#,
        &["I16: -13 0 0 14"],
        "I16: -1 -1 2 2",
    ),
    // 65535 * 127 / 255 is 32639, and 65535 * 128 / 255 is 32896.
    Case::new(
        "a_wide_window_is_exact",
        r#"Box(input: "a", size: 255, border: Replicate)"#,
        &["U16: 0 65535"],
        "U16: 32639 32896",
    ),
    Case::new(
        "premultiplied_stays_white",
        r#"Box(input: "a", size: 3, border: Replicate, premultiply: true)"#,
        &["U8: 255,255 0,0"],
        "U8: 255,170 255,85",
    ),
];
