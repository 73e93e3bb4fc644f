use pixgraph_ir::{Collective, Range};

use super::prelude::*;
use crate::stages::whole;

operator! {
    /// The sum of all pixels above and to the left, for a U8 or U16 image.
    ///
    /// As in OpenCV, the result starts with a row and a column of zeros, so each side is 1 longer.
    Integral in Statistics {
        /// The image.
        input: Image,
    } with {
        /// `U32` or `U64`. If left out, it is `U32` for U8 and `U64` for U16. One that could overflow is an error.
        dtype: Element,
    }
}

fn lower(Fields { input, dtype }: Fields, cx: &mut Context) -> Lower {
    use Element::*;
    input.require_element(&[U8, U16])?;
    whole::require_countable(input.extent)?;
    let element = dtype.unwrap_or(if input.element == U8 { U32 } else { U64 });
    if !matches!(element, U32 | U64) {
        Err(Problem::wrong("`dtype`", element, "U32 or U64"))?;
    }
    if !Range::point(Range::of(input.element).max * input.extent.area() as i128).fits(element) {
        let Image { extent, element, .. } = input;
        Err(Problem::wrong_size(format_args!(
            "the sums of {extent} pixels of {element} may not fit U32; give `dtype: U64`"
        )))?;
    }
    let extent = cx.extent(input.extent.width + 1, input.extent.height + 1)?;
    let sums = |&plane| cx.collective(extent, element, Collective::Integral(plane));
    Ok(Image { planes: input.planes.iter().map(sums).collect(), extent, element })
}

const NODE: &str = r#"Integral(input: "a")"#;
const SAMPLES: &[&str] = &[NODE, r#"Integral(input: "a", dtype: U64)"#, r#"Integral(input: "a", dtype: U32)"#];
const CASES: &[Case] = &[
    Case::new("zeros_lead", NODE, &["U8: 1 2 3; 4 5 255"], "U32: 0 0 0 0; 0 1 3 6; 0 5 12 270"),
    Case::new("each_channel_alone", NODE, &["U16: 65535,1; 65535,2"], "U64: 0,0 0,0; 0,0 65535,1; 0,0 131070,3"),
];
