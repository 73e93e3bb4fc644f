//! Windows that are too large for a generated kernel: medians and correlation.

use super::Collector;
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Kernels, Work, kernel_file},
};

static WINDOWS: Kernels = Kernels::plain(kernel_file!("windows.cl"));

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
}
