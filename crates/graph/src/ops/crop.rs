use pixgraph_ir::{self as ir, Extent};

use super::prelude::*;
use crate::stages::shift;

operator! {
    /// A rectangle of an image. Later nodes see its own border, and never the pixels around it.
    Crop in Geometry {
        /// The image.
        input: Image,
        /// The first column.
        x: Natural,
        /// The first row.
        y: Natural,
        /// The number of columns.
        width: Count,
        /// The number of rows.
        height: Count,
    }
}

fn lower(Fields { input, x, y, width, height }: Fields, cx: &mut Context) -> Lower {
    if x + width > input.extent.width || y + height > input.extent.height {
        Err(Problem::wrong_size(format_args!(
            "a crop of {width}x{height} at ({x}, {y}) needs an input of {}x{}, but it is {}; make \
             the crop smaller, or `Pad` the input",
            x + width,
            y + height,
            input.extent
        )))?;
    }
    Ok(shift::view(cx, &input, [x as i64, y as i64], Extent::new(width, height), ir::Border::Inside))
}

const NODE: &str = r#"Crop(input: "a", x: 1, y: 1, width: 2, height: 1)"#;
const SAMPLES: &[&str] = &[NODE, r#"Crop(input: "a", x: 3, y: 0, width: 17, height: 5)"#];
const CASES: &[Case] = &[
    Case::new("a_rectangle", NODE, &["U8: 1 2 3; 4 5 6; 7 8 9"], "U8: 5 6"),
    Case::new(
        "a_filter_sees_the_crops_own_border",
        r#""part": Crop(input: "a", x: 1, y: 0, width: 2, height: 1),
           "out": Box(input: "part", size: 3, border: Replicate)"#,
        &["U8: 255 30 60 255"],
        "U8: 40 50",
    ),
];
