//! What a loop needs to know of a body: where it touches memory, and how wide its lanes must be.

use pixgraph_ir::{
    Axis, Binary, Body, Element, Gather, Id, Instr, Map, Program, Range, Read, Scalar, TableId,
    Taps, Type, Unary, ValueId,
};

/// A value that a loop loads, and does not compute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Leaf {
    Read(Read),
    Position(Axis),
    Along(Axis, TableId),
    Taps(Taps, Finish),
    Gather(Gather),
}

/// The rounding that follows an integer weighted sum: `(sum + bias) >> shift`, clamped to `element`.
/// The resampling routines do it while the sum is in a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Finish {
    pub bias: i32,
    pub shift: u32,
    pub element: Element,
}

pub(crate) fn leaf(body: &Body, value: ValueId) -> Option<Leaf> {
    Some(match body.instrs[value] {
        Instr::Read(read) => Leaf::Read(read),
        Instr::Position(axis) => Leaf::Position(axis),
        Instr::Along(axis, table) => Leaf::Along(axis, table),
        Instr::Gather(gather) => Leaf::Gather(gather),
        _ => return finished_taps(body, value),
    })
}

fn finished_taps(body: &Body, value: ValueId) -> Option<Leaf> {
    // Peels off `op` with a constant on its right, if that is the instruction.
    let peel = |value: ValueId, op: Binary| match body.instrs[value] {
        Instr::Binary(found, [a, b]) if found == op => match body.instrs[b] {
            Instr::Const(Scalar::Int(constant)) => (a, Some(constant)),
            _ => (value, None),
        },
        _ => (value, None),
    };
    let (inner, top) = peel(value, Binary::Min);
    let (inner, bottom) = peel(inner, Binary::Max);
    let (inner, shift) = match body.instrs[inner] {
        Instr::Unary(Unary::ShiftRight(shift), a) if shift < 32 => (a, shift),
        _ => (inner, 0),
    };
    let (sum, bias) = peel(inner, Binary::Add);
    let Instr::Taps(taps) = body.instrs[sum] else {
        return None;
    };
    let element = match body.types[value] {
        Type::Int(_) if !body.types[inner].range()?.fits(Element::I32) => return None,
        Type::Int(range) if range.narrowest()?.size() == 4 => Element::I32,
        ty => ty.narrowest(),
    };
    let clamps_to_element = top.is_none_or(|top| top == Range::of(element).max)
        && bottom.is_none_or(|bottom| bottom == Range::of(element).min);
    let bias = i32::try_from(bias.unwrap_or(0)).ok()?;
    clamps_to_element.then_some(Leaf::Taps(
        taps,
        Finish {
            bias,
            shift,
            element,
        },
    ))
}

/// Whether a read takes every second element, in a way that a load of pairs can serve.
pub(crate) fn is_paired(read: &Read, program: &Program) -> bool {
    let element = program.planes[read.plane].element;
    read.x.map == Map::Scaled { times: 2, over: 1 } && matches!(element, Element::U8 | Element::U16)
}

/// The factors of `(a * b) >> n`, where a 16-bit high multiply can do it.
pub(super) fn high_product(body: &Body, value: ValueId) -> Option<([ValueId; 2], u32)> {
    let Instr::Unary(Unary::ShiftRight(shift @ 16..), product) = body.instrs[value] else {
        return None;
    };
    let Instr::Binary(Binary::Mul, [a, b]) = body.instrs[product] else {
        return None;
    };
    let both = body.types[a].union(body.types[b]).range()?;
    (both.fits(Element::U16) || both.fits(Element::I16)).then_some(([a, b], shift))
}

/// The values that a loop must have to compute `roots`, operands first.
pub(crate) fn reachable(body: &Body, roots: &[ValueId]) -> Vec<ValueId> {
    depth_first(
        body.instrs.len(),
        roots,
        |value, needs| match high_product(body, value) {
            Some((factors, _)) => needs.extend(factors),
            None if leaf(body, value).is_some() => {}
            None => needs.extend(body.instrs[value].operands()),
        },
    )
}

/// All that `roots` need among `count` values, each after those that `list_needs` gives for it. This
/// order keeps few values alive at once.
pub(crate) fn depth_first<I: Id>(
    count: usize,
    roots: &[I],
    list_needs: impl Fn(I, &mut Vec<I>),
) -> Vec<I> {
    let (mut seen, mut order, mut needs) = (vec![false; count], Vec::new(), Vec::new());
    let mut stack: Vec<_> = roots.iter().rev().map(|&root| (root, false)).collect();
    while let Some((value, expanded)) = stack.pop() {
        if expanded {
            order.push(value);
        } else if !std::mem::replace(&mut seen[value.index()], true) {
            stack.push((value, true));
            list_needs(value, &mut needs);
            stack.extend(needs.drain(..).rev().map(|need| (need, false)));
        }
    }
    order
}

/// The narrowest lane in which all of `values` can be computed.
pub(crate) fn lane_bytes(body: &Body, values: &[ValueId], program: &Program) -> usize {
    let each = values.iter().map(|&value| needs(body, value, program));
    each.max().unwrap_or(1)
}

fn needs(body: &Body, value: ValueId, program: &Program) -> usize {
    let size = |ty: Type| {
        if ty == Type::Bool {
            1
        } else {
            ty.narrowest().size()
        }
    };
    let both = |[a, b]: [ValueId; 2]| size(body.types[a].union(body.types[b]));
    let fits = |value: ValueId, element| body.types[value].range().is_some_and(|r| r.fits(element));
    let stored = |plane| program.planes[plane].element.size();
    let own = size(body.types[value]);
    own.max(match (leaf(body, value), body.instrs[value]) {
        (Some(Leaf::Read(read)), _) => stored(read.plane) << usize::from(is_paired(&read, program)),
        (Some(Leaf::Gather(gather)), _) => stored(gather.plane),
        (Some(_), _) => 1,
        _ if high_product(body, value).is_some() => 2,
        (_, Instr::Compare(_, operands)) => both(operands),
        (_, Instr::Binary(Binary::Min | Binary::Max | Binary::AbsDiff, operands)) => both(operands),
        (_, Instr::Binary(Binary::Mul, _)) => 2,
        (_, Instr::Binary(Binary::AddSaturated(e) | Binary::SubSaturated(e), _)) => {
            match e.size() {
                4 => 8, // no processor saturates 32-bit sums
                size => size,
            }
        }
        (_, Instr::Binary(Binary::MulSaturated(_), _)) => 8,
        (_, Instr::Unary(Unary::ShiftRight(_), a)) if !fits(a, Element::U8) => 2,
        (_, Instr::Unary(Unary::ToInt(Element::U32), _)) => 8,
        _ => 1,
    })
}
