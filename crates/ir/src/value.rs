//! Arithmetic on the values of a stage, in Rust's own notation.

use std::ops;

use crate::{
    Binary, Compare, Element, Emit, Instr, Range, Scalar, Type, Unary, UniformId, ValueId,
};

/// A value in the stage being built.
///
/// `+ - * / & | ^ ! << >>` emit instructions. Integers are exact: they never wrap.
#[derive(Clone, Copy)]
pub struct Value<'e> {
    pub(crate) emit: &'e Emit,
    pub(crate) id: ValueId,
}

/// What can stand on the right of an operation: a value, a constant or a uniform.
pub trait Operand<'e> {
    /// This operand as a value of the stage.
    fn into_value(self, emit: &'e Emit) -> Value<'e>;
}

macro_rules! operands {
    ($($ty:ty => |$emit:pat_param, $it:ident| $value:expr;)*) => {$(
        impl<'e> Operand<'e> for $ty {
            fn into_value(self, $emit: &'e Emit) -> Value<'e> {
                let $it = self;
                $value
            }
        }
    )*};
}

operands! {
    Value<'e> => |_, it| it;
    Scalar => |emit, it| emit.scalar(it);
    UniformId => |emit, it| emit.uniform(it);
    i32 => |emit, it| emit.scalar(Scalar::Int(it.into()));
    i64 => |emit, it| emit.scalar(Scalar::Int(it.into()));
    i128 => |emit, it| emit.scalar(Scalar::Int(it));
    f32 => |emit, it| emit.scalar(Scalar::Float(it));
}

impl<'e> Value<'e> {
    /// Its type, with the range of an integer.
    pub fn ty(self) -> Type {
        self.emit.type_of(self.id)
    }

    /// This integer, with the promise that it lies in `range`. That lets a sum of run-time weights use the
    /// lanes that their known total allows.
    pub fn known_within(self, range: Range) -> Self {
        self.emit.narrow(self.id, range);
        self
    }

    fn only_value(self) -> Option<i128> {
        let range = self.ty().range()?;
        (range.min == range.max).then_some(range.min)
    }

    fn unary(self, op: Unary) -> Self {
        match op {
            Unary::ShiftLeft(0) | Unary::ShiftRight(0) => self,
            _ => self.emit.push(Instr::Unary(op, self.id)).folded(),
        }
    }

    fn binary(self, op: Binary, other: impl Operand<'e>) -> Self {
        let other = other.into_value(self.emit);
        self.shortcut(op, other).unwrap_or_else(|| {
            let instr = Instr::Binary(op, [self.id, other.id]);
            self.emit.push(instr).folded()
        })
    }

    fn folded(self) -> Self {
        self.only_value().map_or(self, |v| self.emit.constant(v))
    }

    /// A cheaper form of an integer operation, so that operators can be written for the general case.
    fn shortcut(self, op: Binary, other: Self) -> Option<Self> {
        let (a, b) = (self.ty().range()?, other.ty().range()?);
        match (op, self.only_value(), other.only_value()) {
            (Binary::Add | Binary::Sub, _, Some(0)) => Some(self),
            (Binary::Add | Binary::Mul, Some(_), None) => Some(other.binary(op, self)),
            (Binary::Mul, _, Some(n)) if n > 0 && n.count_ones() == 1 => {
                Some(self << n.trailing_zeros())
            }
            (Binary::Min, ..) if a.max <= b.min => Some(self),
            (Binary::Min, ..) if b.max <= a.min => Some(other),
            (Binary::Max, ..) if a.min >= b.max => Some(self),
            (Binary::Max, ..) if b.min >= a.max => Some(other),
            _ => None,
        }
    }

    fn compare(self, op: Compare, other: impl Operand<'e>) -> Self {
        let other = other.into_value(self.emit);
        self.emit.push(Instr::Compare(op, [self.id, other.id]))
    }

    /// `self == other`
    pub fn equal(self, other: impl Operand<'e>) -> Self {
        self.compare(Compare::Equal, other)
    }

    /// `self > other`
    pub fn greater(self, other: impl Operand<'e>) -> Self {
        self.compare(Compare::Greater, other)
    }

    /// `self >= other`
    pub fn at_least(self, other: impl Operand<'e>) -> Self {
        self.compare(Compare::GreaterOrEqual, other)
    }

    /// `self < other`
    pub fn less(self, other: impl Operand<'e>) -> Self {
        other.into_value(self.emit).greater(self)
    }

    /// `self <= other`
    pub fn at_most(self, other: impl Operand<'e>) -> Self {
        other.into_value(self.emit).at_least(self)
    }

    /// `if self { yes } else { no }`
    pub fn select(self, yes: impl Operand<'e>, no: impl Operand<'e>) -> Self {
        let (yes, no) = (yes.into_value(self.emit), no.into_value(self.emit));
        self.emit.push(Instr::Select([self.id, yes.id, no.id]))
    }

    /// See [`Binary::Min`].
    pub fn min(self, other: impl Operand<'e>) -> Self {
        self.binary(Binary::Min, other)
    }

    /// See [`Binary::Max`].
    pub fn max(self, other: impl Operand<'e>) -> Self {
        self.binary(Binary::Max, other)
    }

    /// The distance between two values: exact for integers, `abs(a - b)` for floats.
    pub fn abs_diff(self, other: impl Operand<'e>) -> Self {
        match self.ty() {
            Type::Float => (self - other).abs(),
            _ => self.binary(Binary::AbsDiff, other),
        }
    }

    /// The magnitude of an integer or a float.
    pub fn abs(self) -> Self {
        match self.ty() {
            Type::Int(range) if range.min >= 0 => self,
            Type::Int(_) => self.abs_diff(0),
            _ => self.unary(Unary::Abs),
        }
    }

    /// The square root of a float.
    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    /// A float rounded down.
    pub fn floor(self) -> Self {
        self.unary(Unary::Floor)
    }

    /// See [`Unary::Bits`].
    pub fn bits(self) -> Self {
        self.unary(Unary::Bits)
    }

    /// The float with these bits.
    pub fn float_of_bits(self) -> Self {
        self.unary(Unary::FloatOfBits)
    }

    /// `self * factor + addend` on floats, rounded once.
    pub fn fma(self, factor: impl Operand<'e>, addend: impl Operand<'e>) -> Self {
        let (b, c) = (factor.into_value(self.emit), addend.into_value(self.emit));
        self.emit.push(Instr::Fma([self.id, b.id, c.id]))
    }

    /// The nearest F32.
    pub fn to_float(self) -> Self {
        self.convert(Element::F32)
    }

    /// The nearest value of `element`: ties go to even, integers saturate, and NaN gives integer 0.
    pub fn convert(self, element: Element) -> Self {
        match (self.ty(), element) {
            (Type::Float, Element::F32) => self,
            (Type::Float, Element::F16) => self.unary(Unary::RoundToHalf),
            (Type::Float, _) => self.unary(Unary::ToInt(element)),
            (_, Element::F32 | Element::F16) => self.unary(Unary::ToFloat).convert(element),
            _ => self.max(Range::of(element).min).min(Range::of(element).max),
        }
    }

    /// The sum of two values of `element`, as that type.
    pub fn add_saturated(self, other: impl Operand<'e>, element: Element) -> Self {
        match self.ty() {
            Type::Float => (self + other).convert(element),
            _ => self.binary(Binary::AddSaturated(element), other),
        }
    }

    /// The difference of two values of `element`, as that type.
    pub fn sub_saturated(self, other: impl Operand<'e>, element: Element) -> Self {
        match self.ty() {
            Type::Float => (self - other).convert(element),
            _ => self.binary(Binary::SubSaturated(element), other),
        }
    }

    /// The product of two values of `element`, as that type.
    pub fn mul_saturated(self, other: impl Operand<'e>, element: Element) -> Self {
        match element.size() {
            8 => self.binary(Binary::MulSaturated(element), other),
            _ => (self * other).convert(element),
        }
    }
}

macro_rules! binary_operators {
    ($($trait:ident $method:ident => $op:ident),*) => {$(
        impl<'e, T: Operand<'e>> ops::$trait<T> for Value<'e> {
            type Output = Self;

            fn $method(self, other: T) -> Self {
                self.binary(Binary::$op, other)
            }
        }
    )*};
}

binary_operators!(Add add => Add, Sub sub => Sub, Mul mul => Mul, Div div => Div);
binary_operators!(BitAnd bitand => And, BitOr bitor => Or, BitXor bitxor => Xor);

impl ops::Shl<u32> for Value<'_> {
    type Output = Self;

    fn shl(self, bits: u32) -> Self {
        self.unary(Unary::ShiftLeft(bits))
    }
}

impl ops::Shr<u32> for Value<'_> {
    type Output = Self;

    fn shr(self, bits: u32) -> Self {
        self.unary(Unary::ShiftRight(bits))
    }
}

impl ops::Not for Value<'_> {
    type Output = Self;

    fn not(self) -> Self {
        self.unary(Unary::Not)
    }
}

impl ops::Neg for Value<'_> {
    type Output = Self;

    fn neg(self) -> Self {
        match self.ty() {
            Type::Float => self.unary(Unary::Negate),
            _ => self.emit.constant(0) - self,
        }
    }
}
