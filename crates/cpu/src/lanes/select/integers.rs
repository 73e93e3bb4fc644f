//! Arithmetic on integers, in the cheapest form that their ranges allow.

use pixgraph_ir::{Binary, Element, Range, Scalar, ValueId};

use super::{Selector, sign_of};
use crate::lanes::{Access, Bin, Kind, Op, Reg, Un};

impl Selector<'_> {
    pub(super) fn shift_right(&mut self, reg: Reg, result: ValueId, bits: u32) -> Reg {
        let negative = self.body.types[result].range().is_some_and(|r| r.min < 0);
        let kind = if negative {
            Kind::Signed
        } else {
            Kind::Unsigned
        };
        match bits {
            0 => reg,
            _ => self.un(Un::ShiftRight(kind, bits), reg),
        }
    }

    /// A `sum` that adds a half, shifted, as one multiply.
    pub(super) fn rounding_shift(&mut self, reg: Reg, sum: ValueId, bits: u32) -> Option<Reg> {
        let (Op::Binary(Bin::Add, [a, half]), 2, 1..16) =
            (self.code.ops[reg], self.code.lane_bytes, bits)
        else {
            return None;
        };
        let (Range { min, max }, added) = (self.body.types[sum].range()?, 1 << (bits - 1));
        (self.is_constant(half, added) && self.fits_signed(Range::new(min - added, max)))
            .then(|| self.with(Bin::MulRounded, a, Scalar::Int(1 << (15 - bits))))
    }

    /// AVX2 converts only signed lanes. The halves of an unsigned one are exact, and their sum rounds once.
    pub(super) fn float_of(&mut self, reg: Reg, kind: Kind) -> Reg {
        if (kind, self.code.lane_bytes) != (Kind::Unsigned, 4) {
            return self.un(Un::ToFloat(kind), reg);
        }
        let high = self.un(Un::ShiftRight(kind, 16), reg);
        let low = self.with(Bin::And, reg, Scalar::Int(0xffff));
        let [high, low] = [high, low].map(|half| self.un(Un::ToFloat(Kind::Signed), half));
        let unit = self.constant(Scalar::Float(65536.0));
        self.push(Op::Fma([high, unit, low]))
    }

    /// For a store of U8: the value, with its last clamp left to the narrowing.
    pub(super) fn saturating(&mut self, value: ValueId) -> Option<Reg> {
        let peel = |reg: Reg, op: Bin, bound: i128| match self.code.ops[reg] {
            Op::Binary(found, [a, b]) if found == op && self.is_constant(b, bound) => Some(a),
            _ => None,
        };
        let capped = peel(self.regs[&value], Bin::Min(Kind::Signed), 255)?;
        let floored = peel(capped, Bin::Max(Kind::Signed), 0);
        let can_be_negative = floored.is_some();
        let saturates =
            matches!(self.code.lane_bytes, 2 | 4) && self.body.types[value].range()?.min >= 0;
        saturates.then(|| self.un(Un::ToByte { can_be_negative }, floored.unwrap_or(capped)))
    }

    pub(super) fn high_product(
        &mut self,
        value: ValueId,
        factors: [ValueId; 2],
        shift: u32,
    ) -> Reg {
        if self.code.lane_bytes > 2 {
            let product = self.integer(Binary::Mul, factors);
            return self.shift_right(product, value, shift);
        }
        let [a, b] = factors.map(|v| self.regs[&v]);
        let high = self.bin(Bin::MulHigh(self.kind(&factors)), a, b);
        self.shift_right(high, value, shift - 16)
    }

    pub(super) fn integer(&mut self, op: Binary, values: [ValueId; 2]) -> Reg {
        let [a, b] = values.map(|v| self.regs[&v]);
        let ranges = values.map(|v| self.body.types[v].range().unwrap_or(Range::point(0)));
        if let Some(result) = self.on_pairs(op, a, b) {
            return result;
        }
        let lane = self.code.lane_bytes;
        let op = match op {
            Binary::Add => return self.add(a, b),
            Binary::Sub => Bin::Sub,
            Binary::Mul => return self.multiply([a, b], ranges),
            Binary::Div => unreachable!("`Div` takes floats"),
            Binary::Min => Bin::Min(self.kind(&values)),
            Binary::Max => Bin::Max(self.kind(&values)),
            Binary::AbsDiff => return self.abs_diff([a, b], ranges, self.kind(&values)),
            Binary::And => Bin::And,
            Binary::Or => Bin::Or,
            Binary::Xor => Bin::Xor,
            Binary::AddSaturated(e) if e.size() == lane => Bin::AddSaturated(sign_of(e)),
            Binary::SubSaturated(e) if e.size() == lane => Bin::SubSaturated(sign_of(e)),
            Binary::MulSaturated(e) => Bin::MulSaturated(sign_of(e)),
            Binary::AddSaturated(element) | Binary::SubSaturated(element) => {
                let adds = matches!(op, Binary::AddSaturated(_));
                let exact = self.bin(if adds { Bin::Add } else { Bin::Sub }, a, b);
                return self.clamp(exact, element, Kind::Signed);
            }
        };
        self.bin(op, a, b)
    }

    /// A product, by the quicker instruction for 16-bit factors where that serves.
    fn multiply(&mut self, factors: [Reg; 2], ranges: [Range; 2]) -> Reg {
        if self.code.lane_bytes != 4 || !ranges.iter().all(|range| range.fits(Element::I16)) {
            return self.push(Op::Binary(Bin::Mul, factors));
        }
        if ranges.iter().any(|range| range.min >= 0) {
            return self.push(Op::Binary(Bin::MulShort, factors));
        }
        // A factor that is loaded can come with zeros in place of its sign.
        let unsigned = factors.map(|reg| match self.code.ops[reg] {
            Op::Load(access) if access.element == Element::I16 => self.push(Op::Load(Access {
                element: Element::U16,
                ..access
            })),
            _ => reg,
        });
        self.push(Op::Binary(
            if unsigned == factors {
                Bin::Mul
            } else {
                Bin::MulShort
            },
            unsigned,
        ))
    }

    fn abs_diff(&mut self, [a, b]: [Reg; 2], [x, y]: [Range; 2], kind: Kind) -> Reg {
        if self.fits_signed(Range::new(x.min - y.max, x.max - y.min)) {
            let difference = if self.is_constant(b, 0) {
                a
            } else {
                self.bin(Bin::Sub, a, b)
            };
            return self.un(Un::Abs, difference);
        }
        let (larger, smaller) = (
            self.bin(Bin::Max(kind), a, b),
            self.bin(Bin::Min(kind), a, b),
        );
        self.bin(Bin::Sub, larger, smaller)
    }

    pub(super) fn clamp(&mut self, a: Reg, element: Element, kind: Kind) -> Reg {
        let Range { min, max } = Range::of(element);
        let floored = self.with(Bin::Max(kind), a, Scalar::Int(min));
        self.with(Bin::Min(kind), floored, Scalar::Int(max))
    }
}
