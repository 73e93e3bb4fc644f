use super::{WindowShape, prelude::*};
use crate::stages::{morphology, window::Reduce};

operator! {
    /// The least value of a window, which shrinks what is bright. A NaN in the window gives NaN.
    Erode in Filters {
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
    Ok(morphology::apply(cx, &input, Reduce::Min, (shape, size), border))
}

const SAMPLES: &[&str] = &[
    r#"Erode(input: "a", size: 3)"#,
    r#"Erode(input: "a", size: 5, shape: Disc, border: Constant(60))"#,
    r#"Erode(input: "a", size: 13, border: Reflect101)"#,
    r#"Erode(input: "a", size: [11, 3], shape: Disc)"#,
];
const CASES: &[Case] = &[
    Case::new("the_edge_is_ignored", SAMPLES[0], &["U8: 255 255 255 4"], "U8: 255 255 4 4"),
    Case::new("nan_spreads", SAMPLES[0], &["F32: NaN 1 2 3 NaN"], "F32: NaN NaN 1 NaN NaN"),
];
