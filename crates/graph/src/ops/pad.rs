use super::prelude::*;
use crate::stages::shift;

operator! {
    /// Adds pixels around an image.
    Pad in Geometry {
        /// The image.
        input: Image,
    } with {
        /// Columns before it.
        left: Natural = "0",
        /// Rows above it.
        top: Natural = "0",
        /// Columns after it.
        right: Natural = "0",
        /// Rows below it.
        bottom: Natural = "0",
        /// What they hold.
        border: Border = "Constant(0)",
    }
}

fn lower(Fields { input, left, top, right, bottom, border }: Fields, cx: &mut Context) -> Lower {
    let extent = cx.extent(left + input.extent.width + right, top + input.extent.height + bottom)?;
    Ok(shift::followed_view(cx, &input, [-(left as i64), -(top as i64)], extent, border.of(input.element)))
}

const SAMPLES: &[&str] = &[
    r#"Pad(input: "a", left: 3, bottom: 2, border: Constant(77))"#,
    r#"Pad(input: "a", left: 9, top: 1, right: 4, bottom: 7, border: Reflect101)"#,
    r#"Pad(input: "a", top: 5, right: 2, border: Wrap)"#,
];
const CASES: &[Case] = &[
    Case::new("zeros", r#"Pad(input: "a", left: 1, bottom: 1)"#, &["U8: 5 6"], "U8: 0 5 6; 0 0 0"),
    Case::new(
        "a_reflection_repeats",
        r#"Pad(input: "a", left: 3, right: 1, border: Reflect)"#,
        &["U8: 1 2"],
        "U8: 2 2 1 1 2 2",
    ),
];
