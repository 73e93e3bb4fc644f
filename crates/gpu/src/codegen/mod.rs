//! Prints a fused group as one kernel.
//!
//! A work item computes a block of pixels in straight-line code. Each stage is evaluated on demand at
//! symbolic coordinates, and equal values are shared, which gives a sliding window in registers. The
//! block comes twice: with every border rule for the edges, and with none for the interior.
//!
//! The text depends on no size and no parameter: those are arguments, which a [`Recipe`] works out.

mod arithmetic;
mod block;
mod borders;
mod coords;
mod dag;
mod formulas;
mod frame;
mod grid;
mod group;
mod interior;
mod memory;
mod operation;
mod packed;
mod print;
mod recipe;
mod signature;
mod spell;
mod sums;
mod taps;
mod uniform_sums;

use pixgraph_scheduler::{Plan, Step};

use crate::Dialect;
pub(crate) use borders::MAX_REACH;
pub(crate) use coords::scaled_step;
pub(crate) use formulas::{formula_definitions, sample_type};
use grid::Tiling;
pub(crate) use group::Group;
pub(crate) use packed::suits_pairs;
pub(crate) use recipe::{Launch, Recipe};
use signature::Signature;
pub(crate) use signature::most_buffers;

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

/// Whom a kernel works for. The forms differ only in how a work item finds its numbers.
#[derive(Clone, Copy)]
pub(crate) enum Form {
    /// One plan. The numbers are arguments, which cost no registers and no loads.
    Plan,
    /// A batch of unlike items. The numbers are in a record for each item.
    Items,
}

pub(crate) struct Generated {
    /// One for each [`Form`].
    functions: [Function; 2],
    pub recipe: Recipe,
}

impl Generated {
    pub fn function(&self, form: Form) -> &Function {
        &self.functions[form as usize]
    }
}

/// The nodes of a step, for a message.
pub(crate) fn node_list(plan: &Plan, step: &Step) -> String {
    format!("`{}`", plan.node_names(step).join("`, `"))
}

/// The kernel of a group, in which a work item computes a `block` of so many columns and rows.
pub(crate) fn generate(group: &Group<'_>, block: [u32; 2], dialect: &Dialect) -> Generated {
    let (tiling, mut signature) = (
        Tiling::new(group, block, dialect.style),
        Signature::new(group),
    );
    let body = tiling.body(group, dialect.style, &mut signature);
    let parameters = signature.finish();
    let most_arguments = parameters.most_arguments(dialect.argument_bytes);
    let headers = [
        parameters.header_for_plan(most_arguments),
        parameters.header_for_items(),
    ];
    Generated {
        functions: headers.map(|header| Function {
            text: format!("{header}{body}}}\n"),
            nodes: node_list(group.plan, group.step),
        }),
        recipe: Recipe {
            planes: parameters.planes(),
            takes_owners: parameters.takes_owners(),
            most_arguments,
            words: parameters.words,
            tiling,
            gathered: group.gathered(),
        },
    }
}
