use pixgraph_ir::{Collective, ListId};

use super::prelude::*;
use crate::stages::columns::Columns;

operator! {
    /// Greedy suppression of boxes, best first, as torchvision's `batched_nms` does.
    ///
    /// Of equal scores the earlier item wins, and a score that is NaN comes last. Overlaps are computed in F32. A box with
    /// a NaN or with no area overlaps nothing, so it is kept. Time grows with the boxes times those that are kept.
    BoxNms in Lists {
        /// Boxes with a `score`.
        items: Items,
    } with {
        /// A box is dropped if its intersection over union with a better one that is kept is above this.
        overlap: FloatOrValue = "0.45",
        /// Whether only boxes of one `class` meet. A list without that column has one class.
        by_class: bool = "true",
        /// Keeps only the best so many.
        limit: Count,
    }
}

fn lower(Fields { items, overlap, by_class, limit }: Fields, cx: &mut Context) -> Lower<ListId> {
    if let Some(overlap) = overlap.known().filter(|overlap| !(0.0..=1.0).contains(overlap)) {
        Err(Problem::wrong("`overlap`", overlap, "from 0 to 1"))?;
    }
    let (overlap, mut columns) = (overlap.setting(cx, "overlap")?, Columns::of(cx, items));
    let (fields, overlap) = (columns.named(["x", "y", "width", "height", "score"])?, columns.setting(cx, overlap));
    let class = by_class.then(|| columns.find("class")).flatten();
    let candidates = columns.finish_unnamed(cx, true, |e| {
        let [x, y, width, height, score] = fields.map(|field| e.uniform(field));
        let class = class.map_or(e.constant(0.0), |class| e.uniform(class));
        vec![x, y, x + width, y + height, score, class, e.constant(overlap)]
    })?;
    let columns = cx.lists[items].columns;
    Ok(cx.add_list(columns, Collective::Suppress(candidates, limit)))
}

const NODE: &str = r#"BoxNms(items: "a")"#;
const SAMPLES: &[&str] = &[NODE, r#"BoxNms(items: "a", overlap: 0.05, by_class: false, limit: 20)"#];
const TWO_CLASSES: &[&str] = &["x y width height score class: 0 0 4 4 1 0; 0 0 4 4 2 1; 0 1 4 4 2 1"];
const CASES: &[Case] = &[
    Case::new(
        "a_dropped_box_drops_no_other",
        NODE,
        &["x y width height score id: 6 0 10 1 1 7; 0 0 10 1 3 8; 3 0 10 1 2 9"],
        "list: 0 0 10 1 3 8; 6 0 10 1 1 7",
    ),
    Case::new("classes_do_not_meet", NODE, TWO_CLASSES, "list: 0 0 4 4 2 1; 0 0 4 4 1 0"),
    Case::new("unless_they_should", r#"BoxNms(items: "a", by_class: false)"#, TWO_CLASSES, "list: 0 0 4 4 2 1"),
    Case::new(
        "an_equal_overlap_is_kept",
        r#"BoxNms(items: "a", overlap: 0.5, limit: 2)"#,
        &["x y width height score: 0 0 2 1 0; 0 0 1 1 -0.0; 9 9 1 1 0"],
        "list: 0 0 2 1 0; 0 0 1 1 -0.0",
    ),
    Case::new(
        "nan_and_no_area_overlap_nothing",
        NODE,
        &["x y width height score: 9 9 1 1 NaN; 0 0 4 4 -1; NaN 0 4 4 5; 1 1 0 0 2; 1 1 0 0 2; 0 0 4 4 NaN"],
        "list: NaN 0 4 4 5; 1 1 0 0 2; 1 1 0 0 2; 0 0 4 4 -1; 9 9 1 1 NaN",
    ),
];
