//! Arithmetic on floats, and their rounding to integers.

use pixgraph_ir::{Binary, Compare, Element, Range, Scalar, ValueId};

use super::{Selector, sign_of};
use crate::lanes::{Bin, Kind, Op, Reg, Un, bounds::known_range};

impl Selector<'_> {
    /// Whether a float has bounds that this type, and I32, hold.
    pub(super) fn is_within(&self, value: ValueId, element: Element) -> bool {
        known_range(self.body, value)
            .is_some_and(|range| range.fits(element) && range.fits(Element::I32))
    }

    pub(super) fn round_to(&mut self, element: Element, a: Reg) -> Reg {
        let Range { min, max } = Range::of(element);
        if self.code.lane_bytes == 8 {
            let rounded = self.un(Un::ToInt(sign_of(element)), a);
            return self.clamp(rounded, element, sign_of(element));
        }
        // `Max` gives its second operand for NaN, which is right only where that is 0.
        let mut number = a;
        if element.is_signed() {
            let ordered = self.bin(Bin::Compare(Compare::Equal, Kind::Float), a, a);
            number = self.bin(Bin::And, ordered, a);
        }
        let top = Scalar::Float((max as f32).min(2_147_483_520.0)); // the last F32 below 2^31
        let floored = self.with(Bin::Max(Kind::Float), number, Scalar::Float(min as f32));
        let clamped = self.with(Bin::Min(Kind::Float), floored, top);
        let rounded = self.un(Un::ToInt(Kind::Signed), clamped);
        if element != Element::I32 {
            return rounded;
        }
        let above = self.with(Bin::Compare(Compare::Greater, Kind::Float), a, top);
        let most = self.constant(Scalar::Int(max));
        self.push(Op::Select([above, most, rounded]))
    }

    pub(super) fn float(&mut self, op: Binary, [a, b]: [ValueId; 2]) -> Reg {
        let op = match op {
            Binary::Add => Bin::FloatAdd,
            Binary::Sub => Bin::FloatSub,
            Binary::Mul => Bin::FloatMul,
            Binary::Div => Bin::FloatDiv,
            Binary::Min => Bin::Min(Kind::Float),
            Binary::Max => Bin::Max(Kind::Float),
            _ => unreachable!("{op:?} takes no floats"),
        };
        self.bin(op, self.regs[&a], self.regs[&b])
    }
}
