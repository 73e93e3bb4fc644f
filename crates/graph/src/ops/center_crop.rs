use pixgraph_ir::{self as ir, Extent};

use super::prelude::*;
use crate::stages::shift;

operator! {
    /// The middle of an image. It starts at half the spare length, rounded half to even, as in torchvision.
    CenterCrop in Geometry {
        /// The image.
        input: Image,
        /// The number of columns.
        width: Count,
        /// The number of rows.
        height: Count,
    }
}

fn lower(Fields { input, width, height }: Fields, cx: &mut Context) -> Lower {
    let found = input.extent;
    if width > found.width || height > found.height {
        Err(Problem::wrong_size(format_args!(
            "the crop is {width}x{height}, but the input is only {found}; `Scale` or `Pad` it first"
        )))?;
    }
    let spare = [found.width - width, found.height - height];
    let origin = spare.map(|spare| (spare as f64 / 2.0).round_ties_even() as i64);
    Ok(shift::view(cx, &input, origin, Extent::new(width, height), ir::Border::Inside))
}

const NODE: &str = r#"CenterCrop(input: "a", width: 1, height: 1)"#;
const SAMPLES: &[&str] = &[r#"CenterCrop(input: "a", width: 9, height: 4)"#];
const CASES: &[Case] = &[
    Case::new("a_half_rounds_down_to_even", NODE, &["U8: 1 2"], "U8: 1"),
    Case::new("a_half_rounds_up_to_even", NODE, &["U8: 1; 2; 3; 4"], "U8: 3"),
];
