//! Lucas and Kanade's optical flow on pyramids, with the rules of OpenCV's `calcOpticalFlowPyrLK`.
//!
//! All arithmetic is in F32, and none is fused. A sum over the window goes down each column, and then joins the columns
//! in a fixed tree. That order suits a vector's lanes and a work group's items alike.
#![allow(clippy::needless_range_loop)] // a plain loop over all lanes is what the compiler turns into vectors

use super::patch::{Patch, Row, SIDE, Samples};

/// How points are followed from one picture to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flow {
    /// The side of the window.
    pub window: usize,
    /// The most steps on one level.
    pub iterations: u32,
    /// A step whose squared length is at most this is the last.
    pub least_step: f32,
    /// A window has too little texture if the lesser eigenvalue of its summed gradients is below this.
    pub least_eigenvalue: f32,
}

/// The memory in which points are followed.
pub(super) struct Tracker {
    /// Whole pixels of either picture.
    pixels: Patch,
    /// The window of the first picture.
    before: Patch,
    gradients: [Patch; 2],
}

impl Flow {
    /// The widest window.
    pub const MOST_WINDOW: usize = SIDE - 3;
    /// The most levels of a pyramid.
    pub const MOST_LEVELS: usize = 8;
}

impl Tracker {
    pub fn new() -> Self {
        Self {
            pixels: Patch::new(),
            before: Patch::new(),
            gradients: [Patch::new(), Patch::new()],
        }
    }

    /// A point's new `x` and `y`, 1 if it was found, and the mean difference of its windows. `planes` has the two
    /// pictures of each level, largest first. `LANES` is at least 3 more than the window.
    #[inline(always)]
    pub fn follow<const LANES: usize>(
        &mut self,
        flow: Flow,
        planes: &[impl Samples],
        [x, y]: [f32; 2],
    ) -> [f32; 4] {
        let (side, half, levels) = (
            flow.window,
            (flow.window - 1) as f32 * 0.5,
            planes.len() / 2,
        );
        let shrink = |level: usize| 1.0 / (1 << level) as f32;
        let (mut at, mut is_found) = ([x * shrink(levels), y * shrink(levels)], false);
        for level in (0..levels).rev() {
            let from = [x * shrink(level) - half, y * shrink(level) - half];
            let mut corner = [at[0] * 2.0 - half, at[1] * 2.0 - half];
            is_found = self.refine::<LANES>(
                flow,
                [&planes[2 * level], &planes[2 * level + 1]],
                from,
                &mut corner,
            );
            at = [corner[0] + half, corner[1] + half];
        }
        let corner = [at[0] - half, at[1] - half];
        let Some((whole, shares)) = split(corner, side, &planes[1]).filter(|_| is_found) else {
            return [at[0], at[1], 0.0, 0.0];
        };
        self.pixels.load::<LANES>(&planes[1], whole, side + 1);
        let mut sums = [0.0; LANES];
        for y in 0..side {
            for n in 0..LANES {
                sums[n] += (between(&self.pixels, n, y, shares) - self.before.0[y][n]).abs();
            }
        }
        [at[0], at[1], 1.0, total(&sums, side) / (side * side) as f32]
    }

    /// Moves the corner of a window in the second picture until it looks like that at `from` in the first.
    #[inline(always)]
    fn refine<const LANES: usize>(
        &mut self,
        flow: Flow,
        [before, after]: [&impl Samples; 2],
        from: [f32; 2],
        corner: &mut [f32; 2],
    ) -> bool {
        let side = flow.window;
        let Some(place) = split(from, side, before) else {
            return false;
        };
        let [xx, xy, yy] = self.take_window::<LANES>(before, place, side);
        let determinant = xx * yy - xy * xy;
        let least = (xx + yy - ((xx - yy) * (xx - yy) + 4.0 * xy * xy).sqrt()) * 0.5;
        if !(least >= flow.least_eigenvalue && determinant > 0.0) {
            return false;
        }
        let (mut loaded, mut last) = (None, [f32::NAN; 2]);
        for _ in 0..flow.iterations {
            let Some((whole, shares)) = split(*corner, side, after) else {
                return false;
            };
            if loaded.replace(whole) != Some(whole) {
                self.pixels.load::<LANES>(after, whole, side + 1);
            }
            let (mut along_x, mut along_y) = ([0.0; LANES], [0.0; LANES]);
            // As `between`, but that each row is blended along itself only once.
            let (mut above, [across, down]) = ([0.0; LANES], shares);
            for n in 0..LANES {
                above[n] = blend(self.pixels.0[0][n], self.pixels.0[0][n + 1], across);
            }
            for y in 0..side {
                for n in 0..LANES {
                    let below = blend(self.pixels.0[y + 1][n], self.pixels.0[y + 1][n + 1], across);
                    let difference = blend(above[n], below, down) - self.before.0[y][n];
                    above[n] = below;
                    along_x[n] += difference * self.gradients[0].0[y][n];
                    along_y[n] += difference * self.gradients[1].0[y][n];
                }
            }
            let (bx, by) = (total(&along_x, side), total(&along_y, side));
            let step = [
                (xy * by - yy * bx) / determinant,
                (xy * bx - xx * by) / determinant,
            ];
            *corner = [corner[0] + step[0], corner[1] + step[1]];
            if step[0] * step[0] + step[1] * step[1] <= flow.least_step {
                break;
            }
            // It swings to and fro, so the answer lies in the middle.
            if (step[0] + last[0]).abs() < 0.01 && (step[1] + last[1]).abs() < 0.01 {
                *corner = [corner[0] - step[0] * 0.5, corner[1] - step[1] * 0.5];
                break;
            }
            last = step;
        }
        true
    }

    /// Samples the first picture, and gives the sums of the products of its gradients. Those are Scharr's, and 0 outside
    /// the picture.
    #[inline(always)]
    fn take_window<const LANES: usize>(
        &mut self,
        from: &impl Samples,
        ([left, top], shares): ([i64; 2], [f32; 2]),
        side: usize,
    ) -> [f32; 3] {
        self.pixels
            .load::<LANES>(from, [left - 1, top - 1], side + 3);
        let (extent, [mut xx, mut xy, mut yy]) = (from.extent(), [[0.0; LANES]; 3]);
        let columns = -left as i32..(extent.width as i64 - left) as i32;
        let [of_x, of_y] = &mut self.gradients;
        for y in 0..=side {
            let [above, own, below]: [&Row; 3] = [
                &self.pixels.0[y],
                &self.pixels.0[y + 1],
                &self.pixels.0[y + 2],
            ];
            let has_row = (0..extent.height as i64).contains(&(top + y as i64));
            for n in 0..LANES {
                let (falling, rising) = (below[n + 2] - above[n], above[n + 2] - below[n]);
                let x_slope = (falling + rising) * 0.09375 + (own[n + 2] - own[n]) * 0.3125;
                let y_slope = (falling - rising) * 0.09375 + (below[n + 1] - above[n + 1]) * 0.3125;
                let is_inside = has_row & (n as i32 >= columns.start) & ((n as i32) < columns.end);
                (of_x.0[y][n], of_y.0[y][n]) = if is_inside {
                    (x_slope, y_slope)
                } else {
                    (0.0, 0.0)
                };
            }
        }
        for y in 0..side {
            let (mut gx, mut gy) = ([0.0; LANES], [0.0; LANES]);
            for n in 0..LANES {
                (gx[n], gy[n]) = (between(of_x, n, y, shares), between(of_y, n, y, shares));
            }
            for n in 0..LANES {
                self.before.0[y][n] = between(&self.pixels, n + 1, y + 1, shares);
            }
            for n in 0..LANES {
                (of_x.0[y][n], of_y.0[y][n]) = (gx[n], gy[n]);
                xx[n] += gx[n] * gx[n];
                xy[n] += gx[n] * gy[n];
                yy[n] += gy[n] * gy[n];
            }
        }
        [total(&xx, side), total(&xy, side), total(&yy, side)]
    }
}

/// The whole and the fractional part of a window's corner, unless the window has left the picture.
#[inline(always)]
fn split([x, y]: [f32; 2], side: usize, picture: &impl Samples) -> Option<([i64; 2], [f32; 2])> {
    let (extent, left, top) = (picture.extent(), x.floor(), y.floor());
    let is_near = |at: f32, len: usize| at >= -(side as f32) && at < len as f32;
    (is_near(left, extent.width) && is_near(top, extent.height))
        .then_some(([left as i64, top as i64], [x - left, y - top]))
}

/// The bilinear sample to the right of a pixel and below it.
#[inline(always)]
fn between(pixels: &Patch, x: usize, y: usize, [across, down]: [f32; 2]) -> f32 {
    let (above, below) = (&pixels.0[y], &pixels.0[y + 1]);
    blend(
        blend(above[x], above[x + 1], across),
        blend(below[x], below[x + 1], across),
        down,
    )
}

#[inline(always)]
fn blend(first: f32, second: f32, share: f32) -> f32 {
    first + (second - first) * share
}

/// Adds the first `side` columns, and zeros after them, by folding 64 in half again and again.
#[inline(always)]
fn total<const LANES: usize>(columns: &[f32; LANES], side: usize) -> f32 {
    let mut all = [0.0; 64];
    for n in 0..LANES {
        all[n] = if (n as u32) < side as u32 {
            columns[n]
        } else {
            0.0
        };
    }
    let (mut sixteen, mut four) = ([0.0; 16], [0.0; 4]);
    for n in 0..16 {
        sixteen[n] = (all[n] + all[n + 32]) + (all[n + 16] + all[n + 48]);
    }
    for n in 0..4 {
        four[n] = (sixteen[n] + sixteen[n + 8]) + (sixteen[n + 4] + sixteen[n + 12]);
    }
    (four[0] + four[2]) + (four[1] + four[3])
}
