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
mod sums;
mod taps;

use pixgraph_ir::{Axis, Rect};
use pixgraph_scheduler::{Plan, Step};

use crate::{constants::Constants, cost};
use block::{Builder, Path};
pub(crate) use borders::MAX_REACH;
pub(crate) use coords::{keeps_anchor, scaled_step};
pub(crate) use dialect::Dialect;
pub use dialect::Style;
use group::Group;
pub(crate) use launch::Launch;
pub(crate) use packed::suits_pairs;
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
    let group = Group::new(plan, plan.computes(step), dialect);
    let block = match dialect.style {
        Style::Compact => [1, 1],
        Style::Blocked | Style::Packed => sweep("SW_BLOCK").map_or_else(
            || cost::best_block(plan.program(), group.stages, &group.stored),
            |b| b.map(|n| n as u32),
        ),
    };
    let region = launch::region(&group, block);
    let mut signature = Signature::new(&group, constants);
    let body = body(&group, block, region, dialect.style, &mut signature);
    let (header, planes, words) = signature.finish().declare(constants);
    let blocks = [0, 1].map(|n| {
        region
            .along(Axis::BOTH[n])
            .len()
            .div_ceil(block[n] as usize)
    });
    if sweep("SW_SHOW").is_some() {
        eprintln!(
            "  {} x{} block {block:?} lines {}",
            node_list(plan, step),
            group.stages.len(),
            body.lines().count()
        );
    }
    let group_items =
        sweep("SW_LOCAL").unwrap_or(launch::group_items(&group, dialect.style, block, blocks));
    Generated {
        function: Function {
            text: format!("{header}{body}}}\n"),
            nodes: node_list(plan, step),
        },
        launch: Launch {
            planes,
            words,
            blocks,
            group_items,
        },
    }
}

/// The statements of a kernel: it finds its block, and takes the interior path or the edge path.
fn body<'g>(
    group: &'g Group<'g>,
    block: [u32; 2],
    region: Rect,
    style: Style,
    signature: &mut Signature<'g>,
) -> String {
    let [width, height] = block;
    let [left, top] =
        [region.x.start, region.y.start].map(|at| signature.fresh("first", at as u32));
    let [right, bottom] = [region.x.end, region.y.end].map(|at| signature.fresh("end", at as u32));
    let mut text = format!(
        "    const uint x = {left} + (uint)get_global_id(0) * {width};
    uint y = {top} + (uint)get_global_id(1) * {height};
    if (x >= {right} || y >= {bottom}) return;\n"
    );
    if style == Style::Compact {
        return text
            + &print::statements(
                &Builder::build(group, block, Path::Edge, style, signature),
                1,
            );
    }
    // The edge path loops over lower blocks. It is rarely taken, and would else set the registers and
    // the build time of the whole kernel.
    let edge_height = height.min(sweep("SW_EDGE").map_or(2, |n| n[0] as u32));
    let [interior, edge] =
        [(height, Path::Interior), (edge_height, Path::Edge)].map(|(height, path)| {
            print::statements(
                &Builder::build(group, [width, height], path, style, signature),
                2,
            )
        });
    let Rect { x, y } = launch::interior(group, block, region);
    let [from_x, to_x, from_y, to_y] =
        [x.start, x.end, y.start, y.end].map(|at| signature.fresh("inner", at as u32));
    // Along a row the whole work group takes one path, so that no warp runs both.
    text += &format!(
        "    const uint left = x - (uint)get_local_id(0) * {width};
    const uint right = min(left + (uint)get_local_size(0) * {width}, {right});
    if (left >= {from_x} && right <= {to_x} && y >= {from_y} && y < {to_y}) {{
{interior}        return;
    }}
    #pragma unroll 1
    for (const uint end = min(y + {height}, {bottom}); y < end; y += {edge_height}) {{
{edge}    }}\n"
    );
    text
}
