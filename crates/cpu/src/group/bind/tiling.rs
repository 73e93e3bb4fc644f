//! How a group is cut into tiles and turns, and whether it is worth more than one thread.
//!
//! A *strip* is a range of columns, a *band* is a range of rows, and a *tile* is where they cross. A *turn*
//! is the few rows of a band that all tasks get through before any goes on. The numbers come from sweeps
//! on an EPYC with 2 threads and a Xeon with 16.

use std::ops::RangeInclusive;

use pixgraph_ir::{Axis, Program, Rect};

use super::regions::Regions;
use crate::group::{
    Group,
    flow::{Flow, Store, Task, Work},
};

/// Vector operations, about 15 microseconds of them, below which waking a thread gains nothing.
const LEAST_SHARED_WORK: usize = 40_000;
/// The ring buffers of one strip stay in the second-level cache. Strips narrow enough for the first level
/// were slower: they cut up the rows in memory, and shorten every loop.
pub(in crate::group) const RING_BYTES: usize = 384 << 10;
const NARROWEST_STRIP: usize = 512;
/// More bands than threads even out cores that run at different speeds.
const BANDS_PER_THREAD: usize = 8;
/// A band does at least this many times the work of its halo.
const WORK_PER_HALO: usize = 3;
const LOWEST_BAND: usize = 8;
/// What one task writes in a turn is still in the second-level cache when the next reads it. Turns short
/// enough for the first level were slower, since each has a fixed cost for every task.
const TURN_BYTES: usize = 128 << 10;
const TURN_ROWS: RangeInclusive<usize> = 8..=64;
/// In a strong shrink one row of a root needs many rows of a ring. A turn then has fewer rows, down to one.
const MOST_TURN_BYTES: usize = 2 << 20;
/// Pointwise loops with no ring buffer take long turns, since each change of stream costs as much as tens
/// of kilobytes. With no more than this, they still find each other's rows in the last-level cache.
const POINTWISE_TURN_BYTES: usize = 4 << 20;
const MOST_POINTWISE_TURN_ROWS: usize = 4096;
/// A group that touches so many bytes would evict a large result before anything read it.
const LEAST_UNCACHED_GROUP_BYTES: usize = 44 << 20;

/// A guess at the length of a list. Its items' pictures are cut into tiles before the length is known.
const USUAL_ITEMS: usize = 8;

pub(in crate::group) struct Tiling {
    pub strips: usize,
    pub bands: usize,
    /// The rows of the tallest root in each turn.
    pub turn_rows: usize,
    /// With fewer pictures than this, the group runs on one thread.
    pub least_shared_pictures: usize,
    /// Whether the stores of large results should bypass the cache.
    pub overflows_cache: bool,
}

/// The sums over a group's tasks that its tiling depends on.
#[derive(Default)]
struct Totals {
    /// In vector operations, roughly.
    work: usize,
    /// The part of that which each further band does again.
    halo_work: usize,
    /// What the ring buffers hold at one time, in one strip.
    ring_bytes: usize,
    /// What passes through them in all.
    passed_bytes: usize,
    /// What is read from planes and written to them.
    plane_bytes: usize,
}

impl Tiling {
    /// `whole` has the regions of a single strip.
    pub(super) fn choose(
        group: &Group,
        whole: &Regions,
        program: &Program,
        threads: usize,
    ) -> Self {
        let batch = match group.batch_axis.is_of_items() {
            true => USUAL_ITEMS,
            false => program.planned_pictures(group.batch_axis),
        };
        let flow = &group.flow;
        let totals = Totals::of(group, whole, program);
        let roots = flow.tasks.iter().filter(|(_, task)| task.root.is_some());
        let (columns, rows) = roots.fold((1, 1), |(columns, rows), (id, _)| {
            let Rect { x, y } = whole.computed[id];
            (x.len().max(columns), y.len().max(rows))
        });
        let strips = (totals.ring_bytes.div_ceil(RING_BYTES))
            .min(columns / NARROWEST_STRIP)
            .max(1);

        let least_shared_pictures = match threads {
            1 => usize::MAX,
            _ => LEAST_SHARED_WORK / totals.work.max(1) + 1,
        };
        let one_each = threads.div_ceil(batch * strips);
        let worth_their_halo = (totals.work / (WORK_PER_HALO * totals.halo_work).max(1))
            .min(rows / LOWEST_BAND)
            .min((threads * BANDS_PER_THREAD).div_ceil(batch * strips));
        // Each thread starts on an equal number of bands.
        let bands = (worth_their_halo / one_each).max(1) * one_each;

        let is_pointwise =
            |task: &Task| task.root.is_some() && task.inputs.iter().all(|own| own.is_pointwise());
        let rows_within = |bytes: usize, of_all: usize| bytes * rows * strips / of_all.max(1);
        let turn_rows = match flow.tasks.values().iter().all(is_pointwise) {
            true => {
                rows_within(POINTWISE_TURN_BYTES, totals.plane_bytes).min(MOST_POINTWISE_TURN_ROWS)
            }
            false => rows_within(TURN_BYTES, totals.passed_bytes + totals.plane_bytes / 2)
                .clamp(*TURN_ROWS.start(), *TURN_ROWS.end())
                .min(rows_within(MOST_TURN_BYTES, totals.passed_bytes)),
        };
        Self {
            strips,
            bands: if batch >= least_shared_pictures {
                bands.min(rows)
            } else {
                1
            },
            turn_rows: turn_rows.max(1),
            least_shared_pictures,
            overflows_cache: totals.plane_bytes.saturating_mul(batch) >= LEAST_UNCACHED_GROUP_BYTES,
        }
    }
}

impl Totals {
    fn of(group: &Group, whole: &Regions, program: &Program) -> Self {
        let (flow, mut totals) = (&group.flow, Self::default());
        // For each task, the rows that one row of a root needs of it, less one.
        let mut halos = flow.tasks.map(|_| 0);
        for (id, task) in flow.tasks.iter().rev() {
            let (Rect { x, y }, halo) = (whole.computed[id], halos[id]);
            for window in &group.windows[id] {
                let rows = window.rows + task.further_taps(Axis::Y, program);
                let made = whole.computed[window.maker].y.len();
                let own = halo * made / y.len().max(1) + rows - 1;
                halos[window.maker] = own.max(halos[window.maker]).min(made);
            }
            let row_work = row_work(flow, task, x.len(), program);
            totals.work += row_work * y.len();
            totals.halo_work += row_work * halo;
            let pixel_bytes = task.outputs.iter().map(|&l| flow.lines[l].pixel_bytes());
            let row_bytes = x.len() * pixel_bytes.sum::<usize>();
            if task.root.is_some() {
                totals.plane_bytes += row_bytes * y.len();
            } else {
                totals.ring_bytes += row_bytes * (halo + TURN_ROWS.start() / 2);
                totals.passed_bytes += row_bytes * y.len();
            }
        }
        for (id, line) in flow.lines.iter() {
            if let Store::Plane(_) = line.store {
                totals.plane_bytes += whole.read[id].area() * line.pixel_bytes();
            }
        }
        totals
    }
}

/// The vector operations for one row of a task, roughly.
fn row_work(flow: &Flow, task: &Task, columns: usize, program: &Program) -> usize {
    const PER_CALL: usize = 32;
    let per_64_lanes = match &task.work {
        Work::Loop(own) => own.code.cost(),
        Work::Gather(..) | Work::LookUp(_) => 64 * task.outputs.len(),
        Work::Transpose(..) => 16 * task.outputs.len(),
        Work::Copy | Work::Reorder(_) | Work::Split(_) | Work::Join(_) => {
            4 * (task.inputs.len() + task.outputs.len())
        }
        Work::ResampleX(_) => 8 * (2 + task.further_taps(Axis::X, program)),
        Work::ResampleY(..) => 8 * (2 + task.further_taps(Axis::Y, program)),
    };
    columns * flow.lanes_per_pixel(task) * per_64_lanes / 64 + PER_CALL
}
