//! Copies of an image at an origin that is given at run time.

use pixgraph_ir::{Axis, Border, Extent, Index, MAX_SIDE, Map, PlaneId, Range};

use super::{oriented, resized};
use crate::lower::{Context, Image};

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

/// One plane after another along `axis`. They are equally long along the other.
pub(crate) fn joined(cx: &mut Context, [first, second]: [PlaneId; 2], axis: Axis) -> PlaneId {
    let (extent, more) = (
        cx.planes[first].extent,
        cx.planes[second].extent.along(axis),
    );
    let seam = extent.along(axis);
    let is_first = cx.mask(seam + more, |at| at < seam);
    let (x, y) = oriented(axis, shifted(cx, -(seam as i64), false));
    cx.stage(resized(extent, axis, seam + more), |e| {
        let first = e.read_near(first, 0, 0, Border::Replicate);
        let second = e.read_at(second, x, y, Border::Replicate);
        e.along(axis, is_first).greater(0).select(first, second)
    })
}
