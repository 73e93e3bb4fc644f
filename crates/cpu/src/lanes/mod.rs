//! Loops over a row in which every value has the same lane width.
//!
//! One width keeps every value in one register, with no shuffles between them. Loads widen and stores
//! narrow. A [`LaneCode`] runs as machine code where there is a generator for it, and else on the
//! portable [`Tape`].

mod bounds;
mod inspect;
mod select;
mod tape;

use std::fmt;

#[cfg(target_arch = "x86_64")]
pub(crate) use inspect::depth_first;
pub(crate) use inspect::{Finish, Leaf, is_paired, lane_bytes, leaf, reachable};
use pixgraph_ir::{Compare, Element, IdVec};
pub(crate) use select::{Fetch, ScalarSource, Splat, select};
pub(crate) use tape::Tape;

pixgraph_ir::id!(/** The result of an [`Op`]. */ pub(crate) Reg, "r");

/// The bytes of the widest vector. Scalars are repeated to this length, and memory is aligned to it.
pub(crate) const VECTOR_BYTES: usize = 64;

/// How many values machine code can carry from one vector to the next.
pub(crate) const MOST_CARRIED: usize = 6;

/// The memory that a loop is called with.
#[derive(Clone, Copy)]
pub(crate) struct Call<'a> {
    /// The pointers for one row of the image, or for several, one after another.
    pub rows: &'a [*mut u8],
    pub scalars: &'a [Splat],
    /// Working memory, for the values that are not in registers.
    pub frame: *mut u8,
}

/// Elements in one of the loop's rows. Pixel `i` is at `offset_bytes + i * element.size()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Access {
    pub row: usize,
    pub element: Element,
    pub offset_bytes: usize,
}

/// One of the three or four bytes of each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Channel {
    pub number: u8,
    pub of: u8,
}

/// How the bits of a lane are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    Unsigned,
    Signed,
    /// An F32 in the low 32 bits.
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Un {
    ShiftLeft(u32),
    ShiftRight(Kind, u32),
    /// Of a signed integer.
    Abs,
    /// The sum of the two unsigned bytes of a 16-bit lane.
    AddBytes,
    /// Clamps a signed lane to U8. Only a store reads it, which does most of the work.
    ToByte {
        can_be_negative: bool,
    },
    Sqrt,
    Floor,
    RoundToHalf,
    ToFloat(Kind),
    /// Rounds to even. In 64-bit lanes it saturates and NaN is 0; narrower ones need a value in range.
    ToInt(Kind),
}

/// Integer operations wrap. Value ranges have shown that this is exact.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Bin {
    Add,
    Sub,
    Mul,
    /// In 32-bit lanes, the product of the lower halves as I16. The upper half of one operand is 0.
    MulShort,
    /// In 16-bit lanes, the signed product over 2^15, rounded half up.
    MulRounded,
    /// The upper half of the product, in 16-bit lanes.
    MulHigh(Kind),
    AddSaturated(Kind),
    SubSaturated(Kind),
    MulSaturated(Kind),
    Min(Kind),
    Max(Kind),
    And,
    Or,
    Xor,
    /// Gives a mask: all ones or all zeros.
    Compare(Compare, Kind),
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Op {
    Load(Access),
    /// A `Load` from one channel of an interleaved row, as if the others were not there. The elements are
    /// unsigned. A lane is four times as wide as an element; with three channels it may also be twice as wide.
    LoadChannel(Access, Channel),
    /// The access's first element, in every lane.
    Broadcast(Access),
    /// An entry of the loop's scalars.
    Scalar(usize),
    Store(Access, Reg),
    /// Stores registers as the channels of a pixel, each clamped from a signed 32-bit lane to U8. The last field
    /// is the number of channels, 3 or 4.
    StoreChannels(Access, [Reg; 4], u8),
    Unary(Un, Reg),
    Binary(Bin, [Reg; 2]),
    /// On each byte alone, whatever the lane width is.
    Bytewise(Bin, [Reg; 2]),
    /// A mask, the value where it is set, and the value elsewhere.
    Select([Reg; 3]),
    Fma([Reg; 3]),
}

impl Op {
    /// Whether its result is the same for the whole row.
    pub(crate) fn is_invariant(&self) -> bool {
        matches!(self, Self::Scalar(_) | Self::Broadcast(_))
    }

    pub(crate) fn is_store(&self) -> bool {
        matches!(self, Self::Store(..) | Self::StoreChannels(..))
    }

    pub(crate) fn renamed(self, name: impl Fn(Reg) -> Reg) -> Self {
        match self {
            Self::StoreChannels(access, all, count) => {
                Self::StoreChannels(access, all.map(name), count)
            }
            Self::Load(_) | Self::LoadChannel(..) | Self::Broadcast(_) | Self::Scalar(_) => self,
            Self::Store(access, a) => Self::Store(access, name(a)),
            Self::Unary(op, a) => Self::Unary(op, name(a)),
            Self::Binary(op, both) => Self::Binary(op, both.map(name)),
            Self::Bytewise(op, both) => Self::Bytewise(op, both.map(name)),
            Self::Select(three) => Self::Select(three.map(name)),
            Self::Fma(three) => Self::Fma(three.map(name)),
        }
    }

    /// The same on other rows.
    pub(crate) fn in_rows(mut self, row: impl Fn(usize) -> usize) -> Self {
        if let Self::Load(access)
        | Self::LoadChannel(access, _)
        | Self::StoreChannels(access, ..)
        | Self::Broadcast(access)
        | Self::Store(access, _) = &mut self
        {
            access.row = row(access.row);
        }
        self
    }

    pub(crate) fn operands(&self) -> &[Reg] {
        match self {
            Self::StoreChannels(_, all, count) => &all[..usize::from(*count)],
            Self::Load(_) | Self::LoadChannel(..) | Self::Broadcast(_) | Self::Scalar(_) => &[],
            Self::Store(_, a) | Self::Unary(_, a) => std::slice::from_ref(a),
            Self::Binary(_, both) | Self::Bytewise(_, both) => both,
            Self::Select(three) | Self::Fma(three) => three,
        }
    }
}

/// The body of a loop. It holds no size and no number, so it serves every size and parameter.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LaneCode {
    /// 1, 2, 4 or 8.
    pub lane_bytes: usize,
    /// The number of row pointers that it is given.
    pub rows: usize,
    pub ops: IdVec<Reg, Op>,
}

impl LaneCode {
    /// The vector operations for 64 pixels in 64-byte vectors: a rough measure of its time.
    pub(crate) fn cost(&self) -> usize {
        let work = self.ops.values().iter().filter(|op| !op.is_invariant());
        work.count() * self.lane_bytes
    }

    /// Whether each lane makes all channels of a pixel.
    pub(crate) fn joins(&self) -> bool {
        matches!(self.ops.values(), [.., Op::StoreChannels(..)])
    }

    /// Drops the operations that no store needs.
    pub(crate) fn without_unused(self) -> Self {
        let mut used = self.ops.map(Op::is_store);
        for (reg, op) in self.ops.iter().rev() {
            if used[reg] {
                op.operands().iter().for_each(|&r| used[r] = true);
            }
        }
        let mut names: IdVec<Reg, Reg> = self.ops.ids().collect();
        let mut ops = IdVec::default();
        for (reg, &op) in self.ops.iter().filter(|&(reg, _)| used[reg]) {
            names[reg] = ops.push(op.renamed(|r| names[r]));
        }
        Self { ops, ..self }
    }

    /// Whether it only stores what it loads.
    pub(crate) fn is_copy(&self) -> bool {
        matches!(self.ops.values(), [Op::Load(from), Op::Store(to, _)] if from.element == to.element)
    }
}

impl fmt::Display for LaneCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "loop in {}-bit lanes", 8 * self.lane_bytes)?;
        let place = |a: &Access| format!("{} row{}+{}", a.element, a.row, a.offset_bytes);
        for (reg, op) in self.ops.iter() {
            match op {
                Op::Store(access, _) => write!(f, "\n    {} =", place(access)),
                Op::Load(access) => write!(f, "\n    {reg} = {}", place(access)),
                Op::StoreChannels(access, ..) => write!(f, "\n    channels of {} =", place(access)),
                Op::LoadChannel(access, Channel { number, of }) => write!(
                    f,
                    "\n    {reg} = channel {number} of {of}, {}",
                    place(access)
                ),
                Op::Broadcast(access) => write!(f, "\n    {reg} = all {}", place(access)),
                Op::Scalar(number) => write!(f, "\n    {reg} = scalar{number}"),
                Op::Unary(op, _) => write!(f, "\n    {reg} = {op:?}"),
                Op::Binary(op, _) => write!(f, "\n    {reg} = {op:?}"),
                Op::Bytewise(op, _) => write!(f, "\n    {reg} = bytewise {op:?}"),
                Op::Select(_) => write!(f, "\n    {reg} = Select"),
                Op::Fma(_) => write!(f, "\n    {reg} = Fma"),
            }?;
            op.operands().iter().try_for_each(|r| write!(f, " {r}"))?;
        }
        Ok(())
    }
}
