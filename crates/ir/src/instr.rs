//! The instructions of a stage.

use crate::{
    Axis, Element, Gather, IdVec, Index, PlaneId, Read, ReadBorder, Scalar, TableId, Taps, Type,
    UniformId, ValueId,
};

/// An operation on one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    /// The opposite of a truth value.
    Not,
    /// A float with its sign turned.
    Negate,
    /// A float with its sign cleared.
    Abs,
    /// The square root of a float, correctly rounded.
    Sqrt,
    /// The largest whole float that is not above this one.
    Floor,
    /// A float rounded to the nearest F16, ties to even.
    RoundToHalf,
    /// The float nearest to an integer, ties to even.
    ToFloat,
    /// The integer of this type nearest to a float: ties go to even, it saturates, and NaN gives 0.
    ToInt(Element),
    /// The bits of a float, as a U32. Those of a NaN differ between devices, so no result may depend on them.
    Bits,
    /// The float that has the bits of a U32.
    FloatOfBits,
    /// An integer times 2^n.
    ShiftLeft(u32),
    /// An integer over 2^n, rounded down.
    ShiftRight(u32),
}

/// An operation on two values of the same kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    /// Exact on integers, rounded on floats.
    Add,
    /// Exact on integers, rounded on floats.
    Sub,
    /// Exact on integers, rounded on floats.
    Mul,
    /// Floats only, correctly rounded.
    Div,
    /// `if a < b { a } else { b }`, so NaN and a pair of zeros give `b`.
    Min,
    /// `if a > b { a } else { b }`, so NaN and a pair of zeros give `b`.
    Max,
    /// The exact distance of two integers.
    AbsDiff,
    /// On truth values, or on the bits of integers in two's complement.
    And,
    /// On truth values, or on the bits of integers in two's complement.
    Or,
    /// On truth values, or on the bits of integers in two's complement.
    Xor,
    /// The sum of two integers of this type, clamped to it.
    AddSaturated(Element),
    /// The difference of two integers of this type, clamped to it.
    SubSaturated(Element),
    /// The product of two integers of this 64-bit type, clamped to it.
    MulSaturated(Element),
}

/// A comparison of two integers or two floats. With NaN, each is false.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Compare {
    /// `a == b`
    Equal,
    /// `a > b`
    Greater,
    /// `a >= b`
    GreaterOrEqual,
}

/// One step of a stage. Operands come earlier in the same [`Body`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Instr {
    /// A number that is part of the kernel.
    Const(Scalar),
    /// A number that is given at run time.
    Uniform(UniformId),
    /// The pixel's column or row.
    Position(Axis),
    /// The entry of a table at the pixel's column or row.
    Along(Axis, TableId),
    /// An element of a plane. F16 reads as F32.
    Read(Read),
    /// A weighted sum of elements of a plane.
    Taps(Taps),
    /// An element of a plane, at computed coordinates.
    Gather(Gather),
    /// An operation on one value.
    Unary(Unary, ValueId),
    /// An operation on two values.
    Binary(Binary, [ValueId; 2]),
    /// A comparison.
    Compare(Compare, [ValueId; 2]),
    /// `if condition { a } else { b }`, on two integers or two floats.
    Select([ValueId; 3]),
    /// `a * b + c` on floats, rounded once.
    Fma([ValueId; 3]),
}

macro_rules! operands_of {
    ($instr:expr, $one:path, $none:expr, $($borrow:tt)+) => {
        match $instr {
            Instr::Const(_) | Instr::Uniform(_) | Instr::Position(_) | Instr::Along(..) => $none,
            Instr::Read(_) | Instr::Taps(_) => $none,
            Instr::Gather(gather) => $($borrow)+ gather.at,
            Instr::Unary(_, a) => $one(a),
            Instr::Binary(_, both) | Instr::Compare(_, both) => both,
            Instr::Select(three) | Instr::Fma(three) => three,
        }
    };
}

impl Instr {
    /// The values that this instruction uses.
    #[inline]
    pub fn operands(&self) -> &[ValueId] {
        operands_of!(self, std::slice::from_ref, &[], &)
    }

    /// The values that this instruction uses.
    pub fn operands_mut(&mut self) -> &mut [ValueId] {
        operands_of!(self, std::slice::from_mut, &mut [], &mut)
    }

    /// The read of a `Read`, or the first read of a `Taps`.
    #[inline]
    pub fn read(&self) -> Option<&Read> {
        match self {
            Self::Read(read) | Self::Taps(Taps { first: read, .. }) => Some(read),
            _ => None,
        }
    }

    /// The read of a `Read`, or the first read of a `Taps`.
    pub fn read_mut(&mut self) -> Option<&mut Read> {
        match self {
            Self::Read(read) | Self::Taps(Taps { first: read, .. }) => Some(read),
            _ => None,
        }
    }

    /// The plane that this instruction reads in any way, and what it sees outside it.
    #[inline]
    pub fn source(&self) -> Option<(PlaneId, ReadBorder)> {
        match self {
            Self::Gather(gather) => Some((gather.plane, gather.border)),
            _ => self.read().map(|read| (read.plane, read.border)),
        }
    }
}

/// How one element of a stage is computed. Every instruction is used, and the last gives the result.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Body {
    /// The instructions, operands first.
    pub instrs: IdVec<ValueId, Instr>,
    /// The type of each result.
    pub types: IdVec<ValueId, Type>,
}

impl Body {
    /// A body that only reads each pixel of a plane whose values have this type.
    pub fn copy_of(plane: PlaneId, ty: Type) -> Self {
        let read = Read {
            plane,
            x: Index::SAME,
            y: Index::SAME,
            border: ReadBorder::Inside,
        };
        Self {
            instrs: [Instr::Read(read)].into_iter().collect(),
            types: [ty].into_iter().collect(),
        }
    }

    /// Makes it read other planes.
    pub fn rename_sources(&mut self, name: impl Fn(PlaneId) -> PlaneId) {
        for instr in self.instrs.values_mut() {
            if let Instr::Gather(Gather { plane, .. })
            | Instr::Read(Read { plane, .. })
            | Instr::Taps(Taps {
                first: Read { plane, .. },
                ..
            }) = instr
            {
                *plane = name(*plane);
            }
        }
    }

    /// The value that is stored.
    #[inline]
    pub fn result(&self) -> ValueId {
        self.instrs.ids().next_back().expect("a body has a result")
    }

    /// Its read, if it does nothing else.
    pub fn sole_read(&self) -> Option<&Read> {
        match self.instrs.values() {
            [Instr::Read(read)] => Some(read),
            _ => None,
        }
    }

    /// The planes that it reads, with repeats.
    pub fn sources(&self) -> impl Iterator<Item = PlaneId> + '_ {
        let instrs = self.instrs.values().iter();
        instrs.filter_map(|instr| Some(instr.source()?.0))
    }
}
