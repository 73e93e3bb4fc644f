//! The order in which tasks compute their rows, and the buffer that each row lies in.
//!
//! A row is computed just before its first reader, and keeps its buffer until its last. That holds for
//! any way of reading rows, so windows, scaling, flips and borders need no cases of their own.

use pixgraph_ir::{IdVec, Numbers, Program};

use super::flow::{Flow, Input, Task, TaskId, Work, share};

/// In place of a row: the input lies on a constant border, or is not read.
pub(super) const OUTSIDE: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Bands {
    pub bands: Vec<Band>,
    /// How many row buffers each of a task's lines has.
    pub slots: IdVec<TaskId, usize>,
}

#[derive(Default)]
pub(super) struct Band {
    pub commands: Vec<Command>,
    /// For each input of each command in turn: the slot of a buffered line, or else the row.
    pub sources: Vec<u32>,
    /// The rows that the commands prefetch, in turn.
    pub ahead: Vec<super::ahead::Row>,
}

#[derive(Clone, Copy)]
pub(super) struct Command {
    pub task: TaskId,
    pub y: u32,
    /// The slot of buffered outputs, or else the row.
    pub target: u32,
    pub prefetches: u8,
}

pub(super) fn schedule(flow: &Flow, count: usize, program: &Program) -> Bands {
    let mut scheduler = Scheduler::new(flow, program);
    let mut slots = flow.tasks.map(|_| 0);
    let bands = (0..count).map(|number| {
        let mut band = scheduler.order(number, count);
        assign_slots(&mut band, flow, &mut slots);
        band
    });
    let bands = bands.collect();
    Bands { bands, slots }
}

struct Scheduler<'a> {
    flow: &'a Flow,
    program: &'a Program,
    /// Its sources name commands in place of slots, so far.
    band: Band,
    /// For each row of each task, the command of this band that computes it.
    made_by: IdVec<TaskId, Vec<u32>>,
    /// The sources of the commands that still wait for some of theirs.
    pending: Vec<u32>,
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
        }
        for command in &self.band.commands {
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
                (None, _) => OUTSIDE,
                (Some(row), None) => row as u32,
                (Some(row), Some(maker)) => self.compute(maker, row),
            };
            self.pending.push(source);
        }
        self.band.sources.extend(self.pending.drain(mark..));
        self.made_by[id][y] = self.band.commands.len() as u32;
        let y = y as u32;
        self.band.commands.push(Command {
            task: id,
            y,
            target: y,
            prefetches: 0,
        });
        self.band.commands.len() as u32 - 1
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

/// Turns the commands that sources name into slots, and raises `slots` to what this band needs.
fn assign_slots(band: &mut Band, flow: &Flow, slots: &mut IdVec<TaskId, usize>) {
    let inputs = |command: &Command| flow.tasks[command.task].inputs.iter();
    let is_buffered =
        |input: &Input, source: u32| source != OUTSIDE && flow.maker(input.line).is_some();
    let mut readers = vec![0u32; band.commands.len()];
    for (input, &source) in band.commands.iter().flat_map(inputs).zip(&band.sources) {
        if is_buffered(input, source) {
            readers[source as usize] += 1;
        }
    }
    let mut free: IdVec<TaskId, Vec<u32>> = flow.tasks.map(|_| Vec::new());
    let mut used = flow.tasks.map(|_| 0);
    let mut sources = band.sources.iter_mut();
    for position in 0..band.commands.len() {
        let command = band.commands[position];
        if flow.tasks[command.task].region.is_none() {
            band.commands[position].target = free[command.task].pop().unwrap_or_else(|| {
                used[command.task] += 1;
                used[command.task] as u32 - 1
            });
            slots[command.task] = slots[command.task].max(used[command.task]);
        }
        for (input, source) in inputs(&command).zip(&mut sources) {
            if is_buffered(input, *source) {
                let maker = band.commands[*source as usize];
                readers[*source as usize] -= 1;
                if readers[*source as usize] == 0 {
                    free[maker.task].push(maker.target);
                }
                *source = maker.target;
            }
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
        band.commands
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
