use pixgraph_ir::{self as ir, Extent};

use super::prelude::*;
use crate::stages::shift;

operator! {
    /// The middle of an image. It starts at half the spare length.
    CenterCrop in Geometry {
        /// The image.
        input: Image,
        /// The number of columns.
        width: Count,
        /// The number of rows.
        height: Count,
    } with {
        /// Where it starts if the spare length is odd.
        rounding: Rounding = "HalfToEven",
    }
}

choice! {
    /// How [`CenterCrop`] rounds half of the spare length.
    Rounding {
        /// As torchvision does.
        HalfToEven,
        /// As the image processors of Hugging Face do.
        Down,
    }
}

fn lower(Fields { input, width, height, rounding }: Fields, cx: &mut Context) -> Lower {
    let found = input.extent;
    if width > found.width || height > found.height {
        Err(Problem::wrong_size(format_args!(
            "the crop is {width}x{height}, but the input is only {found}; `Scale` or `Pad` it first"
        )))?;
    }
    let spare = [found.width - width, found.height - height];
    let origin = spare.map(|spare| match rounding {
        Rounding::HalfToEven => (spare as f64 / 2.0).round_ties_even() as i64,
        Rounding::Down => spare as i64 / 2,
    });
    Ok(shift::followed_view(cx, &input, origin, Extent::new(width, height), ir::Border::Inside))
}

const NODE: &str = r#"CenterCrop(input: "a", width: 1, height: 1)"#;
const SAMPLES: &[&str] = &[r#"CenterCrop(input: "a", width: 9, height: 4)"#];
const CASES: &[Case] = &[
    Case::new("down", r#"CenterCrop(input: "a", width: 1, height: 1, rounding: Down)"#, &["U8: 1 2 3 4"], "U8: 2"),
    Case::new("a_half_rounds_down_to_even", NODE, &["U8: 1 2"], "U8: 1"),
    Case::new("a_half_rounds_up_to_even", NODE, &["U8: 1; 2; 3; 4"], "U8: 3"),
];
