use pixgraph_ir::ListId;

use super::{Ties, prelude::*};
use crate::stages::{fast, peaks, points};

operator! {
    /// Lists the corners of `FastScore` whose score is above that of all eight neighbours.
    ///
    /// They are those of OpenCV's `FastFeatureDetector`. The items and their order are as in `Points`.
    FastCorners in Features {
        /// A grey U8 or U16 image, or a pyramid of one.
        input: Levels,
    } with {
        /// The greatest difference that does not count. A value is rounded down.
        threshold: NaturalOrValue = "10",
        /// Keeps only the best so many.
        limit: Count,
        /// Keeps only the best so many in each cell.
        per_cell: Count,
        /// The side of a cell in pixels.
        cell: Count = "32",
        /// Drops a corner that is nearer than this to a better one that is kept.
        min_distance: Float = "0",
    }
}

fn lower(Fields { input, threshold, limit, per_cell, cell, min_distance }: Fields, cx: &mut Context) -> Lower<ListId> {
    let selection = points::selection(min_distance, cell, per_cell, limit)?;
    Ok(points::search(cx, &input, selection, |cx, image| {
        let scores = fast::score(cx, image, &threshold)?;
        Ok(peaks::suppress(cx, scores, 3, Ties::Drop, None))
    })?)
}

const NODE: &str = r#"FastCorners(input: "a")"#;
const SAMPLES: &[&str] = &[NODE, r#"FastCorners(input: "a", threshold: 30, per_cell: 1, cell: 8)"#];

/// A flat image with this middle row.
macro_rules! around {
    ($row:literal) => {
        &[concat!(
            "U8: 99 99 99 99 99 99 99 99; 99 99 99 99 99 99 99 99; 99 99 99 99 99 99 99 99;",
            $row,
            "; 99 99 99 99 99 99 99 99; 99 99 99 99 99 99 99 99; 99 99 99 99 99 99 99 99"
        )]
    };
}

const CASES: &[Case] = &[
    Case::new("the_better_neighbour_wins", NODE, around!("99 99 99 20 10 99 99 99"), "list: 4 3 88"),
    Case::new("equal_neighbours_both_lose", NODE, around!("99 99 99 10 10 99 99 99"), "list:"),
    Case::new("the_rim_has_no_corners", NODE, around!("99 99 10 99 99 10 99 99"), "list:"),
];
