use pixgraph_ir::{
    Column, ColumnType, ListId,
    collective::{Finding, Survey},
};

use super::prelude::*;
use crate::stages::{
    columns::Columns,
    survey::{self, WORDS},
};

operator! {
    /// Pairs each feature of one list with the feature of another whose descriptor differs in the fewest bits, as OpenCV's `BFMatcher` does.
    ///
    /// It gives the items of `a` that pass the tests, with that `distance`, their partner's position in `b` as `partner`, and its place as
    /// `to_x` and `to_y`. Of equally near partners the first wins. Time grows with the product of the lengths.
    Match in Lists {
        /// Features with the whole numbers `d0` to `d7`, as from `Orb`.
        a: Items,
        /// Likewise.
        b: Items,
    } with {
        /// Lowe's test: the distance must be under this share of that to the second nearest.
        ratio: Float,
        /// The item must also be the nearest to its partner.
        cross_check: bool = "true",
    }
}

fn lower(Fields { a, b, ratio, cross_check }: Fields, cx: &mut Context) -> Lower<ListId> {
    survey::require_one_axis(cx, [a, b])?;
    let [a, b] = [with_words_last(cx, a, "a")?, with_words_last(cx, b, "b")?];
    let mut nearest = |list, other| {
        let survey = Survey { list, other: Some(other), planes: Vec::new(), finding: Finding::Nearest };
        survey::add(cx, survey, &["__partner", "__distance", "__second"], ColumnType::Int)
    };
    let (forwards, partners) = (nearest(a, b)?, if cross_check { nearest(b, a)? } else { b });

    let mut columns = Columns::of(cx, partners);
    let (place, back) = (columns.named(["x", "y"])?, columns.find("__partner"));
    let partners = columns.finish_unnamed(cx, false, |e| {
        place.into_iter().chain([back.unwrap_or(place[0])]).map(|it| e.uniform(it)).collect()
    })?;
    let mut columns = Columns::of(cx, forwards);
    let [partner] = columns.named(["__partner"])?;
    let list = columns.finish_unnamed(cx, true, |e| vec![e.uniform(partner)])?;
    let survey = Survey { list, other: Some(partners), planes: Vec::new(), finding: Finding::Pick };
    let paired = survey::add(cx, survey, &["__x", "__y", "__back"], ColumnType::F32)?;

    let mut columns = Columns::of(cx, paired);
    let [partner, distance, second, back] = columns.named(["__partner", "__distance", "__second", "__back"])?;
    let ratio = ratio.map(|ratio| columns.number(ratio));
    let kept = columns.finish_filter(cx, None, |e| {
        let is_mutual = cross_check.then(|| e.uniform(back).equal(crate::stages::columns::Source::Index));
        let is_clear = ratio.map(|ratio| e.uniform(distance).less(e.uniform(second) * ratio));
        is_mutual.into_iter().chain(is_clear).fold(e.uniform(partner).at_least(0.0), |all, test| all & test)
    })?;
    let mut columns = Columns::tidying(cx, kept);
    let found = columns.named(["__distance", "__partner", "__x", "__y"])?;
    Ok(columns
        .finish_named(cx, &["distance", "partner", "to_x", "to_y"], true, |e| found.map(|it| e.uniform(it)).into())?)
}

fn with_words_last(cx: &mut Context, list: ListId, field: &str) -> Result<ListId, Problem> {
    let words = WORDS.map(|word| Column::new(word, ColumnType::Int));
    if !words.iter().all(|word| cx.lists[list].columns.contains(word)) {
        return Err(Problem::conflict(format_args!(
            "`{field}` needs the columns `d0` to `d7` as whole numbers; `Orb` gives them, and an input declares them in `ints`"
        )));
    }
    Columns::tidying(cx, list).finish_picked(cx, true, &words)
}

const SAMPLES: &[&str] = &[r#"Match(a: "a", b: "b", ratio: 0.95)"#];
macro_rules! matching {
    ($fields:literal) => {
        concat!(
            r#""p": Compute(items: "a", formula: "d0 = int(w); d1 = d0; d2 = int(0); d3 = d2; d4 = d2; d5 = d2; d6 = d2; d7 = d2"),
            "q": Compute(items: "b", formula: "d0 = int(w); d1 = d0; d2 = int(0); d3 = d2; d4 = d2; d5 = d2; d6 = d2; d7 = d2"),
            "m": Match(a: "p", b: "q""#,
            $fields,
            r#"), "out": Compute(items: "m", formula: "x = x; d = distance; n = partner; to = to_x", keep: false)"#
        )
    };
}
const LISTS: &[&str] = &["x y w: 1 0 0; 2 0 1; 3 0 254", "x y w: 10 0 255; 20 0 3"];
const CASES: &[Case] = &[
    Case::new("each_has_a_nearest", matching!(", cross_check: false"), LISTS, "list: 1 4 1 20; 2 2 1 20; 3 2 0 10"),
    Case::new("a_partner_has_one_too", matching!(""), LISTS, "list: 2 2 1 20; 3 2 0 10"),
    Case::new(
        "a_ratio_drops_the_unclear",
        matching!(", cross_check: false, ratio: 0.25"),
        LISTS,
        "list: 2 2 1 20; 3 2 0 10",
    ),
];
