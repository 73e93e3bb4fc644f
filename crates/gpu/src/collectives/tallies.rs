//! Counts of pixels: the tables of tiles, and votes for lines.

use pixgraph_ir::collective::Tiles;

use super::Collector;
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
};

static TALLIES: Kernels = Kernels::plain(kernel_file!("tallies.cl"));

impl Collector<'_> {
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
