//! Medians of large windows in constant time, after Perreault and Hébert.
//!
//! Each column has a histogram of the window's rows, and the window's is a running sum of those. A histogram has 16
//! coarse bins of 16 fine ones. Its counts are cumulative, so that a search is one comparison of a vector.

use std::ops::Range;

use pixgraph_ir::{Budget, Extent, Reused, Stop};

use super::{
    bands::{Canvas, PerBand, Workers},
    bins,
};
use crate::memory::Picture;

/// So many columns are done at a time, so that their histograms stay in the cache.
const STRIP: usize = 512;

/// What one sample in a bin adds to the cumulative counts.
const STEPS: [[u16; 16]; 16] = {
    let (mut steps, mut n) = ([[0; 16]; 16], 0);
    while n < 256 {
        steps[n / 16][n % 16] = (n % 16 >= n / 16) as u16;
        n += 1;
    }
    steps
};

#[derive(Default)]
pub(super) struct MedianFilter(PerBand<ColumnHistograms>);

/// 17 arrays, each with a histogram for every column. Array `n` has the fine bins of coarse bin `n`, and the last
/// has the coarse bins.
#[derive(Default)]
struct ColumnHistograms(Reused<[u16; 16]>);

impl MedianFilter {
    pub fn filter(
        &mut self,
        rows: Picture<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let (result, bands) = (canvas.extent, workers.bands(canvas.extent, 1));
        let window = Extent::new(
            rows.extent.width - result.width + 1,
            rows.extent.height - result.height + 1,
        );
        workers.try_each(
            canvas.in_bands(bands).zip(bands.states(&mut self.0)),
            #[inline(always)]
            |((band, mut canvas), columns)| {
                let strip = STRIP.max(4 * window.width);
                for left in (0..result.width).step_by(strip) {
                    columns.filter(
                        rows,
                        [left..result.width.min(left + strip), band.clone()],
                        window,
                        &mut canvas,
                        workers.budget,
                    )?;
                }
                Ok(())
            },
        )
    }
}

impl ColumnHistograms {
    #[inline(always)]
    fn filter(
        &mut self,
        rows: Picture<'_>,
        [strip, band]: [Range<usize>; 2],
        window: Extent,
        canvas: &mut Canvas<'_>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let len = strip.len() + window.width - 1;
        self.0.clear();
        self.0.resize(17 * len, [0; 16], budget)?;
        for y in band.start..band.end + window.height - 1 {
            budget.check_at(y, 32 * len)?;
            self.count(&rows.bytes(y)[strip.start..][..len], u64::wrapping_add);
            if let Some(row) = (y + 1).checked_sub(band.start + window.height) {
                self.medians(window, &mut canvas.row(row)[strip.clone()]);
                self.count(
                    &rows.bytes(band.start + row)[strip.start..][..len],
                    u64::wrapping_sub,
                );
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn count(&mut self, samples: &[u8], change: impl Fn(u64, u64) -> u64) {
        let (all, len) = (&mut *self.0, samples.len());
        for (x, &sample) in samples.iter().enumerate() {
            let (high, low) = (usize::from(sample >> 4), usize::from(sample & 15));
            for (place, bin) in [(16 * len + x, high), (high * len + x, low)] {
                // No count leaves its 16 bits, so four change as one number.
                let ([a, b, c, d], step): ([u64; 4], [u64; 4]) =
                    (bytemuck::cast(all[place]), bytemuck::cast(STEPS[bin]));
                all[place] = bytemuck::cast([
                    change(a, step[0]),
                    change(b, step[1]),
                    change(c, step[2]),
                    change(d, step[3]),
                ]);
            }
        }
    }

    #[inline(always)]
    fn medians(&self, window: Extent, results: &mut [u8]) {
        let (len, side, rank) = (self.0.len() / 17, window.width, window.area() as u32 / 2);
        // Each sum, and the column at which its window started when it was last needed.
        let (mut sums, mut starts) = ([[0u32; 16]; 17], [None; 17]);
        for (x, result) in results.iter_mut().enumerate() {
            let coarse = slide(&self.0[16 * len..], side, x, &mut sums[16], &mut starts[16]);
            let high = bins::within(coarse, rank);
            let below = if high == 0 { 0 } else { coarse[high - 1] };
            let fine = slide(
                &self.0[high * len..],
                side,
                x,
                &mut sums[high],
                &mut starts[high],
            );
            *result = (16 * high + bins::within(fine, rank - below)) as u8;
        }
    }
}

/// Moves a window's sum on to start at column `x`, or starts it anew if that is less work.
#[inline(always)]
fn slide(
    columns: &[[u16; 16]],
    side: usize,
    x: usize,
    kept: &mut [u32; 16],
    start: &mut Option<usize>,
) -> [u32; 16] {
    let mut sum = *kept;
    if let Some(from) = start.replace(x).filter(|from| 2 * (x - from) <= side) {
        for (old, new) in columns[from..x].iter().zip(&columns[from + side..]) {
            sum = bins::moved(sum, *new, *old);
        }
    } else {
        sum = [0; 16];
        for new in &columns[x..x + side] {
            sum = bins::moved(sum, *new, [0; 16]);
        }
    }
    *kept = sum;
    sum
}
