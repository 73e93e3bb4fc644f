//! Suppression of all but the local maxima.

use pixgraph_ir::{Axis, Border, Element, Emit, PlaneId, Scalar, Type, Value};

use super::window::{Reduce, Window, centred};
use crate::emit::Context;

choice! {
    /// What [`Nms`](crate::ops::Nms) does with equal neighbours.
    Ties {
        /// A peak is `>=` the neighbours before it in raster order, and `>` those after.
        Last,
        /// A peak is `>` all its neighbours.
        Drop,
        /// A peak is `>=` all its neighbours.
        Keep,
    }
}

/// Keeps each element that is the peak of its window, and gives 0 elsewhere.
///
/// With no `border`, neighbours outside are ignored.
pub(crate) fn suppress(
    cx: &mut Context,
    plane: PlaneId,
    window: usize,
    ties: Ties,
    border: Option<Border>,
) -> PlaneId {
    let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
    if window == 1 || (border.is_none() && extent.area() == 1) {
        return plane;
    }
    // The lowest value outside fails only a strict test of a pixel that is itself the lowest. Such a
    // pixel fails against any real neighbour too, and only the very last has none after it. In an
    // unsigned type the result is 0 either way.
    let last = (border.is_none() && ties == Ties::Last && element.is_signed())
        .then(|| [extent.width, extent.height].map(|len| cx.mask(len, |at| at + 1 == len)));
    let border = border.unwrap_or(Border::Constant(lowest(element)));
    let maxima = (window > 3).then(|| halves(cx, plane, window, border));
    cx.stage_as(extent, element, |e| {
        let centre = e.read(plane);
        let [before, after] = [0, 1].map(|half| match &maxima {
            Some(maxima) => maxima[half].iter().map(|part| part.value(e)).collect(),
            None => nearest_four(e, plane, [-1, 1][half], border),
        });
        let peak = match ties {
            Ties::Keep => beats(centre, [before, after].concat(), false),
            Ties::Drop => beats(centre, [before, after].concat(), true),
            Ties::Last => {
                let after = beats(centre, after, true);
                let after = last.map_or(after, |[x, y]| {
                    after | (e.along(Axis::X, x) & e.along(Axis::Y, y)).greater(0)
                });
                beats(centre, before, false) & after
            }
        };
        peak.select(centre, Scalar::nearest(0.0, element))
    })
}

fn lowest(element: Element) -> Scalar {
    Scalar::nearest(f64::NEG_INFINITY, element)
}

/// The neighbours before (`side` is -1) or after (1) a pixel, in raster order.
fn nearest_four(e: &Emit, plane: PlaneId, side: i32, border: Border) -> Vec<Value<'_>> {
    let offsets = [(-1, side), (0, side), (1, side), (side, 0)];
    offsets
        .map(|(dx, dy)| e.read_near(plane, dx, dy, border))
        .into()
}

/// The maxima of the rows above and of the pixels to the left, then of those below and to the right.
fn halves(cx: &mut Context, plane: PlaneId, window: usize, border: Border) -> [[Window; 2]; 2] {
    let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
    let whole = centred(window);
    let across = Reduce::Max.line(cx, plane, Axis::X, whole.clone(), border);
    let rows = cx.stage_as(extent, element, |e| across.value(e));
    [whole.start..0, 1..whole.end].map(|side| {
        [(rows, Axis::Y), (plane, Axis::X)]
            .map(|(source, axis)| Reduce::Max.line(cx, source, axis, side.clone(), border))
    })
}

fn beats<'e>(centre: Value<'e>, others: Vec<Value<'e>>, strictly: bool) -> Value<'e> {
    let test = |other| {
        if strictly {
            centre.greater(other)
        } else {
            centre.at_least(other)
        }
    };
    let all = match centre.ty() {
        // A maximum would lose a NaN, which must fail the test.
        Type::Float => others.into_iter().map(test).reduce(|a, b| a & b),
        _ => others.into_iter().reduce(Value::max).map(test),
    };
    all.expect("a window has neighbours")
}
