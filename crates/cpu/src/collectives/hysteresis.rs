//! Follows weak edges from strong ones, in bitmaps, 64 pixels at a time.
//!
//! Each band floods itself. What is left is whatever crosses from one band to another.

use pixgraph_ir::{Budget, Reused, Stop};

use super::{
    bands::{Canvas, PerBand, Workers},
    vectors::{bits_equal, each_chunk, spread_bits},
};
use crate::memory::Picture;

/// A word of a bitmap, and pixels in it whose neighbours have yet to be reached.
type Front = Reused<(usize, u64)>;

#[derive(Default)]
pub(super) struct EdgeTracer {
    /// The weak and the strong pixels. Each row ends with an empty word, which parts it from the next.
    ridges: Reused<u64>,
    /// The weak pixels that have not been reached.
    unreached: Reused<u64>,
    fronts: PerBand<Front>,
}

impl EdgeTracer {
    pub fn trace(
        &mut self,
        rows: Picture<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let budget = workers.budget;
        let (bands, stride) = (
            workers.bands(rows.extent, 4),
            rows.extent.width.div_ceil(64) + 1,
        );
        let len = stride * rows.extent.height;
        self.ridges.resize(len, 0, budget)?;
        self.unreached.resize(len, 0, budget)?;
        let (ridges, unreached) = (&mut *self.ridges, &mut *self.unreached);
        let (fronts, band_words) = (bands.states(&mut self.fronts), bands.rows * stride);
        let bitmaps = ridges
            .chunks_mut(band_words)
            .zip(unreached.chunks_mut(band_words));
        workers.try_each(
            bands.iter().zip(bitmaps).zip(&mut *fronts),
            #[inline(always)]
            |((band, (ridges, unreached)), front)| {
                for ((y, ridges), unreached) in band
                    .zip(ridges.chunks_mut(stride))
                    .zip(unreached.chunks_mut(stride))
                {
                    budget.check_at(y, rows.extent.width)?;
                    each_chunk(
                        rows.bytes(y),
                        #[inline(always)]
                        |word, chunk| {
                            (ridges[word], unreached[word]) =
                                (!bits_equal(chunk, 0), bits_equal(chunk, 1));
                        },
                    );
                    (ridges[stride - 1], unreached[stride - 1]) = (0, 0);
                }
                Flood {
                    ridges,
                    unreached,
                    stride,
                    front,
                    budget,
                }
                .start_at(0..ridges.len())
            },
        )?;
        let mut whole = Flood {
            ridges,
            unreached,
            stride,
            front: &mut fronts[0],
            budget,
        };
        for band in bands.iter().skip(1) {
            whole.start_at((band.start - 1) * stride..(band.start + 1) * stride)?;
        }
        let bitmaps = ridges.chunks(band_words).zip(unreached.chunks(band_words));
        workers.each(
            bitmaps.zip(canvas.bytes.chunks_mut(bands.rows * canvas.pitch)),
            #[inline(always)]
            |((ridges, unreached), bytes)| {
                for ((ridges, unreached), row) in ridges
                    .chunks(stride)
                    .zip(unreached.chunks(stride))
                    .zip(bytes.chunks_mut(canvas.pitch))
                {
                    let (whole, rest) = row.as_chunks_mut::<64>();
                    spread_bits(ridges[whole.len()] & !unreached[whole.len()], rest);
                    for ((ridges, unreached), bytes) in ridges.iter().zip(unreached).zip(whole) {
                        spread_bits(ridges & !unreached, bytes);
                    }
                }
            },
        );
        Ok(())
    }
}

struct Flood<'a> {
    ridges: &'a [u64],
    unreached: &'a mut [u64],
    stride: usize,
    front: &'a mut Front,
    budget: &'a Budget,
}

impl Flood<'_> {
    /// Reaches all that is joined to the edges in these words.
    fn start_at(&mut self, words: std::ops::Range<usize>) -> Result<(), Stop> {
        let mut steps = 0;
        for word in words {
            let mut next = Some((word, self.ridges[word] & !self.unreached[word]))
                .filter(|&(_, edges)| edges != 0);
            while let Some((word, edges)) = next {
                self.budget.check_at(steps, 16)?;
                steps += 1;
                self.reach_column(word, edges | (edges << 1) | (edges >> 1))?;
                if edges & 1 != 0 {
                    self.reach_column(word.wrapping_sub(1), 1 << 63)?;
                }
                if edges >> 63 != 0 {
                    self.reach_column(word + 1, 1)?;
                }
                next = self.front.pop();
            }
        }
        Ok(())
    }

    /// Reaches these pixels of a word, and of the words above and below it.
    #[inline(always)]
    fn reach_column(&mut self, word: usize, pixels: u64) -> Result<(), Stop> {
        for word in [
            word.wrapping_sub(self.stride),
            word.wrapping_add(self.stride),
            word,
        ] {
            if let Some(unreached) = self.unreached.get_mut(word)
                && *unreached & pixels != 0
            {
                self.front.push((word, *unreached & pixels), self.budget)?;
                *unreached &= !pixels;
            }
        }
        Ok(())
    }
}
