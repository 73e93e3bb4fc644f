//! The operations of a kernel's values, and their types.

use pixgraph_ir::Element;

/// The type of a value. Integers are unsigned, so that arithmetic wraps; an operation that needs a sign
/// says so.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Ty {
    Bool,
    U32,
    U64,
    F32,
}

/// How an operation reads the bits of integers. For floats it is `Unsigned`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Sign {
    Unsigned,
    Signed,
}

/// A pure function of up to four values. Those that a comment does not explain are in `kernels/packed.cl`
/// and `kernels/prelude.cl`, by the same names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Operation {
    Add,
    Sub,
    Mul,
    And,
    Or,
    Xor,
    Not,
    /// Of integers, rounded towards zero.
    Quotient(Sign),
    /// The whole product of two unsigned words.
    WideProduct,
    ShiftRight(Sign),
    Min(Sign),
    Max(Sign),
    /// A signed word, between two others.
    Clamp,
    AbsDiff(Sign),
    AddSaturated(Sign),
    SubSaturated(Sign),
    MulSaturated(Sign),

    Equal,
    Greater(Sign),
    GreaterOrEqual(Sign),
    /// The second operand if the first is true, and else the third.
    Select,

    /// From 32 bits to 64.
    Widen(Sign),
    /// The low 32 bits of 64.
    Narrow,
    /// 64 bits from a high and a low word.
    Concatenate,
    /// Copies the sign of a word's low byte, or of its low half, upwards.
    ExtendByte,
    ExtendHalf,
    FloatOfBits,
    BitsOfFloat,
    FromHalf,
    ToHalf,
    ToFloat(Sign),
    /// The nearest value of an integer type, with ties to even. NaN gives 0.
    ToInt(Element),

    Negate,
    Abs,
    Floor,
    SquareRoot,
    Divide,
    Fma,

    Replicate,
    Reflect,
    Reflect101,
    Wrap,

    PackBytes,
    PackHalves,
    Permute,
    BytesFrom,
    AbsDiff4,
    Dot4,
    Dot2Low,
    Dot2High,
    DotHalves,
    MinHalves,
    MaxHalves,
    Opaque,
    SharedProduct,
}

impl Operation {
    /// The type of its result, if it takes operands of these types.
    pub fn result(self, operands: &[Ty]) -> Option<Ty> {
        use {Operation::*, Ty::*};

        Some(match (self, operands) {
            (Add | Sub | Mul, &[a, b]) if a == b && a != Bool => a,
            (And | Or | Xor, &[a, b]) if a == b && a != F32 => a,
            (Not, [Bool]) => Bool,
            (
                Quotient(_) | Min(_) | Max(_) | AbsDiff(_) | AddSaturated(_) | SubSaturated(_),
                &[a @ (U32 | U64), b],
            ) if a == b => a,
            (MulSaturated(_), [U64, U64]) => U64,
            (ShiftRight(_), &[a @ (U32 | U64), U32]) => a,
            (Equal | Greater(_) | GreaterOrEqual(_), &[a, b]) if a == b => Bool,
            (Select, &[Bool, a, b]) if a == b => a,
            (Widen(_), [U32]) | (WideProduct | Concatenate, [U32, U32]) => U64,
            (Narrow, [U64]) | (BitsOfFloat | ToHalf, [F32]) => U32,
            (FloatOfBits | FromHalf, [U32]) | (ToFloat(_), [U32 | U64]) => F32,
            (ToInt(element), [F32]) if element.size() == 8 => U64,
            (ToInt(_), [F32]) => U32,
            (Negate | Abs | Floor | SquareRoot, [F32])
            | (Divide, [F32, F32])
            | (Fma, [F32, F32, F32]) => F32,
            (ExtendByte | ExtendHalf | Opaque, [U32])
            | (Replicate | Reflect | Reflect101 | Wrap, [U32, U32])
            | (PackHalves | AbsDiff4 | MinHalves | MaxHalves, [U32, U32])
            | (Clamp | Permute | BytesFrom | SharedProduct, [U32, U32, U32])
            | (Dot4 | Dot2Low | Dot2High | DotHalves, [U32, U32, U32])
            | (PackBytes, [U32, U32, U32, U32]) => U32,
            _ => return None,
        })
    }

    /// Whether a compiler might reduce its result to the negative of another value.
    pub fn may_negate(self) -> bool {
        !matches!(
            self,
            Self::Min(_)
                | Self::Max(_)
                | Self::Clamp
                | Self::ShiftRight(Sign::Unsigned)
                | Self::ToInt(Element::U8 | Element::U16)
        )
    }
}
