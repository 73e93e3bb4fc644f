//! Labels runs of pixels, row by row, and keeps only the measures of each label.
//!
//! Labels are made in raster order and joined under the lowest, so the roots are in the order of the list.

use std::{mem, ops::Range};

use pixgraph_ir::collective::Blob;

use super::{
    bands::{PerBand, Workers},
    vectors::{bits_equal, each_chunk},
};
use crate::memory::Rows;

#[derive(Clone, Copy)]
struct Run {
    start: u32,
    end: u32,
    label: u32,
}

/// For each label, a lower one of the same component or itself, and the pixels that were given it.
#[derive(Default)]
struct Labels {
    parents: Vec<u32>,
    blobs: Vec<Blob>,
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
struct Band {
    labels: Labels,
    first_row: Vec<Run>,
    last_row: Vec<Run>,
    row: Vec<Run>,
}

#[derive(Default)]
pub(super) struct Labeller {
    bands: PerBand<Band>,
    all: Labels,
}

impl Labeller {
    /// The components, by their first pixel.
    pub fn label(
        &mut self,
        rows: Rows<'_>,
        diagonal: bool,
        workers: Workers<'_>,
    ) -> impl Iterator<Item = &Blob> + use<'_> {
        let (bands, reach, all) = (
            workers.bands(rows.extent, 4),
            u32::from(diagonal),
            &mut self.all,
        );
        let states = bands.states(&mut self.bands);
        workers.each(bands.iter().zip(&mut *states), |(band, state)| {
            state.label(rows, band, reach)
        });
        all.clear();
        let (mut above, mut above_base): (&[Run], _) = (&[], 0);
        for band in &*states {
            let base = all.parents.len() as u32;
            all.parents
                .extend(band.labels.parents.iter().map(|parent| base + parent));
            all.blobs.extend_from_slice(&band.labels.blobs);
            for run in &band.first_row {
                for other in touching(&mut above, run, reach) {
                    all.join(base + run.label, above_base + other.label);
                }
            }
            (above, above_base) = (&band.last_row, base);
        }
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
        let labels = (0..).zip(&all.parents).zip(&all.blobs);
        labels
            .filter(|&((label, &parent), _)| label == parent)
            .map(|(_, blob)| blob)
    }
}

impl Band {
    fn label(&mut self, rows: Rows<'_>, band: Range<usize>, reach: u32) {
        let labels = &mut self.labels;
        labels.clear();
        self.last_row.clear();
        for y in band.clone() {
            find_runs(rows.bytes(y), &mut self.row);
            let mut above = &self.last_row[..];
            for run in &mut self.row {
                let blob = Blob::of_run(run.start, run.end, y as u32);
                let neighbours = touching(&mut above, run, reach).map(|other| other.label);
                if let Some(label) = neighbours.reduce(|a, b| labels.join(a, b)) {
                    run.label = label;
                    labels.blobs[label as usize].absorb(&blob);
                } else {
                    run.label = labels.parents.len() as u32;
                    labels.parents.push(run.label);
                    labels.blobs.push(blob);
                }
            }
            if y == band.start {
                self.first_row.clone_from(&self.row);
            }
            mem::swap(&mut self.row, &mut self.last_row);
        }
    }
}

/// The runs of the row above that touch `run`. It drops those that no later run can touch.
#[inline(always)]
fn touching<'a>(
    above: &mut &'a [Run],
    run: &Run,
    reach: u32,
) -> impl Iterator<Item = &'a Run> + use<'a> {
    while let [first, rest @ ..] = *above
        && first.end + reach <= run.start
    {
        *above = rest;
    }
    let end = run.end + reach;
    above.iter().take_while(move |other| other.start < end)
}

fn find_runs(row: &[u8], runs: &mut Vec<Run>) {
    runs.clear();
    let (mut inside, mut start) = (false, 0);
    each_chunk(
        row,
        #[inline(always)]
        |word, chunk| {
            let set = !bits_equal(chunk, 0);
            let mut changes = set ^ ((set << 1) | u64::from(inside));
            while changes != 0 {
                let x = 64 * word as u32 + changes.trailing_zeros();
                if inside {
                    runs.push(Run {
                        start,
                        end: x,
                        label: 0,
                    });
                }
                (inside, start, changes) = (!inside, x, changes & (changes - 1));
            }
        },
    );
    if inside {
        runs.push(Run {
            start,
            end: row.len() as u32,
            label: 0,
        });
    }
}
