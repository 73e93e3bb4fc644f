use super::{WindowShape, prelude::*};
use crate::stages::{morphology, window::Reduce};

operator! {
    /// `Erode` and then `Dilate`, which removes bright things that the window does not fit into.
    Open in Filters {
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
    Ok(morphology::there_and_back(cx, &input, Reduce::Min, (shape, size), border))
}

const SAMPLES: &[&str] = &[r#"Open(input: "a", size: 3)"#];
const CASES: &[Case] = &[Case::new("a_narrow_peak_goes", SAMPLES[0], &["U8: 1 9 1 5 6 5"], "U8: 1 1 1 5 5 5")];
