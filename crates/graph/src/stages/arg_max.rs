//! The first greatest of many values at each pixel.

use pixgraph_ir::{Element, Emit, Extent, PlaneId, Range, Scalar, Value};

use crate::{Problem, emit::Context};

/// A stage takes so many values, and what the stages before it found. So code does not grow with their number.
const AT_ONCE: usize = 8;

/// The planes of the greatest of `count` values of one type, and of its position, which is U8 up to 256 values and
/// else U16. A NaN is never the greatest. With no value above the type's lowest, the position is 0.
pub(crate) fn first_greatest(
    cx: &mut Context,
    (extent, element): (Extent, Element),
    count: usize,
    value: impl for<'e> Fn(&'e Emit, usize) -> Value<'e>,
) -> Result<[PlaneId; 2], Problem> {
    let position_type = if count <= 256 {
        Element::U8
    } else {
        Element::U16
    };
    let (lowest, mut so_far) = (
        Scalar::nearest(f64::NEG_INFINITY, element),
        None::<[PlaneId; 2]>,
    );
    for first in (0..count).step_by(AT_ONCE) {
        cx.reserve(0)?;
        let (some, start) = (
            first..count.min(first + AT_ONCE),
            cx.sample(first as f64, position_type),
        );
        let greatest = cx.stage(extent, |e| {
            let before = so_far.map_or(e.constant(lowest), |[greatest, _]| e.read(greatest));
            some.clone()
                .fold(before, |greatest, n| value(e, n).max(greatest))
        });
        let position = cx.stage_as(extent, position_type, |e| {
            let [before, position] = so_far.map_or([e.constant(lowest), e.constant(0)], |both| {
                both.map(|plane| e.read(plane))
            });
            let last = e.constant((some.len() - 1) as i32);
            let is_greatest = |n: usize| value(e, n).equal(e.read(greatest));
            let own = some.rev().skip(1).fold(last, |later, n| {
                is_greatest(n).select((n - first) as i32, later)
            });
            e.read(greatest).greater(before).select(
                (own + start).known_within(Range::of(position_type)),
                position,
            )
        });
        so_far = Some([greatest, position]);
    }
    Ok(so_far.expect("there is a value"))
}
