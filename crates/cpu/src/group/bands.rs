//! The order in which tasks compute their rows, and the buffer that each row lies in.
//!
//! A row is computed just before its first reader, and keeps its buffer until its last. That holds for
//! any way of reading rows, so windows, scaling, flips and borders need no cases of their own.

use std::ops::Range;

use pixgraph_ir::{IdVec, Numbers, Program};

use super::flow::{Flow, Input, Task, TaskId, Work, share};

/// In place of a row: the input lies on a constant border, or is not read.
pub(super) const OUTSIDE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Band {
    pub script: Script,
    /// The number of commands after each turn, in which every root advances by a row at most.
    pub turn_ends: Vec<usize>,
    /// Where each command's sources start.
    first_sources: Vec<u32>,
    /// Beside each source: the command that makes its row, if that is buffered.
    makers: Vec<u32>,
    /// For each command, the last that reads its row, or else 0.
    pub last_readers: Vec<u32>,
}

impl Band {
    /// The positions of a command's sources.
    pub(super) fn sources_of(&self, position: usize) -> Range<usize> {
        let end = self.first_sources.get(position + 1);
        self.first_sources[position] as usize..end.map_or(self.makers.len(), |&end| end as usize)
    }

    /// The commands whose rows this one reads.
    pub(super) fn makers_of(&self, position: usize) -> impl Iterator<Item = usize> {
        let makers = self.makers[self.sources_of(position)].iter();
        makers.filter_map(|&maker| (maker != OUTSIDE).then_some(maker as usize))
    }
}

#[derive(Default)]
pub(super) struct Script {
    pub commands: Vec<Command>,
    /// For each input of each command in turn: the slot of a buffered line, or else the row.
    pub sources: Vec<u32>,
    /// What the commands prefetch, in turn.
    pub ahead: Vec<super::ahead::Stretch>,
}

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub task: TaskId,
    pub y: u32,
    /// The slot of buffered outputs, or else the row.
    pub target: u32,
    pub prefetches: u8,
    /// For a loop that picks: how many rows further on are those that it prefetches.
    pub lead_rows: i16,
}

/// So many bands, one at a time. `slots` is raised to the row buffers that each of a task's lines needs.
pub(super) fn schedule<'a>(
    flow: &'a Flow,
    count: usize,
    slots: &'a mut IdVec<TaskId, usize>,
    program: &'a Program,
) -> impl Iterator<Item = Band> + 'a {
    let mut scheduler = Scheduler::new(flow, program);
    (0..count).map(move |number| {
        let mut band = scheduler.order(number, count);
        assign_slots(&mut band, flow, slots);
        band
    })
}

struct Scheduler<'a> {
    flow: &'a Flow,
    program: &'a Program,
    /// It has no slots so far.
    band: Band,
    /// For each row of each task, the command of this band that computes it.
    made_by: IdVec<TaskId, Vec<u32>>,
    /// The rows and the makers of the commands that still wait for some of theirs.
    pending: Vec<(u32, u32)>,
}

impl<'a> Scheduler<'a> {
    fn new(flow: &'a Flow, program: &'a Program) -> Self {
        Self {
            flow,
            program,
            band: Band::default(),
            made_by: flow.tasks.map(|task| vec![OUTSIDE; task.extent.height]),
            pending: Vec::new(),
        }
    }

    /// Roots advance side by side, each at its own rate, so that the rows that they share live briefly.
    fn order(&mut self, number: usize, count: usize) -> Band {
        let roots = self
            .flow
            .roots()
            .map(|(task, region)| (task, share(region.y, number, count, 1)));
        let roots: Vec<_> = roots.collect();
        let turns = roots.iter().map(|(_, rows)| rows.len()).max().unwrap_or(0);
        for turn in 0..turns {
            for &(task, rows) in &roots {
                share(rows, turn, turns, 1)
                    .iter()
                    .for_each(|y| _ = self.compute(task, y as usize));
            }
            self.band.turn_ends.push(self.band.script.commands.len());
        }
        for command in &self.band.script.commands {
            self.made_by[command.task][command.y as usize] = OUTSIDE;
        }
        std::mem::take(&mut self.band)
    }

    /// The depth of the recursion is at most the number of tasks, which the cost model bounds.
    fn compute(&mut self, id: TaskId, y: usize) -> u32 {
        if self.made_by[id][y] != OUTSIDE {
            return self.made_by[id][y];
        }
        let (task, mark) = (&self.flow.tasks[id], self.pending.len());
        for (number, input) in task.inputs.iter().enumerate() {
            let source = match (
                self.row_read(task, number, input, y),
                self.flow.maker(input.line),
            ) {
                (None, _) => (OUTSIDE, OUTSIDE),
                (Some(row), None) => (row as u32, OUTSIDE),
                (Some(row), Some(maker)) => (row as u32, self.compute(maker, row)),
            };
            self.pending.push(source);
        }
        let band = &mut self.band;
        let position = band.script.commands.len() as u32;
        band.first_sources.push(band.makers.len() as u32);
        band.last_readers.push(0);
        for (row, maker) in self.pending.drain(mark..) {
            band.script.sources.push(row);
            band.makers.push(maker);
            if maker != OUTSIDE {
                band.last_readers[maker as usize] = position;
            }
        }
        self.made_by[id][y] = position;
        let y = y as u32;
        band.script.commands.push(Command {
            task: id,
            y,
            target: y,
            prefetches: 0,
            lead_rows: 0,
        });
        position
    }

    fn row_read(&self, task: &Task, number: usize, input: &Input, y: usize) -> Option<usize> {
        if let Work::ResampleY(taps, _) = task.work {
            let table = &self.program.taps[taps];
            let unused = match &table.weights {
                Numbers::Ints(weights) => weights[y * table.count + number] == 0,
                Numbers::Floats(weights) => weights[y * table.count + number] == 0.0,
            };
            if unused {
                return None;
            }
        }
        let height = self.flow.lines[input.line].extent.height;
        input
            .border
            .resolve(input.y.apply(y as i64, self.program), height)
    }
}

/// Puts slots in place of the rows of buffered lines, and raises `slots` to what this band needs.
fn assign_slots(band: &mut Band, flow: &Flow, slots: &mut IdVec<TaskId, usize>) {
    let Script {
        commands, sources, ..
    } = &mut band.script;
    let mut free: IdVec<TaskId, Vec<u32>> = flow.tasks.map(|_| Vec::new());
    let mut used = flow.tasks.map(|_| 0);
    let mut is_freed = vec![false; commands.len()];
    let mut sources = sources.iter_mut().zip(&band.makers);
    for position in 0..commands.len() {
        let id = commands[position].task;
        if flow.tasks[id].region.is_none() {
            commands[position].target = free[id].pop().unwrap_or_else(|| {
                used[id] += 1;
                used[id] as u32 - 1
            });
            slots[id] = slots[id].max(used[id]);
        }
        let own = sources.by_ref().take(flow.tasks[id].inputs.len());
        for (source, &maker) in own.filter(|&(_, &maker)| maker != OUTSIDE) {
            let Command { task, target, .. } = commands[maker as usize];
            // A command can read one row twice.
            if band.last_readers[maker as usize] == position as u32
                && !std::mem::replace(&mut is_freed[maker as usize], true)
            {
                free[task].push(target);
            }
            *source = target;
        }
    }
}

/// What a short band from the middle of the image shows about all of them.
pub(super) struct Sample {
    pub slots: IdVec<TaskId, usize>,
    /// The work that a band repeats from its neighbours, in rows of the whole group.
    pub repeated_rows: usize,
}

/// `rows` is the height of the tallest root, and `work` is that of one row of each task.
pub(super) fn sample(
    flow: &Flow,
    rows: usize,
    work: &IdVec<TaskId, usize>,
    program: &Program,
) -> Sample {
    const ROWS: usize = 4;
    let mut scheduler = Scheduler::new(flow, program);
    let [short, mut tall] = [ROWS, 2 * ROWS].map(|height| {
        let count = rows.div_ceil(height);
        scheduler.order(count / 2, count)
    });
    let work_of = |band: &Band| {
        band.script
            .commands
            .iter()
            .map(|command| work[command.task])
            .sum::<usize>()
    };
    let per_row = work_of(&tall)
        .saturating_sub(work_of(&short))
        .max(1)
        .div_ceil(ROWS);
    let repeated_rows = (work_of(&short) / per_row).saturating_sub(ROWS).min(rows);
    let mut slots = flow.tasks.map(|_| 0);
    assign_slots(&mut tall, flow, &mut slots);
    Sample {
        slots,
        repeated_rows,
    }
}
