//! [`Simd`] in AVX2. Its byte shuffles stay within 16 bytes, so each half has a window of its own.

use std::arch::x86_64::*;

use super::simd::{Simd, methods};

#[derive(Clone, Copy)]
pub(super) struct Avx2(__m256i);

impl Simd for Avx2 {
    const LANES: usize = 8;
    const WINDOW_LANES: usize = 4;
    const WINDOW_BYTES: usize = 16;

    methods! {
        fn splat(value: i32) -> Self { Self(_mm256_set1_epi32(value)) }
        fn load(from: *const u8) -> Self { Self(_mm256_loadu_si256(from.cast())) }
        fn load_widened(from: *const u8, size: usize) -> Self {
            Self(match size {
                1 => _mm256_cvtepu8_epi32(_mm_loadl_epi64(from.cast())),
                _ => _mm256_cvtepu16_epi32(_mm_loadu_si128(from.cast())),
            })
        }
        fn store_narrowed(self, to: *mut u8, size: usize) {
            if size == 4 {
                return _mm256_storeu_si256(to.cast(), self.0);
            }
            let low = _mm256_and_si256(self.0, _mm256_set1_epi32((1 << (8 * size)) - 1));
            let words = _mm_packus_epi32(_mm256_castsi256_si128(low), _mm256_extracti128_si256::<1>(low));
            match size {
                1 => _mm_storel_epi64(to.cast(), _mm_packus_epi16(words, words)),
                _ => _mm_storeu_si128(to.cast(), words),
            }
        }
        fn gather_at(base: *const u8, offsets: &[i32]) -> Self {
            Self(gather(base, offsets))
        }
        fn gather_four(base: *const u8, offsets: &[i32]) -> [Self; 4] {
            let [a, b, c, d] = gather_four(base, offsets);
            [Self(a), Self(b), Self(c), Self(d)]
        }
        fn load_shuffled<const WIDE: bool, const ZEROS: bool>(base: *const u8, windows: [u32; 2], control: Self) -> Self {
            let (first, second) = (base.wrapping_add(windows[0] as usize), base.wrapping_add(windows[1] as usize));
            let near = _mm256_shuffle_epi8(_mm256_loadu2_m128i(second.cast(), first.cast()), control.0);
            if !WIDE {
                return Self(near);
            }
            let further = _mm256_loadu2_m128i(second.add(16).cast(), first.add(16).cast());
            let is_far = _mm256_slli_epi16::<3>(control.0);
            Self(_mm256_blendv_epi8(near, _mm256_shuffle_epi8(further, control.0), is_far))
        }
        fn splat_by_window(values: [i32; 2]) -> Self {
            Self(_mm256_setr_m128i(_mm_set1_epi32(values[0]), _mm_set1_epi32(values[1])))
        }
        fn load_windows(base: *const u8, windows: [u32; 2]) -> Self {
            let at = |n: usize| base.wrapping_add(windows[n] as usize).cast();
            Self(_mm256_loadu2_m128i(at(1), at(0)))
        }
        fn shuffled(self, control: Self) -> Self { Self(_mm256_shuffle_epi8(self.0, control.0)) }
        fn shuffled_where_equal(self, both: [Self; 2], windows: Self, control: Self) -> Self {
            let equal = _mm256_cmpeq_epi8(both[0].0, both[1].0);
            Self(_mm256_blendv_epi8(self.0, windows.shuffled(control).0, equal))
        }
        fn all_at_most(both: [Self; 2], bounds: [u32; 2]) -> bool {
            let (a, b) = (Self::splat(bounds[0] as i32).0, Self::splat(bounds[1] as i32).0);
            let above_a = _mm256_xor_si256(_mm256_max_epu32(both[0].0, a), a);
            let above = _mm256_or_si256(above_a, _mm256_xor_si256(_mm256_max_epu32(both[1].0, b), b));
            _mm256_testz_si256(above, above) == 1
        }
        fn sub(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn replaced(self, lanes: u32, other: Self) -> Self {
            let bits = _mm256_setr_epi32(1, 2, 4, 8, 16, 32, 64, 128);
            let is_set = _mm256_cmpeq_epi32(_mm256_and_si256(_mm256_set1_epi32(lanes as i32), bits), bits);
            Self(_mm256_blendv_epi8(self.0, other.0, is_set))
        }
        fn running_sums(self) -> Self {
            let twos = _mm256_add_epi32(self.0, _mm256_slli_si256::<4>(self.0));
            let fours = _mm256_add_epi32(twos, _mm256_slli_si256::<8>(twos));
            let ends = _mm256_shuffle_epi32::<0xff>(fours);
            Self(_mm256_add_epi32(fours, _mm256_permute2x128_si256::<0x08>(ends, ends)))
        }
        fn last_lane(self) -> Self { Self(_mm256_permutevar8x32_epi32(self.0, _mm256_set1_epi32(7))) }
        fn add(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn mul(self, other: Self) -> Self { Self(_mm256_mullo_epi32(self.0, other.0)) }
        fn dot_halves(self, other: Self) -> Self { Self(_mm256_madd_epi16(self.0, other.0)) }
        fn dot_bytes(self, other: Self) -> Self { Self(_mm256_maddubs_epi16(self.0, other.0)) }
        fn shift_halves_right(self, bits: u32) -> Self {
            Self(_mm256_srl_epi16(self.0, _mm_cvtsi32_si128(bits as i32)))
        }
        fn and(self, other: Self) -> Self { Self(_mm256_and_si256(self.0, other.0)) }
        fn clamp(self, low: Self, high: Self) -> Self {
            Self(_mm256_min_epi32(_mm256_max_epi32(self.0, low.0), high.0))
        }
        fn shift_left(self, bits: u32) -> Self {
            Self(_mm256_sllv_epi32(self.0, Self::splat(bits as i32).0))
        }
        fn shift_right_by(self, counts: Self) -> Self { Self(_mm256_srlv_epi32(self.0, counts.0)) }
        fn shift_right_signed(self, bits: u32) -> Self {
            Self(_mm256_srav_epi32(self.0, Self::splat(bits as i32).0))
        }
        fn lanes_within(self, bounds: [i32; 2]) -> u32 {
            let below = _mm256_cmpgt_epi32(Self::splat(bounds[0]).0, self.0);
            let above = _mm256_cmpgt_epi32(self.0, Self::splat(bounds[1]).0);
            _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_or_si256(below, above))) as u32 ^ 0xff
        }
        fn to_float(self) -> Self { Self(_mm256_castps_si256(_mm256_cvtepi32_ps(self.0))) }
        fn add_product(self, weights: Self, values: Self) -> Self {
            let products = _mm256_mul_ps(_mm256_castsi256_ps(weights.0), _mm256_castsi256_ps(values.0));
            Self(_mm256_castps_si256(_mm256_add_ps(_mm256_castsi256_ps(self.0), products)))
        }
        fn add_weighted(self, weights: Self, values: Self) -> Self {
            let weights = _mm256_castsi256_ps(weights.0);
            let used = _mm256_cmp_ps::<_CMP_NEQ_UQ>(weights, _mm256_setzero_ps());
            // A sum that starts from +0 is never -0, so adding +0 leaves it as it is.
            let products = _mm256_and_ps(used, _mm256_mul_ps(weights, _mm256_castsi256_ps(values.0)));
            Self(_mm256_castps_si256(_mm256_add_ps(_mm256_castsi256_ps(self.0), products)))
        }
    }
}

/// Eight loads and blends. The gather instruction is slower on AMD, and on Intel with current microcode.
///
/// # Safety
/// As for [`Simd::gather_at`].
#[inline(always)]
pub(super) unsafe fn gather(base: *const u8, offsets: &[i32]) -> __m256i {
    // SAFETY: the caller has AVX2, and vouches for four bytes at each offset.
    unsafe {
        macro_rules! lanes {
            ($($lane:literal)*) => {{
                let mut all = _mm256_setzero_si256();
                $(
                    let lane = base.wrapping_offset(offsets[$lane] as isize).cast::<i32>().read_unaligned();
                    all = _mm256_blend_epi32::<{ 1 << $lane }>(all, _mm256_set1_epi32(lane));
                )*
                all
            }};
        }
        lanes!(0 1 2 3 4 5 6 7)
    }
}

/// A load for each lane, and a transposition.
///
/// # Safety
/// As for [`Simd::gather_four`].
#[inline(always)]
pub(super) unsafe fn gather_four(base: *const u8, offsets: &[i32]) -> [__m256i; 4] {
    // SAFETY: the caller has AVX2, and vouches for sixteen bytes at each offset.
    unsafe {
        let at = |lane: usize| base.wrapping_offset(offsets[lane] as isize).cast();
        let (a, b) = (
            _mm256_loadu2_m128i(at(4), at(0)),
            _mm256_loadu2_m128i(at(5), at(1)),
        );
        let (c, d) = (
            _mm256_loadu2_m128i(at(6), at(2)),
            _mm256_loadu2_m128i(at(7), at(3)),
        );
        let low = (_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d));
        let high = (_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d));
        [
            _mm256_unpacklo_epi64(low.0, low.1),
            _mm256_unpackhi_epi64(low.0, low.1),
            _mm256_unpacklo_epi64(high.0, high.1),
            _mm256_unpackhi_epi64(high.0, high.1),
        ]
    }
}
