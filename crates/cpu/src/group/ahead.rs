//! Spreads the fetching of rows from memory over the loops that run before they are needed.
//!
//! A group would otherwise wait for memory in the task that reads its input, and leave memory idle in
//! all the others. The processor's own prefetcher does not run that far ahead.

use std::collections::VecDeque;

use pixgraph_ir::Span;

use super::{
    bands::{Band, OUTSIDE, Script},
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
/// Nearer than this, a row would not arrive before a loop that picks needs it.
const LEAST_LEAD_BYTES: usize = 3072;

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

/// Points each call of a loop that picks at the rows of a later one. It skips rows, and reads several at
/// once, so a fixed distance would land on a row that it has already, or that it never needs.
pub(super) fn lead_picks(band: &mut Band, flow: &Flow) {
    // For each task, the position and the first row of the calls that have found no later one yet.
    let mut waiting = flow.tasks.map(|_| VecDeque::<(usize, u32)>::new());
    for position in 0..band.script.commands.len() {
        let id = band.script.commands[position].task;
        let task = &flow.tasks[id];
        if !task.as_loop().is_some_and(|own| own.kernel.code.picks()) {
            continue;
        }
        let line = &flow.lines[task.inputs[0].line];
        let row = band.script.sources[band.sources_of(position).start];
        if !line.is_in_memory() || row == OUTSIDE {
            continue;
        }
        let least_rows = LEAST_LEAD_BYTES.div_ceil(line.extent.width * line.pixel_bytes());
        while let Some(&(earlier, from)) = waiting[id].front()
            && row.abs_diff(from) as usize >= least_rows
        {
            let rows = i64::from(row) - i64::from(from);
            band.script.commands[earlier].lead_rows = rows.try_into().unwrap_or(0);
            waiting[id].pop_front();
        }
        waiting[id].push_back((position, row));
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

#[cfg(test)]
mod tests {
    use pixgraph_graph::{Graph, InputSpec, Request, lower};
    use pixgraph_ir::{Element, Shape};
    use pixgraph_scheduler::{Fusion, Target, schedule};

    use crate::{
        Isa,
        group::{Group, RowStreaming, Setting, build::loops_can_pick},
        lanes::Kernels,
    };

    /// The lead of each command that scales 20 rows to 8.
    fn leads(width: usize, isa: Isa) -> Vec<i16> {
        let text = r#"Pipeline(
            inputs: {"a": Image()}, nodes: {"b": Scale(input: "a", size: Factor(0.4))}, outputs: ["b"])"#;
        let specs = [InputSpec::Array(Element::U8, Shape::new(width, 20, 1))];
        let lowered = lower(&Graph::parse(text).unwrap(), &Request::new(&specs));
        let target = Target {
            cost_model: &RowStreaming,
            fusion: Fusion::AcrossNodes,
        };
        let plan = &schedule(lowered.unwrap().program, &target);
        let setting = Setting {
            plan,
            isa,
            threads: 1,
            kernels: &Kernels::default(),
            packed_inputs: true,
        };
        let group = Group::new(plan.computes(&plan.steps()[0]), setting);
        let commands = group.bands[0].iter().flat_map(|piece| &piece.own.commands);
        commands.map(|command| command.lead_rows).collect()
    }

    #[test]
    fn a_loop_that_picks_prefetches_the_first_rows_that_it_needs_far_enough_on() {
        // Row y reads from row floor(2.5 y + 0.75) on: 0, 3, 5, 8, 10, 13, 15 and 18.
        for isa in Isa::available()
            .into_iter()
            .filter(|&isa| loops_can_pick(isa))
        {
            assert_eq!(leads(5000, isa), [3, 2, 3, 2, 3, 2, 3, 0], "{isa}");
            assert_eq!(leads(800, isa), [5, 5, 5, 5, 5, 5, 0, 0], "{isa}");
        }
    }
}
