//! Gives the vectors of a loop their registers, and writes the function around it.
//!
//! The body is straight code, so the rule is the classic one: when no register is free, give up the
//! vector whose next use is furthest away. What already lies in memory is read again, not spilled.

use std::{cmp::Reverse, mem::offset_of};

use pixgraph_ir::IdVec;

use super::{
    encode::{Address, Condition, Encoder, Gpr, Rm, Vectors},
    listing::{Field, Inst, Listing, Place, Virtual},
    opcodes::{MOVD_GENERAL, MOVDQU_LOAD, MOVDQU_STORE, PBROADCAST, PBROADCASTB_GENERAL},
};
use crate::lanes::{Access, Block, PREFETCH_STREAMS, VECTOR_BYTES};

// The arguments, in the System V order.
const ROWS: Gpr = Gpr(7);
const SCALARS: Gpr = Gpr(6);
/// The number of pixels at first, and then the first pixel of the last vector.
const LAST: Gpr = Gpr(2);
const FRAME: Gpr = Gpr(1);
const PIXEL: Gpr = Gpr(8);
const TEMPORARY: Gpr = Gpr(0);
/// The next address that each stream prefetches.
const STREAMS: [Gpr; PREFETCH_STREAMS] = [Gpr(9), Gpr(10)];
/// For row pointers. All but the first belong to the caller.
const POINTERS: [u8; 7] = [11, 3, 5, 12, 13, 14, 15];
const FREE_POINTERS: usize = 1;
/// A loop that follows blocks takes the last of those: for the block, its vectors and its window's start.
/// It is given its first block in place of the first pixel, and their end in place of the pixels' end.
const OF_BLOCK: [Gpr; 3] = [BLOCK, VECTORS, START];
const BLOCK: Gpr = Gpr(13);
const VECTORS: Gpr = Gpr(14);
const START: Gpr = Gpr(15);

/// How far past a window the loop prefetches, in bytes. Rows mostly follow one another, so that is a later row.
const WINDOW_LEAD: usize = 4096;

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
        let peak = Allocator::new(listing, &mut Encoder::new(vectors))
            .function(0, step, 0)
            .peak;
        let spare_registers = vectors.registers() - listing.carried.len() - peak;
        Self {
            step,
            spare_registers,
        }
    }

    /// Appends the function, and returns the bytes of frame that it needs. For each vector, each stream
    /// prefetches so many cache `lines`.
    pub(super) fn assemble(&self, listing: &Listing, lines: usize, encoder: &mut Encoder) -> usize {
        let allocator =
            Allocator::new(listing, encoder).function(self.spare_registers, self.step, lines);
        allocator.frame_slots * VECTOR_BYTES
    }
}

struct Allocator<'a> {
    listing: &'a Listing,
    encoder: &'a mut Encoder,
    homes: IdVec<Virtual, Option<Place>>,
    /// The positions in the body at which each vector is still to be read, soonest last.
    uses: IdVec<Virtual, Vec<usize>>,
    /// What each register holds. Those from `changing` on hold the same for the whole loop.
    holders: Vec<Option<Virtual>>,
    changing: usize,
    /// The rows whose pointers are in `POINTERS`.
    held_rows: Vec<usize>,
    /// The row whose pointer is in `TEMPORARY`.
    in_temporary: Option<usize>,
    frame_slots: usize,
    peak: usize,
}

fn inputs(inst: &Inst) -> impl Iterator<Item = Virtual> + '_ {
    inst.fields.iter().filter_map(|field| match *field {
        Field::In(value) | Field::InOrMemory(value) | Field::InOut(value, _) => Some(value),
        Field::Fixed(_) | Field::Out(_) | Field::Memory(_) => None,
    })
}

impl<'a> Allocator<'a> {
    fn new(listing: &'a Listing, encoder: &'a mut Encoder) -> Self {
        let vectors = encoder.vectors;
        let mut uses = listing.homes.map(|_| Vec::new());
        for (position, inst) in listing.body.iter().enumerate().rev() {
            inputs(inst).for_each(|value| uses[value].push(position));
        }
        Self {
            listing,
            encoder,
            homes: listing.homes.clone(),
            uses,
            holders: vec![None; vectors.registers()],
            changing: vectors.registers(),
            held_rows: busiest_rows(listing),
            in_temporary: None,
            frame_slots: 1, // the first holds the streams
            peak: 0,
        }
    }

    fn function(mut self, spare_registers: usize, step: usize, lines: usize) -> Self {
        let held: Vec<_> = POINTERS
            .into_iter()
            .map(Gpr)
            .zip(self.held_rows.clone())
            .collect();
        let follows_blocks = self.listing.follows_blocks;
        let saved = held.iter().skip(FREE_POINTERS).map(|&(r, _)| r);
        let saved = saved.chain(OF_BLOCK.into_iter().filter(|_| follows_blocks));
        saved.clone().for_each(|r| self.encoder.push(r));
        for &(register, row) in &held {
            self.encoder.mov(register, Rm::Memory(fixed(ROWS, 8 * row)));
        }
        for &carried in &self.listing.carried {
            self.changing -= 1;
            self.holders[self.changing] = Some(carried);
        }
        self.prepare_invariants(spare_registers);
        match follows_blocks {
            true => self.encoder.mov(BLOCK, Rm::Register(PIXEL.0)),
            false => self.encoder.add(LAST, -(step as i8)),
        }
        let streams = STREAMS.into_iter().enumerate().filter(|_| lines > 0);
        for (number, stream) in streams.clone() {
            self.encoder
                .mov(stream, Rm::Memory(fixed(FRAME, 16 * number)));
        }

        let (priming, steady) = self.listing.body.split_at(self.listing.loop_start);
        let restart = self.block(priming);
        self.encoder.align(32);
        let top = self.encoder.bytes.len();
        if follows_blocks {
            let field = |offset| fixed(BLOCK, offset);
            self.encoder
                .load_i32(START, field(offset_of!(Block, start)));
            self.encoder
                .mov(VECTORS, Rm::Memory(field(offset_of!(Block, vectors))));
            self.encoder
                .load_i32(PIXEL, field(offset_of!(Block, first_lane)));
        }
        self.block(steady);
        self.prefetch_windows(steady);
        let encoder = &mut *self.encoder;
        for (number, stream) in streams {
            (0..lines).for_each(|line| encoder.prefetch(fixed(stream, line * VECTOR_BYTES)));
            encoder.add_from(stream, fixed(FRAME, 16 * number + 8));
        }
        if follows_blocks {
            encoder.add(BLOCK, size_of::<Block>() as i8);
            encoder.compare(BLOCK, LAST);
            encoder.jump_back_if(Condition::Below, top);
        } else {
            encoder.add(PIXEL, step as i8);
            encoder.compare(PIXEL, LAST);
            encoder.jump_back_if(Condition::BelowOrEqual, top);
            // Pixels that are left over get one more vector, which overlaps the one before.
            encoder.lea(TEMPORARY, LAST, step);
            encoder.compare(PIXEL, TEMPORARY);
            encoder.mov(PIXEL, Rm::Register(LAST.0));
            encoder.jump_back_if(Condition::Below, restart);
        }
        saved.rev().for_each(|r| encoder.pop(r));
        encoder.leave();
        self
    }

    /// A window of 64 bytes spans two cache lines, and such a load is slow where either is missing.
    fn prefetch_windows(&mut self, insts: &[Inst]) {
        for field in insts.iter().flat_map(|inst| inst.fields) {
            if let Field::Memory(Place::Window(access, 0)) = field
                && self.encoder.vectors == Vectors::Avx512
            {
                let ahead = self.address(Place::Window(access, WINDOW_LEAD));
                self.encoder.prefetch_near(ahead);
            }
        }
    }

    /// Writes code that a jump may lead to, and returns where it starts.
    fn block(&mut self, insts: &[Inst]) -> usize {
        let start = self.encoder.bytes.len();
        self.in_temporary = None;
        self.holders[..self.changing].fill(None);
        insts.iter().for_each(|inst| self.instruction(*inst));
        start
    }

    /// Puts the most used invariants in the top registers, and makes sure that the rest are in memory.
    fn prepare_invariants(&mut self, spare_registers: usize) {
        let made = self
            .listing
            .before
            .iter()
            .map(|insts| match insts[insts.len() - 1].fields[0] {
                Field::Out(value) => (value, &insts[..]),
                _ => unreachable!("a broadcast ends with its result"),
            });
        let given = (self.listing.homes.iter())
            .filter(|(_, home)| matches!(home, Some(Place::Scalar(_) | Place::Bytes(_))))
            .map(|(value, _)| (value, &[][..]));
        let mut invariants: Vec<_> = made.chain(given).collect();
        invariants.sort_by_key(|&(value, _)| Reverse(self.uses[value].len()));
        for (rank, (value, insts)) in invariants.into_iter().enumerate() {
            let stays = rank < spare_registers;
            let register = self.changing as u8 - 1;
            for inst in insts {
                let rm = match inst.fields[2] {
                    Field::Memory(place) => Rm::Memory(self.address(place)),
                    _ => Rm::Register(register),
                };
                self.encoder.vector(inst.opcode, register, 0, rm, None);
            }
            match self.homes[value] {
                Some(Place::Bytes(byte)) => {
                    self.homes[value] = None;
                    self.repeat_byte(register, byte);
                }
                Some(place) if stays => self.load(register, place),
                _ => {}
            }
            if stays {
                self.changing -= 1;
                self.holders[self.changing] = Some(value);
            } else if self.homes[value].is_none() {
                self.spill(register, value);
            }
        }
    }

    fn repeat_byte(&mut self, register: u8, byte: u8) {
        self.encoder.set(TEMPORARY, byte);
        self.in_temporary = None;
        let mut source = Rm::Register(TEMPORARY.0);
        let mut broadcast = PBROADCASTB_GENERAL;
        if self.encoder.vectors == Vectors::Avx2 {
            self.encoder.vector(MOVD_GENERAL, register, 0, source, None);
            (source, broadcast) = (Rm::Register(register), PBROADCAST[0]);
        }
        self.encoder.vector(broadcast, register, 0, source, None);
    }

    fn address(&mut self, place: Place) -> Address {
        let (access, index) = match place {
            Place::Row(access) => (access, Some((PIXEL, access.element.size()))),
            Place::RowStart(access) => (access, None),
            Place::Window(access, offset) => {
                let offset_bytes = access.offset_bytes + offset;
                (
                    Access {
                        offset_bytes,
                        ..access
                    },
                    Some((START, 1)),
                )
            }
            Place::OfBlock(number) => return fixed(VECTORS, number * self.encoder.vectors.bytes()),
            Place::Scalar(number) => return fixed(SCALARS, number * VECTOR_BYTES),
            Place::Frame(slot) => return fixed(FRAME, slot * VECTOR_BYTES),
            Place::Bytes(_) => unreachable!("these were made before the loop"),
        };
        let held = self.held_rows.iter().position(|&row| row == access.row);
        if held.is_none() && self.in_temporary.replace(access.row) != Some(access.row) {
            self.encoder
                .mov(TEMPORARY, Rm::Memory(fixed(ROWS, 8 * access.row)));
        }
        Address {
            base: held.map_or(TEMPORARY, |position| Gpr(POINTERS[position])),
            index,
            offset: access.offset_bytes,
        }
    }

    fn load(&mut self, register: u8, place: Place) {
        let from = Rm::Memory(self.address(place));
        self.encoder.vector(MOVDQU_LOAD, register, 0, from, None);
    }

    fn spill(&mut self, register: u8, value: Virtual) {
        let place = Place::Frame(self.frame_slots);
        self.frame_slots += 1;
        self.homes[value] = Some(place);
        let to = Rm::Memory(self.address(place));
        self.encoder.vector(MOVDQU_STORE, register, 0, to, None);
    }

    fn register_of(&self, value: Virtual) -> Option<u8> {
        let position = self.holders.iter().position(|&held| held == Some(value));
        position.map(|register| register as u8)
    }

    /// A free register, which is none of those that hold `keep`.
    fn claim(&mut self, value: Virtual, keep: &[Virtual]) -> u8 {
        let urgency = |held: &Option<Virtual>| match *held {
            None => 0,
            Some(held) if keep.contains(&held) => usize::MAX,
            Some(held) => usize::MAX - 1 - self.uses[held].last().expect("dead vectors are freed"),
        };
        let candidates = self.holders[..self.changing].iter().enumerate();
        let (register, _) = candidates
            .min_by_key(|(_, held)| urgency(held))
            .expect("some change");
        if let Some(evicted) = self.holders[register].replace(value)
            && self.homes[evicted].is_none()
        {
            self.spill(register as u8, evicted);
        }
        self.peak = self.peak.max(register + 1);
        register as u8
    }

    fn in_register(&mut self, value: Virtual, keep: &[Virtual]) -> u8 {
        self.register_of(value).unwrap_or_else(|| {
            let register = self.claim(value, keep);
            self.load(
                register,
                self.homes[value].expect("what has no register has a home"),
            );
            register
        })
    }

    /// Whether to read a vector straight from memory: a row's or a block's only the last time, since it
    /// may be unaligned or far away, and anything else always.
    fn stays_in_memory(&self, value: Virtual) -> Option<Place> {
        let home = self.homes[value].filter(|_| self.register_of(value).is_none())?;
        (!matches!(home, Place::Row(_) | Place::OfBlock(_)) || self.uses[value].len() == 1)
            .then_some(home)
    }

    fn instruction(&mut self, mut inst: Inst) {
        if let (true, Field::In(a), Field::InOrMemory(b)) =
            (inst.commutes, inst.fields[1], inst.fields[2])
            && self.stays_in_memory(a).is_some()
            && self.stays_in_memory(b).is_none()
        {
            (inst.fields[1], inst.fields[2]) = (Field::In(b), Field::InOrMemory(a));
        }
        let keep: Vec<_> = inputs(&inst).collect();
        let (mut numbers, mut memory) = ([0; 4], None);
        for (number, field) in numbers.iter_mut().zip(inst.fields) {
            match field {
                Field::Fixed(fixed) => *number = fixed,
                Field::Memory(place) => memory = Some(place),
                Field::InOrMemory(value) if self.stays_in_memory(value).is_some() => {
                    memory = self.homes[value];
                }
                Field::In(value) | Field::InOrMemory(value) | Field::InOut(value, _) => {
                    *number = self.in_register(value, &keep);
                }
                Field::Out(_) => {}
            }
        }
        keep.iter().for_each(|&value| _ = self.uses[value].pop());
        if let Field::InOut(value, result) = inst.fields[0] {
            numbers[0] = self.overwritable(value, numbers[0], result, &keep);
        }
        for held in &mut self.holders[..self.changing] {
            held.take_if(|held| keep.contains(held) && self.uses[*held].is_empty());
        }
        for (number, field) in numbers.iter_mut().zip(inst.fields) {
            if let Field::Out(result) = field {
                *number = (self.register_of(result)).unwrap_or_else(|| self.claim(result, &keep));
            }
        }
        let rm = memory.map_or(Rm::Register(numbers[2]), |place| {
            Rm::Memory(self.address(place))
        });
        let immediate = inst.immediate.map(|bits| bits | numbers[3] << 4);
        self.encoder
            .vector(inst.opcode, numbers[0], numbers[1], rm, immediate);
    }

    /// A register that holds `value` now, and may hold `result` afterwards.
    fn overwritable(
        &mut self,
        value: Virtual,
        register: u8,
        result: Virtual,
        keep: &[Virtual],
    ) -> u8 {
        if self.uses[value].is_empty() && usize::from(register) < self.changing {
            self.holders[usize::from(register)] = Some(result);
            return register;
        }
        let copy = self.claim(result, keep);
        self.encoder
            .vector(MOVDQU_LOAD, copy, 0, Rm::Register(register), None);
        copy
    }
}

fn fixed(base: Gpr, offset: usize) -> Address {
    let index = None;
    Address {
        base,
        index,
        offset,
    }
}

/// The rows that the body touches most often, as many as there are registers for.
fn busiest_rows(listing: &Listing) -> Vec<usize> {
    let named =
        (listing.body.iter().flat_map(|inst| inst.fields)).filter_map(|field| match field {
            Field::Memory(place) => Some(place),
            _ => None,
        });
    let mut counts = std::collections::BTreeMap::<usize, usize>::new();
    for place in named.chain(listing.homes.values().iter().flatten().copied()) {
        if let Place::Row(access) | Place::Window(access, _) = place {
            *counts.entry(access.row).or_default() += 1;
        }
    }
    let mut rows: Vec<_> = counts.keys().copied().collect();
    rows.sort_by_key(|row| Reverse(counts[row]));
    rows.truncate(POINTERS.len() - OF_BLOCK.len() * usize::from(listing.follows_blocks));
    rows
}
