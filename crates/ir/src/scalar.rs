//! Single values of the element types.

use std::{fmt, hash};

use half::f16;

use crate::{Element, Range, Sample};

/// One number. Floats are equal when their bits are.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    /// An exact integer.
    Int(i128),
    /// A float.
    Float(f32),
}

impl Scalar {
    /// The value of `element` nearest to `value`: ties go to even, integers saturate, and NaN is 0.
    pub fn nearest(value: f64, element: Element) -> Self {
        match element {
            Element::F32 => Self::Float(value as f32),
            Element::F16 => Self::Float(f16::from_f64(value).to_f32()),
            _ => Self::Int(Range::of(element).clamp(value.round_ties_even() as i128)),
        }
    }

    /// Reads the sample at the start of `bytes`.
    pub fn load(element: Element, bytes: &[u8]) -> Self {
        fn get<T: Sample>(bytes: &[u8]) -> T {
            bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()])
        }
        match element {
            Element::U8 => Self::Int(get::<u8>(bytes).into()),
            Element::I8 => Self::Int(get::<i8>(bytes).into()),
            Element::U16 => Self::Int(get::<u16>(bytes).into()),
            Element::I16 => Self::Int(get::<i16>(bytes).into()),
            Element::U32 => Self::Int(get::<u32>(bytes).into()),
            Element::I32 => Self::Int(get::<i32>(bytes).into()),
            Element::U64 => Self::Int(get::<u64>(bytes).into()),
            Element::I64 => Self::Int(get::<i64>(bytes).into()),
            Element::F16 => Self::Float(get::<f16>(bytes).to_f32()),
            Element::F32 => Self::Float(get(bytes)),
        }
    }

    /// The bits of this value as a sample of `element`. Integers are extended to 64 bits.
    pub fn bits(self, element: Element) -> u64 {
        match self {
            Self::Int(value) => value as u64,
            Self::Float(value) if element == Element::F16 => f16::from_f32(value).to_bits().into(),
            Self::Float(value) => value.to_bits().into(),
        }
    }

    /// Writes this value at the start of `bytes`.
    pub fn store(self, element: Element, bytes: &mut [u8]) {
        let size = element.size();
        bytes[..size].copy_from_slice(&self.bits(element).to_le_bytes()[..size]);
    }

    /// The value of a scalar that is known to be an integer.
    #[inline]
    pub fn int(self) -> i128 {
        match self {
            Self::Int(value) => value,
            Self::Float(_) => unreachable!("bodies are typed"),
        }
    }

    /// The nearest F32.
    #[inline]
    pub fn float(self) -> f32 {
        match self {
            Self::Int(value) => value as f32,
            Self::Float(value) => value,
        }
    }

    /// The nearest `f64`.
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value.into(),
        }
    }

    fn key(self) -> (bool, i128) {
        match self {
            Self::Int(value) => (false, value),
            Self::Float(value) => (true, value.to_bits().into()),
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Scalar {}

impl hash::Hash for Scalar {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}
