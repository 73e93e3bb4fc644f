//! Lists of points.

use pixgraph_ir::{
    List,
    collective::{Grid, PointKeys, Selection, Selector},
};

use super::kernels::{Kernels, Starts, Work, chunks, counters, kernel_file};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Run},
};

pub(super) fn find(
    run: &mut Run,
    plane: &DevicePlane,
    selection: &Selection,
    list: &mut List,
) -> Result<()> {
    let search = Search {
        kernels: Kernels::reading(kernel_file!("points.cl" after "chunks.cl"), plane),
        keys: PointKeys::new(plane.extent, plane.layout.element),
        plane,
    };
    let mut selector = Selector::default();
    if let Some(grid) = selection.early_grid() {
        let slots = search.best_of_cells(run, grid)?;
        for slots in slots.chunks(slots.len() / run.batch()) {
            selector
                .points
                .extend(slots.iter().filter(|&&key| key != PointKeys::NONE));
            selector.finish(&search.keys, &selection.without_grid(), list);
        }
    } else {
        let (found, starts) = search.all(run)?;
        for picture in starts.ranges() {
            selector.points.extend_from_slice(&found[picture]);
            selector.finish(&search.keys, selection, list);
        }
    }
    Ok(())
}

/// Finds the keys of the points of a plane, for the whole batch.
struct Search<'a> {
    kernels: Kernels,
    keys: PointKeys,
    plane: &'a DevicePlane,
}

impl Search<'_> {
    /// The last arguments of each kernel that makes keys.
    fn key_args(&self) -> [Arg<'static>; 2] {
        [self.keys.order.sign, self.keys.column_bits].map(Arg::U32)
    }

    /// A slot for each point that each cell may keep.
    fn best_of_cells(&self, run: &mut Run, grid: Grid) -> Result<Vec<u64>> {
        let cells = grid.cells(self.plane.extent).area();
        let count = cells * grid.per_cell * run.batch();
        let slots = run.temporary(8 * count)?;
        let [side, per_cell] = [grid.cell, grid.per_cell].map(|n| Arg::U32(n as u32));
        let [sign, column_bits] = self.key_args();
        let args = [
            Arg::Plane(self.plane),
            Arg::Buffer(&slots),
            side,
            per_cell,
            sign,
            column_bits,
        ];
        self.kernels
            .launch(run, "best_of_cells", Work::Groups(cells, 64), &args)?;
        run.read(&slots, count)
    }

    /// Reading the plane twice costs a device little, and the list then has exactly the room that it needs.
    fn all(&self, run: &mut Run) -> Result<(Vec<u64>, Starts)> {
        let (counts, work) = (counters(run)?, || Work::Items(chunks(self.plane)));
        let counting = [Arg::Plane(self.plane), Arg::Buffer(&counts)];
        self.kernels
            .launch(run, "count_points", work(), &counting)?;
        let starts = Starts::read(run, &counts)?;
        let (on_device, found) = (starts.upload(run)?, run.temporary(8 * starts.total())?);
        let room = [Arg::Buffer(&on_device), Arg::Buffer(&found)];
        let args = [counting, room, self.key_args()].concat();
        self.kernels.launch(run, "list_points", work(), &args)?;
        Ok((run.read(&found, starts.total())?, starts))
    }
}
