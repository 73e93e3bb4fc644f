//! Numbers as a pipeline file has them.

use std::fmt;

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

macro_rules! from_numbers {
    ($($($ty:ty),+ => $repr:expr;)*) => {$($(
        impl From<$ty> for Number {
            fn from(value: $ty) -> Self {
                Self($repr(value))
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
