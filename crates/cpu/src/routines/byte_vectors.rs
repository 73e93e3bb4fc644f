//! The x86 vector operations that move the bytes of channels about.

use std::arch::x86_64::*;

use super::simd::methods;

/// A control byte that takes nothing.
pub(super) const SKIP: u8 = 0x80;

/// The vectors that bytes move between.
///
/// # Safety
/// As for [`Simd`](super::simd::Simd).
pub(super) trait ByteVectors {
    const BYTES: usize;
    /// A byte can move only within this many. Where that is half a vector, the halves work on blocks
    /// of their own, and the second lies `second` bytes after the first.
    const REACH: usize;
    type Vector: Copy;

    unsafe fn load(first: *const u8, second: usize) -> Self::Vector;
    unsafe fn store(vector: Self::Vector, first: *mut u8, second: usize);
    unsafe fn shuffle(from: Self::Vector, control: Self::Vector) -> Self::Vector;
    /// Takes `b` at the bytes whose top bit is set in `mask`, and `a` at the others.
    unsafe fn blend(a: Self::Vector, b: Self::Vector, mask: Self::Vector) -> Self::Vector;
}

/// A byte stays within its half of the vector.
pub(super) struct Avx2Bytes;

impl ByteVectors for Avx2Bytes {
    const BYTES: usize = 32;
    const REACH: usize = 16;
    type Vector = __m256i;

    methods! {
        fn load(first: *const u8, second: usize) -> __m256i {
            _mm256_loadu2_m128i(first.add(second).cast(), first.cast())
        }
        fn store(vector: __m256i, first: *mut u8, second: usize) {
            _mm256_storeu2_m128i(first.add(second).cast(), first.cast(), vector);
        }
        fn shuffle(from: __m256i, control: __m256i) -> __m256i { _mm256_shuffle_epi8(from, control) }
        fn blend(a: __m256i, b: __m256i, mask: __m256i) -> __m256i { _mm256_blendv_epi8(a, b, mask) }
    }
}

/// With VBMI, a byte can move anywhere in the vector.
pub(super) struct Avx512Bytes;

impl ByteVectors for Avx512Bytes {
    const BYTES: usize = 64;
    const REACH: usize = 64;
    type Vector = __m512i;

    methods! {
        fn load(first: *const u8, _second: usize) -> __m512i { _mm512_loadu_si512(first.cast()) }
        fn store(vector: __m512i, first: *mut u8, _second: usize) {
            _mm512_storeu_si512(first.cast(), vector);
        }
        fn shuffle(from: __m512i, control: __m512i) -> __m512i { _mm512_permutexvar_epi8(control, from) }
        fn blend(a: __m512i, b: __m512i, mask: __m512i) -> __m512i {
            _mm512_mask_blend_epi8(_mm512_movepi8_mask(mask), a, b)
        }
    }
}
