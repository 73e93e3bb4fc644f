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
use crate::lanes::{PREFETCH_STREAMS, Room};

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
    pub y: u32,
    first_part: u8,
    /// The bytes for each turn of the loop. A strip shortens rows and loops alike, so this serves every strip.
    pub step: u16,
}

impl Stretch {
    /// Where it starts in a row of so many bytes.
    #[inline(always)]
    pub(super) fn start(self, bytes: usize) -> usize {
        bytes * usize::from(self.first_part) / PARTS
    }
}

/// Rows that lie end to end, and that one command is the first to touch.
struct Rows {
    line: LineId,
    rest: Stretch,
    parts: u8,
    /// Of one part.
    bytes: f64,
    /// The position of that command.
    needed_at: usize,
}

/// Gives each loop some rows to prefetch: as large a share of all their bytes as it has of the work.
pub(super) fn plan(script: &mut Script, flow: &Flow, tiling: &Tiling) {
    let room = flow.tasks.map(|task| {
        let lanes = task.extent.width * flow.lanes_per_pixel(task);
        (task.as_loop()).map_or(Room::default(), |own| own.kernel.room_ahead(lanes))
    });
    let length = |task: TaskId| {
        if room[task].turns > 0 {
            tiling.row_work[task]
        } else {
            0
        }
    };
    let tasks = script.commands.iter().map(|command| command.task);
    let mut rows = rows_touched(script, flow);
    // Single rows spread most evenly, for as long as each has a stream. Only in one strip do they lie end to end.
    let streams = PREFETCH_STREAMS * tasks.clone().filter(|&task| length(task) > 0).count();
    if tiling.strips == 1 && 8 * rows.len() > 9 * streams {
        rows = joined(rows);
    }
    let total: usize = tasks.clone().map(length).sum();
    let results = tasks.filter(|&task| flow.tasks[task].region.is_some());
    let bytes: f64 = rows
        .iter()
        .map(|rows| rows.bytes * f64::from(rows.parts))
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
            let (part_bytes, first, end) = (row.bytes, row.rest.first_part, row.parts);
            let Room { turns, bytes } = room[command.task];
            let parts = (due / part_bytes).min(((turns * bytes) as f64 / part_bytes).ceil());
            let is_late = row.needed_at <= position;
            let last = match is_late {
                true => end,
                false => first.saturating_add(parts as u8).min(end),
            };
            if last == first {
                break;
            }
            let taken = part_bytes * f64::from(last - first);
            if !is_late {
                let step = (taken as usize).div_ceil(turns).clamp(1, bytes) as u16;
                script.ahead.push(Stretch { step, ..row.rest });
                command.prefetches += 1;
            }
            due -= taken;
            row.rest.first_part = last;
            next += usize::from(last == end);
        }
    }
}

/// One row at a time, in the order in which they are first touched.
fn rows_touched(script: &Script, flow: &Flow) -> Vec<Rows> {
    let (mut rows, mut seen) = (Vec::new(), flow.lines.map(|_| Span::default()));
    let (mut sources, first_cursors) = (script.sources.iter(), flow.first_cursors());
    for (needed_at, command) in script.commands.iter().enumerate() {
        let task = &flow.tasks[command.task];
        let inputs = task.inputs.iter().map(|input| input.line);
        let written = task.outputs.iter().filter(|_| !task.bypasses_cache);
        let lines =
            (inputs.zip(sources.by_ref().copied())).chain(written.map(|&line| (line, command.y)));
        for ((id, y), cursor) in lines.zip(first_cursors[command.task] as u32..) {
            let (line, row) = (&flow.lines[id], Span::new(y.into(), i64::from(y) + 1));
            if line.is_in_memory() && y != OUTSIDE && !seen[id].contains(row) {
                seen[id] = seen[id].union(row);
                rows.push(Rows {
                    line: id,
                    rest: Stretch {
                        cursor,
                        y,
                        first_part: 0,
                        step: 0,
                    },
                    parts: PARTS as u8,
                    bytes: (line.extent.width * line.pixel_bytes()) as f64 / PARTS as f64,
                    needed_at,
                });
            }
        }
    }
    rows
}

/// Counts the neighbouring rows of one command as one.
fn joined(single: Vec<Rows>) -> Vec<Rows> {
    let mut all = Vec::<Rows>::new();
    for row in single {
        let goes_on = |rows: &&mut Rows| {
            let count = usize::from(rows.parts) / PARTS;
            rows.line == row.line && rows.rest.y + count as u32 == row.rest.y && count < MOST_ROWS
        };
        let of_command = all.iter_mut().rev();
        match of_command
            .take_while(|rows| rows.needed_at == row.needed_at)
            .find(goes_on)
        {
            Some(rows) => rows.parts += row.parts,
            None => all.push(row),
        }
    }
    all
}
