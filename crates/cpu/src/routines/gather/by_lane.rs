//! Gathers with a load for each pixel, where every load is inside the source.

use std::{mem::MaybeUninit, ops::Range};

use super::{Gatherer, ROWS_AHEAD};
use crate::{
    place::Place,
    routines::{dispatch::dispatch, simd::Simd},
};

/// The pixels whose offsets are worked out together. The loops that follow then have no choices to make.
const STRETCH: usize = 128;

impl Gatherer {
    /// Does some vectors from the start of `pixels`, as far as they lie within `inner`, and says where it stopped.
    ///
    /// # Safety
    /// As for [`in_vectors`](super::in_vectors). `pixels` are whole vectors.
    #[inline(never)]
    pub(super) unsafe fn by_lane(
        &self,
        plane: Place,
        rows: &[*mut u8],
        pixels: Range<usize>,
    ) -> usize {
        let gatherer = self;
        // SAFETY: the caller's promises are passed on.
        unsafe {
            dispatch!(self.isa, stretch(gatherer: &Gatherer, plane: Place, rows: &[*mut u8], pixels: Range<usize>) -> usize)
        }
    }
}

#[inline(always)]
unsafe fn stretch<V: Simd>(
    gatherer: &Gatherer,
    plane: Place,
    rows: &[*mut u8],
    pixels: Range<usize>,
) -> usize {
    let mut room = MaybeUninit::<[i32; STRETCH]>::uninit();
    let (offsets, [columns, lines]) = (room.as_mut_ptr().cast::<i32>(), gatherer.inner);
    let size = gatherer.stored.size();
    // SAFETY: the rows have these pixels, and every load of a pixel within `inner` is inside. The first
    // `count` offsets are written before they are read.
    unsafe {
        let (xs, ys) = (rows[0].add(4 * pixels.start), rows[1].add(4 * pixels.start));
        let mut count = 0;
        while count < pixels.len().min(STRETCH) {
            let (x, y) = (V::load(xs.add(4 * count)), V::load(ys.add(4 * count)));
            if x.lanes_within(columns) & y.lanes_within(lines) != (1 << V::LANES) - 1 {
                break;
            }
            let across = x.mul(V::splat(plane.column as i32));
            (across.add(y.mul(V::splat(plane.row as i32))))
                .store_narrowed(offsets.add(count).cast(), 4);
            count += V::LANES;
        }
        let offsets = std::slice::from_raw_parts(offsets, count);
        let below = plane.start.wrapping_offset(ROWS_AHEAD * plane.row);
        for &offset in offsets.iter().step_by(gatherer.lanes_per_prefetch) {
            V::prefetch(below.wrapping_offset(offset as isize));
        }
        for run in &gatherer.runs {
            let first = gatherer.loads[run.start].first();
            let base = plane.start.wrapping_offset(gatherer.bytes_to(first, plane));
            let (to, at) = (&rows[2..][run.clone()], pixels.start * size);
            match (run.len(), size) {
                (1, 4) => follow::<V, 1>(base, offsets, to, at, 4),
                (1, _) => follow::<V, 1>(base, offsets, to, at, size),
                (2, 4) => follow::<V, 2>(base, offsets, to, at, 4),
                (2, _) => follow::<V, 2>(base, offsets, to, at, size),
                (3, _) => follow::<V, 3>(base, offsets, to, at, size),
                (_, _) => follow::<V, 4>(base, offsets, to, at, size),
            }
        }
        pixels.start + count
    }
}

/// Stores the words at each offset from `base` in one of `rows` each, from byte `at` on, as elements of `size` bytes.
#[inline(always)]
unsafe fn follow<V: Simd, const WORDS: usize>(
    base: *const u8,
    offsets: &[i32],
    rows: &[*mut u8],
    mut at: usize,
    size: usize,
) {
    let rows: [*mut u8; WORDS] = std::array::from_fn(|word| rows[word]);
    // SAFETY: the caller vouches for the loads, and for room in the rows.
    unsafe {
        for offsets in offsets.chunks_exact(V::LANES) {
            let words = match WORDS {
                1 => [V::gather_at(base, offsets); 4],
                _ => V::gather_four(base, offsets),
            };
            for word in 0..WORDS {
                words[word].store_narrowed(rows[word].add(at), size);
            }
            at += V::LANES * size;
        }
    }
}
