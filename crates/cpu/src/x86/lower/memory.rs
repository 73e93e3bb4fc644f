//! The instructions that load and store.

use pixgraph_ir::Element;

use super::{Lowerer, NONE, TO_NEAREST};
use crate::{
    lanes::{Access, Pick},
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

    pub(super) fn pick(&mut self, pick: Pick) -> Virtual {
        assert_eq!(
            self.vectors,
            Vectors::Avx512,
            "only it shuffles across a whole window"
        );
        let control = self
            .controls
            .get(&pick.offsets)
            .copied()
            .unwrap_or_else(|| {
                let offsets = self.listing.homes.push(Some(Place::Row(pick.offsets)));
                let start = self.of_one(PBROADCAST[0], Memory(Place::Row(pick.starts)));
                self.ordered(PSUB[0], offsets, start)
            });
        self.controls.insert(pick.offsets, control);
        let low = self.of_one(MOVDQU_LOAD, Memory(Place::Window(pick, 0)));
        let mut high = Memory(Place::Window(pick, self.vectors.bytes()));
        if pick.is_near {
            high = In(self.of_one(MOVDQU_LOAD_128, high));
        }
        self.make(PERMT2B, |out| [InOut(low, out), In(control), high], None)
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

    pub(super) fn store(&mut self, access: Access, mut value: Virtual) {
        let to = Memory(Place::Row(access));
        let opcode = match self.step_from(access.element) {
            _ if access.element == Element::F16 => {
                return self.emit(CVTPS2PH, [In(value), NONE, to], Some(TO_NEAREST));
            }
            None => MOVDQU_STORE,
            Some(step) if self.vectors == Vectors::Avx512 => PMOV_NARROW[step],
            // The values fit the element, so packing with saturation keeps them.
            Some(step) => {
                let pack = if access.element.is_signed() {
                    PACKSS_128
                } else {
                    PACKUS_128
                };
                let upper = self.make(EXTRACTI128, |out| [In(value), NONE, Out(out)], Some(1));
                value = self.make(
                    pack[self.lane - 1],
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
