//! Turns the exact arithmetic of a body into operations on lanes of one width.

mod fetch;
mod floats;
mod integers;

pub(crate) use fetch::Fetch;
use foldhash::HashMap;
use pixgraph_ir::{Body, Element, Instr, Program, Range, Scalar, Type, Unary, UniformId, ValueId};

use super::{
    Access, Bin, Kind, LaneCode, Op, Reg, Un, VECTOR_BYTES, bounds::needlessly_clamped,
    inspect::high_product,
};

/// One number, repeated across the widest vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Splat(pub [u64; VECTOR_BYTES / 8]);

/// Where one of a loop's scalars comes from.
#[derive(Clone, Copy)]
pub(crate) enum ScalarSource {
    Constant(Scalar),
    Uniform(UniformId),
}

impl ScalarSource {
    pub(crate) fn splat(self, lane_bytes: usize, program: &Program) -> Splat {
        let value = match self {
            Self::Constant(value) => value,
            Self::Uniform(uniform) => program.uniforms[uniform].value,
        };
        let mask = lane_mask(lane_bytes);
        // The quotient has a 1 at the start of each lane.
        Splat([(value.bits(Element::F32) & mask) * (u64::MAX / mask); _])
    }
}

fn lane_mask(lane_bytes: usize) -> u64 {
    u64::MAX >> (64 - 8 * lane_bytes)
}

/// Selects code for `values`, which are in the order of [`reachable`](super::reachable).
pub(crate) fn select(
    body: &Body,
    values: &[ValueId],
    lane_bytes: usize,
    fetches: &HashMap<ValueId, Fetch>,
    stores: &[(ValueId, Access)],
) -> (LaneCode, Vec<ScalarSource>) {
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
            None => selector.compute(value),
        };
        selector.regs.insert(value, reg);
        for &(_, access) in stores.iter().filter(|(stored, _)| *stored == value) {
            selector.store(access, value);
        }
    }
    (selector.code.without_unused(), selector.scalars)
}

struct Selector<'a> {
    body: &'a Body,
    code: LaneCode,
    scalars: Vec<ScalarSource>,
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
        value.bits(Element::F32) & lane_mask(self.code.lane_bytes)
    }

    fn scalar(&mut self, source: ScalarSource) -> Reg {
        self.scalars.push(source);
        self.push(Op::Scalar(self.scalars.len() - 1))
    }

    fn constant(&mut self, value: Scalar) -> Reg {
        let bits = self.lane_bits(value);
        let reg = (self.constants.get(&bits).copied())
            .unwrap_or_else(|| self.scalar(ScalarSource::Constant(value)));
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

    fn store(&mut self, access: Access, value: ValueId) {
        let reg = self.regs[&value];
        let reg = match self.code.ops[reg] {
            // The store rounds in the same way.
            Op::Unary(Un::RoundToHalf, unrounded) if access.element == Element::F16 => unrounded,
            _ if access.element == Element::U8 => self.saturating(value).unwrap_or(reg),
            _ => reg,
        };
        self.push(Op::Store(access, reg));
    }

    fn compute(&mut self, value: ValueId) -> Reg {
        if let Some((factors, shift)) = high_product(self.body, value) {
            return self.high_product(value, factors, shift);
        }
        if let Some(unchanged) = needlessly_clamped(self.body, value) {
            return self.regs[&unchanged];
        }
        let regs = |values: [ValueId; 3]| values.map(|v| self.regs[&v]);
        match self.body.instrs[value] {
            Instr::Const(constant) => self.constant(constant),
            Instr::Uniform(uniform) => self.scalar(ScalarSource::Uniform(uniform)),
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
            Instr::Position(_)
            | Instr::Along(..)
            | Instr::Read(_)
            | Instr::Taps(_)
            | Instr::Gather(_) => {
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

    fn unary(&mut self, op: Unary, value: ValueId) -> Reg {
        let a = self.regs[&value];
        match op {
            Unary::Not => self.with(Bin::Xor, a, Scalar::Int(-1)),
            Unary::Negate => self.with(Bin::Xor, a, Scalar::Float(-0.0)),
            Unary::Abs => self.with(Bin::And, a, Scalar::Int(i32::MAX.into())),
            Unary::Sqrt => self.un(Un::Sqrt, a),
            Unary::Floor => self.un(Un::Floor, a),
            Unary::RoundToHalf => self.un(Un::RoundToHalf, a),
            Unary::ToFloat => self.float_of(a, self.kind(&[value])),
            Unary::ToInt(element) if self.is_within(value, element) => {
                self.un(Un::ToInt(Kind::Signed), a)
            }
            Unary::ToInt(element) => self.round_to(element, a),
            // In a wider lane, a float has any bits above its own.
            Unary::Bits if self.code.lane_bytes > 4 => {
                self.with(Bin::And, a, Scalar::Int(u32::MAX.into()))
            }
            Unary::Bits | Unary::FloatOfBits => a,
            Unary::ShiftLeft(1) => self.bin(Bin::Add, a, a),
            Unary::ShiftLeft(bits) => self.un(Un::ShiftLeft(bits), a),
            Unary::ShiftRight(bits) => (self.rounding_shift(a, value, bits))
                .unwrap_or_else(|| self.shift_right(a, value, bits)),
        }
    }
}

fn sign_of(element: Element) -> Kind {
    if element.is_signed() {
        Kind::Signed
    } else {
        Kind::Unsigned
    }
}
