//! Squared distances to the nearest 0.

use super::Collector;
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Kernels, Work, kernel_file},
};

static DISTANCE: Kernels = Kernels::plain(kernel_file!("distance.cl"));

/// Where a work item has a whole row or column, small groups spread over more of the device.
const SWEEP_ITEMS: usize = 32;

impl Collector<'_> {
    pub(super) fn distances(&self, mask: &DevicePlane, result: &DevicePlane) -> Result<()> {
        let (run, pictures, extent) = (self.run, self.pictures, mask.extent);
        let (gaps, unsettled) = (
            run.temporary(4 * extent.area() * pictures)?,
            run.zeros(4 * extent.height * pictures)?,
        );
        let sweep = |name, lines: usize, last| {
            let items = SWEEP_ITEMS.min(run.kernel(DISTANCE.file, "", name)?.max_group_items);
            DISTANCE.launch(
                run,
                name,
                Work::Groups(pictures, lines.div_ceil(items), items),
                &[&[Arg::Plane(result), Arg::Buffer(&gaps), last]],
            )
        };
        sweep("sweep_columns", extent.width, Arg::Plane(mask))?;
        let args = [
            Arg::Plane(result),
            Arg::Buffer(&gaps),
            Arg::Buffer(&unsettled),
        ];
        DISTANCE.launch(
            run,
            "search_rows",
            Work::Items(pictures, extent.area()),
            &[&args],
        )?;
        sweep("sweep_rows", extent.height, Arg::Buffer(&unsettled))
    }
}
