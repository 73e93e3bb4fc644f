//! The tasks of a group. Each makes one row of its lines from a few rows of earlier ones.

use std::{fmt, sync::Arc};

use pixgraph_ir::{
    AlignedBytes, Border, Element, Extent, IdVec, Index, Map, PlaneId, Program, Rect, Span, TapsId,
};

use crate::{
    lanes::{Finish, Kernel, Scalars},
    routines::{Gatherer, Reorderer, Shuffle, Transposer},
};

pixgraph_ir::id!(/** A line of a flow. */ pub(super) LineId, "line");
pixgraph_ir::id!(/** A task of a flow. */ pub(super) TaskId, "task");

#[derive(Default)]
pub(super) struct Flow {
    pub lines: IdVec<LineId, Line>,
    /// Each after those that it reads.
    pub tasks: IdVec<TaskId, Task>,
}

/// A plane, as a source or a target of rows.
pub(super) struct Line {
    pub extent: Extent,
    pub element: Element,
    /// The elements that lie side by side in each pixel.
    pub channels: usize,
    pub store: Store,
}

impl Line {
    pub(super) fn is_in_memory(&self) -> bool {
        matches!(self.store, Store::Plane(_))
    }

    pub(super) fn pixel_bytes(&self) -> usize {
        self.channels * self.element.size()
    }
}

pub(super) enum Store {
    /// In the run's memory, from this channel on. Only the pixels themselves may be written.
    Plane(PlaneId),
    /// A table that was made with the plan, with no gap between rows.
    Table(AlignedBytes),
    /// In a few row buffers, which have slack after them, and this border beside them.
    Buffered {
        maker: TaskId,
        border: Option<Border>,
    },
}

/// One row that a task reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Input {
    pub line: LineId,
    /// The first column that a pixel reads.
    pub x: Index,
    /// How many columns it reads from there.
    pub columns: usize,
    pub y: Index,
    pub border: Border,
    /// Whether a loop finds its columns by a table.
    pub is_picked: bool,
}

impl Input {
    pub(super) fn pointwise(line: LineId) -> Self {
        Self {
            line,
            x: Index::SAME,
            columns: 1,
            y: Index::SAME,
            border: Border::Inside,
            is_picked: false,
        }
    }

    /// The columns that the pixels of `span` read. The task is given a pointer to the first.
    pub(super) fn footprint(&self, span: Span, program: &Program) -> Span {
        match self.x.footprint(span, program) {
            firsts if firsts.is_empty() => firsts,
            firsts => Span::new(firsts.start, firsts.end + self.columns as i64 - 1),
        }
    }
}

pub(super) struct Task {
    pub work: Work,
    pub extent: Extent,
    /// Its work is given a pointer for each of these, and then for each output.
    pub inputs: Vec<Input>,
    /// All buffered, or all in the run's memory.
    pub outputs: Vec<LineId>,
    /// What it must write to the run's memory. Others compute only what is asked of them.
    pub region: Option<Rect>,
    /// Whether it writes so much that caching it would only double the traffic.
    pub bypasses_cache: bool,
}

impl Task {
    pub(super) fn as_loop(&self) -> Option<&Loop> {
        match &self.work {
            Work::Loop(own) => Some(own),
            _ => None,
        }
    }
}

pub(super) struct Loop {
    pub kernel: Arc<Kernel>,
    pub scalars: Scalars,
    pub picking: Option<Picking>,
}

/// The columns at which a loop reads its picked inputs, and the weights for the two from there on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Picking {
    pub map: Map,
    pub taps: Option<(TapsId, Finish)>,
}

pub(super) enum Work {
    Loop(Loop),
    /// From an input whose elements may lie any distance apart.
    Copy,
    /// The input is the first channel of an interleaved row.
    Split(Shuffle),
    /// The output is the first channel of an interleaved row.
    Join(Shuffle),
    /// Elements at mapped columns, or a weighted sum from each of those on.
    ResampleX(Option<(TapsId, Finish)>),
    /// The channels of each pixel, in another order.
    Reorder(Reorderer),
    /// There is an input for each tap.
    ResampleY(TapsId, Finish),
    /// From the first two channels of a source. The inputs are the columns and the rows.
    Gather([PlaneId; 2], Gatherer),
    /// From the first channel of a source, with no inputs.
    Transpose(PlaneId, Transposer),
    /// The input is U8, and the plane has an entry for every value.
    LookUp(PlaneId),
}

impl Work {
    /// The first two channels of the plane in which it finds its own places. One channel stands for both.
    pub(super) fn whole_planes(&self) -> Option<[PlaneId; 2]> {
        match *self {
            Self::Gather(channels, _) => Some(channels),
            Self::Transpose(plane, _) | Self::LookUp(plane) => Some([plane; 2]),
            _ => None,
        }
    }

    /// Whether it reads this input in whole windows, and so up to `OVERREAD_BYTES` past its end.
    pub(super) fn overreads(&self, input: &Input) -> bool {
        matches!(self, Self::ResampleX(_) | Self::ResampleY(..)) || input.is_picked
    }
}

impl Flow {
    /// Drops the tasks whose readers all found a shorter way.
    pub(super) fn without_unread(mut self) -> Self {
        let mut is_read = self.tasks.map(|task| task.region.is_some());
        for (id, task) in self.tasks.iter().rev() {
            let makers = task
                .inputs
                .iter()
                .filter_map(|input| self.maker(input.line));
            if is_read[id] {
                makers.for_each(|maker| is_read[maker] = true);
            }
        }
        let tasks = std::mem::take(&mut self.tasks).into_values();
        for (task, &is_read) in tasks.into_iter().zip(is_read.values()) {
            let outputs = task.outputs.clone();
            let id = is_read.then(|| self.tasks.push(task));
            for line in outputs {
                match (&mut self.lines[line].store, id) {
                    (Store::Buffered { maker, .. }, Some(id)) => *maker = id,
                    (store, None) => *store = Store::Table(AlignedBytes::default()),
                    (_, Some(_)) => {}
                }
            }
        }
        self
    }

    /// For each line, the task of each input that reads it.
    pub(super) fn readers(&self) -> IdVec<LineId, Vec<TaskId>> {
        let mut readers = self.lines.map(|_| Vec::new());
        for (id, task) in self.tasks.iter() {
            (task.inputs.iter()).for_each(|input| readers[input.line].push(id));
        }
        readers
    }

    /// Each task has a cursor for each input and then each output. This is the number of its first.
    pub(super) fn first_cursors(&self) -> IdVec<TaskId, usize> {
        let mut next = 0;
        self.tasks.map(|task| {
            let first = next;
            next += task.inputs.len() + task.outputs.len();
            first
        })
    }

    /// The task that fills a line's buffers.
    pub(super) fn maker(&self, line: LineId) -> Option<TaskId> {
        match self.lines[line].store {
            Store::Buffered { maker, .. } => Some(maker),
            Store::Plane(_) | Store::Table(_) => None,
        }
    }

    /// The elements that a task computes for each pixel of each of its lines.
    pub(super) fn lanes_per_pixel(&self, task: &Task) -> usize {
        match &task.work {
            Work::Join(_) => 1,
            Work::Loop(Loop { kernel, .. }) if kernel.code.joins() => 1,
            _ => self.lines[task.outputs[0]].channels,
        }
    }

    /// The region that it writes, if it is only loops over that whose pixels read their own places.
    pub(super) fn pointwise_region(&self) -> Option<Rect> {
        let (first, region) = self.roots().next()?;
        let is_pointwise = |input: &Input| {
            let line = &self.lines[input.line];
            (input.x, input.y, line.extent) == (Index::SAME, Index::SAME, self.tasks[first].extent)
                && !matches!(line.store, Store::Table(_))
        };
        let suits = |task: &Task| {
            matches!(task.work, Work::Loop(..))
                && task.inputs.iter().all(is_pointwise)
                && task.region.is_none_or(|own| own == region)
        };
        self.tasks.values().iter().all(suits).then_some(region)
    }

    /// The bytes of one picture of the lines that lie in the run's memory.
    pub(super) fn bytes_in_memory(&self) -> usize {
        let lines = self
            .lines
            .values()
            .iter()
            .filter(|line| line.is_in_memory());
        lines
            .map(|line| line.extent.area() * line.pixel_bytes())
            .sum()
    }

    /// The tasks that write to the run's memory, and what they write.
    pub(super) fn roots(&self) -> impl Iterator<Item = (TaskId, Rect)> + Clone {
        self.tasks
            .iter()
            .filter_map(|(id, task)| Some((id, task.region?)))
    }
}

/// Part `number` of `parts` of a span, cut at multiples of `grain` from its start.
pub(super) fn share(span: Span, number: usize, parts: usize, grain: usize) -> Span {
    let cut = |n: usize| {
        span.start
            + (span.len() * n / parts)
                .next_multiple_of(grain)
                .min(span.len()) as i64
    };
    Span::new(cut(number), cut(number + 1))
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |line: LineId| match self.lines[line].store {
            Store::Plane(plane) if self.lines[line].channels > 1 => format!("{plane}.."),
            Store::Plane(plane) => plane.to_string(),
            Store::Table(_) => "table".to_owned(),
            Store::Buffered { .. } => line.to_string(),
        };
        for task in self.tasks.values() {
            let inputs: Vec<_> = task.inputs.iter().map(|input| name(input.line)).collect();
            let outputs: Vec<_> = task.outputs.iter().map(|&line| name(line)).collect();
            write!(f, "  {} from {}: ", outputs.join(", "), inputs.join(", "))?;
            match &task.work {
                Work::Loop(Loop { kernel, .. }) => writeln!(f, "{}", kernel.code),
                Work::Copy => writeln!(f, "copy"),
                Work::Split(_) => writeln!(f, "split channels"),
                Work::Join(_) => writeln!(f, "join channels"),
                Work::ResampleX(None) => writeln!(f, "fetch columns"),
                Work::ResampleX(Some(_)) => writeln!(f, "weigh columns"),
                Work::Reorder(_) => writeln!(f, "reorder channels"),
                Work::ResampleY(..) => writeln!(f, "weigh rows"),
                Work::Gather([plane, _], _) => writeln!(f, "gather from {plane}"),
                Work::Transpose(plane, _) => writeln!(f, "transpose {plane}"),
                Work::LookUp(plane) => writeln!(f, "look up in {plane}"),
            }?;
        }
        Ok(())
    }
}
