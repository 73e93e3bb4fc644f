//! The score of FAST 9 of 16, with no branch and no value wider than a pixel.

use std::array;

use pixgraph_ir::{Border, Element, PlaneId, Value};

use super::interior::Interior;
use crate::{
    Problem,
    emit::{Context, Image},
    field::Amount,
};

#[rustfmt::skip]
const RING: [(i32, i32); 16] = [
    (0, -3), (1, -3), (2, -2), (3, -1), (3, 0), (3, 1), (2, 2), (1, 3),
    (0, 3), (-1, 3), (-2, 2), (-3, 1), (-3, 0), (-3, -1), (-2, -2), (-1, -3),
];

/// The score of each corner, and 0 elsewhere.
pub(crate) fn score(
    cx: &mut Context,
    image: &Image,
    threshold: &Amount<usize>,
) -> Result<PlaneId, Problem> {
    image.require_element(&[Element::U8, Element::U16])?;
    let (plane, element) = (image.only_plane()?, image.element);
    let threshold = threshold.sample(cx, image, "threshold")?;
    let interior = Interior::new(cx, image.extent, 3);
    Ok(cx.stage_as(image.extent, element, |e| {
        let ring = |n: usize| e.read_near(plane, RING[n % 16].0, RING[n % 16].1, Border::Replicate);
        let brighter = best_arc(ring, Value::min, Value::max).sub_saturated(e.read(plane), element);
        let darker = e
            .read(plane)
            .sub_saturated(best_arc(ring, Value::max, Value::min), element);
        let best = brighter.max(darker);
        let is_corner = best.greater(threshold) & interior.mask(e).greater(0);
        is_corner.select(best.sub_saturated(1, element), 0)
    }))
}

type Pick<'e> = fn(Value<'e>, Value<'e>) -> Value<'e>;

/// The `best` over all arcs of 9 of the `worst` pixel in the arc.
///
/// Each picks between two values, so each distributes over the other: what neighbouring arcs share can be
/// taken out. That leaves 41 operations, of 143.
fn best_arc<'e>(ring: impl Fn(usize) -> Value<'e>, worst: Pick<'e>, best: Pick<'e>) -> Value<'e> {
    let pair = |n: usize| worst(ring(2 * n + 1), ring(2 * n + 2));
    // Two arcs are the pairs `n..n + 4` and the pixel at either end of them.
    let ends = |n: usize| best(ring(2 * n), ring(2 * n + 9));
    // Four arcs share the pairs `n + 1..n + 4`.
    let beyond = |n: usize| best(worst(pair(n), ends(n)), worst(pair(n + 4), ends(n + 1)));
    // Eight arcs share the pair `n + 3`.
    let eight = |n: usize| {
        let [first, second] = array::from_fn(|k| {
            worst(
                beyond(n + 2 * k),
                worst(pair(n + 1 + 3 * k), pair(n + 2 + 3 * k)),
            )
        });
        worst(best(first, second), pair(n + 3))
    };
    best(eight(0), eight(4))
}
