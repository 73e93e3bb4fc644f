//! Gathers a vector of pixels at a time, in the quickest way that their coordinates allow.

use pixgraph_ir::Border;

use super::Gatherer;
use crate::{memory::Place, routines::simd::Simd};

/// Where windows do not serve, they are tried again after this many vectors.
const PAUSE: usize = 3;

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
        let (mut first, mut pause) = (0, 0_usize);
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
                if !(pixels.outside() || pixels.clamped()) {
                    gatherer.one_by_one(
                        plane,
                        gatherer.size as isize,
                        rows,
                        first..first + V::LANES,
                    );
                }
            } else if pause > 0 {
                pixels.inside();
                pause -= 1;
            } else {
                let end = gatherer.through_windows(plane, rows, first..whole);
                (pause, first) = (if end == first { PAUSE } else { 0 }, end);
                continue;
            }
            first += V::LANES;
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

    #[inline(always)]
    unsafe fn offsets(&self, x: V, y: V) -> V {
        // SAFETY: the caller has the instruction set.
        unsafe {
            (x.mul(V::splat(self.plane.column as i32))).add(y.mul(V::splat(self.plane.row as i32)))
        }
    }

    /// For pixels within `inner`.
    #[inline(always)]
    unsafe fn inside(&self) {
        // SAFETY: every load of such pixels is inside.
        unsafe {
            let offsets = self.offsets(self.x, self.y);
            for (load, &to) in self.gatherer.loads.iter().zip(&self.rows[2..]) {
                let offsets = offsets.add(V::splat(
                    self.gatherer.bytes_to(load.first(), self.plane) as i32,
                ));
                self.store(V::gather(self.plane.start, offsets), to);
            }
        }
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

    /// On an edge, for the borders that a clamp serves: each tap is loaded on its own. It says whether
    /// it could.
    #[inline(always)]
    unsafe fn clamped(&self) -> bool {
        let Gatherer {
            extent,
            border,
            size,
            inner,
            ..
        } = *self.gatherer;
        let [last_x, last_y] = [extent.width, extent.height].map(|len| len as i32 - 1);
        // SAFETY: a load may run past the end of its row only where there is a row on either side.
        unsafe {
            let fill = self.fill();
            let is_safe = (self.x.lanes_within([i32::MIN, inner[0][1]]) * u32::from(last_x >= 3))
                | self.y.lanes_within([inner[1][0] + 1, inner[1][1] - 1]);
            if is_safe != Self::ALL || fill.is_none() && border != Border::Replicate {
                return false;
            }
            let (zero, element) = (V::splat(0), V::splat((u32::MAX >> (32 - 8 * size)) as i32));
            for (load, &to) in self.gatherer.loads.iter().zip(&self.rows[2..]) {
                let mut words = zero;
                for &(tap, byte) in &load.0 {
                    let (x, y) = (self.x.add(V::splat(tap.dx)), self.y.add(V::splat(tap.dy)));
                    let offsets = self.offsets(
                        x.clamp(zero, V::splat(last_x)),
                        y.clamp(zero, V::splat(last_y)),
                    );
                    let mut taps = V::gather(self.plane.start.add(tap.channel * size), offsets);
                    if let Some(fill) = fill {
                        taps = fill.replaced(
                            x.lanes_within([0, last_x]) & y.lanes_within([0, last_y]),
                            taps,
                        );
                    }
                    words = words.add(taps.and(element).shift_left(8 * byte as u32));
                }
                self.store(words, to);
            }
            true
        }
    }
}
