use pixgraph_ir::{Collective, ListId, collective::Blob};

use super::prelude::*;
use crate::{
    emit::Setting,
    stages::{columns::Columns, objects, whole},
};

operator! {
    /// Lists the connected sets of non-zero pixels of a U8 mask, in the raster order of their first pixels.
    ///
    /// An item has the box `x`, `y`, `width` and `height`, the `area` in pixels, and the centroid `cx`, `cy`.
    Components in Features {
        /// The mask.
        input: Image,
    } with {
        /// 8 joins pixels that touch at a corner, and 4 does not.
        connectivity: Count = "8",
        /// The fewest pixels of a set that is listed.
        min_area: NaturalOrValue = "1",
    }
}

fn lower(Fields { input, connectivity, min_area }: Fields, cx: &mut Context) -> Lower<ListId> {
    if input.element != Element::U8 {
        Err(Problem::wrong_type(format_args!(
            "the input is {}, but must be a U8 mask; put a `Threshold` before it",
            input.element
        )))?;
    }
    whole::require_countable(input.extent)?;
    let (plane, diagonal) = (input.only_plane()?, objects::is_diagonal(connectivity)?);
    let mut at_least = |min_area| cx.add_list(Blob::COLUMNS, Collective::Components { plane, diagonal, min_area });
    let (all, least) = match min_area {
        Amount::Known(min_area) => return Ok(at_least(min_area as u64)),
        Amount::Computed(value) => (at_least(1), Setting::Plane(value.plane_of_field("min_area")?)),
    };
    let mut columns = Columns::of(cx, all);
    let ([area], least) = (columns.named(["area"])?, columns.setting(cx, least));
    Ok(columns.finish_filter(cx, None, |e| e.uniform(area).at_least(least))?)
}

const NODE: &str = r#"Components(input: "a")"#;
const FOUR: &str = r#"Components(input: "a", connectivity: 4)"#;
const SAMPLES: &[&str] = &[NODE, r#"Components(input: "a", connectivity: 4, min_area: 3)"#];
const SLANT: &[&str] = &["U8: 0 1; 255 0"];
const CASES: &[Case] = &[
    Case::new("corners_join", NODE, SLANT, "list: 0 0 2 2 2 0.5 0.5"),
    Case::new("with_four_they_do_not", FOUR, SLANT, "list: 1 0 1 1 1 1 0; 0 1 1 1 1 0 1"),
    Case::new(
        "arms_that_meet_below_are_one",
        FOUR,
        &["U8: 1 0 1 0 1; 1 0 0 0 1; 1 1 1 1 1; 0 0 1 0 0"],
        "list: 0 0 5 4 10 2 1.5; 2 0 1 1 1 2 0",
    ),
    Case::new(
        "small_ones_are_left_out",
        r#"Components(input: "a", min_area: 2)"#,
        &["U8: 1 0 1 1"],
        "list: 2 0 2 1 2 2.5 0",
    ),
    Case::new(
        "a_value_says_how_small",
        r#"Components(input: "a", min_area: "b")"#,
        &["U8: 1 0 1 1", "F32: 1.5"],
        "list: 2 0 2 1 2 2.5 0",
    ),
    Case::new("blank_is_empty", NODE, &["U8: 0 0"], "list:"),
];
