//! The tasks of a group. Each makes one row of its outputs from a few rows of its inputs.
//!
//! A flow names sizes and values, and holds none.

use std::fmt;

use pixgraph_ir::{
    Axis, Element, IdVec, Index, PlaneId, Program, ReadBorder, Span, TableId, TapsId,
};

use crate::{
    lanes::{Finish, LaneCode, ScalarSource},
    routines::{Reorderer, Shuffle, Tap},
};

pixgraph_ir::id!(/** A line of a flow. */ pub(super) LineId, "line");
pixgraph_ir::id!(/** A task of a flow. */ pub(super) TaskId, "task");

#[derive(Default)]
pub(super) struct Flow {
    pub lines: IdVec<LineId, Line>,
    /// Each comes after those whose outputs it reads.
    pub tasks: IdVec<TaskId, Task>,
}

/// A width or a height, named by the first plane that has it. Equal lengths thus have equal names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Length(pub PlaneId, pub Axis);

impl Length {
    pub(super) fn of(self, program: &Program) -> usize {
        program.planes[self.0].extent.along(self.1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Size {
    pub width: Length,
    pub height: Length,
}

impl Size {
    pub(super) fn along(self, axis: Axis) -> Length {
        [self.width, self.height][axis as usize]
    }
}

/// A whole image, which tasks read or write a row at a time.
pub(super) struct Line {
    pub size: Size,
    pub element: Element,
    /// The elements that lie side by side in each pixel.
    pub channels: usize,
    pub store: Store,
}

impl Line {
    pub(super) fn pixel_bytes(&self) -> usize {
        self.channels * self.element.size()
    }
}

/// Where the rows of a line are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Store {
    /// In an input, an output or a scratch buffer, from this channel on.
    Plane(PlaneId),
    /// In one row (`X`) or one column (`Y`) of numbers: those of a table, or else 0, 1, 2 and so on.
    Table(Axis, Option<TableId>),
    /// In the ring buffer of the task that makes them. Each row has `border` written to its left and right.
    Ring {
        maker: TaskId,
        border: Option<ReadBorder>,
    },
    /// Its task was dropped.
    Nowhere,
}

/// One row that a task reads for each row that it makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Input {
    pub line: LineId,
    /// The first column that a pixel reads.
    pub x: Index,
    /// How many columns it reads from there.
    pub columns: usize,
    pub y: Index,
    /// What lies above and below the line.
    pub border: ReadBorder,
    /// If there is one, the fields above apply to that part of the line. A pass that replaces an input must
    /// keep its crop, or leave the input alone.
    pub crop: Option<Crop>,
}

/// A rectangle that lies inside a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Crop {
    /// Its first column and its first row are these indices, applied to 0.
    pub origin: [Index; 2],
    pub height: Length,
}

impl Input {
    /// The first column and row of its crop.
    #[inline]
    pub(super) fn origin(&self, program: &Program) -> [i64; 2] {
        (self.crop).map_or([0; 2], |crop| {
            crop.origin.map(|index| index.apply(0, program))
        })
    }

    /// The height at which its border applies.
    pub(super) fn height(&self, flow: &Flow) -> Length {
        (self.crop).map_or(flow.lines[self.line].size.height, |crop| crop.height)
    }

    pub(super) fn pointwise(line: LineId) -> Self {
        Self {
            line,
            x: Index::SAME,
            columns: 1,
            y: Index::SAME,
            border: ReadBorder::Inside,
            crop: None,
        }
    }

    pub(super) fn is_pointwise(&self) -> bool {
        (self.x, self.y, self.columns, self.crop) == (Index::SAME, Index::SAME, 1, None)
    }
}

/// The neighbouring rows of one ring buffer that a task reads for each of its own.
#[derive(Clone, Copy)]
pub(super) struct Window {
    pub maker: TaskId,
    /// The input that reads the first of them.
    pub first: Input,
    pub rows: usize,
}

/// The rows of one part of a stack, such as the luma of a YUV frame. Each end is the row at which
/// a table rises from 0 to 255.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Layer {
    pub top: Option<TableId>,
    pub bottom: Option<TableId>,
}

pub(super) struct Task {
    pub work: Work,
    pub size: Size,
    /// The work is given a row pointer for each input, and then for each output.
    pub inputs: Vec<Input>,
    pub outputs: Vec<LineId>,
    /// A root writes its outputs to planes, in these rows. Any other task writes to its ring buffer, and
    /// computes only the rows that are asked of it.
    pub root: Option<Layer>,
}

impl Task {
    pub(super) fn as_loop(&self) -> Option<&Loop> {
        match &self.work {
            Work::Loop(own) => Some(own),
            _ => None,
        }
    }

    /// The columns or rows of an input's line that those of `span` read.
    pub(super) fn reads(&self, input: &Input, axis: Axis, span: Span, program: &Program) -> Span {
        let (first, len) = [(input.x, input.columns), (input.y, 1)][axis as usize];
        let Span { start, end } =
            footprint(first, len + self.further_taps(axis, program), span, program);
        let origin = input.origin(program)[axis as usize];
        Span::new(start + origin, end + origin)
    }

    /// How many further columns or rows its filter reads, after the first.
    pub(super) fn further_taps(&self, axis: Axis, program: &Program) -> usize {
        match (&self.work, axis) {
            (&Work::ResampleX(Some((taps, _))), Axis::X) | (&Work::ResampleY(taps, _), Axis::Y) => {
                program.taps[taps].count - 1
            }
            _ => 0,
        }
    }
}

/// The coordinates that those of `span` read, if each reads `len` of them from `first` on.
pub(super) fn footprint(first: Index, len: usize, span: Span, program: &Program) -> Span {
    match first.footprint(span, program) {
        firsts if firsts.is_empty() => firsts,
        firsts => Span::new(firsts.start, firsts.end + len as i64 - 1),
    }
}

pub(super) struct Loop {
    pub code: LaneCode,
    pub scalars: Vec<ScalarSource>,
}

/// What a task does with a row. All but a loop are hand-written routines.
pub(super) enum Work {
    Loop(Loop),
    /// From an input whose elements may lie any distance apart.
    Copy,
    /// From one interleaved row to a row for each channel.
    Split(Shuffle),
    /// From a row for each channel to one interleaved row.
    Join(Shuffle),
    /// The elements at mapped columns, or a weighted sum from each of those on.
    ResampleX(Option<(TapsId, Finish)>),
    /// A weighted sum of rows. Its one input is the first of them.
    ResampleY(TapsId, Finish),
    /// The channels of each pixel, in another order.
    Reorder(Reorderer),
    /// Fetches the taps from an image, which is named by its first channel. The two inputs hold the column and
    /// the row of each pixel.
    Gather(PlaneId, ReadBorder, Vec<Tap>),
    /// Columns of an image, by its first channel. The indices give the column for each of the task's rows,
    /// and the row for each of its columns.
    Transpose(PlaneId, [Index; 2]),
    /// The input is U8, and the plane has an entry for every value.
    LookUp(PlaneId),
}

impl Flow {
    /// Drops the tasks that no root depends on.
    pub(super) fn without_unread(mut self) -> Self {
        let mut is_read = self.tasks.map(|task| task.root.is_some());
        for (id, task) in self.tasks.iter().rev() {
            if is_read[id] {
                let makers = task
                    .inputs
                    .iter()
                    .filter_map(|input| self.maker(input.line));
                makers.for_each(|maker| is_read[maker] = true);
            }
        }
        let tasks = std::mem::take(&mut self.tasks).into_values();
        for (task, &is_read) in tasks.into_iter().zip(is_read.values()) {
            let outputs = task.outputs.clone();
            let id = is_read.then(|| self.tasks.push(task));
            for line in outputs {
                match (&mut self.lines[line].store, id) {
                    (Store::Ring { maker, .. }, Some(id)) => *maker = id,
                    (store, None) => *store = Store::Nowhere,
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

    /// The task whose ring buffer holds a line.
    pub(super) fn maker(&self, line: LineId) -> Option<TaskId> {
        match self.lines[line].store {
            Store::Ring { maker, .. } => Some(maker),
            Store::Plane(_) | Store::Table(..) | Store::Nowhere => None,
        }
    }

    /// Whether a root writes a line and a later one reads it from there.
    pub(super) fn is_read_back(&self, line: LineId) -> bool {
        let writes = |task: &Task| task.root.is_some() && task.outputs.contains(&line);
        let reads = |task: &Task| task.inputs.iter().any(|input| input.line == line);
        self.tasks.values().iter().any(writes) && self.tasks.values().iter().any(reads)
    }

    /// The task's inputs from ring buffers. Those that differ only in their row's offset form one window.
    pub(super) fn windows(&self, task: &Task) -> Vec<Window> {
        let mut windows = Vec::<Window>::new();
        for &input in &task.inputs {
            let Some(maker) = self.maker(input.line) else {
                continue;
            };
            let kind = |maker, input: &Input| (maker, input.y.map, input.border, input.crop);
            let alike = |own: &&mut Window| kind(own.maker, &own.first) == kind(maker, &input);
            match windows.iter_mut().find(alike) {
                Some(Window { first, rows, .. }) => {
                    let end = (first.y.offset + *rows as i32).max(input.y.offset + 1);
                    first.y.offset = first.y.offset.min(input.y.offset);
                    *rows = (end - first.y.offset) as usize;
                }
                None => windows.push(Window {
                    maker,
                    first: input,
                    rows: 1,
                }),
            }
        }
        windows
    }

    /// The lanes that a task spends on each pixel.
    pub(super) fn lanes_per_pixel(&self, task: &Task) -> usize {
        match &task.work {
            Work::Join(_) => 1,
            Work::Loop(own) if own.code.joins() => 1,
            _ => self.lines[task.outputs[0]].channels,
        }
    }
}

impl fmt::Display for Flow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |line: LineId| match self.lines[line].store {
            Store::Plane(plane) if self.lines[line].channels > 1 => format!("{plane}.."),
            Store::Plane(plane) => plane.to_string(),
            Store::Table(..) => "table".to_owned(),
            Store::Ring { .. } | Store::Nowhere => line.to_string(),
        };
        for task in self.tasks.values() {
            let inputs: Vec<_> = task.inputs.iter().map(|input| name(input.line)).collect();
            let outputs: Vec<_> = task.outputs.iter().map(|&line| name(line)).collect();
            write!(f, "  {} from {}: ", outputs.join(", "), inputs.join(", "))?;
            match &task.work {
                Work::Loop(own) => writeln!(f, "{}", own.code),
                Work::Copy => writeln!(f, "copy"),
                Work::Split(_) => writeln!(f, "split channels"),
                Work::Join(_) => writeln!(f, "join channels"),
                Work::ResampleX(None) => writeln!(f, "fetch columns"),
                Work::ResampleX(Some(_)) => writeln!(f, "weigh columns"),
                Work::Reorder(_) => writeln!(f, "reorder channels"),
                Work::ResampleY(..) => writeln!(f, "weigh rows"),
                Work::Gather(plane, ..) => writeln!(f, "gather from {plane}"),
                Work::Transpose(plane, _) => writeln!(f, "transpose {plane}"),
                Work::LookUp(plane) => writeln!(f, "look up in {plane}"),
            }?;
        }
        Ok(())
    }
}
