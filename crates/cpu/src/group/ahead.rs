//! Spreads the fetching of rows from memory over the loops that run before they are needed.
//!
//! A group would otherwise wait for memory in the task that reads its input, and leave memory idle in
//! all the others. The processor's own prefetcher does not run that far ahead.

use pixgraph_ir::Span;

use super::{
    bands::{OUTSIDE, Script},
    flow::{Flow, LineId, TaskId},
    tiling::Tiling,
};
use crate::lanes::PREFETCH_STREAMS;

/// The parts that a row is counted in.
const PARTS: usize = 16;
/// The rows whose parts a byte can count.
const MOST_ROWS: usize = u8::MAX as usize / PARTS;
/// It runs ahead by the bytes that so many rows of results take.
const LEAD_ROWS: usize = 2;

/// Some of a row in the run's memory, which may go on into the rows that follow it.
#[derive(Clone, Copy)]
pub(super) struct Stretch {
    /// The cursor of the task that will touch it.
    pub cursor: u32,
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

/// Rows that lie end to end, and that one command is the first to touch.
struct Rows {
    line: LineId,
    rest: Stretch,
    /// Of one part.
    bytes: f64,
    /// The position of that command.
    needed_at: usize,
}

/// Gives each loop some rows to prefetch: as large a share of all their bytes as it has of the work.
pub(super) fn plan(script: &mut Script, flow: &Flow, tiling: &Tiling) {
    let mut rows = rows_touched(script, flow, tiling.strips == 1);
    let room = flow.tasks.map(|task| {
        let lanes = task.extent.width * flow.lanes_per_pixel(task);
        (task.as_loop()).map_or(0, |own| own.kernel.most_prefetched(lanes))
    });
    let length = |task: TaskId| {
        if room[task] > 0 {
            tiling.row_work[task]
        } else {
            0
        }
    };
    let tasks = script.commands.iter().map(|command| command.task);
    let total: usize = tasks.clone().map(length).sum();
    let results = tasks.filter(|&task| flow.tasks[task].region.is_some());
    let bytes: f64 = rows
        .iter()
        .map(|rows| rows.bytes * f64::from(rows.rest.parts[1]))
        .sum();
    let rate = bytes / total as f64;
    let (mut due, mut next) = (LEAD_ROWS as f64 * bytes / results.count().max(1) as f64, 0);
    for (position, command) in script.commands.iter_mut().enumerate() {
        if length(command.task) == 0 {
            continue;
        }
        due += rate * length(command.task) as f64;
        while let Some(row) = rows.get_mut(next)
            && usize::from(command.prefetches) < PREFETCH_STREAMS
        {
            let (part_bytes, [first, end]) = (row.bytes, row.rest.parts);
            let wanted = due.min((room[command.task] as f64).max(part_bytes));
            let is_late = row.needed_at <= position;
            let last = match is_late {
                true => end,
                false => first.saturating_add((wanted / part_bytes) as u8).min(end),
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

/// The rows of a line lie end to end only in a strip that `is_whole`.
fn rows_touched(script: &Script, flow: &Flow, is_whole: bool) -> Vec<Rows> {
    let (mut all, mut seen) = (Vec::<Rows>::new(), flow.lines.map(|_| Span::default()));
    let mut cursors = 0;
    let first_cursors = flow.tasks.map(|task| {
        let own = (task.inputs.len() + task.outputs.len()) as u32;
        cursors += own;
        cursors - own
    });
    let mut sources = script.sources.iter();
    for (needed_at, command) in script.commands.iter().enumerate() {
        let (task, known) = (&flow.tasks[command.task], all.len());
        let inputs = task.inputs.iter().map(|input| input.line);
        let written = task.outputs.iter().filter(|_| !task.bypasses_cache);
        let lines =
            (inputs.zip(sources.by_ref().copied())).chain(written.map(|&line| (line, command.y)));
        for ((id, y), cursor) in lines.zip(first_cursors[command.task]..) {
            let (line, row) = (&flow.lines[id], Span::new(y.into(), i64::from(y) + 1));
            if !line.is_in_memory() || y == OUTSIDE || seen[id].contains(row) {
                continue;
            }
            seen[id] = seen[id].union(row);
            let goes_on = |rows: &&mut Rows| {
                let count = usize::from(rows.rest.parts[1]) / PARTS;
                is_whole && rows.line == id && rows.rest.y + count as u32 == y && count < MOST_ROWS
            };
            match all[known..].iter_mut().find(goes_on) {
                Some(rows) => rows.rest.parts[1] += PARTS as u8,
                None => all.push(Rows {
                    line: id,
                    rest: Stretch {
                        cursor,
                        parts: [0, PARTS as u8],
                        y,
                    },
                    bytes: (line.extent.width * line.pixel_bytes()) as f64 / PARTS as f64,
                    needed_at,
                }),
            }
        }
    }
    all
}
