//! Large windows, the tables of tiles, and votes for lines.

use pixgraph_ir::collective::Tiles;

use super::Collector;
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
};

static WINDOWS: Kernels = Kernels::plain(kernel_file!("windows.cl"));
static TALLIES: Kernels = Kernels::plain(kernel_file!("tallies.cl"));

impl Collector<'_> {
    pub(super) fn medians(&self, plane: &DevicePlane, result: &DevicePlane) -> Result<()> {
        // With as many rows as its window has, a work item spends a third of its time on starting.
        let rows = (plane.extent.height - result.extent.height).max(16);
        let work = Work::Items(
            self.pictures,
            result.extent.width * result.extent.height.div_ceil(rows),
        );
        WINDOWS.launch(
            self.run,
            "slide_medians",
            work,
            &[&[Arg::Plane(plane), Arg::Plane(result), Arg::U32(rows as u32)]],
        )
    }

    pub(super) fn correlate(&self, planes: &[DevicePlane], result: &DevicePlane) -> Result<()> {
        let work = Work::Items(
            self.pictures,
            result.extent.width * result.extent.height.div_ceil(4),
        );
        WINDOWS.launch(
            self.run,
            "correlate",
            work,
            &[&[&planes[0], &planes[1], result].map(Arg::Plane)],
        )
    }

    pub(super) fn tile_tables(
        &self,
        plane: &DevicePlane,
        tiles: Tiles,
        result: &DevicePlane,
    ) -> Result<()> {
        self.clear(result)?;
        let work = Work::Items(
            self.pictures,
            plane.extent.width.div_ceil(16) * plane.extent.height,
        );
        let sides = [tiles.extent.width, tiles.extent.height].map(|side| Arg::U32(side as u32));
        TALLIES.launch(
            self.run,
            "count_tiles",
            work,
            &[&[plane, result].map(Arg::Plane), &sides],
        )?;
        let numbers = [
            tiles.extent.area() as u32,
            tiles.clip,
            tiles.scale(result.extent.width).to_bits(),
        ];
        let work = Work::Groups(self.pictures, result.extent.height, GROUP_ITEMS);
        TALLIES.launch(
            self.run,
            "equalize_tiles",
            work,
            &[&[Arg::Plane(result)], &numbers.map(Arg::U32)],
        )
    }

    pub(super) fn votes(&self, planes: &[DevicePlane], result: &DevicePlane) -> Result<()> {
        self.clear(result)?;
        let work = Work::Items(self.pictures, planes[0].extent.area());
        TALLIES.launch(
            self.run,
            "vote",
            work,
            &[&[&planes[0], &planes[1], result].map(Arg::Plane)],
        )
    }
}
