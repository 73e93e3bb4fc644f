use pixgraph_ir::{Collective, ListId, MAX_SIDE, PlaneId, UniformId, Value, collective::Marker};

use super::{WindowShape, prelude::*};
use crate::{
    emit::Setting,
    field::Anything,
    stages::{color, columns::Columns, morphology, objects, warp, window::Reduce},
};

operator! {
    /// Draws a list on an image: boxes as their outermost pixels, and points as rings. It draws labels as their outlines.
    ///
    /// A point with `to_x` and `to_y`, as a match has, or with `from_x` and `from_y`, as a track has, gets a line to there.
    /// Places and edges are rounded. An item with a NaN, or a box with no area, is not drawn.
    Draw in Features {
        /// The image.
        input: Image,
        /// Points or boxes, or an image of labels.
        items: Anything,
    } with {
        /// One value, or one for each channel. Three make a grey image RGB, and are opaque on RGBA. If left
        /// out, it is white on grey, and else green, but labels each get a colour of their own.
        color: FloatsOrValue,
        /// The width of a line in pixels. That of a box, a ring or an outline grows inwards.
        thickness: Count = "1",
        /// The radius of a ring. With 0, a point is one pixel.
        radius: Natural = "3",
    }
}

fn lower(Fields { mut input, items, color, thickness, radius }: Fields, cx: &mut Context) -> Lower {
    let Image { extent, element, .. } = input;
    let full = input.white();
    let marks = match items {
        Data::List(items) => {
            cx.limits.require_window(2 * radius + 1)?;
            let marker = Marker { thickness: thickness.min(MAX_SIDE) as u32, radius: radius as u32 };
            let lists = [Some(in_whole_pixels(cx, items)?), lines(cx, items)?].into_iter().flatten();
            lists.map(|list| cx.collective(extent, Element::U8, Collective::Mark(list, marker))).collect()
        }
        Data::Image(labels) => {
            input.require_size_of(&labels, ["input", "items"])?;
            let edges = outlines(cx, &labels, thickness)?;
            if color.is_none() && input.planes.len() <= 4 {
                return Ok(in_own_colors(cx, &input, edges, full));
            }
            vec![edges]
        }
        _ => Err(Problem::conflict("`items` takes a list, or one image of labels that is not planar"))?,
    };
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
    Ok(cx.map_by_channel(&input, element, |e, c, plane| {
        let mark = marks.iter().fold(e.constant(0), |any, &marks| any.max(e.read(marks)));
        mark.greater(0).select(inks[c], e.read(plane))
    }))
}

/// Each label where another lies within `thickness` of it, and else 0.
fn outlines(cx: &mut Context, labels: &Image, thickness: usize) -> Result<PlaneId, Problem> {
    let side = thickness.saturating_mul(2).saturating_add(1);
    cx.limits.require_window(side)?;
    let own =
        Image { planes: vec![objects::labels(cx, labels, "items")?], extent: labels.extent, element: Element::U32 };
    let [least, most] = [Reduce::Min, Reduce::Max]
        .map(|reduce| morphology::apply(cx, &own, reduce, (WindowShape::Cross, [side; 2]), None).planes[0]);
    Ok(cx.stage(own.extent, |e| e.read(least).equal(e.read(most)).select(0, e.read(own.planes[0]))))
}

/// Each channel steps through its brighter levels at a rate of its own, so that near labels look unlike.
fn in_own_colors(cx: &mut Context, input: &Image, edges: PlaneId, full: f64) -> Image {
    let mut image = color::rgb(input);
    image.planes.extend(input.planes.last().filter(|_| input.planes.len().is_multiple_of(2)));
    let unit = cx.float(full / 255.0);
    cx.map_by_channel(&image, input.element, |e, channel, plane| {
        let label = e.read(edges);
        let level =
            [97, 53, 159].get(channel).map_or(e.constant(255), |&rate| (((label & 0xffff) * rate) & 255).max(60) | 15);
        label.greater(0).select((level.to_float() * unit).convert(input.element), e.read(plane))
    })
}

/// The two ends of each item's line, as [`Marker`] takes them, if the items have lines.
fn lines(cx: &mut Context, items: ListId) -> Result<Option<ListId>, Problem> {
    let mut columns = Columns::of(cx, items);
    let Ok(ends) = columns.named(["x", "y", "to_x", "to_y"]).or_else(|_| columns.named(["x", "y", "from_x", "from_y"]))
    else {
        return Ok(None);
    };
    let lines = columns.finish_named(cx, &["x", "y", "to_x", "to_y"], false, |e| {
        let ends = ends.map(|end| e.uniform(end));
        let is_whole = ends.map(|end| end.equal(end)).into_iter().reduce(|a, b| a & b).expect("a line has ends");
        ends.map(|end| warp::whole(is_whole.select(end, -f32::MAX))).into()
    });
    lines.map(Some)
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
        "a_match_gets_a_line",
        r#"Draw(input: "a", items: "b", color: 9, radius: 0)"#,
        &["U8: 0 0 0 0; 0 0 0 0; 0 0 0 0", "x y to_x to_y: 3 1 0 0; 0 2 0 99; 2 2 NaN 0"],
        "U8: 9 9 0 0; 0 0 9 9; 9 0 9 0",
    ),
    Case::new(
        "labels_get_outlines",
        r#"Draw(input: "a", items: "b", color: 9)"#,
        &["U8: 1 1 1 1 1 1", "U16: 0 7 7 7 300 0"],
        "U8: 1 9 1 9 9 1",
    ),
    Case::new(
        "and_colours_of_their_own",
        r#"Draw(input: "a", items: "b")"#,
        &["U8: 5 5 5", "U8: 1 0 2"],
        "U8: 111,63,159 5,5,5 207,111,63",
    ),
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
