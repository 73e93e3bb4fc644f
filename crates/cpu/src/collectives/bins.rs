//! Histograms of 16 cumulative bins, for medians.
//!
//! On x86-64 the vectors are spelt out. Whether the compiler finds them depends on how it is run, and without them a median
//! takes twice as long.
#![allow(unsafe_code)] // SSE2, which every x86-64 processor has

#[cfg(not(target_arch = "x86_64"))]
pub(super) use portable::{moved, within};
#[cfg(target_arch = "x86_64")]
pub(super) use sse2::{moved, within};

#[cfg(any(test, not(target_arch = "x86_64")))]
mod portable {
    /// A window's counts, with those of a `new` column and without those of an `old` one. Each of theirs is under 2^15.
    #[inline(always)]
    pub fn moved(mut sum: [u32; 16], new: [u16; 16], old: [u16; 16]) -> [u32; 16] {
        for n in 0..16 {
            sum[n] = sum[n].wrapping_add(new[n].wrapping_sub(old[n]) as i16 as u32);
        }
        // Or else the compiler spreads a vector over the columns, and not over the bins.
        std::hint::black_box(());
        sum
    }

    /// How many bins hold only samples below this rank. The last does not, and all counts are under 2^31.
    #[inline(always)]
    pub fn within(counts: [u32; 16], rank: u32) -> usize {
        let mut bins = 0u32;
        for count in counts {
            bins = bins.wrapping_add(count.wrapping_sub(rank + 1) >> 31);
        }
        bins as usize & 15
    }
}

#[cfg(target_arch = "x86_64")]
mod sse2 {
    use std::arch::x86_64::*;

    use bytemuck::cast;

    #[inline(always)]
    pub fn moved(sum: [u32; 16], new: [u16; 16], old: [u16; 16]) -> [u32; 16] {
        let (mut sum, new, old): ([__m128i; 4], [__m128i; 2], [__m128i; 2]) =
            (cast(sum), cast(new), cast(old));
        for half in 0..2 {
            // SAFETY: every x86-64 processor has SSE2.
            unsafe {
                let change = _mm_sub_epi16(new[half], old[half]);
                let signs = _mm_srai_epi16(change, 15);
                sum[2 * half] = _mm_add_epi32(sum[2 * half], _mm_unpacklo_epi16(change, signs));
                sum[2 * half + 1] =
                    _mm_add_epi32(sum[2 * half + 1], _mm_unpackhi_epi16(change, signs));
            }
        }
        cast(sum)
    }

    #[inline(always)]
    pub fn within(counts: [u32; 16], rank: u32) -> usize {
        let [a, b, c, d]: [__m128i; 4] = cast(counts);
        // SAFETY: every x86-64 processor has SSE2.
        let beyond = unsafe {
            let rank = _mm_set1_epi32(rank as i32);
            let low = _mm_packs_epi32(_mm_cmpgt_epi32(a, rank), _mm_cmpgt_epi32(b, rank));
            let high = _mm_packs_epi32(_mm_cmpgt_epi32(c, rank), _mm_cmpgt_epi32(d, rank));
            _mm_movemask_epi8(_mm_packs_epi16(low, high))
        };
        beyond.trailing_zeros() as usize & 15
    }
}

#[cfg(test)]
mod tests {
    use std::array::from_fn;

    use super::*;

    #[test]
    fn columns_come_and_go_and_ranks_find_their_bin_on_any_processor() {
        let [sum, wanted] =
            [100_000, 100_000 - 2_000].map(|step| from_fn(|n| step * n as u32 + 32_767));
        let (new, old) = ([32_767; 16], from_fn(|n| 2_000 * n as u16));
        for moved in [moved, portable::moved] {
            assert_eq!(moved(moved(sum, new, old), [0; 16], new), wanted);
        }
        for within in [within, portable::within] {
            let ranks = [0, 32_766, 32_767, 132_766, 132_767, 1_532_766];
            assert_eq!(ranks.map(|rank| within(sum, rank)), [0, 0, 1, 1, 2, 15]);
        }
    }
}
