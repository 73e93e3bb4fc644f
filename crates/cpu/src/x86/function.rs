//! Writes the function around the body of a loop.

use std::mem::offset_of;

use super::{
    addresses::{BLOCK, FRAME, LAST, PIXEL, START, STREAMS, TEMPORARY, TRIPLE, VECTORS},
    allocate::Allocator,
    encode::{Address, Condition, Encoder, Rm, Vectors},
    listing::{Field, Inst, Listing, Place},
};
use crate::lanes::{Block, VECTOR_BYTES};

/// Where the frame holds the call's `window_lead`, after the streams.
pub(super) const LEAD_IN_FRAME: usize = 16 * STREAMS.len();

/// What every form of one loop has in common.
pub(super) struct Function {
    /// The pixels of one turn of the loop.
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
        let peak = trial.write(listing, 0, &mut Encoder::new(vectors)).peak;
        let spare_registers = vectors.registers() - listing.carried.len() - peak;
        Self {
            step,
            spare_registers,
        }
    }

    /// Appends the function, and returns the bytes of frame that it needs. In each turn, each stream
    /// prefetches so many cache `lines`.
    pub(super) fn assemble(&self, listing: &Listing, lines: usize, encoder: &mut Encoder) -> usize {
        self.write(listing, lines, encoder).frame_slots * VECTOR_BYTES
    }

    fn write<'a>(
        &self,
        listing: &'a Listing,
        lines: usize,
        encoder: &'a mut Encoder,
    ) -> Allocator<'a> {
        let mut body = Allocator::new(listing, encoder);
        let borrowed = body.addresses.borrowed();
        borrowed.iter().for_each(|&r| body.encoder.push(r));
        body.addresses.load_pointers(body.encoder);
        body.prepare(self.spare_registers);
        match listing.follows_blocks {
            true => body.encoder.mov(BLOCK, Rm::Register(PIXEL.0)),
            false => body.encoder.add(LAST, -(self.step as i8)),
        }
        let streams = STREAMS.into_iter().enumerate().filter(|_| lines > 0);
        for (number, stream) in streams.clone() {
            body.encoder
                .mov(stream, Rm::Memory(Address::fixed(FRAME, 16 * number)));
        }

        let (priming, steady) = listing.body.split_at(listing.loop_start);
        let restart = body.encoder.bytes.len();
        if !priming.is_empty() {
            begin_turn(listing, body.encoder);
            body.block(priming);
        }
        body.encoder.align(32);
        let top = body.encoder.bytes.len();
        begin_turn(listing, body.encoder);
        body.block(steady);
        prefetch_windows(&mut body, steady);
        let encoder = &mut *body.encoder;
        for (number, stream) in streams {
            (0..lines)
                .for_each(|line| encoder.prefetch(Address::fixed(stream, line * VECTOR_BYTES)));
            encoder.add_from(stream, Address::fixed(FRAME, 16 * number + 8));
        }
        if listing.follows_blocks {
            encoder.add(BLOCK, size_of::<Block>() as i8);
            encoder.compare(BLOCK, LAST);
            encoder.jump_back_if(Condition::Below, top);
        } else {
            encoder.add(PIXEL, self.step as i8);
            encoder.compare(PIXEL, LAST);
            encoder.jump_back_if(Condition::BelowOrEqual, top);
            // Pixels that are left over get one more turn, which overlaps the one before.
            encoder.lea(TEMPORARY, Address::fixed(LAST, self.step));
            encoder.compare(PIXEL, TEMPORARY);
            encoder.mov(PIXEL, Rm::Register(LAST.0));
            encoder.jump_back_if(Condition::Below, restart);
        }
        borrowed.iter().rev().for_each(|&r| encoder.pop(r));
        encoder.leave();
        body
    }
}

/// Sets the registers that follow from the block or the pixel.
fn begin_turn(listing: &Listing, encoder: &mut Encoder) {
    if listing.follows_blocks {
        let field = |offset| Address::fixed(BLOCK, offset);
        encoder.load_i32(START, field(offset_of!(Block, start)));
        encoder.mov(VECTORS, Rm::Memory(field(offset_of!(Block, vectors))));
        encoder.load_i32(PIXEL, field(offset_of!(Block, first_lane)));
    } else if listing.has_triples {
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

/// A window of 64 bytes spans two cache lines, and such a load is slow where either is missing. This
/// ends a turn, so it may change `START`.
fn prefetch_windows(body: &mut Allocator<'_>, insts: &[Inst]) {
    if body.encoder.vectors != Vectors::Avx512 {
        return;
    }
    let fields = insts.iter().flat_map(|inst| inst.fields);
    let windows = fields.filter_map(|field| match field {
        Field::Memory(place @ Place::Window(_, 0)) => Some(place),
        _ => None,
    });
    for (number, window) in windows.enumerate() {
        if number == 0 {
            (body.encoder).add_from(START, Address::fixed(FRAME, LEAD_IN_FRAME));
        }
        let ahead = body.operand(window);
        body.encoder.prefetch_near(ahead);
    }
}
