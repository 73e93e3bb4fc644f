//! Gathers with no load for each pixel, where neighbouring pixels have neighbouring coordinates.
//!
//! The coordinates of a warp move little from pixel to pixel. So a few rows of the source hold all that
//! a vector takes, each within one window, and the vector's first and last pixels tell where they are.

use std::ops::Range;

use super::{Gatherer, ROWS_AHEAD, TapLoad};
use crate::{
    Isa,
    place::Place,
    routines::{
        dispatch::{Geometry, dispatch},
        simd::Simd,
    },
};

/// Past this many rows of the source, a load for each pixel is quicker than a window for each row.
pub(super) const MOST_ROWS: u32 = 24;
const EVERY_BYTE: i32 = 0x0101_0101;

/// Loads that share their windows: one or two words side by side, in one or two rows.
pub(super) struct Square {
    /// The positions of the loads, row by row.
    loads: [[usize; 2]; 2],
    words: usize,
    rows: usize,
    /// The bytes from the first word to the second.
    apart: i32,
}

/// Each load, in one square.
pub(super) fn squares(loads: &[TapLoad], pixel_bytes: usize, size: usize, isa: Isa) -> Vec<Square> {
    // A second word would leave too little of a 16-byte window for the pixels to spread over.
    let most_apart = if Geometry::of(isa).window_bytes > 16 {
        4
    } else {
        0
    };
    let place = |n: usize| {
        let tap = loads[n].first();
        (
            i64::from(tap.dy),
            i64::from(tap.dx) * pixel_bytes as i64 + (tap.channel * size) as i64,
        )
    };
    let (mut left, mut squares): (Vec<_>, _) = ((0..loads.len()).collect(), Vec::new());
    while let Some(&first) = left.first() {
        let (y, x) = place(first);
        let at = |wanted| left.iter().copied().find(|&n| place(n) == wanted);
        let beside = (1..=most_apart).find_map(|apart| Some((at((y, x + apart))?, apart)));
        let (second, apart) = beside.unwrap_or((first, 0));
        let below = at((y + 1, x)).zip(at((y + 1, x + apart)));
        let loads = [[first, second], below.map_or([first, second], Into::into)];
        left.retain(|n| !loads.as_flattened().contains(n));
        let [words, rows] = [beside.is_some(), below.is_some()].map(|two| 1 + usize::from(two));
        squares.push(Square {
            loads,
            words,
            rows,
            apart: apart as i32,
        });
    }
    squares
}

/// One square, along some whole vectors of a row.
struct SquarePass<'a> {
    gatherer: &'a Gatherer,
    square: &'a Square,
    plane: Place,
    rows: &'a [*mut u8],
    pixels: Range<usize>,
}

impl Gatherer {
    /// Does vectors from the start of `pixels` for as long as windows serve, and says where it stopped.
    ///
    /// # Safety
    /// As for [`in_vectors`](super::in_vectors). `pixels` are whole vectors.
    #[inline(never)]
    pub(super) unsafe fn through_windows(
        &self,
        plane: Place,
        rows: &[*mut u8],
        pixels: Range<usize>,
    ) -> usize {
        if self.squares.is_empty() {
            return pixels.start;
        }
        #[cfg(target_arch = "x86_64")]
        if self.suits_pairs() {
            // SAFETY: the caller's promises are passed on.
            let end = unsafe { self.in_pairs(plane, rows, pixels.clone()) };
            if end > pixels.start {
                return end;
            }
        }
        // Every square stops at the same vector.
        self.squares.iter().fold(pixels.end, |end, square| {
            let pass = &SquarePass {
                gatherer: self,
                square,
                plane,
                rows,
                pixels: pixels.start..end,
            };
            // SAFETY: the caller's promises are passed on.
            unsafe { dispatch!(self.isa, by_shape(pass: &SquarePass<'_>) -> usize) }
        })
    }
}

#[inline(always)]
unsafe fn by_shape<V: Simd>(pass: &SquarePass<'_>) -> usize {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match (pass.square.words, pass.square.rows) {
            _ if V::WINDOW_BYTES == 0 => pass.pixels.start,
            (1, 1) => follow::<V, 1, 1>(pass),
            (1, _) => follow::<V, 1, 2>(pass),
            (_, 1) => follow::<V, 2, 1>(pass),
            (_, _) => follow::<V, 2, 2>(pass),
        }
    }
}

#[inline(always)]
#[allow(clippy::needless_range_loop)] // closures would lose the instruction set
unsafe fn follow<V: Simd, const WORDS: usize, const ROWS: usize>(pass: &SquarePass<'_>) -> usize {
    let SquarePass {
        gatherer,
        square,
        plane,
        ..
    } = *pass;
    let ([columns, rows], pixel_bytes) = (gatherer.inner, plane.column as i32);
    let (Ok(last_left), Ok(last_row)) = (
        u32::try_from(
            columns[1] - columns[0] - V::WINDOW_BYTES.div_ceil(pixel_bytes as usize) as i32,
        ),
        u32::try_from(rows[1] - rows[0]),
    ) else {
        return pass.pixels.start;
    };
    let most_across = (V::WINDOW_BYTES as i32 - gatherer.widest_square) / pixel_bytes;
    let corner = columns[0] as isize * plane.column + rows[0] as isize * plane.row;
    let first_tap = gatherer.loads[square.loads[0][0]].first();
    let origin =
        (plane.start.cast_const()).wrapping_offset(corner + gatherer.bytes_to(first_tap, plane));
    let (xs, ys) = (pass.rows[0].cast::<i32>(), pass.rows[1].cast::<i32>());
    let targets = square.loads.map(|row| row.map(|load| pass.rows[2 + load]));
    let size = gatherer.stored.size();
    // SAFETY: the rows have these pixels. Each window starts inside the source, in a row that some tap
    // may take, and a whole window before the end of that row.
    unsafe {
        for pixel in pass.pixels.clone().step_by(V::LANES) {
            let (x, y) = (xs.add(pixel), ys.add(pixel));
            let left = |lane: usize| {
                x.add(lane)
                    .read()
                    .min(x.add(lane + V::WINDOW_LANES - 1).read())
            };
            let lefts = [left(0), left(V::LANES - V::WINDOW_LANES)];
            let ends = [y.read(), y.add(V::LANES - 1).read()];
            let (top, more_rows) = (ends[0].min(ends[1]), ends[0].abs_diff(ends[1]));
            let starts = [
                lefts[0].wrapping_sub(columns[0]) as u32,
                lefts[1].wrapping_sub(columns[0]) as u32,
            ];
            let first_row = top.wrapping_sub(rows[0]) as u32;
            let across = V::load(x.cast()).sub(V::splat_by_window(lefts));
            let down = V::load(y.cast()).sub(V::splat(top));
            if more_rows >= MOST_ROWS
                || u64::from(first_row) + u64::from(more_rows) > last_row.into()
                || starts[0].max(starts[1]) > last_left
                || !V::all_at_most([across, down], [most_across as u32, more_rows])
            {
                return pixel;
            }
            let control = across
                .mul(V::splat(pixel_bytes * EVERY_BYTE))
                .add(V::splat(0x0302_0100));
            let controls = [control, control.add(V::splat(square.apart * EVERY_BYTE))];
            let down = down.mul(V::splat(EVERY_BYTE));
            let windows = [
                starts[0] * pixel_bytes as u32,
                starts[1] * pixel_bytes as u32,
            ];
            let mut from = origin.wrapping_offset(first_row as isize * plane.row);
            let (mut words, mut window, mut number) =
                ([[down; WORDS]; ROWS], [down; ROWS], V::splat(0));
            for row in 0..ROWS {
                window[row] = V::load_windows(from, windows);
                from = from.wrapping_offset(plane.row);
                for word in 0..WORDS {
                    words[row][word] = window[row].shuffled(controls[word]);
                }
            }
            for _ in 0..more_rows {
                window[0] = window[ROWS - 1];
                window[ROWS - 1] = V::load_windows(from, windows);
                (from, number) = (
                    from.wrapping_offset(plane.row),
                    number.add(V::splat(EVERY_BYTE)),
                );
                for row in 0..ROWS {
                    for word in 0..WORDS {
                        words[row][word] = words[row][word].shuffled_where_equal(
                            [down, number],
                            window[row],
                            controls[word],
                        );
                    }
                }
            }
            V::prefetch(
                from.wrapping_offset(ROWS_AHEAD * plane.row)
                    .wrapping_add(windows[1] as usize + V::WINDOW_BYTES - 1),
            );
            for row in 0..ROWS {
                for word in 0..WORDS {
                    match size {
                        4 => words[row][word].store_narrowed(targets[row][word].add(4 * pixel), 4),
                        _ => words[row][word]
                            .store_narrowed(targets[row][word].add(size * pixel), size),
                    }
                }
            }
        }
    }
    pass.pixels.end
}

impl Square {
    /// The bytes of a window that one pixel takes.
    pub(super) fn bytes(&self) -> i32 {
        self.apart + 4
    }
}
