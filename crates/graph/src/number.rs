//! Numbers as a pipeline file has them.

use std::{fmt, iter, str::FromStr};

use crate::{
    GraphError, Limits, Problem,
    syntax::{self, Kind, Tree},
};

/// A number in a graph. Integers are kept exactly, and `2` equals `2.0`.
#[derive(Clone, Copy, Debug)]
pub struct Number(Repr);

#[derive(Clone, Copy, Debug)]
enum Repr {
    Int(i128),
    Float(f64),
}

impl Number {
    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self.0 {
            Repr::Int(value) => value as f64,
            Repr::Float(value) => value,
        }
    }

    /// The number, if it is whole.
    pub fn to_i128(self) -> Option<i128> {
        match self.0 {
            Repr::Int(value) => Some(value),
            Repr::Float(value) => {
                (value.fract() == 0.0 && value.abs() < 1e38).then_some(value as i128)
            }
        }
    }

    pub(crate) fn write<S: serde::Serializer>(self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Repr::Int(value) if i64::try_from(value).is_ok() => {
                serializer.serialize_i64(value as i64)
            }
            Repr::Int(value) if u64::try_from(value).is_ok() => {
                serializer.serialize_u64(value as u64)
            }
            _ => serializer.serialize_f64(self.to_f64()),
        }
    }

    /// The largest integer that is not above it.
    pub(crate) fn floor(self) -> i128 {
        self.to_i128().unwrap_or(self.to_f64().floor() as i128)
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        match (self.to_i128(), other.to_i128()) {
            (None, None) => self.to_f64().total_cmp(&other.to_f64()).is_eq(),
            (a, b) => a == b,
        }
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Repr::Int(value) => write!(f, "{value}"),
            Repr::Float(value) => write!(f, "{value:?}"),
        }
    }
}

/// Reads a number as a pipeline file spells it.
impl FromStr for Number {
    type Err = GraphError;

    fn from_str(text: &str) -> Result<Self, GraphError> {
        match syntax::read(text, &Limits::default()).map(|tree| tree.kind) {
            Ok(Kind::Number(number)) => Ok(number),
            _ => {
                let wanted = "a number such as 25 or 0.5";
                Err(Problem::wrong("the value", format_args!("`{text}`"), wanted).into())
            }
        }
    }
}

/// What a numeric field of a node takes: any number, or `"$name"` for a parameter.
///
/// It can also stand for a whole list or matrix: `WarpAffine::new("photo", Numeric::from("$m"))`.
#[derive(Clone, Debug, PartialEq)]
pub struct Numeric {
    pub(crate) tree: Tree,
    /// True if it was given in place of a list, and not as an entry of one.
    is_whole_list: bool,
}

impl Numeric {
    fn new(tree: Tree) -> Self {
        let is_whole_list = false;
        Self {
            tree,
            is_whole_list,
        }
    }

    /// What a builder was given for a list: its entries, or one value in place of them all.
    pub(crate) fn list(entries: impl Iterator<Item = Self>) -> Self {
        match Vec::from_iter(entries).as_slice() {
            [only] if only.is_whole_list => only.clone(),
            entries => Self::new(Tree::list(entries.iter().map(|entry| entry.tree.clone()))),
        }
    }
}

/// Lets a builder take one parameter where it takes a list or a matrix.
impl IntoIterator for Numeric {
    type Item = Self;
    type IntoIter = iter::Once<Self>;

    fn into_iter(mut self) -> Self::IntoIter {
        self.is_whole_list = true;
        iter::once(self)
    }
}

impl From<&str> for Numeric {
    fn from(param: &str) -> Self {
        Self::new(Tree::text(param))
    }
}

impl From<String> for Numeric {
    fn from(param: String) -> Self {
        Self::new(Tree::text(param))
    }
}

/// The width and the height of a window.
impl<T: Into<Self>> From<[T; 2]> for Numeric {
    fn from(sides: [T; 2]) -> Self {
        Self::new(Tree::list(sides.map(|side| side.into().tree)))
    }
}

impl From<Number> for Numeric {
    fn from(number: Number) -> Self {
        Self::new(Tree::number(number))
    }
}

macro_rules! from_numbers {
    ($($($ty:ty),+ => $repr:expr;)*) => {$($(
        impl From<$ty> for Number {
            fn from(value: $ty) -> Self {
                Self($repr(value))
            }
        }

        impl From<$ty> for Numeric {
            fn from(value: $ty) -> Self {
                Number::from(value).into()
            }
        }
    )+)*};
}

from_numbers! {
    u8, i8, u16, i16, u32, i32, u64, i64, usize => |value| Repr::Int(value as i128);
    i128 => Repr::Int;
    f32 => |value| Repr::Float(f64::from(value));
    f64 => Repr::Float;
}
