use pixgraph_ir::ListId;

use super::prelude::*;
use crate::{formula::Formula, stages::columns::Columns};

operator! {
    /// Keeps the items for which a formula is not 0, in their order. A comparison with NaN fails.
    ///
    /// The formula is as in `Compute`.
    Filter in Lists {
        /// The list.
        items: Items,
        /// Such as `"score > $floor && width * height >= 100"`.
        formula: Formula,
    } with {
        /// Values and images that the formula reads, as in `Compute`.
        inputs: NamedImages,
        /// Keeps only the first so many.
        limit: Count,
    }
}

fn lower(Fields { items, formula, inputs, limit }: Fields, cx: &mut Context) -> Lower<ListId> {
    let mut columns = Columns::of(cx, items);
    let sources = columns.sources(&formula, &inputs.unwrap_or_default())?;
    Ok(columns.finish_filter(cx, limit, |e| formula.value(e, |leaf| e.constant(sources[leaf])))?)
}

const SAMPLES: &[&str] = &[
    r#"Filter(items: "a", formula: "(x + y) % 3 < 2")"#,
    r#"Filter(items: "a", formula: "p > 60 || index == 1", inputs: {"p": "b"}, limit: 30)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "keeps_the_order",
        r#"Filter(items: "a", formula: "area = w * h; area >= 6")"#,
        &["w h: 3 3; 1 5; NaN 9; 2 3"],
        "list: 3 3; 2 3",
    ),
    Case::new("may_keep_nothing", r#"Filter(items: "a", formula: "0")"#, &["x: 1; 2"], "list:"),
    Case::new(
        "keeps_the_first_few",
        r#"Filter(items: "a", formula: "x", limit: 2)"#,
        &["x: 0; 4; -0.0; 5; 6"],
        "list: 4; 5",
    ),
    Case::new(
        "a_mask_is_read_at_each_point",
        r#"Filter(items: "a", formula: "mask", inputs: {"mask": "b"})"#,
        &["x y: 0 0; 0.7 0.2; 9 -3; 1 1", "U8: 0 255; 255 0"],
        "list: 0.699999988079071 0.20000000298023224; 9 -3",
    ),
    Case::new(
        "reads_a_list_that_is_known_beforehand",
        r#""box": Letterbox(input: "a", width: 4, height: 4), "out": Filter(items: "box.transform", formula: "scale > 1")"#,
        &["U8: 1 2"],
        "list: 2 0 1 4 2",
    ),
];
