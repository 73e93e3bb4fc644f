//! Picks the instructions for each operation of a loop, on as many registers as it likes.

mod arithmetic;
mod channels;
mod memory;

use foldhash::HashMap;
use pixgraph_ir::IdVec;

use super::{
    Unroll,
    encode::{Opcode, Vectors},
    hoist,
    listing::{Field, Inst, Listing, Location, Virtual},
    opcodes::*,
    slide::{self, Slides},
};
use crate::lanes::{Access, Bin, LaneCode, Op, Reg, depth_first};

pub(super) fn lower(code: &LaneCode, unroll: Unroll) -> Listing {
    let Unroll {
        vectors,
        has_vbmi,
        factor,
    } = unroll;
    let slides = slide::find(code, vectors.bytes() / code.lane_bytes);
    let hoisted = hoist::find(
        code,
        (vectors.registers() / 4).saturating_sub(slides.carried.len()),
    );
    let mut uses = code.ops.map(|_| 0);
    let operands = code.ops.values().iter().flat_map(Op::operands);
    operands.for_each(|&reg| uses[reg] += 1);
    let mut waits = code.ops.map(|_| false);
    if vectors == Vectors::Avx512 {
        let kept = slides
            .carried
            .iter()
            .flat_map(|carried| [carried.first, carried.last]);
        let kept: Vec<_> = kept.chain(hoisted.iter().copied()).collect();
        waits = waiting(code, &uses, has_vbmi, |reg| {
            slides.of[reg].is_some() || kept.contains(&reg)
        });
    }
    let mut lowerer = Lowerer {
        code,
        vectors,
        has_vbmi,
        lane: code.lane_bytes.ilog2() as usize,
        listing: Listing::default(),
        values: vec![code.ops.map(|_| None); factor],
        waits,
        uses,
        between: HashMap::default(),
        windows: HashMap::default(),
        vector: 0,
    };
    lowerer.prepare_channels();
    lowerer.prime(&slides, &hoisted);
    lowerer.steady(&slides, &hoisted);
    lowerer.listing
}

/// The operations that AVX-512 does with their reader: a comparison goes to a mask register just before
/// its blend, and with VNNI a short product is added in the same instruction.
fn waiting(
    code: &LaneCode,
    uses: &IdVec<Reg, usize>,
    has_vnni: bool,
    needs_register: impl Fn(Reg) -> bool,
) -> IdVec<Reg, bool> {
    let mut joined_uses = code.ops.map(|_| 0);
    let is_product =
        |&reg: &Reg| matches!(code.ops[reg], Op::Binary(Bin::MulShort, _)) && uses[reg] == 1;
    for op in code.ops.values() {
        let joined = match *op {
            Op::Select([mask, ..]) => {
                matches!(code.ops[mask], Op::Binary(Bin::Compare(..), _)).then_some(mask)
            }
            Op::Binary(Bin::Add, [a, b]) if has_vnni => [b, a].into_iter().find(is_product),
            _ => None,
        };
        joined.into_iter().for_each(|reg| joined_uses[reg] += 1);
    }
    let waits = |reg| uses[reg] > 0 && joined_uses[reg] == uses[reg] && !needs_register(reg);
    code.ops.ids().map(waits).collect()
}

use Field::{Fixed, In, InOrMemory, InOut, Memory, Out};

const NONE: Field = Fixed(0);
/// An immediate of `CVTPS2PH`.
const TO_NEAREST: u8 = 0;

struct Lowerer<'a> {
    code: &'a LaneCode,
    vectors: Vectors,
    has_vbmi: bool,
    /// 0, 1 or 2: the position of the lane width in the opcode arrays.
    lane: usize,
    listing: Listing,
    /// For each vector of an iteration.
    values: Vec<IdVec<Reg, Option<Virtual>>>,
    uses: IdVec<Reg, usize>,
    /// The operations that are emitted together with their reader: see [`waiting`].
    waits: IdVec<Reg, bool>,
    /// Vectors that straddle two others, by those and the byte at which they start.
    between: HashMap<([Virtual; 2], usize), Virtual>,
    /// What the channels of some pixels are taken from, by the access and the vector of the iteration.
    windows: HashMap<(Access, usize), Vec<Virtual>>,
    /// The vector of the iteration that is being lowered.
    vector: usize,
}

impl Lowerer<'_> {
    /// Gives each carried value what the vector before the first would have left in its last lanes,
    /// and computes the values that are `hoisted` out of the loop.
    fn prime(&mut self, slides: &Slides, hoisted: &[Reg]) {
        let code = self.code;
        let firsts = slides.carried.iter().map(|carried| carried.first);
        let firsts: Vec<_> = firsts.chain(hoisted.iter().copied()).collect();
        let order = depth_first(code.ops.len(), &firsts, |reg, needs| {
            needs.extend(code.ops[reg].operands())
        });
        order.iter().for_each(|&reg| self.define(reg));
        for carried in &slides.carried {
            let rotated = self.straddle(
                [self.value(carried.first); 2],
                carried.columns_apart * code.lane_bytes,
            );
            let kept = self.of_one(MOVDQU_LOAD, In(rotated));
            self.listing.carried.push(kept);
        }
        for &reg in hoisted {
            let kept = self.of_one(MOVDQU_LOAD, In(self.value(reg)));
            self.listing.carried.push(kept);
            self.fix(reg, kept);
        }
        let changing = order
            .into_iter()
            .filter(|reg| !code.ops[*reg].is_invariant() && !hoisted.contains(reg));
        changing.for_each(|reg| self.values[0][reg] = None);
        self.windows.clear();
        self.listing.loop_start = self.listing.body.len();
    }

    fn steady(&mut self, slides: &Slides, hoisted: &[Reg]) {
        let code = self.code;
        let stores: Vec<_> = code
            .ops
            .ids()
            .filter(|&reg| code.ops[reg].is_store())
            .collect();
        let list_needs = |reg: Reg, needs: &mut Vec<Reg>| match slides.of[reg] {
            Some((number, _)) => needs.push(slides.carried[number].last),
            None if hoisted.contains(&reg) => {}
            None => needs.extend(code.ops[reg].operands()),
        };
        let order = depth_first(code.ops.len(), &stores, list_needs);
        for vector in 0..self.values.len() {
            self.vector = vector;
            for &reg in &order {
                match slides.of[reg] {
                    Some(slide) => self.slide(reg, slide, slides),
                    None => self.define(reg),
                }
            }
        }
        for (carried, kept) in slides.carried.iter().zip(self.listing.carried.clone()) {
            self.emit(
                MOVDQU_LOAD,
                [Out(kept), NONE, In(self.value(carried.last))],
                None,
            );
        }
    }

    /// Defines `reg` as carried value `number`, some `columns` to the left of where that is computed. The lanes
    /// that it lacks come from the vector before.
    fn slide(&mut self, reg: Reg, (number, columns): (usize, usize), slides: &Slides) {
        let last = slides.carried[number].last;
        let before = match self.vector.checked_sub(1) {
            Some(before) => self.values[before][last].expect("the first vector comes first"),
            None => self.listing.carried[number],
        };
        let bytes = self.vectors.bytes() - columns * self.code.lane_bytes;
        self.values[self.vector][reg] = Some(self.straddle([before, self.value(last)], bytes));
    }

    fn define(&mut self, reg: Reg) {
        if !self.waits[reg] && self.values[self.vector][reg].is_none() {
            let op = self.code.ops[reg];
            match self.op(op) {
                Some(value) if op.is_invariant() => self.fix(reg, value),
                value => self.values[self.vector][reg] = value,
            }
        }
    }

    /// Sets a value that is the same for every vector.
    fn fix(&mut self, reg: Reg, value: Virtual) {
        (self.values.iter_mut()).for_each(|values| values[reg] = Some(value));
    }

    /// The vector that starts so many `bytes` into `low`, and goes on in `high`.
    fn straddle(&mut self, both @ [low, high]: [Virtual; 2], bytes: usize) -> Virtual {
        let (opcode, [first, second], immediate) = match (self.vectors, bytes) {
            (_, 0) => return low,
            _ if bytes == self.vectors.bytes() => return high,
            _ if self.between.contains_key(&(both, bytes)) => return self.between[&(both, bytes)],
            (Vectors::Avx512, _) if bytes.is_multiple_of(4) => (ALIGND, [high, low], bytes / 4),
            (Vectors::Avx2, 16) => (PERM2I128, [low, high], 0x21),
            // This one works within each 16 bytes.
            _ => (
                PALIGNR,
                [16, 0].map(|more| self.straddle(both, bytes / 16 * 16 + more)),
                bytes % 16,
            ),
        };
        let result = self.make(
            opcode,
            |out| [Out(out), In(first), In(second)],
            Some(immediate as u8),
        );
        self.between.insert((both, bytes), result);
        result
    }

    fn value(&self, reg: Reg) -> Virtual {
        self.values[self.vector][reg].expect("operands come first")
    }

    fn at(&mut self, place: Location) -> Virtual {
        let known = self
            .listing
            .homes
            .iter()
            .find(|(_, home)| **home == Some(place));
        let known = known.map(|(value, _)| value);
        known.unwrap_or_else(|| self.listing.homes.push(Some(place)))
    }

    /// A vector that has this byte at each position.
    fn constant(&mut self, byte: impl Fn(usize) -> u8) -> Virtual {
        let (bytes, known) = (
            std::array::from_fn(|n| byte(n % self.vectors.bytes())),
            &mut self.listing.constants,
        );
        let number = known
            .iter()
            .position(|other| *other == bytes)
            .unwrap_or(known.len());
        if number == known.len() {
            known.push(bytes);
        }
        self.at(Location::Constant(number))
    }

    fn repeated(&mut self, byte: u8) -> Virtual {
        self.constant(|_| byte)
    }

    fn emit(&mut self, opcode: Opcode, [reg, extra, rm]: [Field; 3], immediate: Option<u8>) {
        self.listing.body.push(Inst {
            opcode,
            fields: [reg, extra, rm, NONE],
            immediate,
            commutes: false,
        });
    }

    fn last(&mut self) -> &mut Inst {
        self.listing.body.last_mut().expect("one was just emitted")
    }

    fn make(
        &mut self,
        opcode: Opcode,
        fields: impl FnOnce(Virtual) -> [Field; 3],
        immediate: Option<u8>,
    ) -> Virtual {
        let result = self.listing.homes.push(None);
        self.emit(opcode, fields(result), immediate);
        result
    }

    fn of_one(&mut self, opcode: Opcode, a: Field) -> Virtual {
        self.make(opcode, |out| [Out(out), NONE, a], None)
    }

    fn ordered(&mut self, opcode: Opcode, a: Virtual, b: Virtual) -> Virtual {
        self.make(opcode, |out| [Out(out), In(a), InOrMemory(b)], None)
    }

    fn commuting(&mut self, opcode: Opcode, a: Virtual, b: Virtual) -> Virtual {
        let result = self.ordered(opcode, a, b);
        self.last().commutes = true;
        result
    }

    fn op(&mut self, op: Op) -> Option<Virtual> {
        Some(match op {
            Op::Load(access) => match self.widening(access.element) {
                Some(opcode) => self.of_one(opcode, Memory(self.row(access))),
                None => self.listing.homes.push(Some(self.row(access))),
            },
            Op::LoadChannel(access, channel) => self.load_channel(access, channel),
            Op::StoreChannels(access, ..) => {
                self.store_channels(access, op.operands());
                return None;
            }
            Op::Broadcast(access) => self.broadcast(access),
            Op::Scalar(number) => self.listing.homes.push(Some(Location::Scalar(number))),
            Op::Store(access, reg) => {
                self.store(access, reg);
                return None;
            }
            Op::Unary(op, a) => self.unary(op, self.value(a)),
            Op::Binary(Bin::Add, [product, sum] | [sum, product]) if self.waits[product] => {
                let [a, b] = [0, 1].map(|n| self.value(self.code.ops[product].operands()[n]));
                let sum = self.value(sum);
                self.make(PDPWSSD, |out| [InOut(sum, out), In(a), InOrMemory(b)], None)
            }
            Op::Binary(op, [a, b]) => self.binary(op, self.value(a), self.value(b)),
            Op::Bytewise(op, [a, b]) => {
                let lane = std::mem::replace(&mut self.lane, 0);
                let result = self.binary(op, self.value(a), self.value(b));
                self.lane = lane;
                result
            }
            Op::Select([mask, yes, no]) => self.select(mask, self.value(yes), self.value(no)),
            Op::Fma(three) => self.fma(three),
        })
    }
}
