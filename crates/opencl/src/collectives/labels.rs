//! Connected sets: components, and hysteresis.

use pixgraph_ir::{List, collective::Blob};

use super::kernels::{Kernels, Starts, Work, counters, kernel_file};
use crate::{
    fault::Result,
    pool::Buffer,
    run::{Arg, DevicePlane, Run},
};

/// The most runs in a word of 32 pixels.
const NODES_PER_WORD: usize = 16;

/// The `Measures` of `labels.cl`.
type Measures = [u32; 9];

/// The runs of a mask, joined into sets.
struct Forest {
    kernels: Kernels,
    bits: Buffer,
    parents: Buffer,
    row_words: usize,
    words: usize,
}

impl Forest {
    /// Pixels that have a bit of `strong` are all in one set.
    fn grow(run: &mut Run, mask: &DevicePlane, diagonal: bool, strong: u8) -> Result<Self> {
        let row_words = mask.extent.width.div_ceil(32);
        let words = row_words * mask.extent.height;
        let forest = Self {
            kernels: Kernels::reading(kernel_file!("labels.cl" after "chunks.cl"), mask),
            bits: run.temporary(4 * words * run.batch())?,
            parents: run.temporary(4 * NODES_PER_WORD * words * run.batch())?,
            row_words,
            words,
        };
        forest.launch(
            run,
            "plant",
            &[Arg::Plane(mask), Arg::U32(u32::from_le_bytes([strong; 4]))],
        )?;
        forest.launch(run, "link", &[Arg::U32(diagonal.into())])?;
        Ok(forest)
    }

    fn launch(&self, run: &Run, name: &'static str, more: &[Arg<'_>]) -> Result<()> {
        let [row_words, words] = [self.row_words, self.words].map(|n| Arg::U32(n as u32));
        let forest = [
            Arg::Buffer(&self.bits),
            Arg::Buffer(&self.parents),
            row_words,
            words,
        ];
        self.kernels.launch(
            run,
            name,
            Work::Items(self.words),
            &[&forest, more].concat(),
        )
    }
}

fn blob(measures: &Measures, row_words: usize) -> Blob {
    let [
        root,
        inverted_left,
        right,
        bottom,
        area,
        x_low,
        x_high,
        y_low,
        y_high,
    ] = *measures;
    let top = (root as usize / NODES_PER_WORD - 1) / row_words;
    Blob {
        least: [!inverted_left, top as u32],
        greatest: [right, bottom],
        area,
        sums: [(x_high, x_low), (y_high, y_low)]
            .map(|(high, low)| (u64::from(high) << 32) | u64::from(low)),
    }
}

pub(super) fn hysteresis(run: &mut Run, classes: &DevicePlane, result: &DevicePlane) -> Result<()> {
    Forest::grow(run, classes, true, 2)?.launch(run, "write_strong", &[Arg::Plane(result)])
}

pub(super) fn components(
    run: &mut Run,
    mask: &DevicePlane,
    diagonal: bool,
    min_area: u64,
    list: &mut List,
) -> Result<()> {
    let (forest, counts) = (Forest::grow(run, mask, diagonal, 0)?, counters(run)?);
    forest.launch(run, "number_roots", &[Arg::Buffer(&counts)])?;
    let starts = Starts::read(run, &counts)?;
    let (on_device, measures) = (
        starts.upload(run)?,
        run.temporary(size_of::<Measures>() * starts.total())?,
    );
    run.fill(&measures, 0)?;
    forest.launch(
        run,
        "measure",
        &[Arg::Buffer(&on_device), Arg::Buffer(&measures)],
    )?;
    let measures = run.read::<Measures>(&measures, starts.total())?;
    let ((host, batch), row_words) = (run.host(), forest.row_words);
    let budget = &*run.budget;
    host.fill(
        list,
        batch,
        measures.len(),
        budget,
        |picture, sorter, list| {
            // Roots are numbered in raster order. Each key has a root above the position of its measures.
            let measures = &measures[starts.of(picture)];
            for (position, &[root, _, _, _, area, ..]) in (0..).zip(measures) {
                if u64::from(area) >= min_area {
                    sorter
                        .points
                        .push(u64::from(root) << 32 | position, budget)?;
                }
            }
            sorter.sort(budget)?;
            list.try_start_picture(sorter.points.len(), budget)?;
            let mut in_order = sorter
                .points
                .iter()
                .map(|&key| &measures[key as u32 as usize]);
            in_order
                .try_for_each(|measures| list.try_push(&blob(measures, row_words).item(), budget))
        },
    )?;
    Ok(())
}
