use pixgraph_ir as ir;

use super::prelude::*;
use crate::stages::mean::mean;

operator! {
    /// A U8 mask with 255 where a pixel is above the mean of its window less `offset`.
    ///
    /// It is OpenCV's `adaptiveThreshold` with `ADAPTIVE_THRESH_MEAN_C`: the mean is rounded to the image's type, and the
    /// border is replicated.
    AdaptiveThreshold in Filters {
        /// The image.
        input: Image,
        /// The sides of the window.
        size: Rectangle,
    } with {
        /// What is taken off the mean.
        offset: FloatOrValue = "0",
    }
}

fn lower(Fields { input, size, offset }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    let (means, offsets) = (mean(cx, &input, size, ir::Border::Replicate), offset.settings(cx, &input, "offset")?);
    Ok(cx.map_by_channel(&input, Element::U8, |e, channel, plane| {
        (e.read(means.planes[channel]) - e.read(plane)).to_float().less(offsets[channel]).select(255, 0)
    }))
}

const SAMPLES: &[&str] = &[r#"AdaptiveThreshold(input: "a", size: 5, offset: 2.5)"#];
// The means are 10, 37, 70, 97 and 97.
const CASES: &[Case] = &[Case::new(
    "each_pixel_has_its_own_level",
    r#"AdaptiveThreshold(input: "a", size: 3, offset: 1)"#,
    &["U8: 10 10 90 110 90"],
    "U8: 255 0 255 255 0",
)];
