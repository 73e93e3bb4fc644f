use super::{WindowShape, prelude::*};
use crate::stages::{morphology, window::Reduce};

operator! {
    /// The greatest value of a window, which grows what is bright. A NaN in the window gives NaN.
    Dilate in Filters {
        /// The image.
        input: Image,
        /// The sides of the window.
        size: Rectangle,
    } with {
        /// The pixels of the window that count.
        shape: WindowShape = "Square",
        /// Without one, pixels outside are ignored.
        border: Border,
    }
}

fn lower(Fields { input, size, shape, border }: Fields, cx: &mut Context) -> Lower {
    Ok(morphology::apply(cx, &input, Reduce::Max, (shape, size), border))
}

const SAMPLES: &[&str] = &[
    r#"Dilate(input: "a", size: 3)"#,
    r#"Dilate(input: "a", size: 3, shape: Cross, border: Undefined)"#,
    r#"Dilate(input: "a", size: 11)"#,
];
const CASES: &[Case] = &[
    Case::new("one_row", r#"Dilate(input: "a", size: [3, 1])"#, &["U8: 0 7 0 0; 0 0 0 0"], "U8: 7 7 7 0; 0 0 0 0"),
    Case::new("the_edge_is_ignored", SAMPLES[0], &["I8: -9 -9 -9 -2"], "I8: -9 -9 -2 -2"),
    Case::new(
        "a_cross",
        r#"Dilate(input: "a", size: 3, shape: Cross)"#,
        &["U8: 0 0 0; 0 7 0; 0 0 0"],
        "U8: 0 7 0; 7 7 7; 0 7 0",
    ),
    Case::new("a_wide_window", SAMPLES[2], &["U8: 0 0 0 0 0 0 0 5"], "U8: 0 0 5 5 5 5 5 5"),
];
