use pixgraph_ir::{self as ir, Collective, Scalar};

use super::prelude::*;
use crate::stages::{objects, whole};

operator! {
    /// A U8 mask with 255 on the pixels that are not 0, and on all that they enclose, as SciPy's `binary_fill_holes` gives.
    ///
    /// The background is connected by sides, so a gap at a corner does not open a hole.
    FillHoles in Objects {
        /// A mask of any type.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    let (mask, extent) = (objects::mask(cx, &input)?, cx.extent(input.extent.width + 2, input.extent.height + 2)?);
    whole::require_countable(extent)?;
    // With a frame around it, the outside is one set, and the first.
    let plane =
        cx.stage(extent, |e| e.read_near(mask, -1, -1, ir::Border::Constant(Scalar::Int(0))).equal(0).select(1, 0));
    let sets = objects::numbers(cx, &Image { extent, ..input.clone() }, Collective::Label { plane, diagonal: false });
    Ok(cx.map_to(&sets, input.extent, Element::U8, |e, sets| {
        e.read_near(sets, 1, 1, ir::Border::Inside).equal(1).select(0, 255)
    }))
}

const SAMPLES: &[&str] = &[r#"FillHoles(input: "a")"#];
const CASES: &[Case] = &[Case::new(
    "a_bay_is_no_hole",
    SAMPLES[0],
    &["U8: 0 1 0 1; 1 0 1 0; 0 1 0 1"],
    "U8: 0 255 0 255; 255 255 255 0; 0 255 0 255",
)];
