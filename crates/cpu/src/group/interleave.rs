//! Lets loops read and write interleaved bytes themselves, in place of the routines that split and join them.
//!
//! A loop with wide lanes shuffles every byte that it loads or stores. A shuffle that also sorts the channels
//! costs little more, and saves a pass through a buffer. Only machine code gains by it.

use pixgraph_ir::{Element, IdVec};

use super::{
    Setting,
    flow::{Flow, Input, Line, LineId, Loop, Store, Task, TaskId, Work},
};
use crate::lanes::{Access, Channel, LaneCode, Op, Reg, Un};

/// With more shuffles for each vector of a channel than this, it is cheaper to split it once.
const MOST_SHUFFLES: usize = 2;

fn is_colour(line: &Line) -> bool {
    line.element == Element::U8 && matches!(line.channels, 3 | 4)
}

fn has_no_border(line: &Line) -> bool {
    matches!(line.store, Store::Buffered { border: None, .. })
}

/// A loop that can take on such work. One that picks has no register left for it.
fn host(task: &Task) -> Option<&Loop> {
    (task.as_loop()).filter(|own| own.kernel.is_native() && !own.kernel.code.picks())
}

fn rewritten(own: &Loop, rows: usize, ops: IdVec<Reg, Op>, setting: Setting<'_>) -> Work {
    let code = LaneCode {
        rows,
        ops,
        ..own.kernel.code
    };
    Work::Loop(Loop {
        kernel: setting.kernels.get(code.without_unused(), setting.isa),
        scalars: own.scalars.clone(),
        picking: None,
    })
}

/// The splits that loops take over are left with no reader.
pub(super) fn split_in_loops(flow: &mut Flow, setting: Setting<'_>) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let split = &flow.tasks[id];
        let (Work::Split(_), [source]) = (&split.work, &split.inputs[..]) else {
            continue;
        };
        let (source, lines) = (source.line, split.outputs.clone());
        let is_cheap = |&line: &LineId| {
            let each = distinct(readers[line].clone())
                .map(|reader| shuffles(&flow.tasks[reader], line, lines.len()));
            let most = MOST_SHUFFLES * flow.lines[line].extent.height;
            has_no_border(&flow.lines[line])
                && each.sum::<Option<usize>>().is_some_and(|all| all <= most)
        };
        if is_colour(&flow.lines[source]) && lines.iter().all(is_cheap) {
            for reader in distinct(
                lines
                    .iter()
                    .flat_map(|&line| readers[line].clone())
                    .collect(),
            ) {
                read_interleaved(&mut flow.tasks[reader], source, &lines, setting);
            }
        }
    }
}

fn distinct(mut tasks: Vec<TaskId>) -> impl Iterator<Item = TaskId> {
    tasks.sort_unstable();
    tasks.dedup();
    tasks.into_iter()
}

/// The shuffles that a reader would take for one vector in each of its rows, if it can load a line as a channel.
fn shuffles(reader: &Task, line: LineId, channels: usize) -> Option<usize> {
    let code = &host(reader)?.kernel.code;
    let each = code.ops.values().iter().map(|op| match *op {
        Op::Load(access) if reader.inputs[access.row].line == line => {
            match (code.lane_bytes / access.element.size(), channels) {
                (4, _) => Some(1),
                (2, 3) => Some(2),
                _ => None,
            }
        }
        Op::Broadcast(access) if reader.inputs[access.row].line == line => None,
        _ => Some(0),
    });
    Some(each.sum::<Option<usize>>()? * reader.extent.height)
}

/// Puts `source` in place of the `lines` that have its channels.
fn read_interleaved(task: &mut Task, source: LineId, lines: &[LineId], setting: Setting<'_>) {
    let channel_of = |input: &Input| lines.iter().position(|&line| line == input.line);
    let (mut inputs, mut rows) = (Vec::new(), Vec::new());
    for input in &task.inputs {
        let input = channel_of(input).map_or(*input, |_| Input {
            line: source,
            ..*input
        });
        let row = inputs.iter().position(|other| *other == input);
        rows.push(row.unwrap_or(inputs.len()));
        inputs.extend(row.is_none().then_some(input));
    }
    let all = inputs.len() + task.outputs.len();
    rows.extend(inputs.len()..all);
    let own = task.as_loop().expect("its readers are loops");
    let ops = own.kernel.code.ops.map(|&op| {
        let op = match op {
            Op::Load(access) => channel_of(&task.inputs[access.row]).map_or(op, |number| {
                let (number, of) = (number as u8, lines.len() as u8);
                Op::LoadChannel(access, Channel { number, of })
            }),
            _ => op,
        };
        op.in_rows(|row| rows[row])
    });
    (task.work, task.inputs) = (rewritten(own, all, ops, setting), inputs);
}

/// A join does the work of a loop that makes at least half of its channels, which is left with no reader.
pub(super) fn join_in_loops(flow: &mut Flow, setting: Setting<'_>) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let join = &flow.tasks[id];
        if !(matches!(join.work, Work::Join(_)) && is_colour(&flow.lines[join.outputs[0]])) {
            continue;
        }
        let makers = join
            .inputs
            .iter()
            .filter_map(|input| flow.maker(input.line));
        let suits = |&maker: &TaskId| {
            let task = &flow.tasks[maker];
            let is_own = |&line: &LineId| readers[line].iter().all(|&reader| reader == id);
            host(task).is_some_and(|own| own.kernel.code.lane_bytes == 4)
                && task.outputs.iter().all(is_own)
                && 2 * makers.clone().filter(|&other| other == maker).count() >= join.inputs.len()
        };
        if let Some(maker) = makers.clone().find(suits) {
            let (work, inputs) = joining(&flow.tasks[maker], &join.inputs, setting);
            (flow.tasks[id].work, flow.tasks[id].inputs) = (work, inputs);
        }
    }
}

/// The work and the inputs of a loop that stores these `channels`. It loads those that `maker` does not make.
fn joining(maker: &Task, channels: &[Input], setting: Setting<'_>) -> (Work, Vec<Input>) {
    let own = maker.as_loop().expect("it is a host");
    let (mut inputs, mut stored) = (maker.inputs.clone(), Vec::new());
    let (mut ops, mut names) = (IdVec::<Reg, Op>::default(), IdVec::<Reg, Reg>::default());
    for op in own.kernel.code.ops.values() {
        names.push(match op.renamed(|reg| names[reg]) {
            Op::Store(access, reg) => {
                stored.push((maker.outputs[access.row - maker.inputs.len()], reg));
                reg
            }
            // The new store clamps.
            Op::Unary(Un::ToByte { .. }, unclamped) => unclamped,
            op => ops.push(op),
        });
    }
    let bytes = |row: usize| Access {
        row,
        element: Element::U8,
        offset_bytes: 0,
    };
    let value = |channel: &Input| match stored.iter().find(|(line, _)| *line == channel.line) {
        Some(&(_, reg)) => reg,
        None => {
            inputs.push(*channel);
            ops.push(Op::Load(bytes(inputs.len() - 1)))
        }
    };
    let values: Vec<_> = channels.iter().map(value).collect();
    let four = [0, 1, 2, values.len() - 1].map(|number| values[number]);
    ops.push(Op::StoreChannels(
        bytes(inputs.len()),
        four,
        values.len() as u8,
    ));
    (rewritten(own, inputs.len() + 1, ops, setting), inputs)
}
