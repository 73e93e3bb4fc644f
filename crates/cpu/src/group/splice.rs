//! Moves a short loop on bytes into the loop that picks from its rows.
//!
//! Work on each byte alone gives the same before and after bytes are picked. Where few of a row's bytes are
//! picked twice, doing it afterwards saves a pass through a buffer and repeats nothing.

use pixgraph_ir::{Element, IdVec, Index};

use super::{
    Setting,
    flow::{Flow, Input, LineId, Loop, Store, Task, TaskId, Work},
};
use crate::lanes::{Access, LaneCode, Op, Reg, Scalars};

/// In a longer loop the trip through the buffer hardly counts.
const MOST_OPERATIONS: usize = 12;
/// Each costs a pick in every row.
const MOST_SOURCES: usize = 2;

/// The loops that were moved are left with no reader.
pub(super) fn into_picks(flow: &mut Flow, setting: Setting<'_>) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let task = &flow.tasks[id];
        let is_own = |line: LineId| readers[line].iter().all(|&reader| reader == id);
        let movable =
            |input: &Input| movable(flow, task, input, setting).filter(|_| is_own(input.line));
        let makers: Vec<_> = task.inputs.iter().map(movable).collect();
        if makers.iter().any(Option::is_some) {
            let (work, inputs) = spliced(flow, task, &makers, setting);
            (flow.tasks[id].work, flow.tasks[id].inputs) = (work, inputs);
        }
    }
}

/// The task that makes an input, if the `reader` can do its work as well, and as quickly.
fn movable(flow: &Flow, reader: &Task, input: &Input, setting: Setting<'_>) -> Option<TaskId> {
    let line = &flow.lines[input.line];
    let (
        true,
        Store::Buffered {
            maker: id,
            border: None,
        },
    ) = (input.is_picked, &line.store)
    else {
        return None;
    };
    let maker = &flow.tasks[*id];
    let code = &maker.as_loop()?.kernel.code;
    let is_bytewise = |op: &Op| match *op {
        Op::Load(access) => access.offset_bytes == 0,
        Op::Scalar(_) | Op::Store(..) | Op::Binary(..) => true,
        _ => false,
    };
    let is_pointwise = |source: &Input| {
        let own = &flow.lines[source.line];
        (source.x, source.y, source.columns) == (Index::SAME, Index::SAME, 1)
            && (own.extent, own.element, own.channels) == (line.extent, Element::U8, line.channels)
            // A table has no room after it for a window.
            && !matches!(own.store, Store::Table(_))
    };
    // A constant border would stand for the result, and not for its sources.
    let rows_read = input
        .y
        .footprint(reader.extent.rect().y, setting.plan.program());
    let same_rows =
        line.extent.rect().y.contains(rows_read) || input.border.fill(line.element).is_none();
    let rows = reader
        .inputs
        .iter()
        .filter(|other| other.line == input.line);
    let picked_bytes = 2 * rows.count() * reader.extent.area();
    (code.lane_bytes == 1
        && code.cost() <= MOST_OPERATIONS
        && code.ops.values().iter().all(is_bytewise)
        // A constant would leave the reader with weights, and nothing to pick.
        && code.ops.values().iter().any(|op| matches!(op, Op::Load(_)))
        && (maker.outputs.len(), maker.extent) == (1, line.extent)
        && maker.inputs.len() <= MOST_SOURCES
        && maker.inputs.iter().all(is_pointwise)
        && same_rows
        && 8 * picked_bytes <= 9 * line.extent.area())
    .then_some(*id)
}

/// The reader's work and inputs, with those of each of `makers` in place of the input that it makes.
fn spliced(
    flow: &Flow,
    reader: &Task,
    makers: &[Option<TaskId>],
    setting: Setting<'_>,
) -> (Work, Vec<Input>) {
    let own = reader.as_loop().expect("only a loop picks");
    // For each row of the reader, the first of those that take its place.
    let (mut inputs, mut firsts) = (Vec::new(), Vec::new());
    for (&input, maker) in reader.inputs.iter().zip(makers) {
        firsts.push(inputs.len());
        match *maker {
            Some(maker) => inputs.extend(flow.tasks[maker].inputs.iter().map(|source| Input {
                line: source.line,
                ..input
            })),
            None => inputs.push(input),
        }
    }
    let rows = inputs.len() + reader.outputs.len();
    firsts.extend(inputs.len()..rows);
    let mut splicer = Splicer {
        ops: IdVec::default(),
        scalars: own.scalars.clone(),
    };
    let mut names = IdVec::<Reg, Reg>::default();
    for op in own.kernel.code.ops.values() {
        let maker = match *op {
            Op::Pick(access) => makers[access.row].and_then(|maker| flow.tasks[maker].as_loop()),
            _ => None,
        };
        let op = op.renamed(|reg| names[reg]).in_rows(|row| firsts[row]);
        names.push(match (op, maker) {
            (Op::Pick(access), Some(maker)) => splicer.compute(maker, access),
            _ => splicer.ops.push(op),
        });
    }
    let Splicer { ops, scalars } = splicer;
    let code = LaneCode {
        rows,
        ops,
        ..own.kernel.code
    };
    let work = Work::Loop(Loop {
        kernel: setting.kernels.get(code, setting.isa),
        scalars,
        picking: own.picking,
    });
    (work, inputs)
}

/// A loop in the making.
struct Splicer {
    ops: IdVec<Reg, Op>,
    scalars: Scalars,
}

impl Splicer {
    /// What `maker` stores, for the bytes that are picked from its sources. The first is at `access`.
    fn compute(&mut self, maker: &Loop, access: Access) -> Reg {
        let mut names = IdVec::<Reg, Reg>::default();
        for op in maker.kernel.code.ops.values() {
            let op = match op.renamed(|reg| names[reg]) {
                Op::Store(_, result) => return result,
                Op::Load(Access { row, .. }) => Op::Pick(access).in_rows(|first| first + row),
                Op::Binary(op, both) => Op::Bytewise(op, both),
                Op::Scalar(number) => {
                    self.scalars.push(maker.scalars[number]);
                    Op::Scalar(self.scalars.len() - 1)
                }
                other => unreachable!("{other:?} does not work on each byte alone"),
            };
            names.push(self.ops.push(op));
        }
        unreachable!("a loop stores its result")
    }
}
