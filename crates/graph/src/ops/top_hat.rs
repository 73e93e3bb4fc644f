use super::{WindowShape, prelude::*};
use crate::stages::{morphology, window::Reduce};

operator! {
    /// An image less its `Open`: the bright things that are smaller than the window, without their background.
    TopHat in Filters {
        /// The image.
        input: Image,
        /// The sides of the window.
        size: Rectangle,
    } with {
        /// The pixels of the window that count.
        shape: WindowShape = "Square",
        /// Without one, pixels outside are ignored.
        border: Border,
        /// Takes the image from its `Close`, which finds dark things. That is OpenCV's `MORPH_BLACKHAT`.
        dark: bool = "false",
    }
}

fn lower(Fields { input, size, shape, border, dark }: Fields, cx: &mut Context) -> Lower {
    let ground =
        morphology::there_and_back(cx, &input, if dark { Reduce::Max } else { Reduce::Min }, (shape, size), border);
    let both = if dark { [&ground, &input] } else { [&input, &ground] };
    Ok(cx.zip(both, input.element, |_, a, b| a.sub_saturated(b, input.element))?)
}

const SAMPLES: &[&str] = &[r#"TopHat(input: "a", size: [5, 1])"#];
const CASES: &[Case] = &[
    Case::new("a_spot_on_a_step", SAMPLES[0], &["U16: 1 1 1 9 1 1 5 5 5"], "U16: 0 0 0 8 0 0 0 0 0"),
    Case::new("a_dark_spot", r#"TopHat(input: "a", size: 3, dark: true)"#, &["F32: 5 5 2 5 5"], "F32: 0 0 3 0 0"),
];
