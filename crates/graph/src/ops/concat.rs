use pixgraph_ir::{Collective, Column, ColumnType, ListId};

use super::prelude::*;
use crate::stages::{columns::Columns, survey};

operator! {
    /// The items of one list, and then those of another, with the columns that both have. One whose types differ becomes F32.
    Concat in Lists {
        /// The first list.
        a: Items,
        /// The second.
        b: Items,
    } with {
        /// Keeps only the first so many.
        limit: Count,
    }
}

fn lower(Fields { a, b, limit }: Fields, cx: &mut Context) -> Lower<ListId> {
    survey::require_one_axis(cx, [a, b])?;
    let shared = |own: &Column| {
        let other = cx.lists[b].columns.iter().find(|other| other.name() == own.name())?;
        Some(if own == other { *own } else { Column::new(own.name(), ColumnType::F32) })
    };
    let columns = Column::interned(&Vec::from_iter(cx.lists[a].columns.iter().filter_map(shared)));
    if columns.is_empty() {
        Err(Problem::conflict("`a` and `b` have no column in common; `Compute` can add or rename some"))?;
    }
    let mut fitted = |list: ListId| {
        if cx.lists[list].columns == columns {
            Ok(list)
        } else {
            Columns::of(cx, list).finish_picked(cx, false, columns)
        }
    };
    let lists = [fitted(a)?, fitted(b)?];
    Ok(cx.add_list(columns, Collective::Concat(lists, limit)))
}

const SAMPLES: &[&str] = &[r#"Concat(a: "a", b: "b", limit: 45)"#];
const CASES: &[Case] = &[
    Case::new(
        "columns_are_found_by_name",
        r#"Concat(a: "a", b: "b", limit: 3)"#,
        &["x y u: 1 2 3; 4 5 6", "y v x: 7 8 9; 0 0 0"],
        "list: 1 2; 4 5; 9 7",
    ),
    Case::new(
        "whole_numbers_join_floats",
        r#""p": Points(input: "a"), "out": Concat(a: "p", b: "b")"#,
        &["U8: 0 9", "x: 0.5"],
        "list: 1; 0.5",
    ),
];
