//! Minima and maxima over a shape.

use pixgraph_ir::Scalar;

use super::window::{Reduce, Window};
use crate::{
    emit::{Context, Image},
    field::Outside,
};

choice! {
    /// The pixels of a window that [`Erode`](crate::ops::Erode) and [`Dilate`](crate::ops::Dilate) look at.
    WindowShape {
        /// All of them.
        Square,
        /// The middle row and the middle column.
        Cross,
        /// Those of OpenCV's `MORPH_ELLIPSE`.
        Disc,
    }
}

/// With no `border`, pixels outside are ignored.
pub(crate) fn apply(
    cx: &mut Context,
    image: &Image,
    reduce: Reduce,
    (shape, size): (WindowShape, [usize; 2]),
    border: Option<Outside>,
) -> Image {
    let loser = if reduce == Reduce::Min {
        f64::INFINITY
    } else {
        f64::NEG_INFINITY
    };
    let ignored = pixgraph_ir::Border::Constant(Scalar::nearest(loser, image.element));
    let border = border.map_or(ignored, |border| border.of(image.element));
    let planes = image.planes.iter().map(|&plane| {
        let parts = rectangles(shape, size.map(|side| side as i32 / 2)).into_iter();
        let parts: Vec<Window> = parts
            .map(|radii| reduce.rectangle(cx, plane, radii.map(|r| -r..r + 1), border))
            .collect();
        cx.stage_as(image.extent, image.element, |e| {
            let values = parts.iter().map(|part| part.value(e));
            values
                .reduce(|a, b| reduce.combine(a, b))
                .expect("a shape is not empty")
        })
    });
    image.with_planes(planes.collect::<Vec<_>>())
}

/// An opening, if it starts with the least, or else a closing.
pub(crate) fn there_and_back(
    cx: &mut Context,
    image: &Image,
    first: Reduce,
    window: (WindowShape, [usize; 2]),
    border: Option<Outside>,
) -> Image {
    let between = apply(cx, image, first, window, border);
    apply(
        cx,
        &between,
        if first == Reduce::Min {
            Reduce::Max
        } else {
            Reduce::Min
        },
        window,
        border,
    )
}

/// The half-widths and half-heights of centred rectangles that together cover the shape.
fn rectangles(shape: WindowShape, [across, down]: [i32; 2]) -> Vec<[i32; 2]> {
    let half_width = |dy: i32| match shape {
        WindowShape::Square => across,
        WindowShape::Cross => across * i32::from(dy == 0),
        WindowShape::Disc => {
            let stretch = f64::from(across) / f64::from(down.max(1));
            (f64::from(down * down - dy * dy).sqrt() * stretch).round_ties_even() as i32
        }
    };
    let corners = (0..=down).filter(|&dy| dy == down || half_width(dy) > half_width(dy + 1));
    corners.map(|dy| [half_width(dy), dy]).collect()
}
