use super::{Ties, prelude::*};
use crate::stages::peaks;

operator! {
    /// Non-maximum suppression: keeps each pixel that is the peak of its window, and writes 0 elsewhere.
    ///
    /// It takes every element type. A comparison with NaN fails.
    Nms in Features {
        /// The image.
        input: Image,
    } with {
        /// The side of the window.
        window: Window = "3",
        /// What happens to equal neighbours.
        ties: Ties = "Last",
        /// Without one, neighbours outside are ignored, so peaks on the edge and below zero survive.
        border: Border,
    }
}

fn lower(Fields { input, window, ties, border }: Fields, cx: &mut Context) -> Lower {
    let border = border.map(|border| border.of(input.element));
    let planes = input.planes.iter().map(|&plane| {
        // Each channel may add a table as long as the sides.
        cx.reserve(0).map(|()| peaks::suppress(cx, plane, window, ties, border))
    });
    Ok(input.with_planes(planes.collect::<Result<Vec<_>, _>>()?))
}

const NODE: &str = r#"Nms(input: "a")"#;
const SAMPLES: &[&str] = &[
    NODE,
    r#"Nms(input: "a", ties: Drop, border: Constant(40))"#,
    r#"Nms(input: "a", ties: Keep, border: Reflect)"#,
    r#"Nms(input: "a", window: 5)"#,
    r#"Nms(input: "a", window: 5, border: Undefined)"#,
    r#"Nms(input: "a", window: 11, border: Wrap)"#,
];
const FLAT_TOP: &[&str] = &["U8: 0 0 0 0; 0 9 9 0; 0 9 9 0; 0 0 0 0"];
const CASES: &[Case] = &[
    Case::new("a_flat_top_keeps_its_last", NODE, FLAT_TOP, "U8: 0 0 0 0; 0 0 0 0; 0 0 9 0; 0 0 0 0"),
    Case::new("drop_keeps_none", r#"Nms(input: "a", ties: Drop)"#, &["U8: 9 9 0 4"], "U8: 0 0 0 4"),
    Case::new("keep_keeps_all", r#"Nms(input: "a", ties: Keep)"#, FLAT_TOP, FLAT_TOP[0]),
    Case::new("a_negative_corner_survives", NODE, &["F32: -1 -5; -5 -7"], "F32: -1 0; 0 0"),
    Case::new("the_lowest_value_can_peak", NODE, &["I8: -128 -128; -128 -128"], "I8: 0 0; 0 -128"),
    Case::new("nan_fails_both_ways", NODE, &["F32: 5 NaN 1 0 2"], "F32: 0 0 0 0 2"),
    Case::new(
        "a_wide_window_sees_nan",
        r#"Nms(input: "a", window: 5)"#,
        &["F32: 1 1 1 1 1 1; NaN 1 7 1 1 6"],
        "F32: 0 0 0 0 0 0; 0 0 0 0 0 6",
    ),
    Case::new(
        "an_undefined_border_zeroes_the_rim",
        r#"Nms(input: "a", border: Undefined)"#,
        &["U8: 1 1 1 9; 1 5 1 1; 1 1 1 1"],
        "U8: 0 0 0 0; 0 5 0 0; 0 0 0 0",
    ),
];
