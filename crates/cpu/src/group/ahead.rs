//! Spreads the fetching of rows from memory over the loops that run before they are needed.
//!
//! A group would otherwise wait for memory in the task that reads its input, and leave memory idle in
//! all the others. The processor's own prefetcher does not run that far ahead.

use pixgraph_ir::{IdVec, Span};

use super::{
    bands::{OUTSIDE, Script},
    flow::{Flow, TaskId, Work},
};
use crate::lanes::PREFETCH_STREAMS;

/// The parts that a row is counted in.
const PARTS: usize = 16;
/// It runs ahead by the bytes that so many rows of results take.
const LEAD_ROWS: usize = 2;

/// Some of a row in the run's memory, by the pointer of the task that will touch it.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    pub task: TaskId,
    pub pointer: u16,
    parts: [u8; 2],
    pub y: u32,
}

impl Stretch {
    /// Where it starts in a row of so many bytes, and its length.
    #[inline(always)]
    pub(super) fn within(self, bytes: usize) -> (usize, usize) {
        let [start, end] = self.parts.map(|part| bytes * usize::from(part) / PARTS);
        (start, end - start)
    }
}

struct Row {
    rest: Stretch,
    bytes: usize,
    /// The position of the command that first touches it.
    needed_at: usize,
}

/// Gives each loop some rows to prefetch: as large a share of all their bytes as it has of the `work`.
pub(super) fn plan(script: &mut Script, flow: &Flow, work: &IdVec<TaskId, usize>) {
    let mut rows = rows_touched(script, flow);
    let length = |task: TaskId| match flow.tasks[task].work {
        Work::Loop(_) => work[task],
        _ => 0,
    };
    let tasks = script.commands.iter().map(|command| command.task);
    let total: usize = tasks.clone().map(length).sum();
    let results = tasks.filter(|&task| flow.tasks[task].region.is_some());
    let bytes: usize = rows.iter().map(|row| row.bytes).sum();
    let rate = bytes as f64 / total as f64;
    let (mut due, mut next) = ((LEAD_ROWS * bytes / results.count().max(1)) as f64, 0);
    for (position, command) in script.commands.iter_mut().enumerate() {
        if length(command.task) == 0 {
            continue;
        }
        due += rate * length(command.task) as f64;
        while let Some(row) = rows.get_mut(next)
            && usize::from(command.prefetches) < PREFETCH_STREAMS
        {
            let (part_bytes, [first, end]) = (row.bytes as f64 / PARTS as f64, row.rest.parts);
            let is_late = row.needed_at <= position;
            let last = match is_late {
                true => end,
                false => first.saturating_add((due / part_bytes) as u8).min(end),
            };
            if last == first {
                break;
            }
            if !is_late {
                let parts = [first, last];
                script.ahead.push(Stretch { parts, ..row.rest });
                command.prefetches += 1;
            }
            due -= part_bytes * f64::from(last - first);
            row.rest.parts[0] = last;
            next += usize::from(last == end);
        }
    }
}

fn rows_touched(script: &Script, flow: &Flow) -> Vec<Row> {
    let (mut rows, mut seen) = (Vec::new(), flow.lines.map(|_| Span::default()));
    let mut sources = script.sources.iter();
    for (needed_at, command) in script.commands.iter().enumerate() {
        let task = &flow.tasks[command.task];
        let inputs = task.inputs.iter().map(|input| input.line);
        let written = task.outputs.iter().filter(|_| !task.bypasses_cache);
        let lines =
            (inputs.zip(sources.by_ref().copied())).chain(written.map(|&line| (line, command.y)));
        for ((id, y), pointer) in lines.zip(0..=u16::MAX) {
            let (line, row) = (&flow.lines[id], Span::new(y.into(), i64::from(y) + 1));
            if line.is_in_memory() && y != OUTSIDE && !seen[id].contains(row) {
                seen[id] = seen[id].union(row);
                rows.push(Row {
                    rest: Stretch {
                        task: command.task,
                        pointer,
                        parts: [0, PARTS as u8],
                        y,
                    },
                    bytes: line.extent.width * line.pixel_bytes(),
                    needed_at,
                });
            }
        }
    }
    rows
}
