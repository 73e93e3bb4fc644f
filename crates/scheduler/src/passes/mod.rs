//! The passes, and their order.

mod fill_borders;
mod find_needed;
mod find_stored;
mod fuse;
mod merge_equal;
mod rename;
mod reuse_memory;
#[cfg(test)]
mod tests;
mod walk;

use std::sync::Arc;

pub use find_needed::Needs;
use pixgraph_ir::{PlaneId, Program};

use crate::{Guards, Plan, plan::Schedule};

/// A back end's view of which stages are worth running as one kernel.
pub trait CostModel {
    /// Whether `stage` should join `group`, which lists its stages consumers first.
    ///
    /// Stages of the group may read `stage`, or it may only be their neighbour. `stored` says that it
    /// goes to memory either way. The answer should seldom depend on sizes, or each would need kernels of its
    /// own, and it must keep groups small, or planning would not be linear.
    fn admits(
        &self,
        program: &Program,
        group: &[PlaneId],
        stage: PlaneId,
        stored: bool,
        guards: &Guards,
    ) -> bool;
}

/// How far fusion may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fusion {
    /// As far as the cost model likes.
    AcrossNodes,
    /// Each node runs alone, and so does each border fill between nodes.
    WithinNodes,
}

/// What a plan is made for.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    /// The back end's cost model.
    pub cost_model: &'a dyn CostModel,
    /// How far fusion may go.
    pub fusion: Fusion,
}

/// What a pass is given beside the plan.
#[derive(Clone, Copy)]
struct Context<'a> {
    cost_model: &'a dyn CostModel,
    fusion: Fusion,
    guards: &'a Guards,
}

type Pass = fn(&mut Plan, &Context<'_>);

const PASSES: &[(&str, Pass)] = &[
    ("merge_equal", merge_equal::run),
    ("find_needed", find_needed::run), // so that dead stages get no fills
    ("fill_borders", fill_borders::run),
    ("fuse", fuse::run),
    ("find_stored", find_stored::run),
    ("reuse_memory", reuse_memory::run), // last: fusion changes how long planes live
];

/// Plans a program. The same program and target always give the same plan.
pub fn schedule(program: Program, target: &Target<'_>) -> Plan {
    run(program, target, &Guards::default())
}

pub(crate) fn run(program: Program, target: &Target<'_>, guards: &Guards) -> Plan {
    let Target { cost_model, fusion } = *target;
    let cx = Context {
        cost_model,
        fusion,
        guards,
    };
    let mut plan = Plan {
        program,
        ..Plan::default()
    };
    debug_assert_eq!(plan.verify(), Ok(()), "lowering broke the program");
    for (name, pass) in PASSES {
        let _span = tracing::info_span!("pass", name).entered();
        pass(&mut plan, &cx);
        debug_assert_eq!(plan.verify(), Ok(()), "pass `{name}` broke the plan");
    }
    plan
}

/// Plans a program with the decisions that were taken for another. Only regions and sizes are new.
pub(crate) fn replay(mut program: Program, schedule: &Arc<Schedule>) -> Plan {
    (schedule.merged.iter()).for_each(|merged| merged.apply(&mut program));
    let mut plan = Plan {
        needed: Needs::of(&program).planes,
        program,
        schedule: schedule.clone(),
        stored: Default::default(),
        buffers: Default::default(),
    };
    plan.stored = find_stored::regions(&plan);
    plan.buffers = reuse_memory::buffer_sizes(&plan);
    debug_assert_eq!(plan.verify(), Ok(()), "the schedule does not suit");
    plan
}
