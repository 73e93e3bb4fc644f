use pixgraph_ir::{Emit, ListId, UniformId, Value};

use super::prelude::*;
use crate::stages::columns::Columns;

operator! {
    /// Cuts boxes to an image, and drops those of which too little is left. It drops points that lie outside.
    ///
    /// Put it after each `Follow` that may move items out of the picture. An item with a NaN is dropped.
    ClipItems in Lists {
        /// Points or boxes.
        items: Items,
        /// The image. It is not computed for this.
        image: Image,
    } with {
        /// A box must keep at least this share of its area.
        min_visible: Float = "0",
        /// And it must stay at least so many pixels wide and high.
        min_side: Float = "1",
    }
}

fn lower(Fields { items, image, min_visible, min_side }: Fields, cx: &mut Context) -> Lower<ListId> {
    if !(0.0..=1.0).contains(&min_visible) {
        Err(Problem::wrong("`min_visible`", min_visible, "from 0 to 1"))?;
    }
    let read = |columns: &mut Columns| {
        let ends = [image.extent.width, image.extent.height].map(|len| columns.number(len as f64));
        Ok::<_, Problem>((columns.named(["x", "y"])?, columns.sides(), ends))
    };
    let mut columns = Columns::of(cx, items);
    let (place, sides, ends) = read(&mut columns)?;
    let Some(sides) = sides else {
        return Ok(columns.finish_filter(cx, None, |e| {
            let [x, y] = [0, 1].map(|n| e.uniform(place[n]).at_least(-0.5) & (e.uniform(place[n]) + 0.5).less(ends[n]));
            x & y
        })?);
    };
    let [min_visible, min_side] = [min_visible, min_side].map(|number| columns.number(number));
    let kept = columns.finish_filter(cx, None, |e| {
        let [[_, width], [_, height]] = [0, 1].map(|n| clipped(e, [place[n], sides[n], ends[n]]));
        let needed = e.uniform(sides[0]) * sides[1] * min_visible;
        width.at_least(min_side) & height.at_least(min_side) & (width * height).at_least(needed)
    })?;
    let mut columns = Columns::of(cx, kept);
    let (place, sides, ends) = read(&mut columns)?;
    let sides = sides.expect("they are still boxes");
    Ok(columns.finish_named(cx, &["x", "width", "y", "height"], true, |e| {
        [0, 1].map(|n| clipped(e, [place[n], sides[n], ends[n]])).concat()
    })?)
}

/// The start and the length along one axis. A box that lies inside keeps its length exactly.
fn clipped(e: &Emit, leaves: [UniformId; 3]) -> [Value<'_>; 2] {
    let ([start, len, end], zero) = (leaves.map(|leaf| e.uniform(leaf)), e.constant(0.0));
    // A constant comes first, so that a NaN stays one.
    let first = zero.max(start);
    [first, (end - first).min(len + zero.min(start))]
}

const SAMPLES: &[&str] = &[r#"ClipItems(items: "b", image: "a", min_visible: 0.6)"#];
const FRAME: &str = "U8: 0 0 0 0; 0 0 0 0";
const CASES: &[Case] = &[
    Case::new(
        "boxes_are_cut_or_dropped",
        r#"ClipItems(items: "b", image: "a", min_visible: 0.5)"#,
        &[FRAME, "x y width height id: -1 0 4 2 1; 3 0 3 2 2; 1 0.5 3 2 3; 1 1 0.5 1 4; NaN 0 2 2 5; 9 0 1 1 6"],
        "list: 0 0 3 2 1; 1 0.5 3 1.5 3",
    ),
    Case::new(
        "points_outside_are_dropped",
        SAMPLES[0],
        &[FRAME, "x y: -0.5 1; 3.5 0; 2 -1; 3 1.25"],
        "list: -0.5 1; 3 1.25",
    ),
];
