//! Which stages the CPU fuses into one group.

mod halo;

use foldhash::HashMap;
use halo::{MOST_HALO_ROWS, halos, instrs_of, is_needed_twice, tap_class};
use pixgraph_ir::{Body, Border, Gather, Id, Instr, PlaneId, Program, Range, Type, ValueId};
use pixgraph_scheduler::{CostModel, Guards};

use super::bind::RING_BYTES;
use crate::lanes::{lane_bytes, reachable};

/// A row is computed once and kept while it is needed, so fusion repeats only the halo of each band, and
/// nearly always pays. It stops where the halo would be too tall or too dear, or the ring buffers too large.
pub(crate) struct RowStreaming;

const MOST_STAGES: usize = 64;
/// The rows of a band that the cost of its halo is spread over: one of 16 threads' share of 1080.
const LOW_BAND: usize = 64;
/// In vector operations for 64 pixels: what fusion saves on each byte of a pixel, and what a gather costs.
const SAVED_PER_BYTE: usize = 32;
const GATHER_COST: usize = 192;
/// With more bytes of halo than this for each column, a 4K frame is cut into strips.
const RING_BYTES_PER_COLUMN: usize = RING_BYTES / 6000;

type Halos = HashMap<PlaneId, usize>;

impl CostModel for RowStreaming {
    fn admits(
        &self,
        program: &Program,
        group: &[PlaneId],
        stage: PlaneId,
        stored: bool,
        guards: &Guards,
    ) -> bool {
        if group.len() >= MOST_STAGES
            || is_needed_whole(program, group, stage)
            || stored && is_only_moved(program, group, stage)
            || stored && copy_belongs_with_source(program, group, stage, guards)
        {
            return false;
        }
        // A cut within a node would be no better than one at its end, and its planes have wider types.
        let node = program.planes[stage].node;
        if group.iter().any(|&m| program.planes[m].node == node) {
            return true;
        }
        let halos = halos(program, group, guards);
        if shares_nothing(program, &halos, stage) && needs_strips(program, group, &halos)
            || is_needed_twice(program, group, stage, stored, guards)
            || would_split_a_warp(program, &halos, stage)
            || halos.get(&stage).is_some_and(|&rows| rows > MOST_HALO_ROWS)
        {
            return false;
        }
        // The channels of a node share work, so all are judged by the tallest halo among them.
        let of_node = halos
            .iter()
            .filter(|(p, _)| program.planes[**p].node == node);
        let rows = of_node.map(|(_, &rows)| rows).max().unwrap_or(0);
        // A plane that is stored anyway saves only its loads, and pays a copy for that.
        let saved =
            SAVED_PER_BYTE * program.planes[stage].element.size() / if stored { 4 } else { 1 };
        rows == 0 || rows * work_within_node(program, stage, guards) <= LOW_BAND * saved
    }
}

/// Whether a gather takes an entry of a one-row table.
pub(super) fn is_look_up(gather: &Gather, body: &Body) -> bool {
    body.types[gather.at[1]] == Type::Int(Range::point(0)) && gather.offset == [0, 0]
}

/// Whether a body gathers from an image, and not only from tables.
pub(super) fn is_warp(body: &Body) -> bool {
    let mut instrs = body.instrs.values().iter();
    instrs.any(|instr| matches!(instr, Instr::Gather(gather) if !is_look_up(gather, body)))
}

/// Whether the group gathers from a plane, or wraps round it. A tile would need the far side of the image.
fn is_needed_whole(program: &Program, group: &[PlaneId], plane: PlaneId) -> bool {
    let mut instrs = group.iter().flat_map(|&member| instrs_of(program, member));
    instrs.any(|instr| match instr {
        Instr::Gather(gather) => gather.plane == plane,
        _ => instr.source() == Some((plane, Border::Wrap)),
    })
}

/// Whether all that the group does with a plane is to crop, flip or shift it. If the plane is stored anyway,
/// a trip through a ring buffer would only add a copy.
fn is_only_moved(program: &Program, group: &[PlaneId], plane: PlaneId) -> bool {
    let bodies = group
        .iter()
        .filter_map(|&member| program.planes[member].body());
    let mut readers = (bodies.filter(|body| body.sources().any(|own| own == plane))).peekable();
    readers.peek().is_some()
        && readers.all(|body| body.sole_read().is_some_and(|read| !read.is_pointwise()))
}

/// True if `stage` only copies a plane that another group will compute. Fusing the copy there lets one loop
/// write both.
fn copy_belongs_with_source(
    program: &Program,
    group: &[PlaneId],
    stage: PlaneId,
    guards: &Guards,
) -> bool {
    let read = program.planes[stage].body().and_then(Body::sole_read);
    let Some(source) = read
        .filter(|read| read.is_pointwise())
        .map(|read| read.plane)
    else {
        return false;
    };
    let is_much_smaller = |&member: &PlaneId| {
        guards.ask(program, [member, source], |program, both| {
            let [own, source] = both.map(|plane| program.planes[plane].extent.area());
            own < source / 4
        })
    };
    match program.planes[source].body() {
        Some(_) => {
            is_needed_whole(program, group, source)
                || is_needed_twice(program, group, source, true, guards)
                || is_only_moved(program, group, source) && group.iter().all(is_much_smaller)
        }
        None => is_only_moved(program, group, source),
    }
}

/// Whether a stage is a channel of a warp, and the group does not read all the others. Channels in
/// different groups would each gather for themselves.
fn would_split_a_warp(program: &Program, halos: &Halos, stage: PlaneId) -> bool {
    let is_channel = |plane: PlaneId| {
        program.planes[plane].node == program.planes[stage].node
            && program.planes[plane].body().is_some_and(is_warp)
    };
    let near = stage.index().saturating_sub(3)..program.planes.len().min(stage.index() + 4);
    is_channel(stage)
        && (near.map(PlaneId::from_index))
            .any(|other| other != stage && is_channel(other) && !halos.contains_key(&other))
}

/// Whether the group reads neither a stage nor any of the stage's sources.
fn shares_nothing(program: &Program, halos: &Halos, stage: PlaneId) -> bool {
    let sources = (program.planes[stage].body().into_iter()).flat_map(Body::sources);
    (sources.chain([stage])).all(|plane| !halos.contains_key(&plane))
}

/// Whether the group would be cut into strips at 4K. That slows light work, which waits for memory, by more
/// than fusing it would gain.
fn needs_strips(program: &Program, group: &[PlaneId], halos: &Halos) -> bool {
    let bytes = |member: &PlaneId| {
        halos.get(member).copied().unwrap_or(0) * program.planes[*member].element.size()
    };
    group.iter().map(bytes).sum::<usize>() > RING_BYTES_PER_COLUMN
}

/// The vector operations for 64 pixels of a stage, and of those of its node that would follow it into a group.
fn work_within_node(program: &Program, stage: PlaneId, guards: &Guards) -> usize {
    // Another width is another image, such as the level before in a pyramid, which has readers of its own.
    let image = |plane: PlaneId| {
        let plane = &program.planes[plane];
        (plane.node, plane.extent.width)
    };
    let (mut stages, mut next, mut work) = (vec![stage], 0, 0);
    while let Some(body) = stages.get(next).map(|&stage| program.planes[stage].body()) {
        next += 1;
        let Some(body) = body else { continue };
        let values = reachable(body, &[body.result()]);
        let lane = lane_bytes(body, &values, program);
        let cost = |value: &ValueId| match body.instrs[*value] {
            Instr::Const(_) | Instr::Uniform(_) => 0,
            Instr::Gather(gather) if !is_look_up(&gather, body) => GATHER_COST,
            Instr::Taps(taps) => 2 * tap_class(taps.weights, program, guards),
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
