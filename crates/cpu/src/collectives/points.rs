//! Finds the non-zero pixels, skipping 64 bytes at a time where they are empty or too weak.

use std::{cell::Cell, cmp::Ordering, mem, ops::Range};

use bytemuck::Pod;
use pixgraph_ir::{
    Budget, List, Reused, Sample, Scalar, Stop,
    collective::{Grid, PointKeys, SampleOrder, Selection, Selector},
};

use super::{
    bands::{PerBand, Workers},
    vectors::{bits_equal, each_chunk},
};
use crate::memory::Picture;

/// A *peak* is the highest sample in so many rows.
const PEAK_ROWS: usize = 8;

#[derive(Default)]
pub(super) struct PointFinder {
    bands: PerBand<BandPoints>,
    selector: Selector,
    /// The points of the current channel.
    channel: List,
    /// The best points of the channels so far, each with its channel.
    joined: Reused<[f64; 4]>,
    /// The score that a point of a later channel must beat.
    bar: Option<f64>,
}

#[derive(Default)]
struct BandPoints {
    found: Reused<u64>,
    /// For each run of rows, the highest [number](SampleOrder::number) of its samples.
    peaks: Reused<u32>,
}

impl PointFinder {
    /// Begins the points of all channels of one picture.
    pub fn begin_channels(&mut self) {
        self.joined.clear();
        self.bar = None;
    }

    /// Adds the points of the next channel. `each` selects within the channel, and `limit` holds for all together.
    pub fn add_channel(
        &mut self,
        rows: Picture<'_>,
        channel: usize,
        (each, limit): (&Selection, Option<usize>),
        workers: Workers<'_>,
    ) -> Result<(), Stop> {
        let mut own = mem::take(&mut self.channel);
        own.reset(PointKeys::columns(rows.element));
        let number =
            |score| SampleOrder::of(rows.element).number_of(Scalar::nearest(score, rows.element));
        self.find(rows, each, self.bar.map(number), workers, &mut own)?;
        let points = own
            .items()
            .map(|point| [point[0], point[1], point[2], channel as f64]);
        self.joined.extend(points, workers.budget)?;
        self.channel = own;
        if let Some(limit) = limit.filter(|&limit| self.joined.len() / 2 >= limit) {
            self.bar = Some(self.joined.select_nth_unstable_by(limit - 1, order).1[2]);
            self.joined.truncate(limit);
        }
        Ok(())
    }

    /// Adds the picture to `list`.
    pub fn finish_channels(
        &mut self,
        limit: Option<usize>,
        list: &mut List,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.joined.sort_unstable_by(order);
        self.joined.truncate(limit.unwrap_or(usize::MAX));
        list.try_start_picture(self.joined.len(), budget)?;
        self.joined
            .iter()
            .try_for_each(|point| list.try_push(point, budget))
    }

    /// Adds one picture to `list`. It may leave out points whose scores have a [number](SampleOrder::number) that is
    /// not above `bar`.
    pub fn find(
        &mut self,
        rows: Picture<'_>,
        selection: &Selection,
        bar: Option<u32>,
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
            |(band, state)| {
                state.found.clear();
                match grid {
                    Some(grid) => best_of_cells(rows, band, &keys, grid, &mut state.found, budget),
                    None => best_points(rows, band, &keys, (limit, bar), state, budget),
                }
            },
        )?;
        let points = &mut self.selector.points;
        points.clear();
        points.reserve(states.iter().map(|state| state.found.len()).sum(), budget)?;
        for found in states.iter().flat_map(|state| state.found.chunks(1 << 18)) {
            budget.check()?;
            points.extend_from_slice(found, budget)?;
        }
        let rest = grid.map_or(*selection, |_| selection.without_grid());
        self.selector.finish(&keys, &rest, list, budget)
    }
}

/// By score, highest first, and then by channel, row and column.
fn order(a: &[f64; 4], b: &[f64; 4]) -> Ordering {
    let place = |point: &[f64; 4]| [point[3], point[1], point[0]].map(f64::to_bits);
    b[2].total_cmp(&a[2]).then_with(|| place(a).cmp(&place(b)))
}

/// For each run of [`PEAK_ROWS`], the highest number of its samples. This has no branch on them, and so runs at the
/// speed of memory.
#[inline(always)]
fn find_peaks<Bits: Sample + Into<u32>>(
    rows: Picture<'_>,
    band: Range<usize>,
    order: SampleOrder,
    peaks: &mut [u32],
) {
    for (top, peak) in band.clone().step_by(PEAK_ROWS).zip(peaks) {
        let mut highest = 0;
        for samples in rows.slices::<Bits>(top..band.end.min(top + PEAK_ROWS)) {
            for &bits in samples {
                highest = order.number(bits.into()).max(highest);
            }
        }
        *peak = highest;
    }
}

/// Fills `peaks`. If at least `limit` of them are points, it returns a *bar*: a score, as a
/// [number](SampleOrder::number), that the best `limit` points all beat.
#[inline(always)]
fn bar_of_rows(
    rows: Picture<'_>,
    band: Range<usize>,
    order: SampleOrder,
    limit: usize,
    BandPoints { found, peaks }: &mut BandPoints,
    budget: &Budget,
) -> Result<Option<u32>, Stop> {
    peaks.resize(band.len().div_ceil(PEAK_ROWS), 0, budget)?;
    match rows.element.size() {
        1 => find_peaks::<u8>(rows, band, order, peaks),
        2 => find_peaks::<u16>(rows, band, order, peaks),
        _ => find_peaks::<u32>(rows, band, order, peaks),
    }
    let is_point = |&&peak: &&u32| order.value(peak).abs() > 0.0;
    let number = match limit {
        1 => peaks.iter().max().filter(is_point).copied(),
        _ => {
            peaks
                .iter()
                .filter(is_point)
                .try_for_each(|&peak| found.push((!peak).into(), budget))?;
            (found.len() >= limit).then(|| !(*found.select_nth_unstable(limit - 1).1 as u32))
        }
    };
    found.clear();
    Ok(number.and_then(|number| number.checked_sub(1)))
}

/// Finds the best `limit` points, and some others. Whenever twice as many are found, the worse ones go, and
/// later points must beat the rest. Soon few do, and the search runs at the speed of memory.
#[inline(always)]
fn best_points(
    rows: Picture<'_>,
    band: Range<usize>,
    keys: &PointKeys,
    (limit, mut bar): (usize, Option<u32>),
    state: &mut BandPoints,
    budget: &Budget,
) -> Result<(), Stop> {
    state.peaks.clear();
    // On a smooth hill each pixel beats those before it. So for a few points, the peaks of the rows set the bar first.
    if limit <= band.len() / PEAK_ROWS {
        bar = bar.max(bar_of_rows(
            rows,
            band.clone(),
            keys.order,
            limit,
            state,
            budget,
        )?);
    }
    let BandPoints { found, peaks } = state;
    let worst = Cell::new(bar.map_or(PointKeys::NONE, |bar| u64::from(!bar) << 32));
    // Of equal scores the earlier wins, so only a higher score can beat a point that is found already.
    let bar = || (worst.get() != PointKeys::NONE).then(|| PointKeys::score_number(worst.get()));
    for (row, y) in band.enumerate() {
        if peaks
            .get(row / PEAK_ROWS)
            .is_some_and(|&peak| Some(peak) <= bar())
        {
            continue;
        }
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
