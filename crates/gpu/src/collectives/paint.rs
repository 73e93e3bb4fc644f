//! Draws the items of a list.

use pixgraph_ir::collective::Marker;

use super::{Collector, list::DeviceList};
use crate::{
    fault::Result,
    kernel_cache::KernelFile,
    run::{Arg, DevicePlane, Kernels, Work, kernel_file},
};

const FILE: &KernelFile = kernel_file!("paint.cl" after "lists.cl");
/// So many fill any GPU. Each takes several items of a longer list.
const MOST_GROUPS: usize = 1 << 16;

impl Collector<'_> {
    pub(super) fn clear(&self, plane: &DevicePlane) -> Result<()> {
        let work = Work::Items(self.pictures, plane.layout.picture_bytes() / 16);
        Kernels::of_kind(FILE, false).launch(self.run, "clear", work, &[&[Arg::Plane(plane)]])
    }

    pub(super) fn marks(
        &self,
        list: &DeviceList,
        marker: Marker,
        result: &DevicePlane,
    ) -> Result<()> {
        self.clear(result)?;
        let has = |name| {
            list.columns
                .iter()
                .any(|column| column.name() == name)
                .into()
        };
        let shape = [has("width"), has("to_x"), marker.thickness, marker.radius].map(Arg::U32);
        let work = Work::Groups(1, list.starts.capacity.min(MOST_GROUPS), 32);
        let args = [&[Arg::Plane(result)][..], &list.args(), &shape];
        Kernels::of_kind(FILE, list.is_float(0)).launch(self.run, "paint_marks", work, &args)
    }
}
