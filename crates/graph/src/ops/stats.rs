use pixgraph_ir::{Collective, ListId, collective::BlockSums};

use super::prelude::*;
use crate::stages::whole;

operator! {
    /// A list with one item for each channel: `channel`, `min`, `max`, `mean`, `deviation`, `count` and `nonzero`.
    ///
    /// `deviation` is the population's, and `count` is the number of pixels. Sums of integers are exact.
    /// Floats are summed to 31 bits below the largest nearby, and one NaN makes all four measures NaN. It
    /// takes the types of up to 32 bits.
    Stats in Statistics {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower<ListId> {
    let Image { planes, element, .. } = whole::listable(cx, &input)?;
    Ok(cx.add_list(BlockSums::columns(element), Collective::Stats(planes)))
}

const NODE: &str = r#"Stats(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("the_deviation_is_the_populations", NODE, &["U8: 2 4 4 4; 5 5 7 9"], "list: 0 2 9 5 2 8 8"),
    Case::new("each_channel_alone", NODE, &["I16: -6,0 2,0"], "list: 0 -6 2 -2 4 2 2; 1 0 0 0 0 2 0"),
    Case::new(
        "an_offset_loses_nothing",
        NODE,
        &["F32: -8000001 -8000002"],
        "list: 0 -8000002 -8000001 -8000001.5 0.5 2 2",
    ),
    Case::new(
        "wide_integers_are_exact",
        NODE,
        &["U32: 4294967295 4294967293"],
        "list: 0 4294967293 4294967295 4294967294 1 2 2",
    ),
    Case::new("nan_spreads", NODE, &["F32: 1 NaN -0.0"], "list: 0 NaN NaN NaN NaN 3 2"),
    Case::new("infinity_has_no_deviation", NODE, &["F16: 1 inf"], "list: 0 1 inf inf NaN 2 2"),
    Case::new(
        "blocks_of_rows_combine",
        NODE,
        &["F32: 1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;-9;-9;-9;-9"],
        "list: 0 -9 1 -1 4 20 20",
    ),
];
