use pixgraph_ir::{Collective, Column, ColumnType, ListId, collective::PointKeys};

use super::prelude::*;
use crate::stages::{points, whole};

operator! {
    /// Lists the pixels that are above or below zero: `x`, `y`, and the value as `score`.
    ///
    /// Points are ordered by score, highest first, then by `y`, then by `x`. Then `min_distance`,
    /// `per_cell` and `limit` apply, in that order. It takes the types of up to 32 bits.
    ///
    /// For several channels, items go on with `channel`, which comes before `y` in their order. `limit` applies to all
    /// channels together, and the other rules to each.
    ///
    /// For a pyramid of one channel, `x` and `y` are at full size, and items go on with `level`, `level_x` and `level_y`.
    /// `limit` applies to all levels together, and the other rules to each level, in its own pixels.
    Points in Features {
        /// The image, or a pyramid.
        input: Levels,
    } with {
        /// Keeps only the best so many.
        limit: Count,
        /// Keeps only the best so many in each cell.
        per_cell: Count,
        /// The side of a cell in pixels. The grid starts at the top left corner.
        cell: Count = "32",
        /// Drops a point that is nearer than this to a better one that is kept.
        min_distance: Float = "0",
        /// Keeps only the best so many of each channel.
        per_channel: Count,
    }
}

fn lower(
    Fields { input, limit, per_cell, cell, min_distance, per_channel }: Fields,
    cx: &mut Context,
) -> Lower<ListId> {
    let each = points::selection(min_distance, cell, per_cell, limit.into_iter().chain(per_channel).min())?;
    match input {
        Levels::Image(image) if image.planes.len() > 1 => {
            let Image { planes, element, .. } = whole::listable(cx, &image)?;
            let columns = [PointKeys::columns(element), &[Column::new("channel", ColumnType::Int)]].concat();
            Ok(cx.add_list(Column::interned(&columns), Collective::ChannelPoints { planes, each, limit }))
        }
        _ => Ok(points::search(cx, &input, each, |cx, image| whole::listable(cx, image)?.only_plane())?),
    }
}

const NODE: &str = r#"Points(input: "a")"#;
const SAMPLES: &[&str] = &[
    NODE,
    r#"Points(input: "a", limit: 7)"#,
    r#"Points(input: "a", per_channel: 1)"#,
    r#"Points(input: "a", per_channel: 40, limit: 50)"#,
    r#"Points(input: "a", per_cell: 2, cell: 7)"#,
    r#"Points(input: "a", per_cell: 3, cell: 2, limit: 200)"#,
    r#"Points(input: "a", min_distance: 2.5, per_cell: 4, cell: 10)"#,
];
const CASES: &[Case] = &[
    Case::new("score_then_row_then_column", NODE, &["U8: 0 5 5; 5 0 9"], "list: 2 1 9; 1 0 5; 2 0 5; 0 1 5"),
    Case::new("score_then_channel", NODE, &["I8: 0,5 5,9; -1,0 0,0"], "list: 1 0 9 1; 1 0 5 0; 0 0 5 1; 0 1 -1 0"),
    Case::new(
        "the_best_of_each_channel",
        r#"Points(input: "a", per_channel: 1)"#,
        &["F32: 1,0,-3,NaN,7 2,0,-2,1,7"],
        "list: 0 0 7 4; 1 0 2 0; 1 0 1 3; 1 0 -2 2",
    ),
    Case::new("blank_is_empty", NODE, &["U16: 0 0; 0 0"], "list:"),
    Case::new("nan_and_zeros_are_no_points", NODE, &["F32: -2 NaN -0.0 0.5 -inf"], "list: 3 0 0.5; 0 0 -2; 4 0 -inf"),
    Case::new(
        "a_limit_cuts_ties_in_order",
        r#"Points(input: "a", limit: 2)"#,
        &["I8: -128 3; 3 3"],
        "list: 1 0 3; 0 1 3",
    ),
    Case::new(
        "each_cell_keeps_its_best",
        r#"Points(input: "a", per_cell: 1, cell: 4)"#,
        &["U8: 7 8 0 0 1; 0 0 8 0 2"],
        "list: 1 0 8; 4 1 2",
    ),
    Case::new(
        "a_dropped_point_drops_no_other",
        r#"Points(input: "a", min_distance: 2)"#,
        &["U8: 9 8 7 6"],
        "list: 0 0 9; 2 0 7",
    ),
    Case::new(
        "levels_are_joined_at_full_size",
        r#""p": Pyramid(input: "a", levels: 2), "out": Points(input: "p", limit: 3)"#,
        &["U8: 0 0 0 8; 2 0 0 0"],
        "list: 3 0 8 0 3 0; 2.5 0.5 2 1 1 0; 0 1 2 0 0 1",
    ),
];
