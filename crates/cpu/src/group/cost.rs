//! Which stages the CPU fuses.

use foldhash::HashMap;
use pixgraph_ir::{Border, Instr, Map, PlaneId, Program, ValueId};
use pixgraph_scheduler::CostModel;

use super::tiling::BUFFER_BYTES;
use crate::lanes::{lane_bytes, reachable};

/// A row is computed once and kept while it is needed, so fusion repeats only the rows around each
/// band, and nearly always pays. It stops where those rows would be too many or too dear, or the buffers
/// too many.
pub(crate) struct RowStreaming;

const MOST_STAGES: usize = 64;
/// Above and below together. A band is a few hundred rows high.
const MOST_REPEATED_ROWS: i32 = 32;
/// The rows of a band that the cost of those is spread over: one of 16 threads' share of 1080.
const LOW_BAND: usize = 64;
/// In vector operations for 64 pixels: what fusion saves on each byte of a pixel, and a gather on a border.
const SAVED_PER_BYTE: usize = 32;
const GATHER_COST: usize = 192;
/// With more row buffers than this for each column, a 4K frame is cut into strips.
const BUFFER_BYTES_PER_COLUMN: usize = BUFFER_BYTES / 4000;

impl CostModel for RowStreaming {
    fn admits(&self, program: &Program, group: &[PlaneId], stage: PlaneId, stored: bool) -> bool {
        let copied = copied_from_memory(program, stage);
        let only_moved = |plane| is_only_moved(program, group, plane);
        if group.len() >= MOST_STAGES
            || stored && (only_moved(stage) || copied.is_some_and(only_moved))
        {
            return false;
        }
        // For each plane, how many more rows are needed than the group stores.
        let mut extra_rows = HashMap::<PlaneId, i32>::default();
        for &member in group {
            let own = extra_rows.get(&member).copied().unwrap_or(0);
            let instrs = program.planes[member]
                .body()
                .map_or(&[][..], |b| b.instrs.values());
            for read in instrs.iter().filter_map(Instr::read) {
                // It would compute the far side of the image for every tile on an edge.
                if read.plane == stage && read.border == Border::Wrap {
                    return false;
                }
                let extra = extra_rows.entry(read.plane).or_default();
                *extra = (*extra).max(own + 2 * read.y.offset.abs());
            }
        }
        // Within a node the next place to cut would be no better, and its planes are wider.
        let node = program.planes[stage].node;
        if group.iter().any(|&m| program.planes[m].node == node) {
            return true;
        }
        if is_apart(program, &extra_rows, stage) && is_cut_into_strips(program, group, &extra_rows)
        {
            return false;
        }
        if is_needed_both_ways(program, group, stage, stored) {
            return false;
        }
        if (extra_rows.get(&stage)).is_some_and(|&rows| rows > MOST_REPEATED_ROWS) {
            return false;
        }
        // The channels of a node share their work, so they all go or stay. So does a copy that stores one.
        let of_node = extra_rows
            .iter()
            .filter(|(p, _)| program.planes[**p].node == node);
        let rows = of_node.map(|(_, &rows)| rows as usize).max().unwrap_or(0);
        // A plane that is stored anyway saves only its loads, and pays a copy for that.
        let saved =
            SAVED_PER_BYTE * program.planes[stage].element.size() / if stored { 4 } else { 1 };
        rows == 0 || rows * work_within_node(program, stage) <= LOW_BAND * saved
    }
}

/// Whether the rows of a stage are needed from the top down, and also from the bottom up, as beside a flip.
/// Each would be computed twice.
fn is_needed_both_ways(program: &Program, group: &[PlaneId], stage: PlaneId, stored: bool) -> bool {
    const DOWN: [bool; 2] = [true, false];
    let mut ways = HashMap::<PlaneId, [bool; 2]>::default();
    for &member in group {
        let [down, up] = ways.get(&member).copied().unwrap_or(DOWN);
        let instrs = (program.planes[member].body().into_iter()).flat_map(|b| b.instrs.values());
        for read in instrs.filter_map(Instr::read) {
            let flips = matches!(read.y.map, Map::Shifted { reversed: true, .. });
            let theirs = ways.entry(read.plane).or_default();
            theirs[usize::from(flips)] |= down;
            theirs[usize::from(!flips)] |= up;
        }
    }
    (ways.get(&stage)).is_some_and(|&[down, up]| up && (down || stored))
}

/// Whether the group reads neither a stage nor what that reads.
fn is_apart(program: &Program, extra_rows: &HashMap<PlaneId, i32>, stage: PlaneId) -> bool {
    let sources = (program.planes[stage].body().into_iter()).flat_map(|body| body.sources());
    (sources.chain([stage])).all(|plane| !extra_rows.contains_key(&plane))
}

/// Strips slow light work, which waits for memory, by more than one step less would gain.
fn is_cut_into_strips(
    program: &Program,
    group: &[PlaneId],
    extra_rows: &HashMap<PlaneId, i32>,
) -> bool {
    let bytes = |member: &PlaneId| {
        let rows = extra_rows.get(member).copied().unwrap_or(0) as usize;
        rows * program.planes[*member].element.size()
    };
    group.iter().map(bytes).sum::<usize>() > BUFFER_BYTES_PER_COLUMN
}

/// The vector operations for 64 pixels of a stage, and of those of its node that would follow it into a group.
fn work_within_node(program: &Program, stage: PlaneId) -> usize {
    // Another width is another image, such as the level before in a pyramid, which has readers of its own.
    let image = |plane: PlaneId| {
        (
            program.planes[plane].node,
            program.planes[plane].extent.width,
        )
    };
    let (mut stages, mut next, mut work) = (vec![stage], 0, 0);
    while let Some(body) = stages.get(next).map(|&stage| program.planes[stage].body()) {
        next += 1;
        let Some(body) = body else { continue };
        let values = reachable(body, &[body.result()]);
        let lane = lane_bytes(body, &values, program);
        let cost = |value: &ValueId| match body.instrs[*value] {
            Instr::Const(_) | Instr::Uniform(_) => 0,
            Instr::Gather(from) if program.planes[from.plane].extent.height > 1 => GATHER_COST,
            Instr::Taps(taps) => 4 * program.taps[taps.weights].count,
            _ => lane,
        };
        work += values.iter().map(cost).sum::<usize>();
        for read in body.instrs.values().iter().filter_map(Instr::read) {
            let is_own = image(read.plane) == image(stage);
            if is_own && stages.len() < MOST_STAGES && !stages.contains(&read.plane) {
                stages.push(read.plane);
            }
        }
    }
    work
}

/// The plane that a stage only copies, if no group computes it.
fn copied_from_memory(program: &Program, stage: PlaneId) -> Option<PlaneId> {
    let read = program.planes[stage].body()?.sole_read()?;
    (read.is_pointwise() && program.planes[read.plane].body().is_none()).then_some(read.plane)
}

/// Whether all that the group does with a stage is to crop, flip or shift it. If the stage is stored anyway,
/// a trip through a row buffer would only add a copy.
fn is_only_moved(program: &Program, group: &[PlaneId], stage: PlaneId) -> bool {
    let bodies = group
        .iter()
        .filter_map(|&member| program.planes[member].body());
    let mut readers = bodies
        .filter(|body| body.sources().any(|source| source == stage))
        .peekable();
    readers.peek().is_some()
        && readers.all(|body| body.sole_read().is_some_and(|read| !read.is_pointwise()))
}
