//! Histograms, and the few numbers that follow from one or from a list.

use pixgraph_ir::{ColumnType, collective::Equalizer};

use super::{Collector, chunks, list::DeviceList};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
};

/// Enough that a work group's own counts are worth adding up at its end.
const CHUNKS_PER_COUNTER: usize = 16;

static LEVELS: Kernels =
    Kernels::plain(kernel_file!("levels.cl" after "lists.cl", "doubles.cl", "wide.cl"));

impl Collector<'_> {
    pub(super) fn histogram(&self, input: &DevicePlane, result: &DevicePlane) -> Result<()> {
        self.clear(result)?;
        let kernels = Kernels::reading(
            kernel_file!("histogram.cl" after "chunks.cl"),
            input.layout.element,
        );
        let work = Work::Items(self.pictures, chunks(input).div_ceil(CHUNKS_PER_COUNTER));
        kernels.launch(
            self.run,
            "count_values",
            work,
            &[&[input, result].map(Arg::Plane)],
        )
    }

    pub(super) fn equalize_table(
        &self,
        counts: &DevicePlane,
        rule: Equalizer,
        result: &DevicePlane,
    ) -> Result<()> {
        let work = Work::Items(self.pictures, 256);
        LEVELS.launch(
            self.run,
            match rule {
                Equalizer::OpenCv => "equalize",
                Equalizer::Pillow => "equalize_as_pillow",
            },
            work,
            &[&[counts, result].map(Arg::Plane)],
        )
    }

    pub(super) fn otsu_level(&self, counts: &DevicePlane, result: &DevicePlane) -> Result<()> {
        let work = Work::Groups(self.pictures, 1, GROUP_ITEMS);
        LEVELS.launch(self.run, "otsu", work, &[&[counts, result].map(Arg::Plane)])
    }

    pub(super) fn bin_of_rank(&self, planes: [&DevicePlane; 3]) -> Result<()> {
        let work = Work::Groups(self.pictures, 1, GROUP_ITEMS);
        LEVELS.launch(self.run, "bin_of_rank", work, &[&planes.map(Arg::Plane)])
    }

    pub(super) fn field(
        &self,
        list: &DeviceList,
        [item, column]: [usize; 2],
        result: &DevicePlane,
    ) -> Result<()> {
        let kind = list.columns[column].ty();
        let numbers = [
            item,
            column,
            (kind == ColumnType::Int).into(),
            (kind == ColumnType::F32).into(),
        ];
        let args = [
            &list.args()[..],
            &numbers.map(|n| Arg::U32(n as u32)),
            &[Arg::Plane(result)],
        ];
        LEVELS.launch(
            self.run,
            "read_field",
            Work::Groups(self.pictures, 1, 1),
            &args,
        )
    }
}
