//! The IR's instructions as a kernel's operations. An exact integer lives in 32 bits if its range fits, and
//! else in 64.

use pixgraph_ir::{Binary, Compare, Element, Range, Scalar, Type, Unary};

use super::{
    dag::{Dag, Node, Op},
    operation::{Operation, Sign, Ty},
};

/// A node, and the type that the IR gives its value.
#[derive(Clone, Copy)]
pub(super) struct Typed(pub Node, pub Type);

pub(super) fn register(ty: Type) -> Ty {
    match ty {
        Type::Bool => Ty::Bool,
        Type::Float => Ty::F32,
        Type::Int(range) if range.fits(Element::I32) || range.fits(Element::U32) => Ty::U32,
        Type::Int(_) => Ty::U64,
    }
}

fn sign(ty: Type) -> Sign {
    match ty.range().is_some_and(|range| range.min < 0) {
        true => Sign::Signed,
        false => Sign::Unsigned,
    }
}

impl Dag {
    pub fn scalar(&mut self, value: Scalar, ty: Type) -> Node {
        self.constant(register(ty), value.bits(Element::F32))
    }

    /// The value in the register of `to`: extended by its own sign, or cut.
    pub fn resize(&mut self, Typed(node, from): Typed, to: Type) -> Node {
        match (self.ty(node), register(to)) {
            (Ty::U32, Ty::U64) => self.apply(Operation::Widen(sign(from)), &[node]),
            (Ty::U64, Ty::U32) => self.apply(Operation::Narrow, &[node]),
            _ => node,
        }
    }

    pub fn unary(&mut self, op: Unary, a: Typed, ty: Type) -> Node {
        let operation = match op {
            Unary::Not => Operation::Not,
            Unary::Negate => Operation::Negate,
            Unary::Abs => Operation::Abs,
            Unary::Sqrt => Operation::SquareRoot,
            Unary::Floor => Operation::Floor,
            Unary::ToFloat => Operation::ToFloat(sign(a.1)),
            Unary::ToInt(element) => Operation::ToInt(element),
            Unary::Bits => Operation::BitsOfFloat,
            Unary::FloatOfBits => Operation::FloatOfBits,
            Unary::RoundToHalf => {
                let bits = self.apply(Operation::ToHalf, &[a.0]);
                return self.apply(Operation::FromHalf, &[bits]);
            }
            Unary::ShiftLeft(bits) => {
                let a = self.resize(a, ty);
                let factor = self.constant(register(ty), 1 << bits.min(63));
                return self.apply(Operation::Mul, &[a, factor]);
            }
            Unary::ShiftRight(bits) => return self.shift_right(a, bits, ty),
        };
        let result = self.apply(operation, &[a.0]);
        self.resize(Typed(result, ty), ty)
    }

    fn shift_right(&mut self, Typed(a, from): Typed, bits: u32, ty: Type) -> Node {
        let width = if self.ty(a) == Ty::U32 { 32 } else { 64 };
        if bits >= width && sign(from) == Sign::Unsigned {
            return self.constant(register(ty), 0);
        }
        // The shift is then free, if the value is only packed or weighed again.
        if width == 32
            && matches!(bits, 8 | 16 | 24)
            && ty.range().is_some_and(|range| range.fits(Element::U8))
        {
            return self.push(Ty::U32, Op::Byte(bits / 8), &[a]);
        }
        let count = self.int(bits.min(width - 1));
        let shifted = self.apply(Operation::ShiftRight(sign(from)), &[a, count]);
        self.resize(Typed(shifted, from), ty)
    }

    pub fn binary(&mut self, op: Binary, [a, b]: [Typed; 2], ty: Type) -> Node {
        let both = a.1.union(b.1);
        let saturated = |operation: fn(Sign) -> Operation, element| {
            (operation(sign(Type::of(element))), Type::of(element))
        };
        // Wrapping arithmetic is right in the result's register. An order needs both operands whole.
        let (operation, within) = match op {
            Binary::Add => (Operation::Add, ty),
            Binary::Sub => (Operation::Sub, ty),
            Binary::Mul => (Operation::Mul, ty),
            Binary::Div => (Operation::Divide, ty),
            Binary::And => (Operation::And, ty),
            Binary::Or => (Operation::Or, ty),
            Binary::Xor => (Operation::Xor, ty),
            Binary::Min | Binary::Max if ty == Type::Float => {
                let order = if op == Binary::Min { [b, a] } else { [a, b] };
                let takes_first = self.compare(Compare::Greater, order);
                return self.select(takes_first, a.0, b.0);
            }
            Binary::Min => (Operation::Min(sign(both)), both),
            Binary::Max => (Operation::Max(sign(both)), both),
            Binary::AbsDiff => (Operation::AbsDiff(sign(both)), both),
            Binary::AddSaturated(element) if element.size() < 4 => {
                return self.clamped(Binary::Add, [a, b], element);
            }
            Binary::SubSaturated(element) if element.size() < 4 => {
                return self.clamped(Binary::Sub, [a, b], element);
            }
            Binary::AddSaturated(element) => saturated(Operation::AddSaturated, element),
            Binary::SubSaturated(element) => saturated(Operation::SubSaturated, element),
            Binary::MulSaturated(element) => saturated(Operation::MulSaturated, element),
        };
        let mut operands = [a, b].map(|value| self.resize(value, within));
        if matches!(op, Binary::Min | Binary::Max) {
            operands = operands.map(|operand| self.for_ordering(operand));
        }
        let result = self.apply(operation, &operands);
        self.resize(Typed(result, ty), ty)
    }

    /// An operation on two values of a type that is narrower than a register, clamped to that type.
    fn clamped(&mut self, op: Binary, operands: [Typed; 2], element: Element) -> Node {
        let exact = self.binary(op, operands, Type::of(Element::I32));
        let exact = self.for_ordering(exact);
        let Range { min, max } = Range::of(element);
        let [min, max] = [min, max].map(|limit| self.int(limit as i64));
        self.apply(Operation::Clamp, &[exact, min, max])
    }

    pub fn compare(&mut self, op: Compare, [a, b]: [Typed; 2]) -> Node {
        let both = a.1.union(b.1);
        let operation = match op {
            Compare::Equal => Operation::Equal,
            Compare::Greater => Operation::Greater(sign(both)),
            Compare::GreaterOrEqual => Operation::GreaterOrEqual(sign(both)),
        };
        // A compiler makes a minimum out of a comparison and a select.
        let operands = [a, b]
            .map(|value| self.resize(value, both))
            .map(|operand| self.for_ordering(operand));
        self.apply(operation, &operands)
    }
}
