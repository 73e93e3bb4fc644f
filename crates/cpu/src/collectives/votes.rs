//! Hough's votes. Threads take directions, and each goes through all the pixels that are set.

use pixgraph_ir::{Extent, Reused, Stop};

use super::{
    bands::{Canvas, Workers},
    runs::{PixelRun, find_runs},
};
use crate::memory::Picture;

/// 1.5 * 2^23. Adding it to a float below 2^22 rounds that to an integer, which lands in the low bits of the sum.
const ROUNDER: f32 = 12_582_912.0;

#[derive(Default)]
pub(super) struct VoteCounter {
    runs: Reused<PixelRun>,
    xs: Reused<f32>,
    ys: Reused<f32>,
}

impl VoteCounter {
    pub fn count(
        &mut self,
        [mask, pairs]: [Picture<'_>; 2],
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let (Self { runs, xs, ys }, budget) = (self, workers.budget);
        xs.clear();
        ys.clear();
        for y in 0..mask.extent.height {
            budget.check_at(y, mask.extent.width)?;
            find_runs(mask.bytes(y), runs, budget)?;
            runs.iter()
                .try_for_each(|run| xs.extend((run.start..run.end).map(|x| x as f32), budget))?;
            ys.resize(xs.len(), y as f32, budget)?;
        }
        let (xs, ys, pairs) = (&**xs, &**ys, pairs.row::<f32>(0));
        let first = ROUNDER.to_bits() - (canvas.extent.width as u32 - 1) / 2;
        let bands = workers.bands(Extent::new(xs.len().max(1), canvas.extent.height), 1);
        workers.try_each(
            canvas.in_bands(bands),
            #[inline(always)]
            |(band, mut canvas)| {
                for (row, direction) in band.enumerate() {
                    budget.check_at(direction, xs.len())?;
                    let (counts, a, b) = (
                        canvas.row::<u32>(row),
                        pairs[2 * direction],
                        pairs[2 * direction + 1],
                    );
                    counts.fill(0);
                    let mut bins = [0; 256];
                    for (xs, ys) in xs.chunks(256).zip(ys.chunks(256)) {
                        for ((bin, x), y) in bins.iter_mut().zip(xs).zip(ys) {
                            *bin = (x * a + y * b + ROUNDER).to_bits().wrapping_sub(first);
                        }
                        for &bin in &bins[..xs.len()] {
                            if let Some(count) = counts.get_mut(bin as usize) {
                                *count += 1;
                            }
                        }
                    }
                }
                Ok(())
            },
        )
    }
}
