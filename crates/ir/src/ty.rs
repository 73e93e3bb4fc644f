//! The types of the values within a stage.

use crate::{Element, Range, Scalar};

/// The type of a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// True or false. It is never stored.
    Bool,
    /// An exact integer in this range. The range fits I64 or U64, and so does the union of the ranges of
    /// two integers that are compared, or given to `Min`, `Max` or `AbsDiff`.
    Int(Range),
    /// An F32.
    Float,
}

impl Type {
    /// The type of any sample of `element`.
    pub fn of(element: Element) -> Self {
        if element.is_float() {
            Self::Float
        } else {
            Self::Int(Range::of(element))
        }
    }

    /// The type of one constant.
    pub(crate) fn of_scalar(value: Scalar) -> Self {
        match value {
            Scalar::Int(value) => Self::Int(Range::point(value)),
            Scalar::Float(_) => Self::Float,
        }
    }

    /// The range, if this is an integer.
    #[inline]
    pub fn range(self) -> Option<Range> {
        match self {
            Self::Int(range) => Some(range),
            Self::Bool | Self::Float => None,
        }
    }

    /// The narrowest element type that stores such values.
    pub fn narrowest(self) -> Element {
        match self {
            Self::Int(range) => range.narrowest().expect("integers fit 64 bits"),
            Self::Float => Element::F32,
            Self::Bool => panic!("a truth value is never stored"),
        }
    }

    /// The type that holds the values of both.
    pub fn union(self, other: Self) -> Self {
        match (self, other) {
            (Self::Int(a), Self::Int(b)) => Self::Int(a.union(b)),
            _ if self == other => self,
            _ => panic!("operands have one kind of type, not {self:?} and {other:?}"),
        }
    }
}
