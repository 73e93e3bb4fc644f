//! Lets loops read and write interleaved bytes themselves, in place of the routines that split and join them.
//!
//! A loop with wide lanes shuffles every byte that it loads or stores. A shuffle that also sorts the channels
//! costs little more, and saves a pass through a buffer. Only machine code gains by it.

use pixgraph_ir::{Element, IdVec};

use super::Compiler;
use crate::{
    group::flow::{Flow, Input, Line, LineId, Loop, Store, Task, TaskId, Work},
    lanes::{Access, Channel, LaneCode, Op, Reg, Un},
};

/// With more shuffles for each vector of a channel than this, it is cheaper to split it once.
const MOST_SHUFFLES: f32 = 2.0;

fn is_colour(line: &Line) -> bool {
    line.element == Element::U8 && matches!(line.channels, 3 | 4)
}

fn has_no_border(line: &Line) -> bool {
    matches!(line.store, Store::Ring { border: None, .. })
}

/// The task's loop, if it will be machine code.
fn host<'a>(task: &'a Task, cx: &Compiler<'_>) -> Option<&'a Loop> {
    (task.as_loop()).filter(|own| cx.isa.generated_bytes() > 0 && own.code.lane_bytes < 8)
}

fn rewritten(own: &Loop, rows: usize, ops: IdVec<Reg, Op>) -> Work {
    let code = LaneCode {
        rows,
        ops,
        ..own.code
    };
    Work::Loop(Loop {
        code: code.without_unused(),
        scalars: own.scalars.clone(),
    })
}

/// Lets the readers of a split load their channels from the interleaved row. The split is left with no reader.
pub(super) fn split_in_loops(flow: &mut Flow, cx: &Compiler<'_>) {
    let readers = flow.readers();
    for id in flow.tasks.ids() {
        let split = &flow.tasks[id];
        let (Work::Split(_), [source]) = (&split.work, &split.inputs[..]) else {
            continue;
        };
        let (is_whole, source) = (source.is_pointwise(), source.line);
        let lines = split.outputs.clone();
        let is_cheap = |&line: &LineId| {
            let each = distinct(readers[line].clone())
                .map(|reader| shuffles(&flow.tasks[reader], line, flow, lines.len(), cx));
            has_no_border(&flow.lines[line])
                && each
                    .sum::<Option<f32>>()
                    .is_some_and(|all| all <= MOST_SHUFFLES)
        };
        if is_whole && is_colour(&flow.lines[source]) && lines.iter().all(is_cheap) {
            for reader in distinct(
                lines
                    .iter()
                    .flat_map(|&line| readers[line].clone())
                    .collect(),
            ) {
                read_interleaved(&mut flow.tasks[reader], source, &lines);
            }
        }
    }
}

fn distinct(mut tasks: Vec<TaskId>) -> impl Iterator<Item = TaskId> {
    tasks.sort_unstable();
    tasks.dedup();
    tasks.into_iter()
}

/// The shuffles that a reader would spend on each vector of a channel, if it can load that channel itself.
fn shuffles(
    reader: &Task,
    line: LineId,
    flow: &Flow,
    channels: usize,
    cx: &Compiler<'_>,
) -> Option<f32> {
    let code = &host(reader, cx)?.code;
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
    let in_a_row = each.sum::<Option<usize>>()?;
    // A reader of half the height reads each row half as often.
    let heights = [reader.size.height, flow.lines[line].size.height];
    let halves = cx
        .guards
        .ask(cx.program, heights, |program, [own, source]| {
            (2 * own.of(program)).div_ceil(source.of(program)).min(8)
        });
    Some((in_a_row * halves) as f32 / 2.0)
}

/// Puts `source` in place of the `lines` that have its channels.
fn read_interleaved(task: &mut Task, source: LineId, lines: &[LineId]) {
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
    let ops = own.code.ops.map(|&op| {
        let op = match op {
            Op::Load(access) => channel_of(&task.inputs[access.row]).map_or(op, |number| {
                let (number, of) = (number as u8, lines.len() as u8);
                Op::LoadChannel(access, Channel { number, of })
            }),
            _ => op,
        };
        op.in_rows(|row| rows[row])
    });
    (task.work, task.inputs) = (rewritten(own, all, ops), inputs);
}

/// Replaces a join by the loop that makes at least half of its channels. The old loop is left with no reader.
pub(super) fn join_in_loops(flow: &mut Flow, cx: &Compiler<'_>) {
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
            let mut reads = (join.inputs.iter()).filter(|read| task.outputs.contains(&read.line));
            host(task, cx).is_some_and(|own| own.code.lane_bytes == 4)
                && task.outputs.iter().all(is_own)
                && reads.all(Input::is_pointwise)
                && 2 * makers.clone().filter(|&other| other == maker).count() >= join.inputs.len()
        };
        if let Some(maker) = makers.clone().find(suits) {
            let (work, inputs) = joining(&flow.tasks[maker], &join.inputs);
            (flow.tasks[id].work, flow.tasks[id].inputs) = (work, inputs);
        }
    }
}

/// The work and the inputs of a loop that stores these `channels`. It loads those that `maker` does not make.
fn joining(maker: &Task, channels: &[Input]) -> (Work, Vec<Input>) {
    let own = maker.as_loop().expect("it is a host");
    let (mut inputs, mut stored) = (maker.inputs.clone(), Vec::new());
    let (mut ops, mut names) = (IdVec::<Reg, Op>::default(), IdVec::<Reg, Reg>::default());
    for op in own.code.ops.values() {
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
    (rewritten(own, inputs.len() + 1, ops), inputs)
}
