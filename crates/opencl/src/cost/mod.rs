//! What a group costs on a GPU, which decides both what is fused and the shape of a work item's block.
//!
//! Time is counted in instructions for each pixel of the group's result. No size enters, except whether
//! two are equal, so that one graph has few kernels.

mod estimate;
mod summary;

use pixgraph_ir::{Instr, PlaneId, Program};
use pixgraph_scheduler::CostModel;

use crate::codegen::is_unrolled;
use estimate::Estimate;
use summary::Summary;

const MAX_STAGES: usize = 64;
/// Each buffer takes 28 of the 1,024 bytes of arguments that every device allows.
const MAX_BUFFERS: usize = 20;
/// The instructions of a block. Build time grows faster than they do.
const MAX_SIZE: f32 = 2600.0;

const WIDTHS: [u32; 5] = [1, 2, 4, 8, 16];
const HEIGHTS: [u32; 5] = [1, 2, 4, 8, 16];

pub(crate) struct DeviceCosts;

impl CostModel for DeviceCosts {
    fn admits(&self, program: &Program, group: &[PlaneId], stage: PlaneId, stored: bool) -> bool {
        let same_size = program.planes[stage].extent == program.planes[group[0]].extent;
        if group.len() >= MAX_STAGES
            || (stored && !same_size)
            || is_read_in_a_loop(program, group, stage)
        {
            return false;
        }
        let mut stages = group.to_vec();
        stages.sort_unstable();
        let before = Summary::new(program, &stages, &[]);
        stages.insert(stages.partition_point(|&other| other < stage), stage);
        let after = Summary::new(
            program,
            &stages,
            if stored {
                std::slice::from_ref(&stage)
            } else {
                &[]
            },
        );
        if after.buffers() > MAX_BUFFERS {
            return false;
        }
        let (apart, together) = (best(&before).1, best(&after).1);
        let alone = best(&Summary::new(program, &[stage], &[])).1;
        // A stage that is too large for any block may still take in a small one.
        let fits = together.size <= MAX_SIZE.max(1.02 * apart.size.max(alone.size));
        fits && together.time <= apart.time + alone.time * after.area(stage)
    }
}

fn is_read_in_a_loop(program: &Program, group: &[PlaneId], stage: PlaneId) -> bool {
    let bodies = group
        .iter()
        .filter_map(|&reader| program.planes[reader].body());
    let mut instrs = bodies.flat_map(|body| body.instrs.values());
    instrs.any(|instr| matches!(instr, Instr::Taps(taps) if taps.first.plane == stage && !is_unrolled(taps, program)))
}

/// The columns and rows of pixels that each work item of this group computes.
pub(crate) fn best_block(program: &Program, stages: &[PlaneId], stored: &[PlaneId]) -> [u32; 2] {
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
