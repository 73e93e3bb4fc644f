//! Finds the non-zero pixels, skipping 64 bytes at a time where they are empty or too weak.

use std::{cell::Cell, ops::Range};

use bytemuck::Pod;
use pixgraph_ir::{
    Budget, List, Reused, Stop,
    collective::{Grid, PointKeys, SampleOrder, Selection, Selector},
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
        let limit = selection.lone_limit().unwrap_or(usize::MAX);
        let states = bands.states(&mut self.bands);
        workers.try_each(
            bands.iter().zip(&mut *states),
            #[inline(always)]
            |(band, found)| {
                found.clear();
                match grid {
                    Some(grid) => best_of_cells(rows, band, &keys, grid, found, budget),
                    None => best_points(rows, band, &keys, limit, found, budget),
                }
            },
        )?;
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

/// Finds the best `limit` points, and some others. Whenever twice as many are found, the worse ones go, and
/// later points must beat the rest. Soon few do, and the search runs at the speed of memory.
#[inline(always)]
fn best_points(
    rows: Picture<'_>,
    band: Range<usize>,
    keys: &PointKeys,
    limit: usize,
    found: &mut Reused<u64>,
    budget: &Budget,
) -> Result<(), Stop> {
    let worst = Cell::new(PointKeys::NONE);
    // Of equal scores the earlier wins, so only a higher score can beat a point that is found already.
    let bar = || (worst.get() != PointKeys::NONE).then(|| PointKeys::score_number(worst.get()));
    for y in band {
        let mut outcome = budget.check_at(y, rows.extent.width);
        each_point(rows, y, keys, bar, |_, key| {
            if key > worst.get() {
                return;
            }
            if let Err(stop) = found.push(key, budget) {
                outcome = Err(stop);
            }
            if found.len() >= limit.saturating_mul(2).max(16) {
                worst.set(*found.select_nth_unstable(limit - 1).1);
                found.truncate(limit);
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
        each_point(
            rows,
            y,
            keys,
            || None,
            |x, mut key| {
                let cell = ((x as u128 * u128::from(reciprocal)) >> 48) as usize;
                for slot in &mut slots[cell * grid.per_cell..][..grid.per_cell] {
                    (*slot, key) = (key.min(*slot), key.max(*slot));
                }
            },
        );
    }
    found.retain(|&key| key != PointKeys::NONE);
    Ok(())
}

/// Calls `visit` with the column and the key of each point of a row. It may skip those whose scores have a
/// [number](SampleOrder::number) that is not above `bar`.
#[inline(always)]
fn each_point(
    rows: Picture<'_>,
    y: usize,
    keys: &PointKeys,
    bar: impl Fn() -> Option<u32>,
    mut visit: impl FnMut(usize, u64),
) {
    let visit = |x, bits| {
        if keys.is_point(bits) {
            visit(x, keys.key(bits, x, y));
        }
    };
    match rows.element.size() {
        1 => each_nonzero::<u8>(rows.bytes(y), keys.order, bar, visit),
        2 => each_nonzero::<u16>(rows.bytes(y), keys.order, bar, visit),
        _ => each_nonzero::<u32>(rows.bytes(y), keys.order, bar, visit),
    }
}

/// `Bits` is the unsigned type of a sample's size.
#[inline(always)]
fn each_nonzero<Bits: Pod + Into<u32>>(
    row: &[u8],
    order: SampleOrder,
    bar: impl Fn() -> Option<u32>,
    mut visit: impl FnMut(usize, u32),
) {
    let size = size_of::<Bits>();
    let sample = |bytes: &[u8]| bytemuck::pod_read_unaligned::<Bits>(bytes).into();
    each_chunk(
        row,
        #[inline(always)]
        |position, chunk| {
            if let Some(bar) = bar() {
                let beats = |bytes| order.number(sample(bytes)) > bar;
                // Unlike `any`, a fold has no branch, and so becomes a few vector instructions.
                if !chunk
                    .chunks_exact(size)
                    .fold(false, |any, bytes| any | beats(bytes))
                {
                    return;
                }
            }
            let mut nonzero = !bits_equal(chunk, 0);
            while nonzero != 0 {
                let start = nonzero.trailing_zeros() as usize / size * size;
                visit(
                    (64 * position + start) / size,
                    sample(&chunk[start..start + size]),
                );
                nonzero &= if size == 1 {
                    nonzero - 1
                } else {
                    !(((1 << size) - 1) << start)
                };
            }
        },
    );
}
