//! Lists of points.

use pixgraph_ir::{
    List,
    collective::{PointKeys, Selection, Selector},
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
    let kernels = Kernels::reading(kernel_file!("points.cl" after "chunks.cl"), plane);
    let keys = PointKeys::new(plane.extent, plane.layout.element);
    let (input, sign, column_bits) = (
        Arg::Plane(plane),
        Arg::U32(keys.order.sign),
        Arg::U32(keys.column_bits),
    );
    let mut selector = Selector::default();

    if let Some(grid) = selection.early_grid() {
        let cells = grid.cells(plane.extent).area();
        let count = cells * grid.per_cell * run.batch();
        let slots = run.temporary(8 * count)?;
        let [side, per_cell] = [grid.cell, grid.per_cell].map(|n| Arg::U32(n as u32));
        let args = [
            input,
            Arg::Buffer(&slots),
            side,
            per_cell,
            sign,
            column_bits,
        ];
        kernels.launch(run, "best_of_cells", Work::Groups(cells, 64), &args)?;
        for slots in run
            .read::<u64>(&slots, count)?
            .chunks(cells * grid.per_cell)
        {
            selector
                .points
                .extend(slots.iter().filter(|&&key| key != PointKeys::NONE));
            selector.finish(&keys, &selection.without_grid(), list);
        }
        return Ok(());
    }

    // Reading the plane twice costs a device little, and the list then has exactly the room that it needs.
    let counts = counters(run)?;
    kernels.launch(
        run,
        "count_points",
        Work::Items(chunks(plane)),
        &[input, Arg::Buffer(&counts)],
    )?;
    let starts = Starts::read(run, &counts)?;
    let (on_device, found) = (starts.upload(run)?, run.temporary(8 * starts.total())?);
    let args = [
        input,
        Arg::Buffer(&counts),
        Arg::Buffer(&on_device),
        Arg::Buffer(&found),
        sign,
        column_bits,
    ];
    kernels.launch(run, "list_points", Work::Items(chunks(plane)), &args)?;
    let found = run.read::<u64>(&found, starts.total())?;
    for picture in starts.ranges() {
        selector.points.extend_from_slice(&found[picture]);
        selector.finish(&keys, selection, list);
    }
    Ok(())
}
