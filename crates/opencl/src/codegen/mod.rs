//! Prints a fused group as one kernel.
//!
//! A work item computes a block of pixels in straight-line code. Each stage is evaluated on demand at
//! symbolic coordinates, and equal values are shared, which gives a sliding window in registers. The
//! block comes twice: with every border rule for the edges, and with none for the interior.
//!
//! The text depends on no size and no parameter: those are arguments.

mod arithmetic;
mod block;
mod borders;
mod coords;
mod dag;
mod dialect;
mod grid;
mod group;
mod launch;
mod memory;
mod packed;
mod print;
mod signature;
mod sums;
mod taps;

use pixgraph_scheduler::{Plan, Step};

use crate::{constants::Constants, cost};
pub(crate) use borders::MAX_REACH;
pub(crate) use coords::{keeps_anchor, scaled_step};
pub(crate) use dialect::Dialect;
pub use dialect::Style;
use group::Group;
pub(crate) use launch::Launch;
pub(crate) use packed::suits_pairs;
use signature::Signature;
pub(crate) use signature::most_buffers;
pub(crate) use taps::is_unrolled;

/// The text of a kernel, from its parameters on. Equal groups have equal text.
pub(crate) struct Function {
    pub text: String,
    /// The nodes that it computes, for messages only.
    pub nodes: String,
}

impl Function {
    pub fn named(&self, name: &str) -> String {
        format!("\nkernel void {name}{}", self.text)
    }
}

pub(crate) struct Generated {
    pub function: Function,
    pub launch: Launch,
}

/// The nodes of a step, for a message.
pub(crate) fn node_list(plan: &Plan, step: &Step) -> String {
    format!("`{}`", plan.node_names(step).join("`, `"))
}

/// The kernel of a step that is a group.
pub(crate) fn generate(
    plan: &Plan,
    step: &Step,
    dialect: &Dialect,
    constants: &mut Constants,
) -> Generated {
    let group = Group::new(plan, plan.computes(step), dialect);
    let block = match dialect.style {
        Style::Compact => [1, 1],
        Style::Blocked | Style::Packed => {
            cost::best_block(plan.program(), group.stages, &group.stored)
        }
    };
    let mut signature = Signature::new(&group, constants);
    let (body, items) = grid::body(&group, block, dialect.style, &mut signature);
    let (header, planes, words) = signature
        .finish()
        .declare(constants, dialect.argument_bytes);
    let group_items = launch::group_items(&group, dialect, items[0]);
    Generated {
        function: Function {
            text: format!("{header}{body}}}\n"),
            nodes: node_list(plan, step),
        },
        launch: Launch {
            planes,
            words,
            items,
            group_items,
        },
    }
}
