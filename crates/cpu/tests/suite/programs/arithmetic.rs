//! Joins two values with a random instruction that their types allow.

use fastrand::Rng;
use pixgraph_ir::{Element, Type, Value};

use super::{element, pick};

pub fn combine<'e>(rng: &mut Rng, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    let Some((x, y)) = a
        .ty()
        .range()
        .zip(b.ty().range())
        .filter(|_| rng.u8(..16) > 0)
    else {
        return combine_floats(rng, a.to_float(), b.to_float());
    };
    let narrow = [Element::U8, Element::I8, Element::U16, Element::I16];
    let element = x.union(y).narrowest().unwrap_or(Element::I64);
    let (a, b) = (a.convert(element), b.convert(element));
    let exact = element.size() < 8;
    match rng.u8(..18) {
        0 if exact => a + b,
        1 if exact => a - b,
        2 if exact => a * b,
        3 if exact => (a * b) >> rng.u32(14..20),
        4 if exact => (a >> rng.u32(..9)) + (b >> rng.u32(4..9) << rng.u32(..4)),
        5 => a.min(b),
        6 => a.max(b),
        7 => a.abs_diff(b),
        8 => a & b,
        9 => a | b,
        10 => a ^ b,
        11 => a.add_saturated(b, element),
        12 => a.sub_saturated(b, element),
        13 => a.mul_saturated(b, element),
        14 => a.abs().convert(pick(rng, &narrow)),
        _ => choose(rng, a, b),
    }
}

fn choose<'e>(rng: &mut Rng, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    let tests = [a.greater(b), a.at_least(b), a.equal(b), a.less(b)];
    let (first, second) = (pick(rng, &tests), pick(rng, &tests));
    let test = pick(
        rng,
        &[
            first,
            first,
            !first,
            first & !second,
            first | second,
            first ^ second,
        ],
    );
    match rng.u8(..4) {
        0 => test.select(255, 0),
        1 if a.ty() != Type::Float => test.select(a, 0),
        _ => test.select(b, a),
    }
}

fn combine_floats<'e>(rng: &mut Rng, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    match rng.u8(..14) {
        0 => a + b,
        1 => a - b,
        2 => a * b,
        3 => a / b,
        4 => a.min(b),
        5 => a.max(b),
        6 => a.fma(b, 0.25),
        7 => a.fma(0.3, b),
        8 => b.fma(b, a).abs().sqrt(),
        9 => -(a - b).floor(),
        10 | 11 => (a + b).convert(element(rng)),
        _ => choose(rng, a, b),
    }
}
