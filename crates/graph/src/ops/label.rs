use pixgraph_ir::Collective;

use super::prelude::*;
use crate::stages::objects;

operator! {
    /// Numbers the connected sets of pixels that are not 0, from 1, in the raster order of their first pixels. The result is U32.
    Label in Objects {
        /// A mask of any type.
        input: Image,
    } with {
        /// 8 joins pixels that touch at a corner, and 4 does not.
        connectivity: Count = "8",
    }
}

fn lower(Fields { input, connectivity }: Fields, cx: &mut Context) -> Lower {
    let (plane, diagonal) = (objects::mask(cx, &input)?, objects::is_diagonal(connectivity)?);
    Ok(objects::numbers(cx, &input, Collective::Label { plane, diagonal }))
}

const SAMPLES: &[&str] = &[r#"Label(input: "a", connectivity: 4)"#];
const CASES: &[Case] = &[
    Case::new("corners_join", r#"Label(input: "a")"#, &["F32: 0 1 0 0 2; -1 0 0 0 0"], "U32: 0 1 0 0 2; 1 0 0 0 0"),
    Case::new(
        "arms_that_meet_below_are_one",
        SAMPLES[0],
        &["U8: 1 0 1 0 1; 1 0 0 0 1; 1 1 1 1 1"],
        "U32: 1 0 2 0 1; 1 0 0 0 1; 1 1 1 1 1",
    ),
];
