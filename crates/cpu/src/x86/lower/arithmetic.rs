//! The instructions that compute.

use pixgraph_ir::Compare;

use super::{Lowerer, NONE, TO_NEAREST};
use crate::{
    lanes::{Bin, Kind, Op, Reg, Un},
    x86::{
        encode::{Opcode, Vectors},
        listing::{
            Field::{self, Fixed, In, InOrMemory, InOut, Out},
            Virtual,
        },
        opcodes::*,
    },
};

const K1: Field = Fixed(1);
/// An immediate of `ROUNDPS`.
const DOWN_QUIETLY: u8 = 9;
/// The truth table of `if a { b } else { c }`.
const BIT_SELECT: u8 = 0xca;

impl Lowerer<'_> {
    fn shift(&mut self, direction: u8, bits: u32, a: Virtual) -> Virtual {
        let fields = |out| [Fixed(direction), Out(out), In(a)];
        let shifted = self.make(PSHIFT[self.lane], fields, Some(bits.min(64) as u8));
        if self.lane > 0 {
            return shifted;
        }
        // Bytes were shifted as words, so bits came in from their neighbours.
        let own_bits = self.repeated(match direction {
            SHIFT_LEFT => u8::MAX.unbounded_shl(bits),
            _ => u8::MAX.unbounded_shr(bits),
        });
        self.commuting(PAND, shifted, own_bits)
    }

    pub(super) fn unary(&mut self, op: Un, a: Virtual) -> Virtual {
        match op {
            Un::ShiftLeft(bits) => self.shift(SHIFT_LEFT, bits, a),
            Un::ShiftRight(Kind::Signed, bits) => self.shift(SHIFT_RIGHT_SIGNED, bits, a),
            Un::ShiftRight(_, bits) => self.shift(SHIFT_RIGHT, bits, a),
            Un::Abs => self.of_one(PABS[self.lane], InOrMemory(a)),
            Un::AddBytes => {
                let ones = self.repeated(1);
                self.ordered(PMADDUBSW, a, ones)
            }
            // AVX-512 narrows with saturation only what is unsigned.
            Un::ToByte {
                can_be_negative: true,
            } if self.vectors == Vectors::Avx512 => {
                let zero = self.repeated(0);
                self.commuting(PMAXS[self.lane], a, zero)
            }
            Un::ToByte { .. } => a,
            Un::Sqrt => self.of_one(SQRTPS, InOrMemory(a)),
            Un::Floor => self.make(ROUNDPS, |out| [Out(out), NONE, In(a)], Some(DOWN_QUIETLY)),
            Un::RoundToHalf => {
                let half = self.make(CVTPS2PH, |out| [In(a), NONE, Out(out)], Some(TO_NEAREST));
                self.of_one(CVTPH2PS, In(half))
            }
            Un::ToFloat(_) => self.of_one(CVTDQ2PS, InOrMemory(a)),
            Un::ToInt(_) => self.of_one(CVTPS2DQ, InOrMemory(a)),
        }
    }

    pub(super) fn binary(&mut self, op: Bin, a: Virtual, b: Virtual) -> Virtual {
        let lane = self.lane;
        let opcode = match op {
            Bin::Compare(compare, kind) => return self.compare(compare, kind, a, b),
            Bin::Sub => return self.ordered(PSUB[lane], a, b),
            Bin::SubSaturated(Kind::Signed) => return self.ordered(PSUBS[lane], a, b),
            Bin::SubSaturated(_) => return self.ordered(PSUBUS[lane], a, b),
            Bin::Min(Kind::Float) => return self.ordered(MINPS, a, b),
            Bin::Max(Kind::Float) => return self.ordered(MAXPS, a, b),
            Bin::FloatSub => return self.ordered(SUBPS, a, b),
            Bin::FloatDiv => return self.ordered(DIVPS, a, b),
            Bin::Add => PADD[lane],
            Bin::Mul if lane == 1 => PMULLW,
            Bin::Mul => PMULLD,
            Bin::MulShort => PMADDWD,
            Bin::MulRounded => PMULHRSW,
            Bin::MulHigh(Kind::Signed) => PMULHW,
            Bin::MulHigh(_) => PMULHUW,
            Bin::AddSaturated(Kind::Signed) => PADDS[lane],
            Bin::AddSaturated(_) => PADDUS[lane],
            Bin::MulSaturated(_) => unreachable!("it needs 64-bit lanes"),
            Bin::Min(Kind::Signed) => PMINS[lane],
            Bin::Min(Kind::Unsigned) => PMINU[lane],
            Bin::Max(Kind::Signed) => PMAXS[lane],
            Bin::Max(Kind::Unsigned) => PMAXU[lane],
            Bin::And => PAND,
            Bin::Or => POR,
            Bin::Xor => PXOR,
            Bin::FloatAdd => ADDPS,
            Bin::FloatMul => MULPS,
        };
        self.commuting(opcode, a, b)
    }

    /// The instruction that takes its comparison from an immediate, and that immediate.
    fn predicate(&self, compare: Compare, kind: Kind) -> (Opcode, Option<u8>) {
        let (integer, quiet_float) = match compare {
            Compare::Equal => (0, 0),
            Compare::GreaterOrEqual => (5, 0x1d),
            Compare::Greater => (6, 0x1e),
        };
        match kind {
            Kind::Float => (CMPPS, Some(quiet_float)),
            Kind::Signed => (PCMP[self.lane], Some(integer)),
            Kind::Unsigned => (PCMPU[self.lane], Some(integer)),
        }
    }

    fn compare(&mut self, compare: Compare, kind: Kind, a: Virtual, b: Virtual) -> Virtual {
        let (lane, (opcode, predicate)) = (self.lane, self.predicate(compare, kind));
        if self.vectors == Vectors::Avx512 {
            self.emit(opcode, [K1, In(a), InOrMemory(b)], predicate);
            return self.of_one(PMOVM2[lane], K1);
        }
        match (compare, kind) {
            (_, Kind::Float) => {
                self.make(opcode, |out| [Out(out), In(a), InOrMemory(b)], predicate)
            }
            (Compare::Equal, _) => self.commuting(PCMPEQ[lane], a, b),
            (Compare::Greater, Kind::Signed) => self.ordered(PCMPGT[lane], a, b),
            (Compare::GreaterOrEqual, _) => {
                let larger = self.binary(Bin::Max(kind), a, b);
                self.commuting(PCMPEQ[lane], larger, a)
            }
            (Compare::Greater, _) => {
                let at_most = self.compare(Compare::GreaterOrEqual, kind, b, a);
                let ones = self.repeated(u8::MAX);
                self.commuting(PXOR, at_most, ones)
            }
        }
    }

    pub(super) fn select(&mut self, mask: Reg, yes: Virtual, no: Virtual) -> Virtual {
        match (self.values[self.vector][mask], self.code.ops[mask]) {
            (Some(mask), _) if self.vectors == Vectors::Avx512 => {
                let fields = |out| [InOut(mask, out), In(yes), InOrMemory(no)];
                self.make(PTERNLOGD, fields, Some(BIT_SELECT))
            }
            (Some(mask), _) => {
                let result =
                    self.make(PBLENDVB, |out| [Out(out), In(no), InOrMemory(yes)], Some(0));
                self.last().fields[3] = In(mask);
                result
            }
            (None, Op::Binary(Bin::Compare(compare, kind), [a, b])) => {
                let (opcode, predicate) = self.predicate(compare, kind);
                self.emit(
                    opcode,
                    [K1, In(self.value(a)), InOrMemory(self.value(b))],
                    predicate,
                );
                self.ordered(PBLENDM[self.lane], no, yes)
            }
            (None, _) => unreachable!("only comparisons wait"),
        }
    }

    /// The instruction overwrites an operand, so it takes one that nothing else needs.
    pub(super) fn fma(&mut self, [a, b, c]: [Reg; 3]) -> Virtual {
        let spare = |reg: Reg| self.uses[reg] == 1 && !matches!(self.code.ops[reg], Op::Scalar(_));
        let (opcode, order) = match () {
            () if spare(c) => (FMADD231PS, [c, a, b]),
            () if spare(b) => (FMADD213PS, [b, a, c]),
            () => (FMADD213PS, [a, b, c]),
        };
        let [first, second, third] = order.map(|reg| self.value(reg));
        self.make(
            opcode,
            |out| [InOut(first, out), In(second), InOrMemory(third)],
            None,
        )
    }
}
