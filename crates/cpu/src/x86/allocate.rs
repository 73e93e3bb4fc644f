//! Gives the vectors of a loop their registers.
//!
//! The body is straight code, so the rule is the classic one: when no register is free, give up the
//! vector whose next use is furthest away. What already lies in memory is read again, not spilled.

use std::cmp::Reverse;

use pixgraph_ir::IdVec;

use super::{
    addresses::Addresses,
    encode::{Encoder, Rm},
    listing::{Field, Inst, Listing, Location, Virtual},
    opcodes::{MOVDQU_LOAD, MOVDQU_STORE},
};

pub(super) struct Allocator<'a> {
    listing: &'a Listing,
    pub encoder: &'a mut Encoder,
    pub addresses: Addresses,
    homes: IdVec<Virtual, Option<Location>>,
    /// The positions in the body at which each vector is still to be read, soonest last.
    uses: IdVec<Virtual, Vec<usize>>,
    /// What each register holds. Those from `changing` on hold the same for the whole loop.
    holders: Vec<Option<Virtual>>,
    changing: usize,
    pub frame_slots: usize,
    /// The most registers that have held changing vectors at once.
    pub peak: usize,
}

fn inputs(inst: &Inst) -> impl Iterator<Item = Virtual> + '_ {
    inst.fields.iter().filter_map(|field| match *field {
        Field::In(value) | Field::InOrMemory(value) | Field::InOut(value, _) => Some(value),
        Field::Fixed(_) | Field::Out(_) | Field::Memory(_) => None,
    })
}

impl<'a> Allocator<'a> {
    pub(super) fn new(listing: &'a Listing, encoder: &'a mut Encoder) -> Self {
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
            addresses: Addresses::new(listing),
            frame_slots: 0,
            peak: 0,
        }
    }

    /// Writes code that a jump may lead to.
    pub(super) fn block(&mut self, insts: &[Inst]) {
        self.addresses.forget();
        self.holders[..self.changing].fill(None);
        insts.iter().for_each(|inst| self.instruction(*inst));
    }

    /// Puts the carried vectors and the most used invariants in the top registers, and makes sure that the
    /// other invariants are in memory.
    pub(super) fn prepare(&mut self, spare_registers: usize) {
        for &carried in &self.listing.carried {
            self.changing -= 1;
            self.holders[self.changing] = Some(carried);
        }
        let made = self
            .listing
            .before
            .iter()
            .map(|insts| match insts[insts.len() - 1].fields[0] {
                Field::Out(value) => (value, &insts[..]),
                _ => unreachable!("a broadcast ends with its result"),
            });
        let given = (self.listing.homes.iter())
            .filter(|(_, home)| matches!(home, Some(Location::Scalar(_) | Location::Constant(_))))
            .map(|(value, _)| (value, &[][..]));
        let mut invariants: Vec<_> = made.chain(given).collect();
        invariants.sort_by_key(|&(value, _)| Reverse(self.uses[value].len()));
        for (rank, (value, insts)) in invariants.into_iter().enumerate() {
            let stays = rank < spare_registers;
            let register = self.changing as u8 - 1;
            for inst in insts {
                let rm = match inst.fields[2] {
                    Field::Memory(place) => self.operand(place),
                    _ => Rm::Register(register),
                };
                self.encoder.vector(inst.opcode, register, 0, rm, None);
            }
            if let Some(place) = self.homes[value].filter(|_| stays) {
                self.load(register, place);
            }
            if stays {
                self.changing -= 1;
                self.holders[self.changing] = Some(value);
            } else if self.homes[value].is_none() {
                self.spill(register, value);
            }
        }
    }

    pub(super) fn operand(&mut self, place: Location) -> Rm {
        self.addresses.of(place, self.encoder)
    }

    fn load(&mut self, register: u8, place: Location) {
        let from = self.operand(place);
        self.encoder.vector(MOVDQU_LOAD, register, 0, from, None);
    }

    fn spill(&mut self, register: u8, value: Virtual) {
        let place = Location::Frame(self.frame_slots);
        self.frame_slots += 1;
        self.homes[value] = Some(place);
        let to = self.operand(place);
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
    fn stays_in_memory(&self, value: Virtual) -> Option<Location> {
        let home = self.homes[value].filter(|_| self.register_of(value).is_none())?;
        (!matches!(home, Location::Row(_)) || self.uses[value].len() == 1).then_some(home)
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
        let rm = memory.map_or(Rm::Register(numbers[2]), |place| self.operand(place));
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
