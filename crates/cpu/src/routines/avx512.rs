//! [`Simd`] in AVX-512 with VBMI, and the routines that only it can do well.

use std::arch::x86_64::*;

use super::simd::{Simd, methods};

#[derive(Clone, Copy)]
pub(super) struct Avx512(__m512i);

impl Simd for Avx512 {
    const LANES: usize = 16;
    const WINDOW_LANES: usize = 16;
    const WINDOW_BYTES: usize = 64;

    methods! {
        fn splat(value: i32) -> Self { Self(_mm512_set1_epi32(value)) }
        fn load(from: *const u8) -> Self { Self(_mm512_loadu_si512(from.cast())) }
        fn load_widened(from: *const u8, size: usize) -> Self {
            Self(match size {
                1 => _mm512_cvtepu8_epi32(_mm_loadu_si128(from.cast())),
                _ => _mm512_cvtepu16_epi32(_mm256_loadu_si256(from.cast())),
            })
        }
        fn store_narrowed(self, to: *mut u8, size: usize) {
            match size {
                1 => _mm_storeu_si128(to.cast(), _mm512_cvtepi32_epi8(self.0)),
                2 => _mm256_storeu_si256(to.cast(), _mm512_cvtepi32_epi16(self.0)),
                _ => _mm512_storeu_si512(to.cast(), self.0),
            }
        }
        fn gather_at(base: *const u8, offsets: &[i32]) -> Self {
            let low = _mm512_castsi256_si512(super::avx2::gather(base, offsets));
            Self(_mm512_inserti64x4::<1>(low, super::avx2::gather(base, &offsets[8..])))
        }
        fn gather_four(base: *const u8, offsets: &[i32]) -> [Self; 4] {
            let low = super::avx2::gather_four(base, offsets);
            let high = super::avx2::gather_four(base, &offsets[8..]);
            let mut words = [Self::splat(0); 4];
            for (n, word) in words.iter_mut().enumerate() {
                *word = Self(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low[n]), high[n]));
            }
            words
        }
        fn load_shuffled<const WIDE: bool, const ZEROS: bool>(base: *const u8, windows: [u32; 2], control: Self) -> Self {
            let window = base.wrapping_add(windows[0] as usize);
            let kept = if ZEROS { !_mm512_movepi8_mask(control.0) } else { u64::MAX };
            Self(match WIDE {
                false => _mm512_maskz_permutexvar_epi8(kept, control.0, Self::load(window).0),
                true => {
                    let (low, high) = (Self::load(window).0, Self::load(window.add(64)).0);
                    _mm512_maskz_permutex2var_epi8(kept, low, control.0, high)
                }
            })
        }
        fn splat_by_window(values: [i32; 2]) -> Self { Self::splat(values[0]) }
        fn load_windows(base: *const u8, windows: [u32; 2]) -> Self {
            Self::load(base.wrapping_add(windows[0] as usize))
        }
        fn shuffled(self, control: Self) -> Self { Self(_mm512_permutexvar_epi8(control.0, self.0)) }
        fn shuffled_where_equal(self, both: [Self; 2], windows: Self, control: Self) -> Self {
            let equal = _mm512_cmpeq_epi8_mask(both[0].0, both[1].0);
            Self(_mm512_mask_permutexvar_epi8(self.0, equal, control.0, windows.0))
        }
        fn all_at_most(both: [Self; 2], bounds: [u32; 2]) -> bool {
            let first = _mm512_cmple_epu32_mask(both[0].0, Self::splat(bounds[0] as i32).0);
            _mm512_mask_cmple_epu32_mask(first, both[1].0, Self::splat(bounds[1] as i32).0) == u16::MAX
        }
        fn sub(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn replaced(self, lanes: u32, other: Self) -> Self {
            Self(_mm512_mask_blend_epi32(lanes as u16, self.0, other.0))
        }
        fn running_sums(self) -> Self {
            let zero = _mm512_setzero_si512();
            let twos = _mm512_add_epi32(self.0, _mm512_alignr_epi32::<15>(self.0, zero));
            let fours = _mm512_add_epi32(twos, _mm512_alignr_epi32::<14>(twos, zero));
            let eights = _mm512_add_epi32(fours, _mm512_alignr_epi32::<12>(fours, zero));
            Self(_mm512_add_epi32(eights, _mm512_alignr_epi32::<8>(eights, zero)))
        }
        fn last_lane(self) -> Self { Self(_mm512_permutexvar_epi32(_mm512_set1_epi32(15), self.0)) }
        fn add(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn mul(self, other: Self) -> Self { Self(_mm512_mullo_epi32(self.0, other.0)) }
        fn dot_halves(self, other: Self) -> Self { Self(_mm512_madd_epi16(self.0, other.0)) }
        fn dot_bytes(self, other: Self) -> Self { Self(_mm512_maddubs_epi16(self.0, other.0)) }
        fn shift_halves_right(self, bits: u32) -> Self {
            Self(_mm512_srlv_epi16(self.0, _mm512_set1_epi16(bits as i16)))
        }
        fn and(self, other: Self) -> Self { Self(_mm512_and_si512(self.0, other.0)) }
        fn clamp(self, low: Self, high: Self) -> Self {
            Self(_mm512_min_epi32(_mm512_max_epi32(self.0, low.0), high.0))
        }
        fn shift_left(self, bits: u32) -> Self {
            Self(_mm512_sllv_epi32(self.0, Self::splat(bits as i32).0))
        }
        fn shift_right_by(self, counts: Self) -> Self { Self(_mm512_srlv_epi32(self.0, counts.0)) }
        fn shift_right_signed(self, bits: u32) -> Self {
            Self(_mm512_srav_epi32(self.0, Self::splat(bits as i32).0))
        }
        fn lanes_within(self, bounds: [i32; 2]) -> u32 {
            let from_low = _mm512_cmpge_epi32_mask(self.0, Self::splat(bounds[0]).0);
            _mm512_mask_cmple_epi32_mask(from_low, self.0, Self::splat(bounds[1]).0).into()
        }
        fn to_float(self) -> Self { Self(_mm512_castps_si512(_mm512_cvtepi32_ps(self.0))) }
        fn add_product(self, weights: Self, values: Self) -> Self {
            let products = _mm512_mul_ps(_mm512_castsi512_ps(weights.0), _mm512_castsi512_ps(values.0));
            Self(_mm512_castps_si512(_mm512_add_ps(_mm512_castsi512_ps(self.0), products)))
        }
        fn add_weighted(self, weights: Self, values: Self) -> Self {
            let (sums, weights) = (_mm512_castsi512_ps(self.0), _mm512_castsi512_ps(weights.0));
            let used = _mm512_cmp_ps_mask::<_CMP_NEQ_UQ>(weights, _mm512_setzero_ps());
            let products = _mm512_mul_ps(weights, _mm512_castsi512_ps(values.0));
            Self(_mm512_castps_si512(_mm512_mask_add_ps(sums, used, sums, products)))
        }
    }
}

/// Looks up whole vectors of bytes in a table of 256 bytes, and says how many pixels that was.
///
/// # Safety
/// The processor has AVX-512 VBMI. Both rows have `pixels` bytes.
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
pub(super) unsafe fn look_up_bytes(
    table: *const u8,
    from: *const u8,
    to: *mut u8,
    pixels: usize,
) -> usize {
    let whole = pixels / 64 * 64;
    // SAFETY: the table has four vectors, and each step stays within `pixels`.
    unsafe {
        let part = |n: usize| _mm512_loadu_si512(table.add(64 * n).cast());
        let parts = [part(0), part(1), part(2), part(3)];
        for pixel in (0..whole).step_by(64) {
            let index = _mm512_loadu_si512(from.add(pixel).cast());
            let low = _mm512_permutex2var_epi8(parts[0], index, parts[1]);
            let high = _mm512_permutex2var_epi8(parts[2], index, parts[3]);
            let found = _mm512_mask_blend_epi8(_mm512_movepi8_mask(index), low, high);
            _mm512_storeu_si512(to.add(pixel).cast(), found);
        }
    }
    whole
}
