//! Bounds on floats, which spare their rounding to integers the care for NaN and overflow.

use pixgraph_ir::{Binary, Body, Instr, Range, Scalar, Type, Unary, ValueId};

/// How many instructions back it looks. Values are shared, so the paths double with each.
const MOST_DEPTH: usize = 5;

/// The least and the greatest value of a float that is finite, and so no NaN.
///
/// Rounding keeps the order of numbers, so an instruction on the bounds gives the bounds of its result.
fn bounds(body: &Body, value: ValueId, depth: usize) -> Option<[f32; 2]> {
    let of = |operand: ValueId| bounds(body, operand, depth.checked_sub(1)?);
    let found = match body.instrs[value] {
        _ if body.types[value] != Type::Float => return None,
        Instr::Const(Scalar::Float(constant)) => [constant; 2],
        Instr::Unary(Unary::ToFloat, integer) => {
            let Range { min, max } = body.types[integer].range()?;
            [min as f32, max as f32]
        }
        Instr::Unary(Unary::Floor, a) => of(a)?.map(f32::floor),
        Instr::Binary(Binary::Min, [a, top]) => {
            // `Max` gives its second operand for NaN.
            let floored = || match body.instrs[a] {
                Instr::Binary(Binary::Max, [_, bottom]) => Some([of(bottom)?[0], f32::INFINITY]),
                _ => None,
            };
            corners(of(a).or_else(floored)?, of(top)?, f32::min)
        }
        Instr::Binary(op, [a, b]) => {
            let (a, b) = (of(a)?, of(b)?);
            match op {
                Binary::Add => corners(a, b, |a, b| a + b),
                Binary::Sub => corners(a, b, |a, b| a - b),
                Binary::Mul => corners(a, b, |a, b| a * b),
                Binary::Div if b[0] > 0.0 || b[1] < 0.0 => corners(a, b, |a, b| a / b),
                Binary::Max => corners(a, b, f32::max),
                _ => return None,
            }
        }
        _ => return None,
    };
    // The thread that plans may flush the tiniest numbers to 0, which no run does.
    let is_plain = |bound: &f32| (1e-18..1e18).contains(&bound.abs()) || bound.to_bits() << 1 == 0;
    found.iter().all(is_plain).then_some(found)
}

fn corners([a, b]: [f32; 2], [c, d]: [f32; 2], op: fn(f32, f32) -> f32) -> [f32; 2] {
    let all = [op(a, c), op(a, d), op(b, c), op(b, d)];
    [f32::min, f32::max].map(|pick| all.into_iter().fold(all[0], pick))
}

/// Whole numbers around a float with bounds, or around an integer that was made from one.
pub(super) fn known_range(body: &Body, value: ValueId) -> Option<Range> {
    if let Instr::Unary(Unary::ToInt(element), float) = body.instrs[value] {
        return known_range(body, float).filter(|range| range.fits(element));
    }
    let [least, most] = bounds(body, value, MOST_DEPTH)?;
    Some(Range::new(least.floor() as i128, most.ceil() as i128))
}

/// The operand of an integer `Min` or `Max` that the bounds of the float behind it have made needless.
pub(super) fn needlessly_clamped(body: &Body, value: ValueId) -> Option<ValueId> {
    let operand = |value: ValueId| match body.instrs[value] {
        Instr::Binary(op @ (Binary::Min | Binary::Max), [a, b]) => {
            Some((op, a, body.types[b].range()?))
        }
        _ => None,
    };
    let changes_nothing = |(op, _, bound): (Binary, ValueId, Range), range: Range| match op {
        Binary::Min => range.max <= bound.min,
        _ => range.min >= bound.max,
    };
    let outer = operand(value)?;
    let inner = operand(outer.1);
    let range = known_range(body, inner.unwrap_or(outer).1)?;
    (changes_nothing(outer, range) && inner.is_none_or(|inner| changes_nothing(inner, range)))
        .then_some(outer.1)
}
