//! Copies of an image at an origin that is given at run time.

use pixgraph_ir::{Axis, Border, Extent, Index, MAX_SIDE, Map, PlaneId, Range, Table};

use crate::emit::{Context, Image, Way};

/// The index `origin + p`, or `origin - p`.
pub(crate) fn shifted(cx: &mut Context, origin: i64, reversed: bool) -> Index {
    let origin = cx.int_uniform(
        origin.into(),
        Range::new(-(MAX_SIDE as i128), MAX_SIDE as i128),
    );
    Map::Shifted { origin, reversed }.into()
}

/// The part of `image` that has this extent and its top left corner at `origin`.
pub(crate) fn view(
    cx: &mut Context,
    image: &Image,
    origin: [i64; 2],
    extent: Extent,
    border: Border,
) -> Image {
    let [x, y] = origin.map(|origin| shifted(cx, origin, false));
    cx.map_to(image, extent, image.element, |e, plane| {
        e.read_at(plane, x, y, border)
    })
}

/// [`view`], which also records the move for `Follow`.
pub(crate) fn followed_view(
    cx: &mut Context,
    image: &Image,
    origin: [i64; 2],
    extent: Extent,
    border: Border,
) -> Image {
    cx.note_motion(image.extent, extent, Way::Shift(origin, border));
    view(cx, image, origin, extent, border)
}

/// `image` with its columns, its rows, or both in reverse order.
pub(crate) fn mirrored(cx: &mut Context, image: &Image, [columns, rows]: [bool; 2]) -> Image {
    let [x, y] =
        [(columns, image.extent.width), (rows, image.extent.height)].map(|(reversed, len)| {
            if reversed {
                shifted(cx, len as i64 - 1, true)
            } else {
                Index::SAME
            }
        });
    cx.map(image, image.element, |e, plane| {
        e.read_at(plane, x, y, Border::Inside)
    })
}

/// One plane below another. They are equally wide, and there is at least one.
pub(crate) fn stacked(cx: &mut Context, planes: &[PlaneId]) -> PlaneId {
    let heights: Vec<_> = planes.iter().map(|&p| cx.planes[p].extent.height).collect();
    let extent = Extent::new(cx.planes[planes[0]].extent.width, heights.iter().sum());
    let mut lower = Vec::new();
    for (number, &plane) in planes.iter().enumerate().skip(1) {
        let top: usize = heights[..number].iter().sum();
        let is_reached = cx.tables.push(Table::step(extent.height, top));
        lower.push((plane, shifted(cx, -(top as i64), false), is_reached));
    }
    cx.stage(extent, |e| {
        let first = e.read_near(planes[0], 0, 0, Border::Replicate);
        (lower.iter()).fold(first, |above, &(plane, y, is_reached)| {
            let own = e.read_at(plane, Index::SAME, y, Border::Replicate);
            e.along(Axis::Y, is_reached).greater(0).select(own, above)
        })
    })
}
