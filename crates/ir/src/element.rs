//! The ten element types.

use std::fmt;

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

#[cfg(target_endian = "big")]
compile_error!("pixgraph stores samples little-endian, as its devices and files do");
