//! Cuts a loop into runs of rows that each take one side of its choices, as where planes are stacked.
//!
//! Each run is a loop of its own, which neither computes the other side nor asks for its rows.

use pixgraph_ir::{
    Axis, Body, Compare, IdVec, Instr, Numbers, Program, Rect, Scalar, Span, ValueId,
};

use super::merge::Merged;

/// Each run has machine code of its own.
const MOST_RUNS: usize = 4;

/// A `Select` that depends on the row alone: it takes its first side where a table is above a bound.
struct Choice<'a> {
    value: ValueId,
    table: &'a [i32],
    bound: i128,
}

impl<'a> Choice<'a> {
    fn at(value: ValueId, body: &Body, program: &'a Program) -> Option<Self> {
        if let Instr::Select([condition, ..]) = body.instrs[value]
            && let Instr::Compare(Compare::Greater, [a, b]) = body.instrs[condition]
            && let Instr::Along(Axis::Y, table) = body.instrs[a]
            && let Instr::Const(Scalar::Int(bound)) = body.instrs[b]
            && let Numbers::Ints(table) = &program.tables[table].values
        {
            return Some(Self {
                value,
                table,
                bound,
            });
        }
        None
    }

    fn takes_first(&self, y: i64) -> bool {
        i128::from(self.table[y as usize]) > self.bound
    }
}

/// The loops that write this region between them, and the part of each.
pub(super) fn runs(merged: Merged, region: Rect, program: &Program) -> Vec<(Merged, Rect)> {
    let (mut choices, mut cuts) = (Vec::new(), vec![region.y.start, region.y.end]);
    let values = merged.body.instrs.ids();
    for choice in values.filter_map(|value| Choice::at(value, &merged.body, program)) {
        let changes = (region.y.start + 1..region.y.end)
            .filter(|&y| choice.takes_first(y) != choice.takes_first(y - 1));
        let mut more: Vec<_> = changes.chain(cuts.iter().copied()).collect();
        more.sort_unstable();
        more.dedup();
        if more.len() <= MOST_RUNS + 1 {
            cuts = more;
            choices.push(choice);
        }
    }
    if choices.is_empty() {
        return vec![(merged, region)];
    }
    let run = |ends: &[i64]| {
        let y = Span::new(ends[0], ends[1]);
        (decided(&merged, &choices, y.start), Rect { y, ..region })
    };
    cuts.windows(2).map(run).collect()
}

/// The loop as it is in row `y`. What only the other sides need is left in its body, with no reader.
fn decided(merged: &Merged, choices: &[Choice<'_>], y: i64) -> Merged {
    let (mut body, mut names) = (merged.body.clone(), IdVec::<ValueId, ValueId>::default());
    for value in merged.body.instrs.ids() {
        let operands = body.instrs[value].operands_mut();
        operands.iter_mut().for_each(|v| *v = names[*v]);
        let choice = choices.iter().find(|choice| choice.value == value);
        names.push(choice.map_or(value, |c| operands[2 - usize::from(c.takes_first(y))]));
    }
    let results = merged.results.iter();
    Merged {
        extent: merged.extent,
        results: results.map(|&(stage, v)| (stage, names[v])).collect(),
        body,
    }
}
