//! Connected sets: components, labels and hysteresis.

use super::{Collector, Target, list::DeviceList};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Kernels, Run, Temporary, Work, kernel_file},
};

/// The most runs in a word of 32 pixels.
const NODES_PER_WORD: usize = 16;
/// A work item sums so many counts in a row.
const SUMMED_RUN: usize = 64;
/// The size of the `Measures` of `labels.cl`.
const MEASURES_BYTES: usize = 36;

/// The runs of a mask, joined into sets.
struct Forest<'a> {
    run: &'a Run,
    kernels: Kernels,
    bits: Temporary,
    parents: Temporary,
    row_words: usize,
    words: usize,
    pictures: usize,
}

impl Forest<'_> {
    fn launch(&self, name: &'static str, more: &[Arg<'_>]) -> Result<()> {
        let [row_words, words] = [self.row_words, self.words].map(|n| Arg::U32(n as u32));
        let forest = [
            Arg::Buffer(&self.bits),
            Arg::Buffer(&self.parents),
            row_words,
            words,
        ];
        let work = Work::Items(self.pictures, self.words);
        self.kernels.launch(self.run, name, work, &[&forest, more])
    }

    /// Replaces each of a picture's `len` counts with the sum of those before it.
    fn sum_before(&self, counts: &Temporary, len: usize) -> Result<()> {
        let (run, runs) = (self.run, len.div_ceil(SUMMED_RUN));
        let totals = run.temporary(4 * runs * self.pictures)?;
        let args = [
            Arg::Buffer(counts),
            Arg::U32(len as u32),
            Arg::U32(SUMMED_RUN as u32),
            Arg::Buffer(&totals),
        ];
        self.kernels
            .launch(run, "sum_runs", Work::Items(self.pictures, runs), &[&args])?;
        if runs > 1 {
            self.sum_before(&totals, runs)?;
            self.kernels
                .launch(run, "add_runs", Work::Items(self.pictures, len), &[&args])?;
        }
        Ok(())
    }
}

impl<'a> Collector<'a> {
    /// Pixels that have a bit of `strong` are all in one set.
    fn grow(&self, mask: &DevicePlane, diagonal: bool, strong: u8) -> Result<Forest<'a>> {
        let (run, pictures, row_words) = (self.run, self.pictures, mask.extent.width.div_ceil(32));
        let words = row_words * mask.extent.height;
        let file = kernel_file!("labels.cl" after "chunks.cl", "lists.cl", "doubles.cl", "sums.cl");
        let forest = Forest {
            run,
            kernels: Kernels::reading(file, mask.layout.element),
            bits: run.temporary(4 * words * pictures)?,
            parents: run.temporary(4 * NODES_PER_WORD * words * pictures)?,
            row_words,
            words,
            pictures,
        };
        forest.launch(
            "plant",
            &[Arg::Plane(mask), Arg::U32(u32::from_le_bytes([strong; 4]))],
        )?;
        forest.launch("link", &[Arg::U32(diagonal.into())])?;
        Ok(forest)
    }

    pub(super) fn hysteresis(&self, classes: &DevicePlane, result: &DevicePlane) -> Result<()> {
        self.grow(classes, true, 2)?
            .launch("write_strong", &[Arg::Plane(result)])
    }

    pub(super) fn labels(
        &self,
        mask: &DevicePlane,
        diagonal: bool,
        result: &DevicePlane,
    ) -> Result<()> {
        let forest = self.grow(mask, diagonal, 0)?;
        let counts = self.run.temporary(4 * forest.words * self.pictures)?;
        forest.launch("count_roots", &[Arg::Buffer(&counts)])?;
        forest.sum_before(&counts, forest.words)?;
        forest.launch("number_in_order", &[Arg::Buffer(&counts)])?;
        forest.launch("write_labels", &[Arg::Plane(result)])
    }

    pub(super) fn components(
        &mut self,
        mask: &DevicePlane,
        diagonal: bool,
        min_area: u64,
        target: Target,
    ) -> Result<DeviceList> {
        let (run, forest) = (self.run, self.grow(mask, diagonal, 0)?);
        let counts = run.zeros(4 * self.pictures)?;
        forest.launch("number_roots", &[Arg::Buffer(&counts)])?;
        let roots = self.unbounded_starts(&counts, target.id)?;
        let measures = run.zeros(MEASURES_BYTES * roots.capacity)?;
        let measures = [Arg::Buffer(&measures)];
        forest.launch("measure", &[&roots.args()[..], &measures].concat())?;
        let Forest {
            kernels,
            row_words,
            bits,
            parents,
            ..
        } = forest;
        drop((bits, parents));

        let (work, mut keys) = (Work::Items(1, roots.capacity), self.keys(roots)?);
        let args = [
            &measures[..],
            &keys.starts.args(),
            &[Arg::U64(min_area), Arg::Buffer(&keys.buffer)],
        ];
        kernels.launch(run, "key_components", work, &args)?;
        self.sort(&mut keys)?;
        let list = self.new_list(target, self.starts_of_kept(&keys, None)?)?;
        let args = [
            &keys.args()[..],
            &list.args(),
            &measures,
            &[Arg::U32(row_words as u32)],
        ];
        kernels.launch(
            run,
            "write_components",
            Work::Items(1, list.starts.capacity),
            &args,
        )?;
        Ok(list)
    }
}
