use super::prelude::*;
use crate::stages::{alpha::premultiplied_if, mean::mean};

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
