//! How many strips, bands and pieces a group is cut into, and whether it is worth more than one thread.
//!
//! The numbers come from sweeps on an EPYC with 2 threads and a Xeon with 16.

use pixgraph_ir::{IdVec, Span};

use super::{
    Setting, bands,
    flow::{Flow, Loop, TaskId, Work},
    strips,
};

/// Vector operations, about 15 microseconds of them, below which waking a thread gains nothing.
const LEAST_SHARED_WORK: usize = 40_000;
/// The row buffers of one strip stay in the second-level cache. Strips narrow enough for the first level
/// were slower: they cut up the rows in memory, and shorten every loop.
pub(super) const BUFFER_BYTES: usize = 256 << 10;
const NARROWEST_STRIP: usize = 512;
/// More pieces than threads even out cores that run at different speeds.
const PIECES_PER_THREAD: usize = 8;
/// A piece is at least this many times as high as the rows that a new thread repeats before it.
const ROWS_PER_REPEATED_ROW: usize = 3;
const LOWEST_PIECE: usize = 8;
/// This bounds the buffers of a group that reads rows out of order, as beside a flip.
const HIGHEST_BAND: usize = 512;
/// Planes smaller than this are in a core's own cache.
const LEAST_PREFETCHED_BYTES: usize = 1 << 20;
/// Loops that take turns on the same rows find them in the cache, if a turn touches no more than this. Short
/// turns are slower: on a Zen 4, each change of stream costs as much as tens of kilobytes.
const BYTES_IN_A_TURN: usize = 4 << 20;

pub(super) struct Tiling {
    pub strips: usize,
    pub bands: usize,
    /// Of each band.
    pub pieces: usize,
    pub threaded: bool,
    pub prefetches: bool,
    /// More than 1 only where every task is a pointwise loop on the run's memory.
    pub rows_in_a_call: usize,
    /// A rough count of the vector operations for one row of each task.
    pub row_work: IdVec<TaskId, usize>,
}

pub(super) fn choose(flow: &Flow, setting: Setting<'_>) -> Tiling {
    let program = setting.plan.program();
    let (widths, _) = strips::spans(flow, 0, 1, program);
    let longest = |len: fn(pixgraph_ir::Rect) -> Span| {
        flow.roots().map(|(_, region)| len(region).len()).max()
    };
    let (columns, rows) = (longest(|r| r.x).unwrap_or(1), longest(|r| r.y).unwrap_or(1));
    let row_work = work_of_a_row(flow, &widths);
    let each = flow
        .tasks
        .iter()
        .map(|(id, task)| row_work[id].saturating_mul(task.extent.height));
    let work = each.fold(0, usize::saturating_add);
    let sample = bands::sample(flow, rows, &row_work, program);

    let buffered = flow
        .lines
        .iter()
        .filter_map(|(id, line)| Some((flow.maker(id)?, line.pixel_bytes())));
    let buffer_bytes: usize = buffered
        .map(|(task, size)| widths[task].len() * size * sample.slots[task])
        .sum();
    let strips = buffer_bytes
        .div_ceil(BUFFER_BYTES)
        .min(columns / NARROWEST_STRIP)
        .max(1);

    let threaded = setting.threads > 1 && work.saturating_mul(program.batch) > LEAST_SHARED_WORK;
    let threads = if threaded { setting.threads } else { 1 };
    let one_each = threads.div_ceil(program.batch * strips);
    let bands = (rows.div_ceil(HIGHEST_BAND).next_multiple_of(one_each)).min(rows);
    let lowest = LOWEST_PIECE.max(ROWS_PER_REPEATED_ROW * sample.repeated_rows);
    let pieces = match threaded {
        true => (threads * PIECES_PER_THREAD).div_ceil(program.batch * strips * bands),
        false => 1,
    };

    Tiling {
        strips,
        rows_in_a_call: rows_in_a_call(flow),
        bands,
        pieces: pieces.min(rows / bands / lowest).max(1),
        row_work,
        threaded,
        // A single loop is served well by the processor's own prefetcher.
        prefetches: flow.tasks.len() > 1
            && flow.bytes_in_memory().saturating_mul(program.batch) > LEAST_PREFETCHED_BYTES,
    }
}

/// Where pointwise loops use no row buffer, rows that lie end to end are as good as one long row.
fn rows_in_a_call(flow: &Flow) -> usize {
    match flow.pointwise_region() {
        Some(region) if flow.roots().count() == flow.tasks.len() => {
            (BYTES_IN_A_TURN * region.y.len()).div_ceil(flow.bytes_in_memory())
        }
        _ => 1,
    }
}

fn work_of_a_row(flow: &Flow, widths: &IdVec<TaskId, Span>) -> IdVec<TaskId, usize> {
    const PER_CALL: usize = 32;
    let each = flow.tasks.iter().map(|(id, task)| {
        let per_64_pixels = match &task.work {
            Work::Loop(Loop { kernel, .. }) => kernel.code.cost(),
            Work::Gather(..) | Work::LookUp(_) => 64 * task.outputs.len(),
            Work::Transpose(..) => 16 * task.outputs.len(),
            Work::Copy | Work::Reorder(_) | Work::Split(_) | Work::Join(_) => {
                4 * (task.inputs.len() + task.outputs.len())
            }
            Work::ResampleX(_) | Work::ResampleY(..) => {
                8 * (task.inputs.len() + task.inputs[0].columns)
            }
        };
        widths[id].len() * flow.lanes_per_pixel(task) * per_64_pixels / 64 + PER_CALL
    });
    each.collect()
}
