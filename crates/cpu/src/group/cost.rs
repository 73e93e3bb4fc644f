//! Which stages the CPU fuses.

use foldhash::HashMap;
use pixgraph_ir::{Body, Id, Instr, PlaneId, Program, ValueId};
use pixgraph_scheduler::CostModel;

use super::{
    reach::{
        MOST_REPEATED_ROWS, extra_rows, instrs_of, is_needed_twice, is_needed_whole, is_only_moved,
    },
    tiling::BUFFER_BYTES,
};
use crate::lanes::{lane_bytes, reachable};

/// A row is computed once and kept while it is needed, so fusion repeats only the rows around each
/// band, and nearly always pays. It stops where those rows would be too many or too dear, or the buffers
/// too many.
pub(crate) struct RowStreaming;

const MOST_STAGES: usize = 64;
/// The rows of a band that the cost of those is spread over: one of 16 threads' share of 1080.
const LOW_BAND: usize = 64;
/// In vector operations for 64 pixels: what fusion saves on each byte of a pixel, and a gather on a border.
const SAVED_PER_BYTE: usize = 32;
const GATHER_COST: usize = 192;
/// With more row buffers than this for each column, a 4K frame is cut into strips.
const BUFFER_BYTES_PER_COLUMN: usize = BUFFER_BYTES / 4000;

impl CostModel for RowStreaming {
    fn admits(
        &self,
        program: &Program,
        group: &[PlaneId],
        stage: PlaneId,
        stored: bool,
        _: &pixgraph_scheduler::Guards,
    ) -> bool {
        if group.len() >= MOST_STAGES
            || stored && (is_only_moved(program, group, stage) || strays(program, group, stage))
            || is_needed_whole(program, group, stage)
        {
            return false;
        }
        let extra_rows = extra_rows(program, group);
        // Within a node the next place to cut would be no better, and its planes are wider.
        let node = program.planes[stage].node;
        if group.iter().any(|&m| program.planes[m].node == node) {
            return true;
        }
        if is_apart(program, &extra_rows, stage) && is_cut_into_strips(program, group, &extra_rows)
        {
            return false;
        }
        if is_needed_twice(program, group, stage, stored)
            || leaves_a_channel_behind(program, &extra_rows, stage)
        {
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

/// Whether a stage is a copy, and this group is no place for the plane that it copies. Beside that plane,
/// one loop writes both.
fn strays(program: &Program, group: &[PlaneId], stage: PlaneId) -> bool {
    let read = program.planes[stage].body().and_then(Body::sole_read);
    let Some(plane) = read
        .filter(|read| read.is_pointwise())
        .map(|read| read.plane)
    else {
        return false;
    };
    let area = |plane: PlaneId| program.planes[plane].extent.area();
    let is_small = |&member: &PlaneId| area(member) < area(plane) / 4;
    match program.planes[plane].body() {
        Some(_) => {
            is_needed_whole(program, group, plane)
                || is_needed_twice(program, group, plane, true)
                || is_only_moved(program, group, plane) && group.iter().all(is_small)
        }
        None => is_only_moved(program, group, plane),
    }
}

/// Whether a stage is a channel of a warp, and the group does not read all the others. One gather serves
/// every channel that is in its group.
fn leaves_a_channel_behind(
    program: &Program,
    extra_rows: &HashMap<PlaneId, i32>,
    stage: PlaneId,
) -> bool {
    let is_channel = |plane: PlaneId| {
        program.planes[plane].node == program.planes[stage].node
            && (instrs_of(program, plane).iter()).any(|instr| is_warp(program, instr))
    };
    let near = stage.index().saturating_sub(3)..program.planes.len().min(stage.index() + 4);
    is_channel(stage)
        && (near.map(PlaneId::from_index))
            .any(|other| other != stage && is_channel(other) && !extra_rows.contains_key(&other))
}

/// Whether it gathers from an image, and not from a table.
pub(super) fn is_warp(program: &Program, instr: &Instr) -> bool {
    matches!(instr, Instr::Gather(from) if program.planes[from.plane].extent.height > 1)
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
            ref instr if is_warp(program, instr) => GATHER_COST,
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
