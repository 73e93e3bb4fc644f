//! What a group costs on a GPU, which decides both what is fused and the shape of a work item's block.
//!
//! Time is counted in instructions for each pixel of the group's result. No size enters, except whether
//! two are equal and what [`Guarded`] answers, so that one graph has few kernels.

mod estimate;
mod summary;
mod work;

use pixgraph_ir::{Border, Instr, PlaneId, Program, Read, Source};
use pixgraph_scheduler::{CostModel, Guards};

use crate::{codegen::most_buffers, guarded::Guarded};
use estimate::Estimate;
use summary::Summary;

const MAX_STAGES: usize = 64;
/// Each buffer keeps its address in registers. A device with few bytes of arguments allows fewer.
const MAX_BUFFERS: usize = 20;
/// The instructions of a block. Build time grows faster than they do.
const MAX_SIZE: f32 = 2600.0;

const WIDTHS: [u32; 5] = [1, 2, 4, 8, 16];
const HEIGHTS: [u32; 4] = [1, 2, 4, 8];

pub(crate) struct DeviceCosts {
    most_buffers: usize,
}

impl DeviceCosts {
    pub fn new(argument_bytes: usize) -> Self {
        let most_buffers = most_buffers(argument_bytes).min(MAX_BUFFERS);
        Self { most_buffers }
    }
}

impl CostModel for DeviceCosts {
    fn admits(
        &self,
        program: &Program,
        group: &[PlaneId],
        stage: PlaneId,
        stored: bool,
        guards: &Guards,
    ) -> bool {
        let program = Guarded { program, guards };
        let same_size = program.planes[stage].extent == program.planes[group[0]].extent;
        let reads = || reads_of(program, group).filter(|(read, _)| read.plane == stage);
        if group.len() >= MAX_STAGES
            || (stored && !same_size)
            || (reads().any(|(_, in_loop)| in_loop) && !is_view_of_input(&program, stage))
        {
            return false;
        }
        let gains = |first: &[PlaneId], second: &[PlaneId], stored| {
            gains(program, [first, second], stage, stored, self.most_buffers)
        };
        // The passes of one operator are weighed together: its last alone may look cheap to take in,
        // and then leave a wide plane to be stored where the operator's own result is narrow.
        let node = program.planes[stage].node;
        let (own, others) = (
            with_passes(program, &[stage], stage, None),
            with_passes(program, group, stage, Some(stage)),
        );
        let has_passes = own.len() > 1 || others.len() > group.len();
        if has_passes && gains(&others, &own, stored) {
            return true;
        }
        // The channels of an interleaved input are loaded together, so one alone shows no gain.
        let sources = reads_of(program, group).map(|(read, _)| read.plane);
        let twins: Vec<_> = sources
            .filter(|&other| other <= stage && are_twins(&program, other, stage))
            .collect();
        if !has_passes
            && !stored
            && twins.iter().any(|&twin| twin != stage)
            && gains(group, &twins, false)
        {
            return true;
        }
        let has_begun = group
            .iter()
            .any(|&other| program.planes[other].node == node);
        let is_free = reads().all(|(read, _)| read.is_pointwise())
            && reads_of(program, group).all(|(read, _)| read.is_pointwise());
        (!has_passes || has_begun || is_free) && gains(group, &[stage], stored)
    }
}

/// Whether a stage only moves the pixels of an input, as a crop does. A loop over taps can read through it.
fn is_view_of_input(program: &Program, stage: PlaneId) -> bool {
    let instrs = program.planes[stage]
        .body()
        .map(|body| body.instrs.values());
    matches!(instrs, Some([Instr::Read(read)]) if read.border == Border::Inside
        && matches!(program.planes[read.plane].source, Source::Input { .. }))
}

/// Whether two planes look like channels of one image.
fn are_twins(program: &Program, a: PlaneId, b: PlaneId) -> bool {
    let [a, b] = [a, b].map(|plane| &program.planes[plane]);
    (a.node, a.extent) == (b.node, b.extent)
        && a.body().map(|body| &body.types) == b.body().map(|body| &body.types)
}

/// Every read of some stages, and whether it is in a loop, where its plane must be in memory.
fn reads_of<'a>(
    guarded: Guarded<'a>,
    stages: &'a [PlaneId],
) -> impl Iterator<Item = (&'a Read, bool)> {
    stages.iter().flat_map(move |&stage| {
        let bodies = guarded.program.planes[stage].body().into_iter();
        let instrs = bodies.flat_map(|body| body.instrs.values());
        instrs.filter_map(move |instr| {
            let in_loop = matches!(instr, Instr::Taps(_)) && guarded.unrolled_taps(stage).is_none();
            Some((instr.read()?, in_loop))
        })
    })
}

/// `stages`, and the stages before `last` of its node that they need, other than through `without`.
fn with_passes(
    program: Guarded<'_>,
    stages: &[PlaneId],
    last: PlaneId,
    without: Option<PlaneId>,
) -> Vec<PlaneId> {
    let (mut found, mut next) = (stages.to_vec(), 0);
    let is_pass = |plane: PlaneId| {
        let is_stage = program.planes[plane].body().is_some();
        is_stage
            && plane <= last
            && Some(plane) != without
            && program.planes[plane].node == program.planes[last].node
    };
    while let Some(&reader) = found.get(next)
        && found.len() < MAX_STAGES
    {
        for (read, in_loop) in reads_of(program, &[reader]) {
            if !in_loop
                && program.planes[reader].node == program.planes[last].node
                && is_pass(read.plane)
                && !found.contains(&read.plane)
            {
                found.push(read.plane);
            }
        }
        next += 1;
    }
    found
}

/// Whether two sets of stages are faster as one kernel. `stage` is the result of the second.
fn gains(
    program: Guarded<'_>,
    [first, second]: [&[PlaneId]; 2],
    stage: PlaneId,
    stored: bool,
    most_buffers: usize,
) -> bool {
    let both = Summary::new(
        program,
        &[first, second].concat(),
        if stored {
            std::slice::from_ref(&stage)
        } else {
            &[]
        },
    );
    if both.buffers() > most_buffers {
        return false;
    }
    // A channel that is left behind makes every earlier stage of it a kernel of its own as well.
    let leeway = if !stored && first.iter().any(|&other| are_twins(&program, other, stage)) {
        1.5
    } else {
        1.0
    };
    let [first, second] = [first, second].map(|stages| best(&Summary::new(program, stages, &[])).1);
    let together = best(&both).1;
    // A stage that is too large for any block may still take in a small one.
    let fits = together.size <= MAX_SIZE.max(1.02 * first.size.max(second.size));
    fits && together.time <= first.time + second.time * both.area(stage) * leeway
}

/// The columns and rows of pixels that each work item of this group computes.
pub(crate) fn best_block(program: Guarded<'_>, stages: &[PlaneId], stored: &[PlaneId]) -> [u32; 2] {
    best(&Summary::new(program, stages, stored)).0
}

fn best(summary: &Summary) -> ([u32; 2], Estimate) {
    let mut best = ([1, 1], Estimate::of(summary, [1, 1]));
    for width in WIDTHS {
        let estimates = HEIGHTS
            .iter()
            .map(|&height| ([width, height], Estimate::of(summary, [width, height])));
        for candidate in estimates.take_while(|(_, estimate)| estimate.size <= MAX_SIZE) {
            if candidate.1.time < best.1.time {
                best = candidate;
            }
        }
    }
    best
}
