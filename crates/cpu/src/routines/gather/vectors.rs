//! Gathers a vector of pixels at a time, in the quickest way that their coordinates allow.

use pixgraph_ir::Border;

use super::{Gatherer, Neighbour};
use crate::{place::Place, routines::simd::Simd};

/// How many times a vector is mirrored or wrapped, before its pixels are done one by one.
const MOST_FOLDS: usize = 4;

/// One vector of pixels.
struct Pixels<'a, V> {
    gatherer: &'a Gatherer,
    plane: Place,
    rows: &'a [*mut u8],
    first: usize,
    x: V,
    y: V,
}

/// Does the whole vectors, and says how many pixels that was.
///
/// # Safety
/// As for [`Gatherer::run`]. The source is packed, its elements have at most 4 bytes, its rows start
/// at least 4 bytes apart, and offsets within it fit 32 bits.
#[inline(always)]
pub(super) unsafe fn in_vectors<V: Simd>(
    gatherer: &Gatherer,
    plane: Place,
    rows: &[*mut u8],
    pixels: usize,
) -> usize {
    let whole = pixels / V::LANES * V::LANES;
    // SAFETY: the rows have whole vectors up to `whole`, and each way checks its own loads.
    unsafe {
        let mut first = 0;
        while first < whole {
            let (x, y) = (
                V::load(rows[0].add(4 * first)),
                V::load(rows[1].add(4 * first)),
            );
            let pixels = Pixels {
                gatherer,
                plane,
                rows,
                first,
                x,
                y,
            };
            if pixels.lanes_within(gatherer.inner) != Pixels::<V>::ALL {
                if !(pixels.outside() || pixels.through_border()) {
                    gatherer.one_by_one(
                        plane,
                        gatherer.size as isize,
                        rows,
                        first..first + V::LANES,
                    );
                }
                first += V::LANES;
                continue;
            }
            let end = gatherer.through_windows(plane, rows, first..whole);
            first = match end == first {
                true => gatherer.by_lane(plane, rows, first..whole),
                false => end,
            };
        }
    }
    whole
}

impl<V: Simd> Pixels<'_, V> {
    const ALL: u32 = (1 << V::LANES) - 1;

    #[inline(always)]
    unsafe fn lanes_within(&self, [columns, rows]: [[i32; 2]; 2]) -> u32 {
        // SAFETY: the caller has the instruction set.
        unsafe { self.x.lanes_within(columns) & self.y.lanes_within(rows) }
    }

    #[inline(always)]
    unsafe fn store(&self, words: V, row: *mut u8) {
        let size = self.gatherer.stored.size();
        // SAFETY: the row has room for these pixels.
        unsafe { words.store_narrowed(row.add(self.first * size), size) }
    }

    /// The constant border in every element of a word.
    #[inline(always)]
    unsafe fn fill(&self) -> Option<V> {
        let Gatherer {
            border, fill, size, ..
        } = *self.gatherer;
        let element = u32::MAX >> (32 - 8 * size);
        let word = (fill as u32 & element) * [0x0101_0101, 0x1_0001, 1][size / 2];
        // SAFETY: the caller has the instruction set.
        matches!(border, Border::Constant(_) | Border::Undefined)
            .then_some(unsafe { V::splat(word as i32) })
    }

    /// Does the pixels if they see only a constant border, and says whether they do.
    #[inline(always)]
    unsafe fn outside(&self) -> bool {
        // SAFETY: it loads nothing.
        unsafe {
            let (Some(fill), 0) = (self.fill(), self.lanes_within(self.gatherer.outer)) else {
                return false;
            };
            for &to in &self.rows[2..] {
                self.store(fill, to);
            }
            true
        }
    }

    /// Columns or rows inside an image of this length: those that the border repeats, or else the nearest.
    #[inline(always)]
    unsafe fn resolved(&self, mut at: V, len: usize) -> Option<V> {
        // SAFETY: the caller has the instruction set.
        unsafe {
            let last = len as i32 - 1;
            for _ in 0..=MOST_FOLDS {
                let nearest = at.clamp(V::splat(0), V::splat(last));
                let beyond = at.sub(nearest);
                let side = beyond.clamp(V::splat(-1), V::splat(1));
                at = match self.gatherer.border {
                    Border::Reflect101 => nearest.sub(beyond),
                    Border::Reflect => nearest.sub(beyond).add(side),
                    Border::Wrap => at.sub(side.mul(V::splat(len as i32))),
                    _ => return Some(nearest),
                };
                if at.lanes_within([0, last]) == Self::ALL {
                    return Some(at);
                }
            }
            None
        }
    }

    /// On an edge and beyond it, each neighbour is loaded on its own. It says whether it could.
    #[inline(always)]
    unsafe fn through_border(&self) -> bool {
        let Gatherer { extent, size, .. } = *self.gatherer;
        let [last_x, last_y] = [extent.width, extent.height].map(|len| len as i32 - 1);
        let last_word = extent.width as i32 * self.plane.column as i32 - 4;
        if last_word < 0 {
            return false;
        }
        // SAFETY: coordinates are resolved to the inside, and a word that would run past the end of its row
        // starts earlier.
        unsafe {
            let (fill, zero) = (self.fill(), V::splat(0));
            for (load, &to) in self.gatherer.loads.iter().zip(&self.rows[2..]) {
                let mut words = zero;
                for &Neighbour { first, byte, bits } in &load.neighbours {
                    let (x, y) = (
                        self.x.add(V::splat(first.dx)),
                        self.y.add(V::splat(first.dy)),
                    );
                    let (Some(column), Some(row)) = (
                        self.resolved(x, extent.width),
                        self.resolved(y, extent.height),
                    ) else {
                        return false;
                    };
                    let wanted = column.mul(V::splat(self.plane.column as i32));
                    let wanted = wanted.add(V::splat((first.channel * size) as i32));
                    let start = wanted.clamp(zero, V::splat(last_word));
                    let offsets = start.add(row.mul(V::splat(self.plane.row as i32)));
                    let mut taps = V::gather(self.plane.start, offsets)
                        .shift_right_by(wanted.sub(start).shift_left(3));
                    if let Some(fill) = fill {
                        let inside = x.lanes_within([0, last_x]) & y.lanes_within([0, last_y]);
                        taps = fill.replaced(inside, taps);
                    }
                    words = words.add(taps.and(V::splat(bits as i32)).shift_left(8 * byte as u32));
                }
                self.store(words, to);
            }
            true
        }
    }
}
