//! Turns the exact arithmetic of a body into operations on lanes of one width.

use foldhash::HashMap;
use pixgraph_ir::{
    Binary, Body, Compare, Element, Instr, Program, Range, Scalar, Type, Unary, ValueId,
};

use super::{
    Access, Bin, Kind, LaneCode, Op, Pick, Reg, Un, VECTOR_BYTES,
    inspect::{clamped_range, high_product, needlessly_clamped},
};

/// How a loop gets the value of a leaf.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Fetch {
    Each(Access),
    /// The sum of two bytes, with weights that are split in two at the `shift` that follows it.
    Weighed {
        taps: Pick,
        weights: [Access; 2],
        shift: u32,
    },
    /// The second or the first of two bytes.
    OfPick {
        taps: Pick,
        second: bool,
    },
    /// One element serves the whole row.
    Once(Access),
    /// The access covers pairs of elements, and this is the second or the first of each.
    OfPair {
        pairs: Access,
        second: bool,
    },
    /// The access covers 32-bit words, and this is the integer at one byte of each.
    OfWord {
        words: Access,
        byte: usize,
        element: Element,
    },
}

/// One number, repeated across the widest vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Splat(pub [u8; VECTOR_BYTES]);

/// The constants and uniforms of a loop.
pub(crate) type Scalars = Vec<Splat>;

/// Selects code for `values`, which are in the order of [`reachable`](super::reachable).
pub(crate) fn select(
    body: &Body,
    values: &[ValueId],
    lane_bytes: usize,
    fetches: &HashMap<ValueId, Fetch>,
    stores: &[(ValueId, Access)],
    program: &Program,
) -> (LaneCode, Scalars) {
    let mut selector = Selector {
        body,
        code: LaneCode {
            lane_bytes,
            rows: stores.iter().map(|(_, a)| a.row + 1).max().unwrap_or(0),
            ops: Default::default(),
        },
        scalars: Vec::new(),
        constants: HashMap::default(),
        known: HashMap::default(),
        regs: HashMap::default(),
    };
    for &value in values {
        let reg = match fetches.get(&value) {
            Some(&fetch) => selector.fetch(fetch),
            None => selector.compute(value, program),
        };
        selector.regs.insert(value, reg);
        for &(_, access) in stores.iter().filter(|(stored, _)| *stored == value) {
            selector.store(access, reg);
        }
    }
    (without_unused(selector.code), selector.scalars)
}

/// Drops what a shortcut made needless.
fn without_unused(code: LaneCode) -> LaneCode {
    let mut used = code.ops.map(|op| matches!(op, Op::Store(..)));
    for (reg, op) in code.ops.iter().rev() {
        if used[reg] {
            op.operands().iter().for_each(|&r| used[r] = true);
        }
    }
    let mut names: pixgraph_ir::IdVec<Reg, Reg> = code.ops.ids().collect();
    let mut ops = pixgraph_ir::IdVec::default();
    for (reg, &op) in code.ops.iter().filter(|&(reg, _)| used[reg]) {
        names[reg] = ops.push(op.renamed(|r| names[r]));
    }
    LaneCode { ops, ..code }
}

struct Selector<'a> {
    body: &'a Body,
    code: LaneCode,
    scalars: Scalars,
    constants: HashMap<u64, Reg>,
    known: HashMap<Op, Reg>,
    regs: HashMap<ValueId, Reg>,
}

impl Selector<'_> {
    fn push(&mut self, op: Op) -> Reg {
        *(self.known.entry(op)).or_insert_with(|| self.code.ops.push(op))
    }

    fn un(&mut self, op: Un, a: Reg) -> Reg {
        self.push(Op::Unary(op, a))
    }

    fn bin(&mut self, op: Bin, a: Reg, b: Reg) -> Reg {
        self.push(Op::Binary(op, [a, b]))
    }

    fn with(&mut self, op: Bin, a: Reg, constant: Scalar) -> Reg {
        let b = self.constant(constant);
        self.bin(op, a, b)
    }

    fn lane_bits(&self, value: Scalar) -> u64 {
        value.bits(Element::F32) & (u64::MAX >> (64 - 8 * self.code.lane_bytes))
    }

    fn uniform(&mut self, value: Scalar) -> Reg {
        let bytes = self.lane_bits(value).to_le_bytes();
        let lane = self.code.lane_bytes;
        self.scalars
            .push(Splat(std::array::from_fn(|i| bytes[i % lane])));
        self.push(Op::Scalar(self.scalars.len() - 1))
    }

    fn constant(&mut self, value: Scalar) -> Reg {
        let bits = self.lane_bits(value);
        let reg = (self.constants.get(&bits).copied()).unwrap_or_else(|| self.uniform(value));
        self.constants.insert(bits, reg);
        reg
    }

    fn is_constant(&self, reg: Reg, value: i128) -> bool {
        self.constants.get(&self.lane_bits(Scalar::Int(value))) == Some(&reg)
    }

    fn fits_signed(&self, range: Range) -> bool {
        let half = 1 << (8 * self.code.lane_bytes - 1);
        Range::new(-half, half - 1).contains(range)
    }

    /// Signed where both would do, since AVX2 compares only signed lanes.
    fn kind(&self, values: &[ValueId]) -> Kind {
        let mut ranges = values.iter().map(|&v| self.body.types[v].range());
        match ranges.try_fold(Range::point(0), |all, range| Some(all.union(range?))) {
            None => Kind::Float,
            Some(range) if self.fits_signed(range) => Kind::Signed,
            Some(_) => Kind::Unsigned,
        }
    }

    fn fetch(&mut self, fetch: Fetch) -> Reg {
        match fetch {
            Fetch::Each(access) => self.push(Op::Load(access)),
            Fetch::Weighed {
                taps,
                weights,
                shift,
            } => {
                let taps = self.push(Op::Pick(taps));
                let [upper, lower] = weights.map(|part| {
                    let part = self.push(Op::Load(part));
                    self.bin(Bin::DotBytes, taps, part)
                });
                let lower = self.un(Un::ShiftRight(Kind::Unsigned, shift), lower);
                self.bin(Bin::Add, upper, lower)
            }
            Fetch::OfPick { taps, second } => {
                let both = self.push(Op::Pick(taps));
                self.half(both, 8, second)
            }
            Fetch::Once(access) => self.push(Op::Broadcast(access)),
            Fetch::OfPair { pairs, second } => {
                let both = self.push(Op::Load(pairs));
                self.half(both, 4 * pairs.element.size() as u32, second)
            }
            Fetch::OfWord {
                words,
                byte,
                element,
            } => {
                let word = self.push(Op::Load(words));
                self.field(word, 8 * byte as u32, element)
            }
        }
    }

    /// The integer that starts at this bit of a 32-bit word.
    fn field(&mut self, word: Reg, start: u32, element: Element) -> Reg {
        let (bits, lane_bits) = (8 * element.size() as u32, 8 * self.code.lane_bytes as u32);
        if element.is_signed() {
            let top = self.un(Un::ShiftLeft(lane_bits - start - bits), word);
            return self.un(Un::ShiftRight(Kind::Signed, lane_bits - bits), top);
        }
        let low = match start {
            0 => word,
            _ => self.un(Un::ShiftRight(Kind::Unsigned, start), word),
        };
        match start + bits {
            32 => low,
            _ => self.half(low, bits, false),
        }
    }

    fn half(&mut self, pair: Reg, bits: u32, second: bool) -> Reg {
        match second {
            true => self.un(Un::ShiftRight(Kind::Unsigned, bits), pair),
            false => self.with(Bin::And, pair, Scalar::Int((1 << bits) - 1)),
        }
    }

    /// If this is a byte of a 16-bit lane: that lane, and whether it is the second byte.
    fn as_byte(&self, reg: Reg) -> Option<(Reg, bool)> {
        match self.code.ops[reg] {
            _ if self.code.lane_bytes != 2 => None,
            Op::Binary(Bin::And, [pair, mask]) if self.is_constant(mask, 0xff) => {
                Some((pair, false))
            }
            Op::Unary(Un::ShiftRight(Kind::Unsigned, 8), pair) => Some((pair, true)),
            _ => None,
        }
    }

    /// An operation on like bytes of two pairs is done on both bytes at once, and shared with the other.
    fn on_pairs(&mut self, op: Binary, a: Reg, b: Reg) -> Option<Reg> {
        let ((a, second), (b, also_second)) = (self.as_byte(a)?, self.as_byte(b)?);
        let mut bytewise = |op, a, b| self.push(Op::Bytewise(op, [a, b]));
        let (min, max) = (Bin::Min(Kind::Unsigned), Bin::Max(Kind::Unsigned));
        let both = match op {
            _ if second != also_second => return None,
            Binary::Min => bytewise(min, a, b),
            Binary::Max => bytewise(max, a, b),
            Binary::AddSaturated(Element::U8) => bytewise(Bin::AddSaturated(Kind::Unsigned), a, b),
            Binary::SubSaturated(Element::U8) => bytewise(Bin::SubSaturated(Kind::Unsigned), a, b),
            Binary::AbsDiff => {
                let (larger, smaller) = (bytewise(max, a, b), bytewise(min, a, b));
                bytewise(Bin::Sub, larger, smaller)
            }
            _ => return None,
        };
        Some(self.half(both, 8, second))
    }

    fn store(&mut self, access: Access, reg: Reg) {
        let reg = match self.code.ops[reg] {
            // The store rounds in the same way.
            Op::Unary(Un::RoundToHalf, unrounded) if access.element == Element::F16 => unrounded,
            _ => reg,
        };
        self.push(Op::Store(access, reg));
    }

    fn compute(&mut self, value: ValueId, program: &Program) -> Reg {
        if let Some((factors, shift)) = high_product(self.body, value) {
            return self.high_product(value, factors, shift);
        }
        if let Some(unchanged) = needlessly_clamped(self.body, value) {
            return self.regs[&unchanged];
        }
        let regs = |values: [ValueId; 3]| values.map(|v| self.regs[&v]);
        match self.body.instrs[value] {
            Instr::Const(constant) => self.constant(constant),
            Instr::Uniform(uniform) => self.uniform(program.uniforms[uniform].value),
            Instr::Unary(op, a) => self.unary(op, a),
            Instr::Binary(op, both) if self.body.types[value] == Type::Float => {
                self.float(op, both)
            }
            Instr::Binary(op, both) => self.integer(op, both),
            Instr::Compare(op, [a, b]) => self.bin(
                Bin::Compare(op, self.kind(&[a, b])),
                self.regs[&a],
                self.regs[&b],
            ),
            Instr::Select(three) => self.select(regs(three)),
            Instr::Fma(three) => self.push(Op::Fma(regs(three))),
            Instr::Position(_) | Instr::Along(..) => unreachable!("leaves are fetched"),
            Instr::Read(_) | Instr::Taps(_) | Instr::Gather(_) => {
                unreachable!("leaves are fetched")
            }
        }
    }

    fn select(&mut self, [mask, yes, no]: [Reg; 3]) -> Reg {
        let (always, never) = (self.is_constant(yes, -1), self.is_constant(no, 0));
        match self.code.ops[mask] {
            _ if always && never => mask,
            Op::Binary(Bin::Xor, [opposite, ones]) if self.is_constant(ones, -1) => {
                self.select([opposite, no, yes])
            }
            Op::Binary(Bin::Compare(..), _) => self.push(Op::Select([mask, yes, no])),
            _ if never => self.bin(Bin::And, mask, yes),
            _ => self.push(Op::Select([mask, yes, no])),
        }
    }

    fn shift_right(&mut self, reg: Reg, result: ValueId, bits: u32) -> Reg {
        let negative = self.body.types[result].range().is_some_and(|r| r.min < 0);
        let kind = if negative {
            Kind::Signed
        } else {
            Kind::Unsigned
        };
        match bits {
            0 => reg,
            _ => self.un(Un::ShiftRight(kind, bits), reg),
        }
    }

    fn high_product(&mut self, value: ValueId, factors: [ValueId; 2], shift: u32) -> Reg {
        if self.code.lane_bytes > 2 {
            let product = self.integer(Binary::Mul, factors);
            return self.shift_right(product, value, shift);
        }
        let [a, b] = factors.map(|v| self.regs[&v]);
        let high = self.bin(Bin::MulHigh(self.kind(&factors)), a, b);
        self.shift_right(high, value, shift - 16)
    }

    fn unary(&mut self, op: Unary, value: ValueId) -> Reg {
        let a = self.regs[&value];
        match op {
            Unary::Not => self.with(Bin::Xor, a, Scalar::Int(-1)),
            Unary::Negate => self.with(Bin::Xor, a, Scalar::Float(-0.0)),
            Unary::Abs => self.with(Bin::And, a, Scalar::Int(i32::MAX.into())),
            Unary::Sqrt => self.un(Un::Sqrt, a),
            Unary::Floor => self.un(Un::Floor, a),
            Unary::RoundToHalf => self.un(Un::RoundToHalf, a),
            Unary::ToFloat => self.un(Un::ToFloat(self.kind(&[value])), a),
            Unary::ToInt(element) if self.is_within(value, element) => {
                self.un(Un::ToInt(Kind::Signed), a)
            }
            Unary::ToInt(element) => self.round_to(element, a),
            Unary::ShiftLeft(1) => self.bin(Bin::Add, a, a),
            Unary::ShiftLeft(bits) => self.un(Un::ShiftLeft(bits), a),
            Unary::ShiftRight(bits) => self.shift_right(a, value, bits),
        }
    }

    /// Whether a float has been clamped to constants that this type, and I32, hold.
    fn is_within(&self, value: ValueId, element: Element) -> bool {
        clamped_range(self.body, value)
            .is_some_and(|range| range.fits(element) && range.fits(Element::I32))
    }

    fn round_to(&mut self, element: Element, a: Reg) -> Reg {
        let Range { min, max } = Range::of(element);
        if self.code.lane_bytes == 8 {
            let rounded = self.un(Un::ToInt(sign_of(element)), a);
            return self.clamp(rounded, element, sign_of(element));
        }
        // `Max` gives its second operand for NaN, which is right only where that is 0.
        let mut number = a;
        if element.is_signed() {
            let ordered = self.bin(Bin::Compare(Compare::Equal, Kind::Float), a, a);
            number = self.bin(Bin::And, ordered, a);
        }
        let top = Scalar::Float((max as f32).min(2_147_483_520.0)); // the last F32 below 2^31
        let floored = self.with(Bin::Max(Kind::Float), number, Scalar::Float(min as f32));
        let clamped = self.with(Bin::Min(Kind::Float), floored, top);
        let rounded = self.un(Un::ToInt(Kind::Signed), clamped);
        if element != Element::I32 {
            return rounded;
        }
        let above = self.with(Bin::Compare(Compare::Greater, Kind::Float), a, top);
        let most = self.constant(Scalar::Int(max));
        self.push(Op::Select([above, most, rounded]))
    }

    fn clamp(&mut self, a: Reg, element: Element, kind: Kind) -> Reg {
        let Range { min, max } = Range::of(element);
        let floored = self.with(Bin::Max(kind), a, Scalar::Int(min));
        self.with(Bin::Min(kind), floored, Scalar::Int(max))
    }

    fn float(&mut self, op: Binary, [a, b]: [ValueId; 2]) -> Reg {
        let op = match op {
            Binary::Add => Bin::FloatAdd,
            Binary::Sub => Bin::FloatSub,
            Binary::Mul => Bin::FloatMul,
            Binary::Div => Bin::FloatDiv,
            Binary::Min => Bin::Min(Kind::Float),
            Binary::Max => Bin::Max(Kind::Float),
            _ => unreachable!("{op:?} takes no floats"),
        };
        self.bin(op, self.regs[&a], self.regs[&b])
    }

    fn integer(&mut self, op: Binary, values: [ValueId; 2]) -> Reg {
        let [a, b] = values.map(|v| self.regs[&v]);
        let ranges = values.map(|v| self.body.types[v].range().unwrap_or(Range::point(0)));
        if let Some(result) = self.on_pairs(op, a, b) {
            return result;
        }
        let lane = self.code.lane_bytes;
        let op = match op {
            Binary::Add => return self.add(a, b),
            Binary::Sub => Bin::Sub,
            Binary::Mul => return self.multiply([a, b], ranges),
            Binary::Div => unreachable!("`Div` takes floats"),
            Binary::Min => Bin::Min(self.kind(&values)),
            Binary::Max => Bin::Max(self.kind(&values)),
            Binary::AbsDiff => return self.abs_diff([a, b], ranges, self.kind(&values)),
            Binary::And => Bin::And,
            Binary::Or => Bin::Or,
            Binary::Xor => Bin::Xor,
            Binary::AddSaturated(e) if e.size() == lane => Bin::AddSaturated(sign_of(e)),
            Binary::SubSaturated(e) if e.size() == lane => Bin::SubSaturated(sign_of(e)),
            Binary::MulSaturated(e) => Bin::MulSaturated(sign_of(e)),
            Binary::AddSaturated(element) | Binary::SubSaturated(element) => {
                let adds = matches!(op, Binary::AddSaturated(_));
                let exact = self.bin(if adds { Bin::Add } else { Bin::Sub }, a, b);
                return self.clamp(exact, element, Kind::Signed);
            }
        };
        self.bin(op, a, b)
    }

    /// A product, by the quicker instruction for 16-bit factors where that serves.
    fn multiply(&mut self, factors: [Reg; 2], ranges: [Range; 2]) -> Reg {
        if self.code.lane_bytes != 4 || !ranges.iter().all(|range| range.fits(Element::I16)) {
            return self.push(Op::Binary(Bin::Mul, factors));
        }
        if ranges.iter().any(|range| range.min >= 0) {
            return self.push(Op::Binary(Bin::MulShort, factors));
        }
        // A factor that is loaded can come with zeros in place of its sign.
        let unsigned = factors.map(|reg| match self.code.ops[reg] {
            Op::Load(access) if access.element == Element::I16 => self.push(Op::Load(Access {
                element: Element::U16,
                ..access
            })),
            _ => reg,
        });
        self.push(Op::Binary(
            if unsigned == factors {
                Bin::Mul
            } else {
                Bin::MulShort
            },
            unsigned,
        ))
    }

    /// A sum, with the two bytes of one pair added in one operation where they meet.
    fn add(&mut self, a: Reg, b: Reg) -> Reg {
        if let Some(pair) = self.halves_of(a, b) {
            return self.un(Un::AddBytes, pair);
        }
        if let Op::Binary(Bin::Add, [rest, last]) = self.code.ops[a]
            && let Some(pair) = self.halves_of(last, b)
        {
            let sum = self.un(Un::AddBytes, pair);
            return self.bin(Bin::Add, rest, sum);
        }
        self.bin(Bin::Add, a, b)
    }

    fn halves_of(&self, a: Reg, b: Reg) -> Option<Reg> {
        let ((pair, second), other) = (self.as_byte(a)?, self.as_byte(b)?);
        (other == (pair, !second)).then_some(pair)
    }

    fn abs_diff(&mut self, [a, b]: [Reg; 2], [x, y]: [Range; 2], kind: Kind) -> Reg {
        if self.fits_signed(Range::new(x.min - y.max, x.max - y.min)) {
            let difference = if self.is_constant(b, 0) {
                a
            } else {
                self.bin(Bin::Sub, a, b)
            };
            return self.un(Un::Abs, difference);
        }
        let (larger, smaller) = (
            self.bin(Bin::Max(kind), a, b),
            self.bin(Bin::Min(kind), a, b),
        );
        self.bin(Bin::Sub, larger, smaller)
    }
}

fn sign_of(element: Element) -> Kind {
    if element.is_signed() {
        Kind::Signed
    } else {
        Kind::Unsigned
    }
}
