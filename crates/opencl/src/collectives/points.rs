//! Lists of points.

use pixgraph_ir::{
    List, Reused,
    collective::{Grid, PointKeys, Selection},
};

use super::kernels::{Kernels, Starts, Work, chunks, kernel_file};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, Run},
};

/// The `SPAN` of `points.cl`.
const SPAN: usize = 256;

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
    let ((host, batch), order) = (run.host(), &search.keys);
    let budget = &*run.budget.clone();
    host.with_keys(|keys| {
        if let Some(grid) = selection.early_grid() {
            search.best_of_cells(run, grid, keys)?;
            let each = keys.len() / batch.pictures;
            host.fill(
                list,
                batch,
                keys.len(),
                budget,
                |picture, selector, list| {
                    selector
                        .points
                        .extend_from_slice(&keys[picture * each..][..each], budget)?;
                    selector.points.retain(|&key| key != PointKeys::NONE);
                    selector.finish(order, &selection.without_grid(), list, budget)
                },
            )?;
        } else {
            let starts = search.all(run, keys)?;
            host.fill(
                list,
                batch,
                keys.len(),
                budget,
                |picture, selector, list| {
                    selector
                        .points
                        .extend_from_slice(&keys[starts.of(picture)], budget)?;
                    selector.finish(order, selection, list, budget)
                },
            )?;
        }
        Ok(())
    })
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
    fn best_of_cells(&self, run: &mut Run, grid: Grid, keys: &mut Reused<u64>) -> Result<()> {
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
        run.read_into(&slots, count, keys)
    }

    /// Counting first gives the list exactly the room that it needs, and puts it in raster order, so
    /// that the host has only scores to sort.
    fn all(&self, run: &mut Run, keys: &mut Reused<u64>) -> Result<Starts> {
        let spans = chunks(self.plane).div_ceil(SPAN);
        let counts = run.temporary(4 * spans * run.batch())?;
        let totals = run.temporary(4 * run.batch())?;
        let work = || Work::Groups(spans, SPAN);
        let counting = [Arg::Plane(self.plane), Arg::Buffer(&counts)];
        self.kernels
            .launch(run, "count_points", work(), &counting)?;
        let summing = [
            Arg::Buffer(&counts),
            Arg::U32(spans as u32),
            Arg::Buffer(&totals),
        ];
        self.kernels
            .launch(run, "sum_counts", Work::Groups(1, SPAN), &summing)?;
        let starts = Starts::read(run, &totals)?;
        let (on_device, found) = (starts.upload(run)?, run.temporary(8 * starts.total())?);
        let room = [Arg::Buffer(&on_device), Arg::Buffer(&found)];
        let args = [counting, room, self.key_args()].concat();
        self.kernels.launch(run, "list_points", work(), &args)?;
        run.read_into(&found, starts.total(), keys)?;
        Ok(starts)
    }
}
