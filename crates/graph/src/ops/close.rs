use super::{WindowShape, prelude::*};
use crate::stages::{morphology, window::Reduce};

operator! {
    /// `Dilate` and then `Erode`, which fills dark gaps that the window does not fit into.
    Close in Filters {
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
    Ok(morphology::there_and_back(cx, &input, Reduce::Max, (shape, size), border))
}

const SAMPLES: &[&str] = &[r#"Close(input: "a", size: 3)"#];
const CASES: &[Case] = &[Case::new("a_narrow_gap_is_filled", SAMPLES[0], &["U8: 9 1 9 5 4 5"], "U8: 9 9 9 5 5 5")];
