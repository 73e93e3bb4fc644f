//! Spreads the fetching of rows from memory over the loops that run before they are needed.
//!
//! A group would otherwise wait for memory in the task that reads its input, and leave memory idle in
//! all the others. The processor's own prefetcher does not run that far ahead.

use pixgraph_ir::Span;

use super::{
    bands::{Band, OUTSIDE},
    flow::{Flow, Loop, TaskId, Work},
};
use crate::lanes::PREFETCH_STREAMS;

/// A row in the run's memory, by the pointer of the task that will touch it.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub task: TaskId,
    pub pointer: u32,
    pub y: u32,
}

/// Lists the rows that a band will touch, and gives each loop its number of them to prefetch.
pub(super) fn plan(band: &mut Band, flow: &Flow) {
    // Each row, and the position of the command that first touches it.
    let (mut rows, mut seen) = (Vec::new(), flow.lines.map(|_| Span::default()));
    let mut sources = band.sources.iter();
    for (position, command) in band.commands.iter().enumerate() {
        let task = &flow.tasks[command.task];
        let inputs = task
            .inputs
            .iter()
            .map(|input| input.line)
            .zip(sources.by_ref().copied());
        let written = task.outputs.iter().filter(|_| !task.bypasses_cache);
        let lines = inputs.chain(written.map(|&line| (line, command.y)));
        for (pointer, (line, y)) in lines.enumerate() {
            let in_memory = flow.lines[line].is_in_memory();
            let row = Span::new(y.into(), i64::from(y) + 1);
            if in_memory && y != OUTSIDE && !seen[line].contains(row) {
                seen[line] = seen[line].union(row);
                let (task, pointer) = (command.task, pointer as u32);
                rows.push((Row { task, pointer, y }, position));
            }
        }
    }
    // The rate follows the length of the loops. The lead is the rows that one row of results takes.
    let lengths = flow.tasks.map(|task| match &task.work {
        Work::Loop(Loop { kernel, .. }) => kernel.code.cost(),
        _ => 0,
    });
    let length = |task: TaskId| lengths[task];
    let total: usize = band
        .commands
        .iter()
        .map(|command| length(command.task))
        .sum();
    let results = band
        .commands
        .iter()
        .filter(|c| flow.tasks[c.task].region.is_some())
        .count();
    let lead = rows.len().div_ceil(results.max(1));
    let (mut done, mut next) = (0, 0);
    for (position, command) in band.commands.iter_mut().enumerate() {
        if length(command.task) == 0 {
            continue;
        }
        done += length(command.task);
        while rows
            .get(next)
            .is_some_and(|&(_, needed_at)| needed_at <= position)
        {
            next += 1;
        }
        let due = (rows.len() * done / total + lead).min(rows.len());
        let count = due.saturating_sub(next).min(PREFETCH_STREAMS);
        band.ahead
            .extend(rows[next..next + count].iter().map(|&(row, _)| row));
        (command.prefetches, next) = (count as u8, next + count);
    }
}
