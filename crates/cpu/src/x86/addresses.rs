//! What a loop keeps in its general registers, and how it reaches each place in memory.

use std::{cmp::Reverse, collections::BTreeMap};

use super::{
    encode::{Address, Encoder, Gpr, Rm},
    listing::{Field, Listing, Location},
};
use crate::lanes::VECTOR_BYTES;

// The arguments, in the System V order.
const ROWS: Gpr = Gpr(7);
const SCALARS: Gpr = Gpr(6);
/// The number of pixels at first, and then the first pixel of the last iteration.
pub(super) const LAST: Gpr = Gpr(2);
const FRAME: Gpr = Gpr(1);
pub(super) const PIXEL: Gpr = Gpr(8);
pub(super) const TEMPORARY: Gpr = Gpr(0);
/// For row pointers.
const POINTERS: [Gpr; 9] = [
    Gpr(9),
    Gpr(10),
    Gpr(11),
    Gpr(3),
    Gpr(5),
    Gpr(12),
    Gpr(13),
    Gpr(14),
    TRIPLE,
];
/// So many of the first of those need not be saved for the caller.
const SCRATCH_POINTERS: usize = 3;
/// Three times the pixel, which no scale gives.
pub(super) const TRIPLE: Gpr = Gpr(15);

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
        let taken = usize::from(listing.has_triples);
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
        let held = POINTERS[..self.held_rows.len()]
            .iter()
            .skip(SCRATCH_POINTERS);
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
    pub(super) fn of(&mut self, place: Location, encoder: &mut Encoder) -> Rm {
        let fixed = |base: Gpr, offset: usize| Rm::Memory(Address::fixed(base, offset));
        let (access, index) = match place {
            Location::Row(access) => (access, Some((PIXEL, access.element.size()))),
            Location::Pixels(access, 3) => (access, Some((TRIPLE, access.element.size()))),
            Location::Pixels(access, channels) => {
                (access, Some((PIXEL, channels * access.element.size())))
            }
            Location::RowStart(access) => (access, None),
            Location::Scalar(number) => return fixed(SCALARS, number * VECTOR_BYTES),
            Location::Frame(slot) => return fixed(FRAME, slot * VECTOR_BYTES),
            Location::Constant(number) => return Rm::Own(number * VECTOR_BYTES),
        };
        let held = self.held_rows.iter().position(|&row| row == access.row);
        if held.is_none() && self.in_temporary.replace(access.row) != Some(access.row) {
            encoder.mov(TEMPORARY, fixed(ROWS, 8 * access.row));
        }
        Rm::Memory(Address {
            base: held.map_or(TEMPORARY, |position| POINTERS[position]),
            index,
            offset: access.offset_bytes,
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
        if let Location::Row(access) | Location::Pixels(access, _) = place {
            *counts.entry(access.row).or_default() += 1;
        }
    }
    let mut rows: Vec<_> = counts.keys().copied().collect();
    rows.sort_by_key(|row| Reverse(counts[row]));
    rows
}
