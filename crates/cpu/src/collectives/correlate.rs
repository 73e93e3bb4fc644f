//! Correlation by Fourier transforms of overlapping blocks, in F64. Rounding their results gives the exact sums.
//!
//! The samples are real, so two blocks share a transform: one as its real part, and one as its imaginary part.

use std::sync::Arc;

use pixgraph_ir::{Budget, Extent, Reused, Stop};
use rustfft::{Fft, FftPlanner, num_complex::Complex64};

use super::bands::{Canvas, PerBand, Workers};
use crate::memory::Picture;

/// So many columns are transformed at a time.
const STRIP: usize = 4;

#[derive(Default)]
pub(super) struct Correlator {
    transforms: Option<Transforms>,
    /// The kernel's spectrum, transposed.
    weights: Reused<Complex64>,
    bands: PerBand<FftBlock>,
}

/// Forward transforms serve both ways, since that of a conjugate is the conjugate of the inverse.
struct Transforms {
    extent: Extent,
    of_rows: Arc<dyn Fft<f64>>,
    of_columns: Arc<dyn Fft<f64>>,
}

#[derive(Default)]
struct FftBlock {
    /// Rows, each with [`STRIP`] spare places, so that a column does not crowd one set of the cache.
    samples: Reused<Complex64>,
    /// A strip of columns, each in one piece.
    columns: Reused<Complex64>,
    scratch: Reused<Complex64>,
}

/// The side of a block: large enough that most of it gives results, and no larger than the image needs.
fn block_side(image: usize, kernel: usize) -> usize {
    let wanted = if kernel == 1 {
        16
    } else {
        (kernel * if kernel > 128 { 2 } else { 3 }).max(32)
    };
    wanted.min(image).max(STRIP).next_power_of_two()
}

impl Correlator {
    pub fn correlate(
        &mut self,
        [image, kernel]: [Picture<'_>; 2],
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let extent = Extent::new(
            block_side(image.extent.width, kernel.extent.width),
            block_side(image.extent.height, kernel.extent.height),
        );
        self.transforms.take_if(|known| known.extent != extent);
        let transforms = &*self.transforms.get_or_insert_with(|| {
            let mut planner = FftPlanner::new();
            Transforms {
                extent,
                of_rows: planner.plan_fft_forward(extent.width),
                of_columns: planner.plan_fft_forward(extent.height),
            }
        });
        self.bands
            .resize_with(self.bands.len().max(1), Default::default);
        let (block, pitch) = (&mut self.bands[0], extent.width + STRIP);
        block.transform_rows(
            kernel,
            [0, kernel.extent.width],
            0,
            transforms,
            workers.budget,
        )?;
        self.weights.clear();
        for first in (0..extent.width).step_by(STRIP) {
            block.transform_strip(first, transforms);
            self.weights
                .extend_from_slice(&block.columns, workers.budget)?;
        }
        let (weights, scale) = (&*self.weights, 1.0 / extent.area() as f64);

        let step = Extent::new(
            extent.width - kernel.extent.width + 1,
            extent.height - kernel.extent.height + 1,
        );
        let (width, bands) = (
            canvas.extent.width,
            workers.bands(canvas.extent, 1).aligned(step.height),
        );
        workers.try_each(
            canvas.in_bands(bands).zip(bands.states(&mut self.bands)),
            #[inline(always)]
            |((band, mut canvas), block)| {
                for top in band.clone().step_by(step.height) {
                    for left in (0..width).step_by(2 * step.width) {
                        workers.budget.check()?;
                        block.transform_rows(
                            image,
                            [left, left + step.width],
                            top,
                            transforms,
                            workers.budget,
                        )?;
                        let rows = step.height.min(band.end - top);
                        for (first, weights) in (0..)
                            .step_by(STRIP)
                            .zip(weights.chunks_exact(STRIP * extent.height))
                        {
                            block.transform_strip(first, transforms);
                            let FftBlock {
                                samples,
                                columns,
                                scratch,
                            } = &mut **block;
                            for (term, weight) in columns.iter_mut().zip(weights) {
                                *term = term.conj() * weight;
                            }
                            transforms.of_columns.process_with_scratch(columns, scratch);
                            let columns = &**columns;
                            for (y, row) in
                                samples[first..].chunks_mut(pitch).take(rows).enumerate()
                            {
                                (0..STRIP).for_each(|x| row[x] = columns[x * extent.height + y]);
                            }
                        }
                        let FftBlock {
                            samples, scratch, ..
                        } = &mut **block;
                        for (y, sums) in samples.chunks_exact_mut(pitch).take(rows).enumerate() {
                            let sums = &mut sums[..extent.width];
                            transforms.of_rows.process_with_scratch(sums, scratch);
                            let row = &mut canvas.row::<f32>(top - band.start + y)[left..];
                            let (first, second) = row.split_at_mut(step.width.min(row.len()));
                            // Adding 0 turns a -0 into 0.
                            for (result, sum) in first.iter_mut().zip(&*sums) {
                                *result = (sum.re * scale).round_ties_even() as f32 + 0.0;
                            }
                            for (result, sum) in second.iter_mut().zip(&sums[..step.width]) {
                                *result = (-sum.im * scale).round_ties_even() as f32 + 0.0;
                            }
                        }
                    }
                }
                Ok(())
            },
        )
    }
}

impl FftBlock {
    /// Transforms the rows of two blocks that start at these columns. They are 0 outside the plane.
    #[inline(always)]
    fn transform_rows(
        &mut self,
        plane: Picture<'_>,
        [first, second]: [usize; 2],
        top: usize,
        with: &Transforms,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (Extent { width, height }, zero) = (with.extent, Complex64::ZERO);
        self.samples
            .resize((width + STRIP) * height, zero, budget)?;
        self.columns.resize(STRIP * height, zero, budget)?;
        self.scratch.resize(
            with.of_rows
                .get_inplace_scratch_len()
                .max(with.of_columns.get_inplace_scratch_len()),
            zero,
            budget,
        )?;
        for (y, samples) in (top..).zip(self.samples.chunks_exact_mut(width + STRIP)) {
            let samples = &mut samples[..width];
            let row = if y < plane.extent.height {
                plane.row::<i32>(y)
            } else {
                &[]
            };
            let [real, imaginary] = [
                row.get(first..).unwrap_or_default(),
                row.get(second..).unwrap_or_default(),
            ];
            let both = imaginary.len().min(width);
            for ((sample, &re), &im) in samples.iter_mut().zip(real).zip(imaginary) {
                *sample = Complex64::new(re.into(), im.into());
            }
            for (x, sample) in samples.iter_mut().enumerate().skip(both) {
                *sample = Complex64::new(real.get(x).map_or(0.0, |&re| re.into()), 0.0);
            }
            with.of_rows
                .process_with_scratch(samples, &mut self.scratch);
        }
        Ok(())
    }

    /// Fills `columns` with the transforms of the strip that starts at this column.
    #[inline(always)]
    fn transform_strip(&mut self, first: usize, with: &Transforms) {
        let (Extent { width, height }, columns) = (with.extent, &mut *self.columns);
        for (y, row) in self.samples[first..].chunks(width + STRIP).enumerate() {
            (0..STRIP).for_each(|x| columns[x * height + y] = row[x]);
        }
        with.of_columns
            .process_with_scratch(columns, &mut self.scratch);
    }
}
