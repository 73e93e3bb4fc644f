use pixgraph_ir::{Collective, ListId, MAX_SIDE, Range, Source, UniformId, Value, collective::Marker};

use super::prelude::*;
use crate::{
    field::Setting,
    stages::{columns::Columns, warp},
};

operator! {
    /// Draws a list on an image: boxes as their outermost pixels, and points as rings.
    ///
    /// Places and edges are rounded. An item with a NaN, or a box with no area, is not drawn.
    Draw in Features {
        /// The image.
        input: Image,
        /// Points or boxes.
        items: Items,
    } with {
        /// One value, or one for each channel. Three make a grey image RGB, and are opaque on RGBA. If left
        /// out, it is white on grey, and else green.
        color: FloatsOrValue,
        /// The width of a line in pixels. It grows inwards.
        thickness: Count = "1",
        /// The radius of a ring. With 0, a point is one pixel.
        radius: Natural = "3",
    }
}

fn lower(Fields { mut input, items, color, thickness, radius }: Fields, cx: &mut Context) -> Lower {
    let items = in_whole_pixels(cx, items)?;
    cx.limits.require_window(2 * radius + 1)?;
    let Image { extent, element, .. } = input;
    let full = if element.is_float() { 1.0 } else { Range::of(element).max as f64 };
    let usual = || Amount::Known(if matches!(input.planes.len(), 3 | 4) { vec![0.0, full, 0.0] } else { vec![full] });
    let mut inks: Vec<_> = match color.unwrap_or_else(usual) {
        Amount::Known(color) => color.into_iter().map(|ink| Setting::Uniform(cx.sample(ink, element))).collect(),
        Amount::Computed(color) => {
            cx.map(&color, element, |e, plane| e.read(plane)).planes.into_iter().map(Setting::Sample).collect()
        }
    };
    match (&input.planes[..], inks.len()) {
        (&[gray], 3) => input.planes = vec![gray; 3],
        ([_, _, _, _], 3) => inks.push(Setting::Uniform(cx.sample(full, element))),
        _ => {}
    }
    let inks = input.per_channel(&inks, "color")?;
    let marker = Marker { thickness: thickness.min(MAX_SIDE) as u32, radius: radius as u32 };
    let marks = cx.add_plane(extent, Element::U8, Source::Collective(Collective::Mark(items, marker)));
    Ok(cx.map_by_channel(&input, element, |e, c, plane| e.read(marks).greater(0).select(inks[c], e.read(plane))))
}

/// The list as [`Marker`] takes it. Those that are found in pixels are like that already.
fn in_whole_pixels(cx: &mut Context, items: ListId) -> Result<ListId, Problem> {
    use Collective::{ChannelPoints, Components, JoinLevels, Points};
    if matches!(cx.lists[items].source, Points(..) | ChannelPoints { .. } | JoinLevels { .. } | Components { .. }) {
        return Ok(items);
    }
    let mut columns = Columns::of(cx, items);
    let (Ok(place), sides) = (columns.named(["x", "y"]), columns.sides()) else {
        return Err(Problem::conflict(
            "`items` is a list with no `x` and `y`; give it points or boxes, as from `Points` or `Components`",
        ));
    };
    let names = &["x", "y", "width", "height"][..if sides.is_some() { 4 } else { 2 }];
    columns.finish_named(cx, names, false, |e| {
        // `max` takes a NaN to the far left or top, where a box ends before it begins and a ring is out of sight.
        let whole = |at| warp::whole(Value::max(at, -f32::MAX));
        let starts = place.map(|at| whole(e.uniform(at)));
        let side = |(n, side): (usize, UniformId)| whole(e.uniform(place[n]) + side) - starts[n];
        starts.into_iter().chain(sides.into_iter().flatten().enumerate().map(side)).collect()
    })
}

const SAMPLES: &[&str] =
    &[r#"Draw(input: "a", items: "b")"#, r#"Draw(input: "a", items: "b", color: 77, thickness: 2, radius: 5)"#];
const CASES: &[Case] = &[
    Case::new(
        "a_box_is_its_outermost_pixels",
        r#""boxes": Components(input: "a"), "out": Draw(input: "a", items: "boxes", color: 9)"#,
        &["U8: 0 1 0 0 0; 0 0 1 1 1; 0 1 0 0 0; 0 0 0 0 0"],
        "U8: 0 9 9 9 9; 0 9 1 1 9; 0 9 9 9 9; 0 0 0 0 0",
    ),
    Case::new(
        "a_thick_line_stays_in_its_box",
        r#""boxes": Components(input: "a"), "out": Draw(input: "a", items: "boxes", thickness: 3)"#,
        &["U8: 0 1 0 0; 0 0 1 0; 0 0 0 0"],
        "U8: 0 255 255 0; 0 255 255 0; 0 0 0 0",
    ),
    Case::new(
        "edges_are_rounded_and_nan_is_not_drawn",
        r#"Draw(input: "a", items: "b", color: 9)"#,
        &[
            "U8: 0 0 0 0 0; 0 0 0 0 0",
            "height y x width: 1.2 -0.2 0.6 2.2; 2 0 NaN 9; 2 0 0 NaN; 2 0 3 0; 1e30 1 4 1e30",
        ],
        "U8: 0 9 9 0 0; 0 0 0 0 9",
    ),
    Case::new(
        "a_ring_is_cut_at_the_edge",
        r#""points": Points(input: "a"), "out": Draw(input: "a", items: "points", radius: 2)"#,
        &["F32: 0 0 0 0; 0 0 7 0; 0 0 0 0; 0 0 0 0"],
        "F32: 1 0 0 0; 1 0 7 0; 1 0 0 0; 0 1 1 1",
    ),
    Case::new(
        "a_computed_colour_is_rounded",
        r#""points": Points(input: "a"), "out": Draw(input: "a", items: "points", radius: 0, color: "b")"#,
        &["U8: 0 6", "F32: 1.5,300,NaN"],
        "U8: 0,0,0 2,255,0",
    ),
    Case::new(
        "three_values_make_grey_rgb",
        r#""points": Points(input: "b"), "out": Draw(input: "a", items: "points", radius: 0, color: [1, 2, 3])"#,
        &["U8: 5 6", "U8: 0 1 1"],
        "U8: 5,5,5 1,2,3",
    ),
];
