//! Labels runs of pixels, row by row, and keeps either the runs or the measures of each label.
//!
//! Labels are made in raster order and joined under the lowest, so the roots are in the order of the list.

use std::{mem, ops::Range};

use pixgraph_ir::{Budget, Reused, Stop, collective::Blob};

use super::{
    bands::{Bands, Canvas, PerBand, Workers},
    runs::{PixelRun, find_runs},
};
use crate::memory::Picture;

/// A union-find forest. The parent of a label is itself, or a lower label of the same component. Its blob
/// measures the pixels that were given that label.
#[derive(Default)]
struct Labels {
    parents: Reused<u32>,
    blobs: Reused<Blob>,
}

impl Labels {
    fn clear(&mut self) {
        self.parents.clear();
        self.blobs.clear();
    }

    fn root(&mut self, mut label: u32) -> u32 {
        while self.parents[label as usize] != label {
            let grandparent = self.parents[self.parents[label as usize] as usize];
            self.parents[label as usize] = grandparent;
            label = grandparent;
        }
        label
    }

    fn join(&mut self, a: u32, b: u32) -> u32 {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
        a.min(b)
    }
}

#[derive(Default)]
struct BandLabels {
    labels: Labels,
    first_row: Reused<PixelRun>,
    last_row: Reused<PixelRun>,
    row: Reused<PixelRun>,
    /// Only for numbering: all runs of the band, and how many each row has.
    runs: Reused<PixelRun>,
    lengths: Reused<usize>,
    /// Its first label among those of all bands.
    base: usize,
}

#[derive(Default)]
pub(super) struct Labeller {
    bands: PerBand<BandLabels>,
    all: Labels,
}

impl Labeller {
    /// Numbers the components from 1, by their first pixel.
    pub fn number(
        &mut self,
        rows: Picture<'_>,
        diagonal: bool,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let (bands, mut count) = (self.join::<false>(rows, diagonal, workers)?, 0);
        // A parent is lower than its child, and so has its number already.
        let numbers = &mut *self.all.parents;
        for label in 0..numbers.len() {
            let parent = numbers[label] as usize;
            count += u32::from(parent == label);
            numbers[label] = if parent == label {
                count
            } else {
                numbers[parent]
            };
        }
        let numbers = &*numbers;
        workers.each(
            canvas.in_bands(bands).zip(bands.states(&mut self.bands)),
            #[inline(always)]
            |((_, mut canvas), band)| {
                let mut runs = band.runs.iter();
                for (y, &len) in band.lengths.iter().enumerate() {
                    let row = canvas.row::<u32>(y);
                    row.fill(0);
                    for run in runs.by_ref().take(len) {
                        row[run.start as usize..run.end as usize]
                            .fill(numbers[band.base + run.label as usize]);
                    }
                }
            },
        );
        Ok(())
    }

    /// Labels each band, and joins the labels of all. With `MEASURES` it keeps a blob for each label, and
    /// else the runs.
    fn join<const MEASURES: bool>(
        &mut self,
        rows: Picture<'_>,
        diagonal: bool,
        workers: Workers<'_>,
    ) -> Result<Bands, Stop> {
        let budget = workers.budget;
        let (bands, reach, all) = (
            workers.bands(rows.extent, 4),
            u32::from(diagonal),
            &mut self.all,
        );
        let states = bands.states(&mut self.bands);
        workers.try_each(bands.iter().zip(&mut *states), |(band, state)| {
            state.label::<MEASURES>(rows, band, reach, budget)
        })?;
        all.clear();
        let count = states.iter().map(|band| band.labels.parents.len()).sum();
        all.parents.reserve(count, budget)?;
        all.blobs
            .reserve(if MEASURES { count } else { 0 }, budget)?;
        let (mut above, mut above_base): (&[PixelRun], _) = (&[], 0);
        for band in states {
            band.base = all.parents.len();
            let base = band.base as u32;
            all.parents.extend(
                band.labels.parents.iter().map(|parent| base + parent),
                budget,
            )?;
            for blobs in band.labels.blobs.chunks(1 << 16) {
                budget.check()?;
                all.blobs.extend_from_slice(blobs, budget)?;
            }
            for run in &*band.first_row {
                for other in touching(&mut above, run, reach) {
                    all.join(base + run.label, above_base + other.label);
                }
            }
            (above, above_base) = (&band.last_row, base);
        }
        Ok(bands)
    }

    /// The components, by their first pixel.
    pub fn measure(
        &mut self,
        rows: Picture<'_>,
        diagonal: bool,
        workers: Workers<'_>,
    ) -> Result<impl Iterator<Item = &Blob> + Clone + use<'_>, Stop> {
        self.join::<true>(rows, diagonal, workers)?;
        let all = &mut self.all;
        for (label, &parent) in all
            .parents
            .iter()
            .enumerate()
            .rev()
            .filter(|&(label, &parent)| parent as usize != label)
        {
            let part = all.blobs[label];
            all.blobs[parent as usize].absorb(&part);
        }
        let labels = (0..).zip(&*all.parents).zip(&*all.blobs);
        Ok(labels
            .filter(|&((label, &parent), _)| label == parent)
            .map(|(_, blob)| blob))
    }
}

impl BandLabels {
    fn label<const MEASURES: bool>(
        &mut self,
        rows: Picture<'_>,
        band: Range<usize>,
        reach: u32,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let labels = &mut self.labels;
        labels.clear();
        self.last_row.clear();
        self.runs.clear();
        self.lengths.clear();
        for y in band.clone() {
            budget.check_at(y, rows.extent.width)?;
            find_runs(rows.bytes(y), &mut self.row, budget)?;
            let mut above = &self.last_row[..];
            for run in &mut *self.row {
                let blob = Blob::of_run(run.start, run.end, y as u32);
                let neighbours = touching(&mut above, run, reach).map(|other| other.label);
                if let Some(label) =
                    neighbours.reduce(|a, b| if a == b { a } else { labels.join(a, b) })
                {
                    run.label = label;
                    if MEASURES {
                        labels.blobs[label as usize].absorb(&blob);
                    }
                } else {
                    run.label = labels.parents.len() as u32;
                    labels.parents.push(run.label, budget)?;
                    if MEASURES {
                        labels.blobs.push(blob, budget)?;
                    }
                }
            }
            if !MEASURES {
                self.runs.extend_from_slice(&self.row, budget)?;
                self.lengths.push(self.row.len(), budget)?;
            }
            if y == band.start {
                self.first_row.clear();
                self.first_row.extend_from_slice(&self.row, budget)?;
            }
            mem::swap(&mut self.row, &mut self.last_row);
        }
        Ok(())
    }
}

/// The runs of the row above that touch `run`. It drops those that no later run can touch.
#[inline(always)]
fn touching<'a>(
    above: &mut &'a [PixelRun],
    run: &PixelRun,
    reach: u32,
) -> impl Iterator<Item = &'a PixelRun> + use<'a> {
    while let [first, rest @ ..] = *above
        && first.end + reach <= run.start
    {
        *above = rest;
    }
    let end = run.end + reach;
    above.iter().take_while(move |other| other.start < end)
}
