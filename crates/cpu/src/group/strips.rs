//! The columns that each task computes in one strip of the image, and the layout of its row buffers.

use pixgraph_ir::{Border, Element, IdVec, Program, Scalar, Span};

use super::{
    Setting,
    columns::{TableMaker, Tables},
    flow::{Flow, Line, LineId, Loop, Store, Task, TaskId, Work, share},
    patches::{self, Patch, PatchSource},
};
use crate::{lanes::VECTOR_BYTES, routines::OVERREAD_BYTES};

pub(super) struct Strip {
    pub tasks: IdVec<TaskId, Part>,
    /// For each input and then each output of each task in turn.
    pub cursors: Vec<Cursor>,
    /// Rows of constant border, to be written before the first command.
    pub constants: Vec<ConstantRow>,
    /// Words that are set to 0 before the first command.
    pub cleared: Vec<usize>,
    /// Where the kernels' working memory starts.
    pub frame: usize,
    pub arena_bytes: usize,
}

/// A task's part in a strip.
pub(super) struct Part {
    pub span: Span,
    /// The elements that it computes in a row of each of its lines.
    pub lanes: usize,
    pub first_cursor: usize,
    /// Puts the border beside each row that the task has made.
    pub patches: Vec<Patch>,
    pub overreads: Vec<Overread>,
    pub tables: Tables,
    /// Where it keeps data from row to row. The first word is 0 when a tile starts.
    pub kept: usize,
}

/// Where a task's pointer starts.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    pub line: LineId,
    pub column: i64,
    /// How many columns the task touches from there.
    pub columns: usize,
    /// For a buffered line, where that column lies in the arena in slot 0, and the step between slots.
    pub buffer: (usize, usize),
    /// Where the row lies that stands in above and below the image.
    pub outside: usize,
}

/// An input in the run's memory that its task reads in whole windows.
pub(super) struct Overread {
    pub input: usize,
    /// Where a row can be copied to that lies at the very end of that memory.
    pub spare: usize,
}

pub(super) struct ConstantRow {
    pub start: usize,
    pub len: usize,
    pub element: Element,
    pub value: Scalar,
}

/// The columns of each task, and those that each line is read at, its border included.
pub(super) fn spans(
    flow: &Flow,
    number: usize,
    count: usize,
    program: &Program,
) -> (IdVec<TaskId, Span>, IdVec<LineId, Span>) {
    let mut computed = flow.tasks.map(|_| Span::default());
    let mut read = flow.lines.map(|_| Span::default());
    for (id, task) in flow.tasks.iter().rev() {
        computed[id] = match task.region {
            Some(region) => share(region.x, number, count, VECTOR_BYTES),
            None => (task.outputs.iter()).fold(Span::default(), |all, &line| {
                all.union(border_of(flow, line).resolve_span(read[line], task.extent.width))
            }),
        };
        for input in &task.inputs {
            read[input.line] = read[input.line].union(input.footprint(computed[id], program));
        }
    }
    (computed, read)
}

fn border_of(flow: &Flow, line: LineId) -> Border {
    match flow.lines[line].store {
        Store::Buffered {
            border: Some(border),
            ..
        } => border,
        _ => Border::Inside,
    }
}

pub(super) fn lay_out(
    flow: &Flow,
    count: usize,
    slots: &IdVec<TaskId, usize>,
    setting: Setting<'_>,
) -> Vec<Strip> {
    let strip = |number| {
        let (computed, read) = spans(flow, number, count, setting.plan.program());
        let layout = Layout {
            flow,
            setting,
            computed,
            read,
            buffers: flow.lines.map(|_| (0, 0)),
            constants: Vec::new(),
            cleared: Vec::new(),
            tables: TableMaker::new(flow, setting),
            bytes: 0,
        };
        layout.finish(slots)
    };
    (0..count).map(strip).collect()
}

struct Layout<'a> {
    flow: &'a Flow,
    setting: Setting<'a>,
    computed: IdVec<TaskId, Span>,
    read: IdVec<LineId, Span>,
    /// Where column 0 of slot 0 would lie, and the step between slots.
    buffers: IdVec<LineId, (i64, usize)>,
    constants: Vec<ConstantRow>,
    cleared: Vec<usize>,
    tables: TableMaker<'a>,
    bytes: usize,
}

impl Layout<'_> {
    fn finish(mut self, slots: &IdVec<TaskId, usize>) -> Strip {
        let flow = self.flow;
        let (mut tasks, mut cursors, mut frame_bytes) = (IdVec::default(), Vec::new(), 0);
        let first_cursors = flow.first_cursors();
        for (id, task) in flow.tasks.iter() {
            let (span, first_cursor) = (self.computed[id], first_cursors[id]);
            for input in &task.inputs {
                let footprint = input.footprint(span, self.setting.plan.program());
                let outside = self.constant_row(input.line, input.border, footprint.len());
                cursors.push(self.cursor(input.line, footprint, outside));
            }
            let mut patches = Vec::new();
            for (output, &line) in task.outputs.iter().enumerate() {
                if task.region.is_none() {
                    self.reserve_buffers(line, span, slots[id]);
                    self.patch(line, span, output, &mut patches);
                }
                cursors.push(self.cursor(line, span, 0));
            }
            let tables = self.tables.of(task, span);
            if let Work::Loop(Loop { kernel, .. }) = &task.work {
                frame_bytes = frame_bytes.max(tables.for_loop(kernel).0.frame_bytes());
            }
            let kept = match &task.work {
                Work::Transpose(_, transposer) => {
                    self.reserve_kept(transposer.kept_bytes(span.len()))
                }
                _ => 0,
            };
            tasks.push(Part {
                span,
                lanes: span.len() * flow.lanes_per_pixel(task),
                first_cursor,
                patches,
                overreads: self.overreads(task, span),
                tables,
                kept,
            });
        }
        let frame = self.reserve(frame_bytes);
        Strip {
            tasks,
            cursors,
            constants: self.constants,
            cleared: self.cleared,
            frame,
            arena_bytes: self.bytes,
        }
    }

    fn overreads(&mut self, task: &Task, span: Span) -> Vec<Overread> {
        let (program, mut overreads) = (self.setting.plan.program(), Vec::new());
        for (number, input) in task.inputs.iter().enumerate() {
            let line = &self.flow.lines[input.line];
            if task.work.overreads(input) && line.is_in_memory() {
                let bytes = input.footprint(span, program).len() * line.pixel_bytes();
                overreads.push(Overread {
                    input: number,
                    spare: self.reserve(bytes + OVERREAD_BYTES),
                });
            }
        }
        overreads
    }

    fn reserve(&mut self, bytes: usize) -> usize {
        let start = self.bytes;
        self.bytes += bytes.next_multiple_of(VECTOR_BYTES);
        start
    }

    fn reserve_kept(&mut self, bytes: usize) -> usize {
        let start = self.reserve(bytes);
        self.cleared.push(start);
        start
    }

    /// The first computed column is aligned, and slots are an odd number of cache lines apart, so that
    /// they spread over the cache's sets.
    fn reserve_buffers(&mut self, line: LineId, computed: Span, slots: usize) {
        let size = self.flow.lines[line].pixel_bytes();
        let all = self.read[line].union(computed);
        let first = if computed.is_empty() {
            all.start
        } else {
            computed.start
        };
        let before = ((first - all.start) as usize * size).next_multiple_of(VECTOR_BYTES);
        let bytes = before + Span::new(first, all.end).len() * size + OVERREAD_BYTES;
        let step = bytes.next_multiple_of(VECTOR_BYTES) | VECTOR_BYTES;
        let start = self.reserve(step * slots) + before;
        self.buffers[line] = (start as i64 - first * size as i64, step);
    }

    fn cursor(&self, line: LineId, span: Span, outside: usize) -> Cursor {
        let column = span.start;
        let (origin, step) = self.buffers[line];
        let start = origin + column * self.flow.lines[line].pixel_bytes() as i64;
        Cursor {
            line,
            column,
            columns: span.len(),
            buffer: (start as usize, step),
            outside,
        }
    }

    /// Where `len` pixels of a border's constant lie, or 0 if it has none.
    fn constant_row(&mut self, line: LineId, border: Border, len: usize) -> usize {
        let Line {
            element, channels, ..
        } = self.flow.lines[line];
        let Some(value) = border.fill(element) else {
            return 0;
        };
        let serves = |row: &&ConstantRow| {
            (row.element, row.value) == (element, value) && row.len >= len * channels
        };
        if let Some(row) = self.constants.iter().find(serves) {
            return row.start;
        }
        let len = len.max(self.read[line].len()) * channels;
        let start = self.reserve(len * element.size() + OVERREAD_BYTES);
        self.constants.push(ConstantRow {
            start,
            len,
            element,
            value,
        });
        start
    }

    fn patch(&mut self, line: LineId, computed: Span, output: usize, patches: &mut Vec<Patch>) {
        let (border, read) = (border_of(self.flow, line), self.read[line]);
        let (width, size) = (
            self.flow.lines[line].extent.width,
            self.flow.lines[line].pixel_bytes(),
        );
        let offset = |column: i64| (column - computed.start) as isize * size as isize;
        let sides = [Span::new(read.start, 0), Span::new(width as i64, read.end)];
        for side in sides
            .map(|side| side.intersect(read))
            .into_iter()
            .filter(|side| !side.is_empty())
        {
            if border.resolve(side.start, width).is_none() {
                let from = PatchSource::Constant(self.constant_row(line, border, side.len()));
                patches.push(Patch {
                    output,
                    to: offset(side.start),
                    from,
                    step: size as isize,
                    pixel_bytes: size,
                    pixels: side.len(),
                });
                continue;
            }
            patches.extend(
                patches::runs(border, side, width)
                    .into_iter()
                    .map(|run| Patch {
                        output,
                        to: offset(run.outside.start),
                        from: PatchSource::Own(offset(run.first_inside)),
                        step: run.step as isize * size as isize,
                        pixel_bytes: size,
                        pixels: run.outside.len(),
                    }),
            );
        }
    }
}
