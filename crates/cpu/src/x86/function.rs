//! Writes the function around the body of a loop.

use super::{
    addresses::{LAST, PIXEL, TEMPORARY, TRIPLE},
    allocate::Allocator,
    encode::{Address, Condition, Encoder, Rm, Vectors},
    listing::Listing,
};
use crate::lanes::VECTOR_BYTES;

/// What every form of one loop has in common.
pub(super) struct Function {
    /// The pixels of one iteration.
    step: usize,
    /// The registers that are left over to hold what never changes.
    spare_registers: usize,
}

impl Function {
    /// A first try shows how many registers the loop needs.
    pub(super) fn new(listing: &Listing, vectors: Vectors, step: usize) -> Self {
        let trial = Self {
            step,
            spare_registers: 0,
        };
        let peak = trial.write(listing, &mut Encoder::new(vectors)).peak;
        let spare_registers = vectors.registers() - listing.carried.len() - peak;
        Self {
            step,
            spare_registers,
        }
    }

    /// Appends the function, and returns the bytes of frame that it needs.
    pub(super) fn assemble(&self, listing: &Listing, encoder: &mut Encoder) -> usize {
        self.write(listing, encoder).frame_slots * VECTOR_BYTES
    }

    fn write<'a>(&self, listing: &'a Listing, encoder: &'a mut Encoder) -> Allocator<'a> {
        let mut body = Allocator::new(listing, encoder);
        let borrowed = body.addresses.borrowed();
        borrowed.iter().for_each(|&r| body.encoder.push(r));
        body.addresses.load_pointers(body.encoder);
        body.prepare(self.spare_registers);
        body.encoder.add(LAST, -(self.step as i8));

        let (priming, steady) = listing.body.split_at(listing.loop_start);
        let restart = body.encoder.bytes.len();
        if !priming.is_empty() {
            begin_iteration(listing, body.encoder);
            body.block(priming);
        }
        body.encoder.align(32);
        let top = body.encoder.bytes.len();
        begin_iteration(listing, body.encoder);
        body.block(steady);
        let encoder = &mut *body.encoder;
        encoder.add(PIXEL, self.step as i8);
        encoder.compare(PIXEL, LAST);
        encoder.jump_back_if(Condition::BelowOrEqual, top);
        // Pixels that are left over get one more iteration, which overlaps the one before.
        encoder.lea(TEMPORARY, Address::fixed(LAST, self.step));
        encoder.compare(PIXEL, TEMPORARY);
        encoder.mov(PIXEL, Rm::Register(LAST.0));
        encoder.jump_back_if(Condition::Below, restart);
        borrowed.iter().rev().for_each(|&r| encoder.pop(r));
        encoder.leave();
        body
    }
}

/// Sets the register that follows from the pixel.
fn begin_iteration(listing: &Listing, encoder: &mut Encoder) {
    if listing.has_triples {
        let index = Some((PIXEL, 2));
        encoder.lea(
            TRIPLE,
            Address {
                index,
                ..Address::fixed(PIXEL, 0)
            },
        );
    }
}
