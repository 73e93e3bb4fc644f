//! The instructions that load and store.

use pixgraph_ir::Element;

use super::{Lowerer, NONE, TO_NEAREST};
use crate::{
    lanes::{Access, Op, Reach, Reg, Un},
    x86::{
        encode::{Opcode, Vectors},
        listing::{
            Field::{In, InOut, Memory, Out},
            Place, Virtual,
        },
        opcodes::*,
    },
};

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

    pub(super) fn reach(&self) -> Reach {
        self.code
            .reach
            .expect("a loop that picks is compiled for a reach")
    }

    pub(super) fn pick(&mut self, access: Access) -> Virtual {
        let (reach, window) = (self.reach(), |offset| Memory(Place::Window(access, offset)));
        if self.vectors == Vectors::Avx2 {
            let mut part = |number: usize| {
                let bytes = self.of_one(MOVDQU_LOAD, window(number * Reach::HALF));
                let control = self.at(Place::OfBlock(number));
                self.ordered(PSHUFB, bytes, control)
            };
            let parts: Vec<_> = (0..reach.controls()).map(&mut part).collect();
            let whole = parts.into_iter().reduce(|a, b| self.commuting(POR, a, b));
            return whole.expect("there is a window");
        }
        let control = In(self.at(Place::OfBlock(0)));
        let high = match reach.window_bytes - reach.vector_bytes {
            0 => return self.make(PERMB, |out| [Out(out), control, window(0)], None),
            // A short load seldom spans two cache lines.
            1..=16 => In(self.of_one(MOVDQU_LOAD_128, window(reach.vector_bytes))),
            _ => window(reach.vector_bytes),
        };
        let low = self.of_one(MOVDQU_LOAD, window(0));
        self.make(PERMT2B, |out| [InOut(low, out), control, high], None)
    }

    pub(super) fn broadcast(&mut self, access: Access) -> Virtual {
        let start = self.listing.body.len();
        let opcode = PBROADCAST[access.element.size().ilog2() as usize];
        let mut value = self.of_one(opcode, Memory(Place::RowStart(access)));
        if let Some(opcode) = self.widening(access.element) {
            value = self.of_one(opcode, In(value));
        }
        let insts = self.listing.body.split_off(start);
        self.listing.before.push(insts);
        value
    }

    pub(super) fn store(&mut self, access: Access, reg: Reg) {
        let (to, mut value) = (Memory(Place::Row(access)), self.value(reg));
        let saturates = matches!(self.code.ops[reg], Op::Unary(Un::ToByte { .. }, _));
        let opcode = match self.step_from(access.element) {
            _ if access.element == Element::F16 => {
                return self.emit(CVTPS2PH, [In(value), NONE, to], Some(TO_NEAREST));
            }
            None => MOVDQU_STORE,
            Some(step) if self.vectors == Vectors::Avx512 && saturates => PMOVUS[step],
            Some(step) if self.vectors == Vectors::Avx512 => PMOV_NARROW[step],
            // Packing saturates, which keeps the values that fit the element.
            Some(step) => {
                let pack = if access.element.is_signed() {
                    PACKSS_128
                } else {
                    PACKUS_128
                };
                let upper = self.make(EXTRACTI128, |out| [In(value), NONE, Out(out)], Some(1));
                value = self.make(
                    if saturates && step == 1 {
                        PACKSS_128[1]
                    } else {
                        pack[self.lane - 1]
                    },
                    |out| [Out(out), In(value), In(upper)],
                    None,
                );
                if step == 1 {
                    value = self.make(pack[0], |out| [Out(out), In(value), In(value)], None);
                    MOVQ_STORE
                } else {
                    MOVDQU_STORE_128
                }
            }
        };
        self.emit(opcode, [In(value), NONE, to], None);
    }
}
