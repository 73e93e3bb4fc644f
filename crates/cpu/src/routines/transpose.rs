//! Makes rows from the columns of a stored plane.
//!
//! One column touches a cache line in every row, so neighbouring columns are transposed together, in squares,
//! and kept for the rows that follow.

use pixgraph_ir::{Index, Map, PlaneId, Program, Span};

use crate::place::{Place, channels_with};

/// The bytes in a side of a square.
const SIDE: usize = 16;

/// `origin + p`, or `origin - p`.
#[derive(Clone, Copy)]
struct Shift {
    origin: i64,
    reversed: bool,
}

impl Shift {
    fn at(self, p: i64) -> i64 {
        if self.reversed {
            self.origin - p
        } else {
            self.origin + p
        }
    }
}

pub(crate) struct Transposer {
    /// The source's column from the result's row, and its row from the result's column.
    shifts: [Shift; 2],
    source_width: usize,
    size: usize,
    /// The interleaved channels that are transposed together.
    channels: usize,
}

impl Transposer {
    /// For the image whose first channel is `plane`. Each index is a shift, forwards or backwards.
    pub(crate) fn new(plane: PlaneId, indices: [Index; 2], program: &Program) -> Self {
        Self {
            shifts: indices.map(|index| Shift {
                origin: index.apply(0, program),
                reversed: matches!(index.map, Map::Shifted { reversed: true, .. }),
            }),
            source_width: program.planes[plane].extent.width,
            size: program.planes[plane].element.size(),
            channels: channels_with(plane, program).count(),
        }
    }

    /// The bytes that it keeps between rows: which block is there, and the block.
    pub(crate) fn kept_bytes(&self, pixels: usize) -> usize {
        64 + self.pitch(pixels) * self.channels * (SIDE / self.size)
    }

    fn pitch(&self, pixels: usize) -> usize {
        (pixels * self.size).next_multiple_of(64) | 64
    }

    /// Writes row `y` of each channel.
    ///
    /// # Safety
    /// `plane` is the first channel of one picture, with its elements side by side, and both shifts
    /// stay inside it. Each of `to` has room for `span`. `kept` is aligned, has [`Self::kept_bytes`], and
    /// starts with a `usize` that is 0 before the first row of this picture and span.
    pub(crate) unsafe fn run(
        &self,
        plane: Place,
        y: usize,
        span: Span,
        to: &[*mut u8],
        kept: *mut u8,
    ) {
        let (pixels, per_block) = (span.len(), SIDE / self.size);
        let column = self.shifts[0].at(y as i64) as usize;
        let (first, pitch) = (column / per_block * per_block, self.pitch(pixels));
        // SAFETY: the block's columns are cut off at the plane's width, and `kept` has a row for each of
        // their channels. The caller vouches for the rest.
        unsafe {
            let block = kept.add(64);
            if kept.cast::<usize>().replace(first + 1) != first + 1 {
                let top = self.shifts[1].at(span.start) as isize * plane.row;
                let from = plane
                    .start
                    .offset(top)
                    .add(first * self.channels * self.size);
                let step = if self.shifts[1].reversed {
                    -plane.row
                } else {
                    plane.row
                };
                let extent = [
                    per_block.min(self.source_width - first) * self.channels,
                    pixels,
                ];
                match self.size {
                    1 => transpose::<u8, 16>(from, step, block, pitch, extent),
                    2 => transpose::<u16, 8>(from, step, block, pitch, extent),
                    4 => transpose::<u32, 4>(from, step, block, pitch, extent),
                    _ => transpose::<u64, 2>(from, step, block, pitch, extent),
                }
            }
            for (channel, to) in to.iter().enumerate() {
                let row = (column - first) * self.channels + channel;
                to.copy_from_nonoverlapping(block.add(row * pitch), pixels * self.size);
            }
        }
    }
}

/// Transposes `rows` rows of `columns` elements, in squares of `N`.
unsafe fn transpose<T: Copy, const N: usize>(
    from: *const u8,
    step: isize,
    to: *mut u8,
    pitch: usize,
    [columns, rows]: [usize; 2],
) {
    let source = |row: usize, column: usize| {
        from.wrapping_offset(row as isize * step)
            .cast::<T>()
            .wrapping_add(column)
    };
    let target = |row: usize, column: usize| {
        to.wrapping_add(column * pitch)
            .cast::<T>()
            .wrapping_add(row)
    };
    let whole_rows = if columns.is_multiple_of(N) {
        rows / N * N
    } else {
        0
    };
    // SAFETY: every element lies within `rows` and `columns`, which the caller vouches for.
    unsafe {
        for row in (0..whole_rows).step_by(N) {
            for column in (0..columns).step_by(N) {
                let mut square = [source(row, column).cast::<[T; N]>().read(); N];
                for (i, line) in square.iter_mut().enumerate() {
                    *line = source(row + i, column).cast::<[T; N]>().read();
                }
                // The rounds are written out, since a loop over them would keep the square in memory.
                square = round(square);
                if N > 2 {
                    square = round(square);
                }
                if N > 4 {
                    square = round(square);
                }
                if N > 8 {
                    square = round(square);
                }
                for (i, line) in square.into_iter().enumerate() {
                    target(row, column + i).cast::<[T; N]>().write(line);
                }
            }
        }
        for row in whole_rows..rows {
            (0..columns).for_each(|column| target(row, column).write(source(row, column).read()));
        }
    }
}

/// Zips each line of the upper half with its match in the lower. After log2(N) rounds, the square is transposed.
#[inline(always)]
fn round<T: Copy, const N: usize>(before: [[T; N]; N]) -> [[T; N]; N] {
    let mut after = before;
    for i in 0..N / 2 {
        after[2 * i] = zip(before[i], before[i + N / 2], false);
        after[2 * i + 1] = zip(before[i], before[i + N / 2], true);
    }
    after
}

/// The lower or upper halves of two 16-byte vectors, element by element in turn.
#[inline(always)]
fn zip<T: Copy, const N: usize>(a: [T; N], b: [T; N], upper: bool) -> [T; N] {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: the arrays are 16 bytes of integers, and every x86-64 processor has SSE2.
    unsafe {
        use std::{arch::x86_64::*, mem::transmute_copy};
        let (a, b): (__m128i, __m128i) = (transmute_copy(&a), transmute_copy(&b));
        transmute_copy(&match (N, upper) {
            (16, false) => _mm_unpacklo_epi8(a, b),
            (16, true) => _mm_unpackhi_epi8(a, b),
            (8, false) => _mm_unpacklo_epi16(a, b),
            (8, true) => _mm_unpackhi_epi16(a, b),
            (4, false) => _mm_unpacklo_epi32(a, b),
            (4, true) => _mm_unpackhi_epi32(a, b),
            (_, false) => _mm_unpacklo_epi64(a, b),
            (_, true) => _mm_unpackhi_epi64(a, b),
        })
    }
    #[cfg(not(target_arch = "x86_64"))]
    std::array::from_fn(|i| [a, b][i % 2][i / 2 + usize::from(upper) * N / 2])
}
