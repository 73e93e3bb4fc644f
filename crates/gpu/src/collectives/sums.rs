//! Sums over many pixels: integrals and statistics.

use pixgraph_ir::{
    Extent,
    collective::{BlockSums, SampleOrder},
};

use super::{Collector, Target, list::DeviceList};
use crate::{
    codegen::sample_type,
    fault::Result,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
};

impl Collector<'_> {
    pub(super) fn integral(&self, input: &DevicePlane, result: &DevicePlane) -> Result<()> {
        let [sample, sum] = [input, result].map(|plane| sample_type(plane.layout.element));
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
