//! The instructions that load and store.

use pixgraph_ir::Element;

use super::{Lowerer, NONE, TO_NEAREST};
use crate::{
    lanes::{Access, Op, Reg, Un},
    x86::{
        encode::{Opcode, Vectors},
        listing::{
            Field::{In, Memory, Out},
            Location, Virtual,
        },
        opcodes::*,
    },
};

/// An immediate of `PERMQ`. Packing works within each 16 bytes, which leaves the middle quarters swapped.
const UNMIX: u8 = 0b11_01_10_00;

impl Lowerer<'_> {
    /// The position in `PMOVZX` and its like of the step between an element and a lane.
    fn step_from(&self, element: Element) -> Option<usize> {
        match (element.size(), self.code.lane_bytes) {
            (1, 2) => Some(0),
            (1, 4) => Some(1),
            (2, 4) => Some(2),
            _ => None,
        }
    }

    pub(super) fn widening(&self, element: Element) -> Option<Opcode> {
        let step = self.step_from(element)?;
        Some(match element {
            Element::F16 => CVTPH2PS,
            _ if element.is_signed() => PMOVSX[step],
            _ => PMOVZX[step],
        })
    }

    pub(super) fn broadcast(&mut self, access: Access) -> Virtual {
        let start = self.listing.body.len();
        let opcode = PBROADCAST[access.element.size().ilog2() as usize];
        let mut value = self.of_one(opcode, Memory(Location::RowStart(access)));
        if let Some(opcode) = self.widening(access.element) {
            value = self.of_one(opcode, In(value));
        }
        let insts = self.listing.body.split_off(start);
        self.listing.before.push(insts);
        value
    }

    /// An access, moved on to the vector of the iteration that is being lowered.
    pub(super) fn of_vector(&self, access: Access) -> Access {
        let pixel = self.vector * self.vectors.bytes() / self.code.lane_bytes;
        let offset_bytes = access.offset_bytes + pixel * access.element.size();
        Access {
            offset_bytes,
            ..access
        }
    }

    /// The vector's elements of a row.
    pub(super) fn row(&self, access: Access) -> Location {
        Location::Row(self.of_vector(access))
    }

    pub(super) fn store(&mut self, access: Access, reg: Reg) {
        let (to, value) = (Memory(self.row(access)), self.value(reg));
        let saturates = matches!(self.code.ops[reg], Op::Unary(Un::ToByte { .. }, _));
        let opcode = match self.step_from(access.element) {
            _ if access.element == Element::F16 => {
                return self.emit(CVTPS2PH, [In(value), NONE, to], Some(TO_NEAREST));
            }
            None => MOVDQU_STORE,
            Some(_) if self.vectors == Vectors::Avx2 => {
                return self.store_packed(access, reg, saturates);
            }
            Some(step) if saturates => PMOVUS[step],
            Some(step) => PMOV_NARROW[step],
        };
        self.emit(opcode, [In(value), NONE, to], None);
    }

    /// AVX2 narrows by packing. That saturates, which keeps the values that fit the element.
    fn store_packed(&mut self, access: Access, reg: Reg, saturates: bool) {
        let packs = match access.element.is_signed() {
            true => PACKSS,
            false => PACKUS,
        };
        let is_quartered = self.code.lane_bytes == 4 * access.element.size();
        let halving = match is_quartered && saturates {
            true => PACKSS[1],
            false => packs[self.lane - 1],
        };
        let (value, whole) = (self.value(reg), self.vectors.bytes());
        let (value, bytes) = match (self.values.len(), self.vector) {
            (1, _) => {
                let half = self.halved(halving, value, whole);
                match is_quartered {
                    true => (self.halved(packs[0], half, whole / 2), whole / 4),
                    false => (half, whole / 2),
                }
            }
            // Two vectors are packed and stored together.
            (_, 0) => return,
            (_, _) => {
                let first = self.values[0][reg].expect("the first vector comes first");
                let mixed = self.ordered(halving, first, value);
                let (unmix, mixed, bytes) = match is_quartered {
                    true => (
                        short(PSHUFD),
                        self.halved(packs[0], mixed, whole),
                        whole / 2,
                    ),
                    false => (PERMQ, mixed, whole),
                };
                let fields = |out| [Out(out), NONE, In(mixed)];
                (self.make(unmix, fields, Some(UNMIX)), bytes)
            }
        };
        let opcode = match bytes {
            8 => MOVQ_STORE,
            16 => short(MOVDQU_STORE),
            _ => MOVDQU_STORE,
        };
        self.emit(
            opcode,
            [In(value), NONE, Memory(Location::Row(access))],
            None,
        );
    }

    /// Packs the first 16 or 32 `bytes` of a vector into half as many.
    fn halved(&mut self, pack: Opcode, value: Virtual, bytes: usize) -> Virtual {
        let upper = match bytes {
            16 => value,
            _ => self.make(EXTRACTI128, |out| [In(value), NONE, Out(out)], Some(1)),
        };
        self.make(short(pack), |out| [Out(out), In(value), In(upper)], None)
    }
}
