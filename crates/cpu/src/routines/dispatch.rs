//! Chooses the [`Simd`] type of an instruction set.

use super::simd::Simd;
use crate::{Isa, isa::Level};

/// Calls `$function::<V>(..)`, compiled for the vectors of an [`Isa`]. It needs an
/// `unsafe` block for the sake of the function: the `Isa` itself proves that the instructions exist.
macro_rules! dispatch {
    ($isa:expr, $function:ident($($name:ident: $ty:ty),*) $(-> $result:ty)?) => {{
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi")]
        unsafe fn avx512($($name: $ty),*) $(-> $result)? {
            // SAFETY: the caller's promises are passed on.
            unsafe { $function::<crate::routines::avx512::Avx512>($($name),*) }
        }
        #[cfg(target_arch = "x86_64")]
        #[target_feature(enable = "avx2")]
        unsafe fn avx2($($name: $ty),*) $(-> $result)? {
            // SAFETY: the caller's promises are passed on.
            unsafe { $function::<crate::routines::avx2::Avx2>($($name),*) }
        }
        match $isa.level {
            #[cfg(target_arch = "x86_64")]
            crate::isa::Level::Avx512 => avx512($($name),*),
            #[cfg(target_arch = "x86_64")]
            crate::isa::Level::Avx2 => avx2($($name),*),
            crate::isa::Level::Baseline => $function::<crate::routines::portable::Portable>($($name),*),
        }
    }};
}
pub(super) use dispatch;

/// The constants of a [`Simd`] type, for code that is not generic over it.
pub(super) struct Geometry {
    pub lanes: usize,
    pub window_lanes: usize,
    pub window_bytes: usize,
}

impl Geometry {
    pub(super) fn of(isa: Isa) -> Self {
        match isa.level {
            #[cfg(target_arch = "x86_64")]
            Level::Avx512 => Self::of_type::<super::avx512::Avx512>(),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2 => Self::of_type::<super::avx2::Avx2>(),
            Level::Baseline => Self::of_type::<super::portable::Portable>(),
        }
    }

    fn of_type<V: Simd>() -> Self {
        Self {
            lanes: V::LANES,
            window_lanes: V::WINDOW_LANES,
            window_bytes: V::WINDOW_BYTES,
        }
    }
}
