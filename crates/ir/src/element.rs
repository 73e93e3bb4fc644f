//! The ten element types, and single values of them.

use std::{fmt, hash};

use half::f16;

/// A Rust type that is one of the [`Element`] types. Only pixgraph implements it.
pub trait Sample: Copy + Send + Sync + 'static + sealed::Sealed {
    /// The element type that this Rust type stands for.
    const ELEMENT: Element;
}

mod sealed {
    // `Pod` stands here, so that no other crate's trait is part of the public bounds.
    pub trait Sealed: bytemuck::Pod {}
}

macro_rules! elements {
    ($($name:ident $rust:ident $doc:literal,)*) => {
        /// The type of one sample of a tensor.
        // Other crates must give a match on it a `_` arm. Those that have to know every type deny
        // `clippy::wildcard_enum_match_arm` there, which names any type that the arm would take.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Element {
            $(#[doc = $doc] $name,)*
        }

        impl Element {
            /// Every element type.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The size of one sample in bytes.
            #[inline]
    pub const fn size(self) -> usize {
                match self {
                    $(Self::$name => size_of::<$rust>(),)*
                }
            }
        }

        $(
            impl sealed::Sealed for $rust {}
            impl Sample for $rust {
                const ELEMENT: Element = Element::$name;
            }
        )*
    };
}

elements! {
    U8 u8 "Unsigned, 8 bits.",
    I8 i8 "Signed, 8 bits.",
    U16 u16 "Unsigned, 16 bits.",
    I16 i16 "Signed, 16 bits.",
    U32 u32 "Unsigned, 32 bits.",
    I32 i32 "Signed, 32 bits.",
    U64 u64 "Unsigned, 64 bits.",
    I64 i64 "Signed, 64 bits.",
    F16 f16 "IEEE half precision. Arithmetic on it is done in F32 and rounded once.",
    F32 f32 "IEEE single precision.",
}

impl Element {
    /// Whether this is `F16` or `F32`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }

    /// Whether this type holds negative values.
    pub const fn is_signed(self) -> bool {
        !matches!(self, Self::U8 | Self::U16 | Self::U32 | Self::U64)
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}"))
    }
}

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
            _ => Self::Int(crate::Range::of(element).clamp(value.round_ties_even() as i128)),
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

#[cfg(target_endian = "big")]
compile_error!("pixgraph stores samples little-endian, as its devices and files do");
