use pixgraph_ir::MAX_INTERLEAVED;

use super::prelude::*;
use crate::stages::color;

operator! {
    /// The brightness of an RGB or RGBA image: `0.299 R + 0.587 G + 0.114 B`, in the same type.
    ///
    /// Integers of up to 32 bits take OpenCV's fixed point, `(9798 R + 19235 G + 3735 B + 2^14) >> 15`.
    /// An image of one or two channels is grey already, and gives its first.
    Gray in Color {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    if input.planes.len() > MAX_INTERLEAVED {
        Err(color::are_bands(input.planes.len()))?;
    }
    Ok(color::gray(cx, &input))
}

const NODE: &str = r#"Gray(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("primaries", NODE, &["U8: 255,0,0 0,255,0 0,0,255 255,255,255"], "U8: 76 150 29 255"),
    Case::new("alpha_is_ignored", NODE, &["U16: 65535,65535,65535,0"], "U16: 65535"),
    Case::new("grey_stays", NODE, &["U8: 7,255"], "U8: 7"),
    Case::new("floats", NODE, &["F32: 1,0,0 0,1,1"], "F32: 0.299 0.701").within(1e-7),
];
