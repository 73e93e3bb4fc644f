//! Picks the instructions for each operation of a loop, on as many registers as it likes.

use foldhash::HashMap;
use pixgraph_ir::{Compare, Element, IdVec};

use super::{
    encode::{Opcode, Vectors},
    hoist,
    opcodes::*,
    slide::{self, Slides},
};
use crate::lanes::{Access, Bin, Kind, LaneCode, Op, Pick, Reg, Un, depth_first};

pixgraph_ir::id!(/** A vector that has no register yet. */ pub(super) Virtual, "v");

/// Memory that holds a whole vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// It moves along with the loop.
    Row(Access),
    /// The first element of a row.
    RowStart(Access),
    /// So many bytes into the window of a pick.
    Window(Pick, usize),
    Scalar(usize),
    /// A vector of this repeated byte, which is made before the loop.
    Bytes(u8),
    Frame(usize),
}

/// What stands in one operand field of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Field {
    /// A mask register, a part of the opcode, or 0 in a field that is not used.
    Fixed(u8),
    In(Virtual),
    /// An input that may stay in memory.
    InOrMemory(Virtual),
    Out(Virtual),
    /// The input is overwritten by the output.
    InOut(Virtual, Virtual),
    Memory(Place),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Inst {
    pub opcode: Opcode,
    /// `reg`, `vvvv`, `r/m`, and the register in the upper half of the immediate.
    pub fields: [Field; 4],
    pub immediate: Option<u8>,
    /// Whether `vvvv` and `r/m` may change places.
    pub commutes: bool,
}

#[derive(Default)]
pub(super) struct Listing {
    /// Runs once. Each result is then kept for the whole loop.
    pub before: Vec<Vec<Inst>>,
    /// Up to `loop_start`, it runs whenever the loop starts at a new pixel.
    pub body: Vec<Inst>,
    pub loop_start: usize,
    /// These have a register of their own, which keeps them from one vector to the next.
    pub carried: Vec<Virtual>,
    /// Where a vector can be read with no instruction of its own.
    pub homes: IdVec<Virtual, Option<Place>>,
}

impl Listing {
    /// Makes the stores of whole vectors bypass the cache. Their rows must then be aligned.
    pub(super) fn bypass_cache(&mut self) {
        let stores = self
            .body
            .iter_mut()
            .filter(|inst| inst.opcode == MOVDQU_STORE);
        stores.for_each(|inst| inst.opcode = MOVNTDQ);
    }
}

pub(super) fn lower(code: &LaneCode, vectors: Vectors) -> Listing {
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
        waits = waiting(code, &uses, |reg| {
            slides.of[reg].is_some() || kept.contains(&reg)
        });
    }
    let mut lowerer = Lowerer {
        code,
        vectors,
        lane: code.lane_bytes.ilog2() as usize,
        listing: Listing::default(),
        values: code.ops.map(|_| None),
        waits,
        uses,
        between: HashMap::default(),
        controls: HashMap::default(),
    };
    lowerer.prime(&slides, &hoisted);
    lowerer.steady(&slides, &hoisted);
    lowerer.listing
}

/// The operations that AVX-512 does with their reader: a comparison goes to a mask register just before
/// its blend, and a short product is added in the same instruction.
fn waiting(
    code: &LaneCode,
    uses: &IdVec<Reg, usize>,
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
            Op::Binary(Bin::Add, [a, b]) => [b, a].into_iter().find(is_product),
            _ => None,
        };
        joined.into_iter().for_each(|reg| joined_uses[reg] += 1);
    }
    let waits = |reg| uses[reg] > 0 && joined_uses[reg] == uses[reg] && !needs_register(reg);
    code.ops.ids().map(waits).collect()
}

use Field::{Fixed, In, InOrMemory, InOut, Memory, Out};

const NONE: Field = Fixed(0);
const K1: Field = Fixed(1);
/// The immediates of `CVTPS2PH` and `ROUNDPS`.
const TO_NEAREST: u8 = 0;
const DOWN_QUIETLY: u8 = 9;
/// The truth table of `if a { b } else { c }`.
const BIT_SELECT: u8 = 0xca;

struct Lowerer<'a> {
    code: &'a LaneCode,
    vectors: Vectors,
    /// 0, 1 or 2: the position of the lane width in the opcode arrays.
    lane: usize,
    listing: Listing,
    values: IdVec<Reg, Option<Virtual>>,
    uses: IdVec<Reg, usize>,
    waits: IdVec<Reg, bool>,
    /// Vectors that straddle two others, by those and the byte at which they start.
    between: HashMap<([Virtual; 2], usize), Virtual>,
    /// The shuffle controls of picks, by their offsets.
    controls: HashMap<Access, Virtual>,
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
            let turned = self.straddle(
                [self.value(carried.first); 2],
                carried.columns_apart * code.lane_bytes,
            );
            let kept = self.of_one(MOVDQU_LOAD, In(turned));
            self.listing.carried.push(kept);
        }
        for &reg in hoisted {
            let kept = self.of_one(MOVDQU_LOAD, In(self.value(reg)));
            self.listing.carried.push(kept);
            self.values[reg] = Some(kept);
        }
        let changing = order
            .into_iter()
            .filter(|reg| !code.ops[*reg].is_invariant() && !hoisted.contains(reg));
        changing.for_each(|reg| self.values[reg] = None);
        self.controls.clear();
        self.listing.loop_start = self.listing.body.len();
    }

    fn steady(&mut self, slides: &Slides, hoisted: &[Reg]) {
        let code = self.code;
        let stores: Vec<_> = code
            .ops
            .ids()
            .filter(|&reg| matches!(code.ops[reg], Op::Store(..)))
            .collect();
        let list_needs = |reg: Reg, needs: &mut Vec<Reg>| match slides.of[reg] {
            Some((number, _)) => needs.push(slides.carried[number].last),
            None if hoisted.contains(&reg) => {}
            None => needs.extend(code.ops[reg].operands()),
        };
        for reg in depth_first(code.ops.len(), &stores, list_needs) {
            let Some((number, columns)) = slides.of[reg] else {
                self.define(reg);
                continue;
            };
            let both = [
                self.listing.carried[number],
                self.value(slides.carried[number].last),
            ];
            self.values[reg] =
                Some(self.straddle(both, self.vectors.bytes() - columns * code.lane_bytes));
        }
        for (carried, kept) in slides.carried.iter().zip(self.listing.carried.clone()) {
            self.emit(
                MOVDQU_LOAD,
                [Out(kept), NONE, In(self.value(carried.last))],
                None,
            );
        }
    }

    fn define(&mut self, reg: Reg) {
        if !self.waits[reg] && self.values[reg].is_none() {
            self.values[reg] = self.op(self.code.ops[reg]);
        }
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
        self.values[reg].expect("operands come first")
    }

    fn at(&mut self, place: Place) -> Virtual {
        let known = self
            .listing
            .homes
            .iter()
            .find(|(_, home)| **home == Some(place));
        let known = known.map(|(value, _)| value);
        known.unwrap_or_else(|| self.listing.homes.push(Some(place)))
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
                Some(opcode) => self.of_one(opcode, Memory(Place::Row(access))),
                None => self.listing.homes.push(Some(Place::Row(access))),
            },
            Op::Pick(pick) => self.pick(pick),
            Op::Broadcast(access) => self.broadcast(access),
            Op::Scalar(number) => self.listing.homes.push(Some(Place::Scalar(number))),
            Op::Store(access, reg) => {
                self.store(access, self.value(reg));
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

    /// The position in `PMOVZX` and its like of the step between an element and a lane.
    fn step_from(&self, element: Element) -> Option<usize> {
        match (element.size(), self.code.lane_bytes) {
            (1, 2) => Some(0),
            (1, 4) => Some(1),
            (2, 4) => Some(2),
            _ => None,
        }
    }

    fn widening(&self, element: Element) -> Option<Opcode> {
        let step = self.step_from(element)?;
        Some(match element {
            Element::F16 => CVTPH2PS,
            _ if element.is_signed() => PMOVSX[step],
            _ => PMOVZX[step],
        })
    }

    fn pick(&mut self, pick: Pick) -> Virtual {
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

    fn broadcast(&mut self, access: Access) -> Virtual {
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

    fn store(&mut self, access: Access, mut value: Virtual) {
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
                }
                if step == 1 {
                    MOVQ_STORE
                } else {
                    MOVDQU_STORE_128
                }
            }
        };
        self.emit(opcode, [In(value), NONE, to], None);
    }

    fn shift(&mut self, direction: u8, bits: u32, a: Virtual) -> Virtual {
        let fields = |out| [Fixed(direction), Out(out), In(a)];
        let shifted = self.make(PSHIFT[self.lane], fields, Some(bits.min(64) as u8));
        if self.lane > 0 {
            return shifted;
        }
        // Bytes were shifted as words, so bits came in from their neighbours.
        let own_bits = self.at(Place::Bytes(match direction {
            SHIFT_LEFT => u8::MAX.unbounded_shl(bits),
            _ => u8::MAX.unbounded_shr(bits),
        }));
        self.commuting(PAND, shifted, own_bits)
    }

    fn unary(&mut self, op: Un, a: Virtual) -> Virtual {
        match op {
            Un::ShiftLeft(bits) => self.shift(SHIFT_LEFT, bits, a),
            Un::ShiftRight(Kind::Signed, bits) => self.shift(SHIFT_RIGHT_SIGNED, bits, a),
            Un::ShiftRight(_, bits) => self.shift(SHIFT_RIGHT, bits, a),
            Un::Abs => self.of_one(PABS[self.lane], InOrMemory(a)),
            Un::AddBytes => {
                let ones = self.at(Place::Bytes(1));
                self.ordered(PMADDUBSW, a, ones)
            }
            Un::Sqrt => self.of_one(SQRTPS, InOrMemory(a)),
            Un::Floor => self.make(ROUNDPS, |out| [Out(out), NONE, In(a)], Some(DOWN_QUIETLY)),
            Un::RoundToHalf => {
                let half = self.make(CVTPS2PH, |out| [In(a), NONE, Out(out)], Some(TO_NEAREST));
                self.of_one(CVTPH2PS, In(half))
            }
            Un::ToFloat(_) => self.of_one(CVTDQ2PS, InOrMemory(a)),
            Un::ToInt(_) => self.of_one(CVTPS2DQ, InOrMemory(a)),
        }
    }

    fn binary(&mut self, op: Bin, a: Virtual, b: Virtual) -> Virtual {
        let lane = self.lane;
        let opcode = match op {
            Bin::Compare(compare, kind) => return self.compare(compare, kind, a, b),
            Bin::Sub => return self.ordered(PSUB[lane], a, b),
            Bin::SubSaturated(Kind::Signed) => return self.ordered(PSUBS[lane], a, b),
            Bin::SubSaturated(_) => return self.ordered(PSUBUS[lane], a, b),
            Bin::Min(Kind::Float) => return self.ordered(MINPS, a, b),
            Bin::Max(Kind::Float) => return self.ordered(MAXPS, a, b),
            Bin::DotBytes => return self.ordered(PMADDUBSW, a, b),
            Bin::FloatSub => return self.ordered(SUBPS, a, b),
            Bin::FloatDiv => return self.ordered(DIVPS, a, b),
            Bin::Add => PADD[lane],
            Bin::Mul if lane == 1 => PMULLW,
            Bin::Mul => PMULLD,
            Bin::MulShort => PMADDWD,
            Bin::MulHigh(Kind::Signed) => PMULHW,
            Bin::MulHigh(_) => PMULHUW,
            Bin::AddSaturated(Kind::Signed) => PADDS[lane],
            Bin::AddSaturated(_) => PADDUS[lane],
            Bin::MulSaturated(_) => unreachable!("it needs 64-bit lanes"),
            Bin::Min(Kind::Signed) => PMINS[lane],
            Bin::Min(Kind::Unsigned) => PMINU[lane],
            Bin::Max(Kind::Signed) => PMAXS[lane],
            Bin::Max(Kind::Unsigned) => PMAXU[lane],
            Bin::And => PAND,
            Bin::Or => POR,
            Bin::Xor => PXOR,
            Bin::FloatAdd => ADDPS,
            Bin::FloatMul => MULPS,
        };
        self.commuting(opcode, a, b)
    }

    /// The instruction that takes its comparison from an immediate, and that immediate.
    fn predicate(&self, compare: Compare, kind: Kind) -> (Opcode, Option<u8>) {
        let (integer, quiet_float) = match compare {
            Compare::Equal => (0, 0),
            Compare::GreaterOrEqual => (5, 0x1d),
            Compare::Greater => (6, 0x1e),
        };
        match kind {
            Kind::Float => (CMPPS, Some(quiet_float)),
            Kind::Signed => (PCMP[self.lane], Some(integer)),
            Kind::Unsigned => (PCMPU[self.lane], Some(integer)),
        }
    }

    fn compare(&mut self, compare: Compare, kind: Kind, a: Virtual, b: Virtual) -> Virtual {
        let (lane, (opcode, predicate)) = (self.lane, self.predicate(compare, kind));
        if self.vectors == Vectors::Avx512 {
            self.emit(opcode, [K1, In(a), InOrMemory(b)], predicate);
            return self.of_one(PMOVM2[lane], K1);
        }
        match (compare, kind) {
            (_, Kind::Float) => {
                self.make(opcode, |out| [Out(out), In(a), InOrMemory(b)], predicate)
            }
            (Compare::Equal, _) => self.commuting(PCMPEQ[lane], a, b),
            (Compare::Greater, Kind::Signed) => self.ordered(PCMPGT[lane], a, b),
            (Compare::GreaterOrEqual, _) => {
                let larger = self.binary(Bin::Max(kind), a, b);
                self.commuting(PCMPEQ[lane], larger, a)
            }
            (Compare::Greater, _) => {
                let at_most = self.compare(Compare::GreaterOrEqual, kind, b, a);
                let ones = self.at(Place::Bytes(u8::MAX));
                self.commuting(PXOR, at_most, ones)
            }
        }
    }

    fn select(&mut self, mask: Reg, yes: Virtual, no: Virtual) -> Virtual {
        match (self.values[mask], self.code.ops[mask]) {
            (Some(mask), _) if self.vectors == Vectors::Avx512 => {
                let fields = |out| [InOut(mask, out), In(yes), InOrMemory(no)];
                self.make(PTERNLOGD, fields, Some(BIT_SELECT))
            }
            (Some(mask), _) => {
                let result =
                    self.make(PBLENDVB, |out| [Out(out), In(no), InOrMemory(yes)], Some(0));
                self.last().fields[3] = In(mask);
                result
            }
            (None, Op::Binary(Bin::Compare(compare, kind), [a, b])) => {
                let (opcode, predicate) = self.predicate(compare, kind);
                self.emit(
                    opcode,
                    [K1, In(self.value(a)), InOrMemory(self.value(b))],
                    predicate,
                );
                self.ordered(PBLENDM[self.lane], no, yes)
            }
            (None, _) => unreachable!("only comparisons wait"),
        }
    }

    /// The instruction overwrites an operand, so it takes one that nothing else needs.
    fn fma(&mut self, [a, b, c]: [Reg; 3]) -> Virtual {
        let spare = |reg: Reg| self.uses[reg] == 1 && !matches!(self.code.ops[reg], Op::Scalar(_));
        let (opcode, order) = match () {
            () if spare(c) => (FMADD231PS, [c, a, b]),
            () if spare(b) => (FMADD213PS, [b, a, c]),
            () => (FMADD213PS, [a, b, c]),
        };
        let [first, second, third] = order.map(|reg| self.value(reg));
        self.make(
            opcode,
            |out| [InOut(first, out), In(second), InOrMemory(third)],
            None,
        )
    }
}
