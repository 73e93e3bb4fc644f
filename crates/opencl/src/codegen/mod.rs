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
mod group;
mod launch;
mod memory;
mod packed;
mod print;
mod signature;
mod taps;

use pixgraph_ir::Axis;
use pixgraph_scheduler::{Plan, Step};

use crate::{constants::Constants, cost};
use block::{Builder, Path};
pub(crate) use borders::MAX_REACH;
pub(crate) use coords::{keeps_anchor, scaled_step};
pub(crate) use dialect::Dialect;
pub use dialect::Style;
use group::Group;
pub(crate) use launch::Launch;
use signature::Signature;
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

pub(crate) fn sweep(name: &str) -> Option<[usize; 2]> {
    let text = std::env::var(name).ok()?;
    let (a, b) = text.split_once('x')?;
    Some([a.parse().ok()?, b.parse().ok()?])
}

/// The kernel of a step that is a group.
pub(crate) fn generate(
    plan: &Plan,
    step: &Step,
    dialect: &Dialect,
    constants: &mut Constants,
) -> Generated {
    let group = Group::new(plan, plan.computes(step));
    let block = match dialect.style {
        Style::Compact => [1, 1],
        Style::Blocked | Style::Packed => sweep("SW_BLOCK").map_or_else(
            || cost::best_block(plan.program(), group.stages, &group.stored),
            |b| b.map(|n| n as u32),
        ),
    };
    let mut signature = Signature::new(&group, constants);
    let mut path = |path| {
        print::statements(
            &Builder::build(&group, block, path, dialect, &mut signature),
            2,
        )
    };
    let edge = path(Path::Edge);
    let interior = (dialect.style != Style::Compact && sweep("SW_PATHS") != Some([1, 0]))
        .then(|| path(Path::Interior));

    let region = launch::region(&group, block);
    let mut body = String::new();
    for (axis, name) in Axis::BOTH.into_iter().zip(["x", "y"]) {
        let (span, n) = (region.along(axis), axis as usize);
        let first = signature.fresh("first", span.start as u32);
        body += &format!(
            "    const uint {name} = {first} + (uint)get_global_id({n}) * {};\n",
            block[n]
        );
    }
    let [right, bottom] =
        Axis::BOTH.map(|axis| signature.fresh("end", region.along(axis).end as u32));
    body += &format!("    if (x >= {right} || y >= {bottom}) return;\n");
    match interior {
        None => body += &format!("    {{\n{edge}    }}\n"),
        Some(interior) => {
            let inner = launch::interior(&group, block, region);
            let [left, right, top, bottom] =
                [inner.x.start, inner.x.end, inner.y.start, inner.y.end]
                    .map(|at| signature.fresh("inner", at as u32));
            // Along a row the whole work group takes one path, so that no warp runs both.
            body += &format!(
                "    const uint left = x - (uint)get_local_id(0) * {0};\n    \
                 const uint right = left + (uint)get_local_size(0) * {0};\n    \
                 if (left >= {left} && right <= {right} && y >= {top} && y < {bottom}) {{\n\
                 {interior}    }} else {{\n{edge}    }}\n",
                block[0]
            );
        }
    }
    let (header, planes, words) = signature.finish().declare(constants);
    let blocks = [0, 1].map(|n| {
        region
            .along(Axis::BOTH[n])
            .len()
            .div_ceil(block[n] as usize)
    });
    if sweep("SW_SHOW").is_some() {
        eprintln!(
            "  {} block {block:?} lines {}",
            node_list(plan, step),
            body.lines().count()
        );
    }
    Generated {
        function: Function {
            text: format!("{header}{body}}}\n"),
            nodes: node_list(plan, step),
        },
        launch: Launch {
            planes,
            words,
            blocks,
            group_items: sweep("SW_LOCAL").unwrap_or(dialect.style.group_items()),
        },
    }
}
