//! Gives each layer of a stack, such as the planes of a YUV frame, a loop of its own.
//!
//! A stack is a `Select` on a table that steps from 0 to 255 at some row. The loop of one layer takes one
//! side of each such `Select`, so it neither computes the other side nor asks for its rows.

use pixgraph_ir::{Axis, Body, Compare, IdVec, Instr, Scalar, TableId, ValueId};

use super::{Compiler, merge::Merged};
use crate::group::flow::Layer;

/// Each layer has machine code of its own.
const MOST_LAYERS: usize = 4;

/// The loops that write the rows of `merged` between them.
pub(super) fn split(merged: Merged, cx: &Compiler<'_>) -> Vec<(Merged, Layer)> {
    let body = &merged.body;
    let mut steps: Vec<_> = (body.instrs.ids().filter_map(|v| step_of(v, body, cx))).collect();
    steps.sort_unstable_by_key(|&table| (cx.program.tables[table].step, table));
    steps.dedup();
    steps.truncate(MOST_LAYERS - 1);
    for pair in steps.windows(2) {
        // True here, since they were just sorted. The guard makes it true for every program.
        (cx.guards).ask(cx.program, [pair[0], pair[1]], |program, [upper, lower]| {
            program.tables[upper].step <= program.tables[lower].step
        });
    }
    let layer = |number: usize| {
        let (above, below) = steps.split_at(number);
        let (top, bottom) = (above.last().copied(), below.first().copied());
        (within(&merged, above, below, cx), Layer { top, bottom })
    };
    (0..=steps.len()).map(layer).collect()
}

/// The table, if this value is a `Select` that takes its first side from the table's step down.
fn step_of(value: ValueId, body: &Body, cx: &Compiler<'_>) -> Option<TableId> {
    if let Instr::Select([condition, ..]) = body.instrs[value]
        && let Instr::Compare(Compare::Greater, [a, b]) = body.instrs[condition]
        && let Instr::Along(Axis::Y, table) = body.instrs[a]
        && body.instrs[b] == Instr::Const(Scalar::Int(0))
        && (cx.guards).ask(cx.program, table, |p, table| p.tables[table].step.is_some())
    {
        return Some(table);
    }
    None
}

/// The loop for the rows between the steps `above` and `below`. The sides that it does not take stay in its
/// body, with no reader.
fn within(merged: &Merged, above: &[TableId], below: &[TableId], cx: &Compiler<'_>) -> Merged {
    let (mut body, mut names) = (merged.body.clone(), IdVec::<ValueId, ValueId>::default());
    for value in merged.body.instrs.ids() {
        let operands = body.instrs[value].operands_mut();
        operands.iter_mut().for_each(|v| *v = names[*v]);
        names.push(match step_of(value, &merged.body, cx) {
            Some(step) if above.contains(&step) => operands[1],
            Some(step) if below.contains(&step) => operands[2],
            _ => value,
        });
    }
    let results = merged.results.iter();
    Merged {
        size: merged.size,
        results: results.map(|&(stage, v)| (stage, names[v])).collect(),
        body,
    }
}
