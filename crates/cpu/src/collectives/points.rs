//! Finds the non-zero pixels, skipping 64 empty bytes at a time.

use std::ops::Range;

use pixgraph_ir::{
    Budget, List, Reused, Stop,
    collective::{Grid, PointKeys, Selection, Selector},
};

use super::{
    bands::{PerBand, Workers},
    vectors::{bits_equal, each_chunk},
};
use crate::memory::Picture;

#[derive(Default)]
pub(super) struct Finder {
    bands: PerBand<Reused<u64>>,
    selector: Selector,
}

impl Finder {
    /// Adds one picture to `list`.
    pub fn find(
        &mut self,
        rows: Picture<'_>,
        selection: &Selection,
        workers: Workers<'_>,
        list: &mut List,
    ) -> Result<(), Stop> {
        let budget = workers.budget;
        let (keys, grid) = (
            PointKeys::new(rows.extent, rows.element),
            selection.early_grid(),
        );
        let bands = workers
            .bands(rows.extent, 4)
            .aligned(grid.map_or(1, |grid| grid.cell));
        let states = bands.states(&mut self.bands);
        workers.try_each(bands.iter().zip(&mut *states), |(band, found)| {
            found.clear();
            match grid {
                Some(grid) => best_of_cells(rows, band, &keys, grid, found, budget),
                None => all_points(rows, band, &keys, found, budget),
            }
        })?;
        let points = &mut self.selector.points;
        points.clear();
        points.reserve(states.iter().map(|found| found.len()).sum(), budget)?;
        for found in states.iter().flat_map(|found| found.chunks(1 << 18)) {
            budget.check()?;
            points.extend_from_slice(found, budget)?;
        }
        let rest = grid.map_or(*selection, |_| selection.without_grid());
        self.selector.finish(&keys, &rest, list, budget)
    }
}

#[inline(always)]
fn all_points(
    rows: Picture<'_>,
    band: Range<usize>,
    keys: &PointKeys,
    found: &mut Reused<u64>,
    budget: &Budget,
) -> Result<(), Stop> {
    for y in band {
        let mut outcome = budget.check_at(y, rows.extent.width);
        each_point(rows, y, keys, |_, key| {
            if let Err(stop) = found.push(key, budget) {
                outcome = Err(stop);
            }
        });
        outcome?;
    }
    Ok(())
}

/// Each cell has its slots, best first. A point sinks through them, with no branch to mispredict.
fn best_of_cells(
    rows: Picture<'_>,
    band: Range<usize>,
    keys: &PointKeys,
    grid: Grid,
    found: &mut Reused<u64>,
    budget: &Budget,
) -> Result<(), Stop> {
    let row_slots = grid.cells(rows.extent).width * grid.per_cell;
    // Dividing by way of this is exact, since neither a column nor a cell is above 2^24.
    let reciprocal = (1u64 << 48).div_ceil(grid.cell as u64);
    found.resize(
        row_slots * band.len().div_ceil(grid.cell),
        PointKeys::NONE,
        budget,
    )?;
    for y in band.clone() {
        budget.check_at(y, rows.extent.width)?;
        let slots = &mut found[(y - band.start) / grid.cell * row_slots..][..row_slots];
        each_point(rows, y, keys, |x, mut key| {
            let cell = ((x as u128 * u128::from(reciprocal)) >> 48) as usize;
            for slot in &mut slots[cell * grid.per_cell..][..grid.per_cell] {
                (*slot, key) = (key.min(*slot), key.max(*slot));
            }
        });
    }
    found.retain(|&key| key != PointKeys::NONE);
    Ok(())
}

/// Calls `visit` with the column and the key of each point of a row.
#[inline(always)]
fn each_point(rows: Picture<'_>, y: usize, keys: &PointKeys, mut visit: impl FnMut(usize, u64)) {
    let visit = |x, bits| {
        if keys.is_point(bits) {
            visit(x, keys.key(bits, x, y));
        }
    };
    match rows.element.size() {
        1 => each_nonzero::<1>(rows.bytes(y), visit),
        2 => each_nonzero::<2>(rows.bytes(y), visit),
        _ => each_nonzero::<4>(rows.bytes(y), visit),
    }
}

#[inline(always)]
fn each_nonzero<const SIZE: usize>(row: &[u8], mut visit: impl FnMut(usize, u32)) {
    each_chunk(
        row,
        #[inline(always)]
        |position, chunk| {
            let mut nonzero = !bits_equal(chunk, 0);
            while nonzero != 0 {
                let start = nonzero.trailing_zeros() as usize / SIZE * SIZE;
                let mut bits = [0; 4];
                bits[..SIZE].copy_from_slice(&chunk[start..start + SIZE]);
                visit((64 * position + start) / SIZE, u32::from_le_bytes(bits));
                nonzero &= if SIZE == 1 {
                    nonzero - 1
                } else {
                    !(((1 << SIZE) - 1) << start)
                };
            }
        },
    );
}
