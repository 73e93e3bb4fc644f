//! Windows for the two by two neighbours in a grey U8 image, in AVX2.
//!
//! Two such neighbours fill only half a word. In 16-bit lanes each window serves eight pixels, and not four.

use std::{arch::x86_64::*, ops::Range};

use super::{Gatherer, ROWS_AHEAD, windows::MOST_ROWS};
use crate::{isa::Level, place::Place};

const WINDOW_BYTES: usize = 16;
const WINDOW_LANES: usize = 8;
const LANES: usize = 2 * WINDOW_LANES;

impl Gatherer {
    /// Whether it fetches such neighbours, and every coordinate inside fits a lane with room to spare.
    pub(super) fn suits_pairs(&self) -> bool {
        let [upper, lower] = &self.loads[..] else {
            return false;
        };
        let is_pair = |load: &super::TapLoad| matches!(load.taps[..], [_, (_, 1)]);
        let fits = |bound: &i32| bound.unsigned_abs() < i16::MAX as u32 / 2;
        (self.isa.level, self.size, self.channels) == (Level::Avx2, 1, 1)
            && is_pair(upper)
            && is_pair(lower)
            && (lower.first().dx, lower.first().dy) == (upper.first().dx, upper.first().dy + 1)
            && self.inner.as_flattened().iter().all(fits)
    }

    /// Does pixels from the start of `pixels` for as long as windows serve, and says where it stopped.
    ///
    /// # Safety
    /// As for [`in_vectors`](super::in_vectors), and it [`suits_pairs`](Self::suits_pairs).
    #[target_feature(enable = "avx2")]
    pub(super) unsafe fn in_pairs(
        &self,
        plane: Place,
        rows: &[*mut u8],
        pixels: Range<usize>,
    ) -> usize {
        let origin = plane
            .start
            .wrapping_offset(self.bytes_to(self.loads[0].first(), plane));
        let (xs, ys) = (rows[0].cast::<i32>(), rows[1].cast::<i32>());
        let (uppers, lowers) = (rows[2].cast::<i32>(), rows[3].cast::<i32>());
        let mut pixel = pixels.start;
        // SAFETY: the rows have these pixels. Each window starts inside the source, in a row that some tap
        // may take, and a whole window before the end of that row.
        unsafe {
            while pixel + LANES <= pixels.end {
                let Some(([mut low, mut high], more_rows)) =
                    self.windows_at(plane, xs.add(pixel), ys.add(pixel))
                else {
                    break;
                };
                let ([across, _], [down, most_down]) =
                    (relative(xs.add(pixel)), relative(ys.add(pixel)));
                let most_across = _mm256_set1_epi16(WINDOW_BYTES as i16 - 2);
                let beyond = _mm256_or_si256(
                    _mm256_subs_epu16(across, most_across),
                    _mm256_subs_epu16(down, most_down),
                );
                if _mm256_testz_si256(beyond, beyond) == 0 {
                    break;
                }
                let control = _mm256_add_epi16(
                    _mm256_mullo_epi16(across, _mm256_set1_epi16(0x0101)),
                    _mm256_set1_epi16(0x0100),
                );
                let mut next_row = || {
                    let windows = _mm256_loadu2_m128i(
                        origin.wrapping_offset(high).cast(),
                        origin.wrapping_offset(low).cast(),
                    );
                    (low, high) = (low + plane.row, high + plane.row);
                    _mm256_shuffle_epi8(windows, control)
                };
                let (mut upper, mut last) = (next_row(), next_row());
                let (mut lower, mut number) = (last, _mm256_setzero_si256());
                for _ in 0..more_rows {
                    number = _mm256_add_epi16(number, _mm256_set1_epi16(1));
                    let is_own = _mm256_cmpeq_epi16(down, number);
                    upper = _mm256_blendv_epi8(upper, last, is_own);
                    last = next_row();
                    lower = _mm256_blendv_epi8(lower, last, is_own);
                }
                let ahead = high + ROWS_AHEAD * plane.row + WINDOW_BYTES as isize - 1;
                _mm_prefetch::<_MM_HINT_T0>(origin.wrapping_offset(ahead).cast());
                for (pairs, row) in [(upper, uppers), (lower, lowers)] {
                    let halves = [
                        _mm256_castsi256_si128(pairs),
                        _mm256_extracti128_si256::<1>(pairs),
                    ];
                    for (half, pairs) in halves.into_iter().enumerate() {
                        _mm256_storeu_si256(
                            row.add(pixel + half * WINDOW_LANES).cast(),
                            _mm256_cvtepu16_epi32(pairs),
                        );
                    }
                }
                pixel += LANES;
            }
        }
        pixel
    }

    /// The offsets of the two windows that the ends of each half point to, and how many rows they move down,
    /// if they stay inside.
    ///
    /// # Safety
    /// Each pointer is at a coordinate for every lane.
    #[inline(always)]
    unsafe fn windows_at(
        &self,
        plane: Place,
        xs: *const i32,
        ys: *const i32,
    ) -> Option<([isize; 2], u32)> {
        let [columns, lines] = self.inner;
        // SAFETY: the caller vouches for these lanes.
        let ends = |row: *const i32, half: usize| unsafe {
            let first = row.add(half * WINDOW_LANES);
            (first.read(), first.add(WINDOW_LANES - 1).read())
        };
        let least = |(a, b): (i32, i32)| a.min(b);
        let apart = |(a, b): (i32, i32)| a.abs_diff(b);
        let more_rows = apart(ends(ys, 0)).max(apart(ends(ys, 1)));
        let window = |half: usize| {
            let (left, top) = (least(ends(xs, half)), least(ends(ys, half)));
            let is_inside = more_rows < MOST_ROWS
                && (columns[0]..columns[1] - WINDOW_BYTES as i32).contains(&left)
                && (lines[0]..=lines[1] - more_rows as i32).contains(&top);
            is_inside.then(|| top as isize * plane.row + left as isize)
        };
        Some(([window(0)?, window(1)?], more_rows))
    }
}

/// Sixteen coordinates less the lesser end of their own half, and how far the other end is from that.
/// One that does not fit a lane comes out far beyond it.
///
/// # Safety
/// `coordinates` points at as many.
#[inline]
#[target_feature(enable = "avx2")]
unsafe fn relative(coordinates: *const i32) -> [__m256i; 2] {
    // SAFETY: the caller vouches for both vectors.
    let mixed = unsafe {
        _mm256_packs_epi32(
            _mm256_loadu_si256(coordinates.cast()),
            _mm256_loadu_si256(coordinates.add(WINDOW_LANES).cast()),
        )
    };
    let all = _mm256_permute4x64_epi64::<0b11_01_10_00>(mixed);
    let first = _mm256_shuffle_epi8(all, _mm256_set1_epi16(0x0100));
    let last = _mm256_shuffle_epi8(all, _mm256_set1_epi16(0x0f0e));
    let least = _mm256_min_epi16(first, last);
    [
        _mm256_sub_epi16(all, least),
        _mm256_sub_epi16(_mm256_max_epi16(first, last), least),
    ]
}
