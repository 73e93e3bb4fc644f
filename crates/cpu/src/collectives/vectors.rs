//! The two things that the collectives need of SIMD: wide loops, and 64 pixels as the bits of a word.
#![allow(unsafe_code)] // instructions that the compiler does not pick by itself

use crate::{Isa, isa::Level};

/// Calls `work`. What is inlined into it is compiled for the instruction set.
#[inline(always)]
pub(super) fn widest(isa: Isa, work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2,popcnt")]
    fn with_avx2(work: impl FnOnce()) {
        work();
    }
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,popcnt")]
    fn with_avx512(work: impl FnOnce()) {
        work();
    }
    match isa.level {
        // SAFETY: an `Isa` of this level proves that the processor has these parts of AVX-512.
        #[cfg(target_arch = "x86_64")]
        Level::Avx512 => unsafe { with_avx512(work) },
        // SAFETY: an `Isa` of this level proves that the processor has AVX2. All such count bits too.
        #[cfg(target_arch = "x86_64")]
        Level::Avx2 => unsafe { with_avx2(work) },
        Level::Baseline => work(),
    }
}

/// Calls `visit` with each 64 bytes of a row and their position. The last are padded with zeros.
#[inline(always)]
pub(super) fn each_chunk(row: &[u8], mut visit: impl FnMut(usize, &[u8; 64])) {
    let (whole, rest) = row.as_chunks();
    for (position, chunk) in whole.iter().enumerate() {
        visit(position, chunk);
    }
    if !rest.is_empty() {
        let mut padded = [0; 64];
        padded[..rest.len()].copy_from_slice(rest);
        visit(whole.len(), &padded);
    }
}

/// A bit for each byte that equals `value`, the first lowest.
#[inline(always)]
pub(super) fn bits_equal(chunk: &[u8; 64], value: u8) -> u64 {
    let parts = chunk.as_chunks::<16>().0.iter().enumerate();
    parts.fold(0, |bits, (n, part)| {
        bits | (u64::from(sixteen_equal(part, value)) << (16 * n))
    })
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn sixteen_equal(bytes: &[u8; 16], value: u8) -> u16 {
    use std::arch::x86_64::{_mm_cmpeq_epi8, _mm_movemask_epi8, _mm_set1_epi8};
    // SAFETY: every x86-64 processor has SSE2.
    unsafe {
        _mm_movemask_epi8(_mm_cmpeq_epi8(
            bytemuck::cast(*bytes),
            _mm_set1_epi8(value as i8),
        )) as u16
    }
}

#[cfg(not(target_arch = "x86_64"))]
use sixteen_equal_anywhere as sixteen_equal;

/// A multiplication gathers the low bits of eight bytes in its top byte.
#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline(always)]
fn sixteen_equal_anywhere(bytes: &[u8; 16], value: u8) -> u16 {
    let halves: [u64; 2] = bytemuck::cast(bytes.map(|byte| u8::from(byte == value)));
    u16::from_le_bytes(halves.map(|half| (half.wrapping_mul(0x0102_0408_1020_4080) >> 56) as u8))
}

/// Writes 255 for each bit that is set and 0 for each other. `bytes` has a multiple of 8, up to 64.
#[inline(always)]
pub(super) fn spread_bits(bits: u64, bytes: &mut [u8]) {
    const BYTES_OF: [u64; 256] = {
        let (mut table, mut n) = ([0; 256], 0);
        while n < 256 * 8 {
            table[n / 8] |= (((n / 8) >> (n % 8)) as u64 & 1) * (255 << (8 * (n % 8)));
            n += 1;
        }
        table
    };
    for (eight, bits) in bytes.as_chunks_mut().0.iter_mut().zip(bits.to_le_bytes()) {
        *eight = BYTES_OF[usize::from(bits)].to_le_bytes();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bits_become_bytes_and_bits_again_on_any_processor() {
        for bits in 0..=u16::MAX {
            let mut bytes = [7; 16];
            spread_bits(bits.into(), &mut bytes);
            assert_eq!(
                (
                    sixteen_equal(&bytes, 255),
                    sixteen_equal_anywhere(&bytes, 0)
                ),
                (bits, !bits)
            );
        }
    }
}
