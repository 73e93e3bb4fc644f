//! Loads the leaves of a loop, and works on the two bytes of a pair together where it can.

use pixgraph_ir::{Binary, Element, Scalar};

use super::Selector;
use crate::lanes::{Access, Bin, Kind, Op, Reg, Un};

/// How a loop gets the value of a leaf.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fetch {
    Each(Access),
    /// One element serves the whole row.
    Once(Access),
    /// The access covers pairs of elements, and this is the second or the first of each.
    OfPair {
        pairs: Access,
        second: bool,
    },
    /// The access covers 32-bit words, and this is the integer at one byte of each.
    OfWord {
        words: Access,
        byte: usize,
        element: Element,
    },
}

impl Selector<'_> {
    pub(super) fn fetch(&mut self, fetch: Fetch) -> Reg {
        match fetch {
            Fetch::Each(access) => self.push(Op::Load(access)),
            Fetch::Once(access) => self.push(Op::Broadcast(access)),
            Fetch::OfPair { pairs, second } => {
                let both = self.push(Op::Load(pairs));
                self.half(both, 4 * pairs.element.size() as u32, second)
            }
            Fetch::OfWord {
                words,
                byte,
                element,
            } => {
                let word = self.push(Op::Load(words));
                self.field(word, 8 * byte as u32, element)
            }
        }
    }

    /// The integer that starts at this bit of a 32-bit word.
    fn field(&mut self, word: Reg, start: u32, element: Element) -> Reg {
        let (bits, lane_bits) = (8 * element.size() as u32, 8 * self.code.lane_bytes as u32);
        if element.is_signed() {
            let top = self.un(Un::ShiftLeft(lane_bits - start - bits), word);
            return self.un(Un::ShiftRight(Kind::Signed, lane_bits - bits), top);
        }
        let low = match start {
            0 => word,
            _ => self.un(Un::ShiftRight(Kind::Unsigned, start), word),
        };
        match start + bits {
            32 => low,
            _ => self.half(low, bits, false),
        }
    }

    fn half(&mut self, pair: Reg, bits: u32, second: bool) -> Reg {
        match second {
            true => self.un(Un::ShiftRight(Kind::Unsigned, bits), pair),
            false => self.with(Bin::And, pair, Scalar::Int((1 << bits) - 1)),
        }
    }

    /// If this is a byte of a 16-bit lane: that lane, and whether it is the second byte.
    fn as_byte(&self, reg: Reg) -> Option<(Reg, bool)> {
        match self.code.ops[reg] {
            _ if self.code.lane_bytes != 2 => None,
            Op::Binary(Bin::And, [pair, mask]) if self.is_constant(mask, 0xff) => {
                Some((pair, false))
            }
            Op::Unary(Un::ShiftRight(Kind::Unsigned, 8), pair) => Some((pair, true)),
            _ => None,
        }
    }

    /// An operation on like bytes of two pairs is done on both bytes at once, and shared with the other.
    pub(super) fn on_pairs(&mut self, op: Binary, a: Reg, b: Reg) -> Option<Reg> {
        let ((a, second), (b, also_second)) = (self.as_byte(a)?, self.as_byte(b)?);
        let mut bytewise = |op, a, b| self.push(Op::Bytewise(op, [a, b]));
        let (min, max) = (Bin::Min(Kind::Unsigned), Bin::Max(Kind::Unsigned));
        let both = match op {
            _ if second != also_second => return None,
            Binary::Min => bytewise(min, a, b),
            Binary::Max => bytewise(max, a, b),
            Binary::AddSaturated(Element::U8) => bytewise(Bin::AddSaturated(Kind::Unsigned), a, b),
            Binary::SubSaturated(Element::U8) => bytewise(Bin::SubSaturated(Kind::Unsigned), a, b),
            Binary::AbsDiff => {
                let (larger, smaller) = (bytewise(max, a, b), bytewise(min, a, b));
                bytewise(Bin::Sub, larger, smaller)
            }
            _ => return None,
        };
        Some(self.half(both, 8, second))
    }

    /// A sum, with the two bytes of one pair added in one operation where they meet.
    pub(super) fn add(&mut self, a: Reg, b: Reg) -> Reg {
        if let Some(pair) = self.halves_of(a, b) {
            return self.un(Un::AddBytes, pair);
        }
        if let Op::Binary(Bin::Add, [rest, last]) = self.code.ops[a]
            && let Some(pair) = self.halves_of(last, b)
        {
            let sum = self.un(Un::AddBytes, pair);
            return self.bin(Bin::Add, rest, sum);
        }
        self.bin(Bin::Add, a, b)
    }

    fn halves_of(&self, a: Reg, b: Reg) -> Option<Reg> {
        let ((pair, second), other) = (self.as_byte(a)?, self.as_byte(b)?);
        (other == (pair, !second)).then_some(pair)
    }
}
