//! Lists of points.

use pixgraph_ir::{
    Extent,
    collective::{Grid, PointKeys, Selection},
};

use super::{Collector, Target, chunks, list::DeviceList, sort::Keys, starts::Starts};
use crate::{
    fault::Result,
    run::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file},
};

/// The `SPAN` of `points.cl`.
const SPAN: usize = 256;
/// Its `MOST_PER_CELL`.
const MOST_PER_CELL: usize = 32;
/// A work item of `best_of_cells` then has some tens of samples.
const CELL_FOR_LIMIT: usize = 64;

/// The points of one plane.
struct Search<'a> {
    plane: &'a DevicePlane,
    finding: Kernels,
    choosing: Kernels,
    /// The last arguments of each kernel that makes or reads keys: `sign` and `column_bits`.
    order: [Arg<'static>; 2],
}

impl Collector<'_> {
    pub(super) fn points(
        &mut self,
        plane: &DevicePlane,
        selection: &Selection,
        target: Target,
    ) -> Result<DeviceList> {
        let element = plane.layout.element;
        let order = PointKeys::new(plane.extent, element);
        let search = Search {
            plane,
            finding: Kernels::reading(
                kernel_file!("points.cl" after "chunks.cl", "lists.cl"),
                element,
            ),
            choosing: Kernels::of_kind(
                kernel_file!("selection.cl" after "lists.cl"),
                element.is_float(),
            ),
            order: [order.order.sign, order.column_bits].map(Arg::U32),
        };
        // The best few of a picture are among the best few of each cell, which are far fewer to sort.
        let for_limit = selection
            .lone_limit()
            .filter(|&limit| limit <= MOST_PER_CELL);
        let early_grid = selection.early_grid().or(for_limit.map(|per_cell| Grid {
            cell: CELL_FOR_LIMIT,
            per_cell,
        }));
        let mut keys = match early_grid {
            Some(grid) => self.best_of_cells(&search, grid)?,
            None => self.all_points(&search, target)?,
        };
        self.sort(&mut keys)?;
        let starts = match (early_grid, selection.limit) {
            (None, _) if selection.goes_by_place() => self.choose(&search, &keys, selection)?,
            (None, None) => keys.starts.clone(),
            (_, limit) => self.starts_of_kept(&keys, limit)?,
        };
        let (work, list) = (
            Work::Items(1, starts.capacity),
            self.new_list(target, starts)?,
        );
        let args = [&keys.args()[..], &list.args(), &search.order];
        search
            .choosing
            .launch(self.run, "write_points", work, &args)?;
        Ok(list)
    }

    /// A key for each point that each cell may keep, which is `NONE` where it has too few.
    fn best_of_cells(&self, search: &Search<'_>, grid: Grid) -> Result<Keys> {
        let cells = grid.cells(search.plane.extent).area();
        let keys = self.keys(self.even_starts(cells * grid.per_cell)?)?;
        let [side, per_cell] = [grid.cell, grid.per_cell].map(|n| Arg::U32(n as u32));
        let args = [
            Arg::Plane(search.plane),
            Arg::Buffer(&keys.buffer),
            side,
            per_cell,
        ];
        let work = Work::Groups(self.pictures, cells, 64);
        search
            .finding
            .launch(self.run, "best_of_cells", work, &[&args, &search.order])?;
        Ok(keys)
    }

    fn all_points(&mut self, search: &Search<'_>, target: Target) -> Result<Keys> {
        let (run, pictures, spans) = (self.run, self.pictures, chunks(search.plane).div_ceil(SPAN));
        let (counts, totals) = (
            run.temporary(4 * spans * pictures)?,
            run.temporary(4 * pictures)?,
        );
        let work = || Work::Groups(pictures, spans, SPAN);
        let counting = [Arg::Plane(search.plane), Arg::Buffer(&counts)];
        search
            .finding
            .launch(run, "count_points", work(), &[&counting])?;
        let summing = [
            Arg::Buffer(&counts),
            Arg::U32(spans as u32),
            Arg::Buffer(&totals),
        ];
        search.finding.launch(
            run,
            "sum_counts",
            Work::Groups(pictures, 1, SPAN),
            &[&summing],
        )?;
        let starts = self.unbounded_starts(&totals, target.id)?;
        let keys = self.keys(starts)?;
        let args = [
            &counting[..],
            &keys.starts.args(),
            &[Arg::Buffer(&keys.buffer)],
            &search.order,
        ];
        search.finding.launch(run, "list_points", work(), &args)?;
        Ok(keys)
    }

    /// Moves the keys that the rules keep to the front of each picture's, and gives the starts of their list.
    fn choose(&self, search: &Search<'_>, keys: &Keys, selection: &Selection) -> Result<Starts> {
        let (run, extent @ Extent { width, height }) = (self.run, search.plane.extent);
        let distance = if selection.spaces_out() {
            selection.min_distance
        } else {
            0.0
        };
        let covered_words = if distance > 0.0 {
            extent.area().div_ceil(32)
        } else {
            0
        };
        let cells = selection.grid.map_or(0, |grid| grid.cells(extent).area());
        let (covered, in_cells) = (
            run.zeros(4 * covered_words * self.pictures)?,
            run.zeros(4 * cells * self.pictures)?,
        );
        let counts = run.temporary(4 * self.pictures)?;
        let most = keys
            .starts
            .longest
            .min(selection.limit.unwrap_or(usize::MAX));
        let (side, per_cell) = selection
            .grid
            .map_or((0, 0), |grid| (grid.cell, grid.per_cell));
        let args = [
            &keys.args()[..],
            &[
                Arg::Buffer(&counts),
                Arg::word(most),
                Arg::word(width),
                Arg::word(height),
                search.order[1],
            ],
            &[
                Arg::Buffer(&covered),
                Arg::U64((distance * distance).ceil() as u64),
                Arg::word(width.min(distance as usize)),
            ],
            &[Arg::Buffer(&in_cells), Arg::word(side), Arg::word(per_cell)],
        ];
        search.choosing.launch(
            run,
            "choose",
            Work::Groups(self.pictures, 1, GROUP_ITEMS),
            &args,
        )?;
        self.bounded_starts(&counts, most, keys.starts.capacity)
    }
}
