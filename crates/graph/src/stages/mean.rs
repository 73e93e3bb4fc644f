//! The mean of a window.

use pixgraph_ir::{Border, Element, Range, Value};

use super::window::{Reduce, centred};
use crate::emit::{Context, Image};

/// Integers are summed exactly and rounded once.
pub(crate) fn mean(cx: &mut Context, input: &Image, size: [usize; 2], border: Border) -> Image {
    let (element, count) = (input.element, (size[0] * size[1]) as i128);
    let planes = input.planes.iter().map(|&plane| {
        let sum = Reduce::Sum.rectangle(cx, plane, size.map(centred), border);
        cx.stage_as(input.extent, element, |e| match sum.value(e) {
            sum if element.is_float() => sum / count as f32,
            sum => rounded_quotient(sum, count, element),
        })
    });
    input.with_planes(planes.collect::<Vec<_>>())
}

/// The integer nearest to `sum / count` for an odd `count`, in the narrowest lanes that are exact.
fn rounded_quotient(sum: Value<'_>, count: i128, element: Element) -> Value<'_> {
    let Range { min, max } = sum.ty().range().expect("the sum is an integer");
    let (half, top) = (count / 2, max + count / 2);
    let reciprocals = (16..32).map(|bits| (bits, (1 << bits) / count + 1));
    let mut exact =
        reciprocals.filter(|&(bits, factor)| (factor * count - (1 << bits)) * top < 1 << bits);
    if let Some((bits, factor)) = exact.next()
        && min >= 0
        && top.max(factor) < 1 << 16
    {
        return ((sum + half) * factor) >> 16 >> (bits - 16);
    }
    let guess = (sum.to_float() * (1.0 / count as f64) as f32).convert(element);
    // A quotient is at least 1 / (2 count) from a tie, and two roundings move it by 2^-23 of itself.
    if max.max(-min) < 1 << 22 {
        return guess;
    }
    let rest = (sum - (guess * count).known_within(Range::new(min, max)))
        .known_within(Range::new(-count, count));
    guess + rest.greater(half).select(1, rest.less(-half).select(-1, 0))
}
