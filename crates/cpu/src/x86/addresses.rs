//! What a loop keeps in its general registers, and how it reaches each place in memory.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    encode::{Address, Encoder, Gpr, Rm},
    listing::{Field, Listing, Place},
};
use crate::lanes::{PREFETCH_STREAMS, VECTOR_BYTES};

// The arguments, in the System V order.
const ROWS: Gpr = Gpr(7);
const SCALARS: Gpr = Gpr(6);
/// The number of pixels at first, and then the first pixel of the last turn.
pub(super) const LAST: Gpr = Gpr(2);
pub(super) const FRAME: Gpr = Gpr(1);
pub(super) const PIXEL: Gpr = Gpr(8);
pub(super) const TEMPORARY: Gpr = Gpr(0);
/// The next address that each stream prefetches.
pub(super) const STREAMS: [Gpr; PREFETCH_STREAMS] = [Gpr(9), Gpr(10)];
/// For row pointers. All but the first belong to the caller.
const POINTERS: [Gpr; 7] = [Gpr(11), Gpr(3), Gpr(5), Gpr(12), BLOCK, VECTORS, START];
// A loop that follows blocks takes the last of those: for the block, its vectors and its window's start.
// It is given its first block in place of the first pixel, and their end in place of the pixels' end.
pub(super) const BLOCK: Gpr = Gpr(13);
pub(super) const VECTORS: Gpr = Gpr(14);
pub(super) const START: Gpr = Gpr(15);
/// Three times the pixel, which no scale gives. A loop that needs it follows no blocks.
pub(super) const TRIPLE: Gpr = START;

pub(super) struct Addresses {
    /// The rows whose pointers are in `POINTERS`.
    held_rows: Vec<usize>,
    /// How many of the last `POINTERS` have other work.
    taken: usize,
    /// The row whose pointer is in `TEMPORARY`.
    in_temporary: Option<usize>,
}

impl Addresses {
    pub(super) fn new(listing: &Listing) -> Self {
        let taken = if listing.follows_blocks {
            3
        } else {
            usize::from(listing.has_triples)
        };
        let mut held_rows = busiest_rows(listing);
        held_rows.truncate(POINTERS.len() - taken);
        Self {
            held_rows,
            taken,
            in_temporary: None,
        }
    }

    /// The caller's registers that the loop overwrites.
    pub(super) fn borrowed(&self) -> Vec<Gpr> {
        let held = POINTERS[..self.held_rows.len()].iter().skip(1);
        held.chain(&POINTERS[POINTERS.len() - self.taken..])
            .copied()
            .collect()
    }

    pub(super) fn load_pointers(&self, encoder: &mut Encoder) {
        for (register, &row) in POINTERS.into_iter().zip(&self.held_rows) {
            encoder.mov(register, Rm::Memory(Address::fixed(ROWS, 8 * row)));
        }
    }

    /// After a jump, `TEMPORARY` may hold anything.
    pub(super) fn forget(&mut self) {
        self.in_temporary = None;
    }

    /// The operand for a place. It may first load the row's pointer.
    pub(super) fn of(&mut self, place: Place, encoder: &mut Encoder) -> Rm {
        let fixed = |base: Gpr, offset: usize| Rm::Memory(Address::fixed(base, offset));
        let (access, index, further) = match place {
            Place::Row(access) => (access, Some((PIXEL, access.element.size())), 0),
            Place::Pixels(access, 3) => (access, Some((TRIPLE, access.element.size())), 0),
            Place::Pixels(access, channels) => {
                (access, Some((PIXEL, channels * access.element.size())), 0)
            }
            Place::RowStart(access) => (access, None, 0),
            Place::Window(access, offset) => (access, Some((START, 1)), offset),
            Place::OfBlock(number) => return fixed(VECTORS, number * encoder.vectors.bytes()),
            Place::Scalar(number) => return fixed(SCALARS, number * VECTOR_BYTES),
            Place::Frame(slot) => return fixed(FRAME, slot * VECTOR_BYTES),
            Place::Constant(number) => return Rm::Own(number * VECTOR_BYTES),
        };
        let held = self.held_rows.iter().position(|&row| row == access.row);
        if held.is_none() && self.in_temporary.replace(access.row) != Some(access.row) {
            encoder.mov(TEMPORARY, fixed(ROWS, 8 * access.row));
        }
        Rm::Memory(Address {
            base: held.map_or(TEMPORARY, |position| POINTERS[position]),
            index,
            offset: access.offset_bytes + further,
        })
    }
}

/// The rows that the body touches, the busiest first.
fn busiest_rows(listing: &Listing) -> Vec<usize> {
    let named =
        (listing.body.iter().flat_map(|inst| inst.fields)).filter_map(|field| match field {
            Field::Memory(place) => Some(place),
            _ => None,
        });
    let mut counts = BTreeMap::<usize, usize>::new();
    for place in named.chain(listing.homes.values().iter().flatten().copied()) {
        if let Place::Row(access) | Place::Pixels(access, _) | Place::Window(access, _) = place {
            *counts.entry(access.row).or_default() += 1;
        }
    }
    let mut rows: Vec<_> = counts.keys().copied().collect();
    rows.sort_by_key(|row| Reverse(counts[row]));
    rows
}
