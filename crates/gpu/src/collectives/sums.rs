//! Sums over many pixels, and what follows from them: histograms, statistics and integrals.

use pixgraph_ir::{
    ColumnType, Element, Extent,
    collective::{BlockSums, SampleOrder},
};

use pixgraph_ir::collective::Equalizer;

use super::{Collector, Target, chunks, list::DeviceList};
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

    pub(super) fn integral(&self, input: &DevicePlane, result: &DevicePlane) -> Result<()> {
        let sample = if input.layout.element == Element::U8 {
            "uchar"
        } else {
            "ushort"
        };
        let sum = if result.layout.element == Element::U32 {
            "uint"
        } else {
            "ulong"
        };
        let kernels = Kernels {
            file: kernel_file!("integral.cl"),
            defines: format!("#define SAMPLE {sample}\n#define SUM {sum}"),
        };
        let (Extent { width, height }, both) = (result.extent, [input, result].map(Arg::Plane));
        kernels.launch(
            self.run,
            "sum_columns",
            Work::Items(self.pictures, width),
            &[&both],
        )?;
        kernels.launch(
            self.run,
            "sum_rows",
            Work::Groups(self.pictures, height, 64),
            &[&both[1..]],
        )
    }

    pub(super) fn stats(&self, planes: &[DevicePlane], target: Target) -> Result<DeviceList> {
        let (extent, element) = (planes[0].extent, planes[0].layout.element);
        let file = kernel_file!("stats.cl" after "chunks.cl", "lists.cl", "doubles.cl", "wide.cl");
        let (kernels, blocks) = (
            Kernels::reading(file, element),
            extent.height.div_ceil(BlockSums::ROWS),
        );
        let items = planes.len() * self.pictures;
        let sums = self.run.temporary(size_of::<[u64; 5]>() * blocks * items)?;
        let [width, height, rows, channels] =
            [extent.width, extent.height, BlockSums::ROWS, planes.len()]
                .map(|n| Arg::U32(n as u32));
        let (sums, sign) = (Arg::Buffer(&sums), Arg::U32(SampleOrder::of(element).sign));
        for (channel, plane) in (0..).zip(planes) {
            let args = [
                Arg::Plane(plane),
                sums,
                rows,
                sign,
                Arg::U32(channel),
                channels,
            ];
            let work = Work::Groups(self.pictures, blocks, GROUP_ITEMS);
            kernels.launch(self.run, "sum_blocks", work, &[&args])?;
        }
        let list = self.new_list(target, self.even_starts(planes.len())?)?;
        let args = [
            &[sums][..],
            &list.args(),
            &[width, height, rows, sign, channels],
        ];
        kernels.launch(self.run, "write_stats", Work::Items(1, items), &args)?;
        Ok(list)
    }
}
