//! The columns that each task computes in one strip of the image, and the layout of its row buffers.

use std::{collections::HashMap, sync::Arc};

use pixgraph_ir::{Border, Element, IdVec, Program, Scalar, Span};

use super::{
    Setting,
    flow::{Flow, LineId, Store, Task, TaskId, Work, share},
};
use crate::{
    lanes::VECTOR_BYTES,
    routines::{Columns, OVERREAD_BYTES, Weighing},
};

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
    pub first_cursor: usize,
    /// Puts the border beside each row that the task has made.
    pub patches: Vec<Patch>,
    pub columns: Option<Arc<Columns>>,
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

pub(super) struct ConstantRow {
    pub start: usize,
    pub len: usize,
    pub element: Element,
    pub value: Scalar,
}

/// A copy within the arena, into the row of one output.
pub(super) struct Patch {
    pub output: usize,
    /// From the row's first computed element.
    pub to: isize,
    pub from: PatchSource,
    pub bytes: usize,
}

pub(super) enum PatchSource {
    /// From the row's first computed element.
    Own(isize),
    /// From the start of the arena.
    Constant(usize),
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
            columns: HashMap::new(),
            bytes: 0,
        };
        layout.finish(slots)
    };
    (0..count).map(strip).collect()
}

type ColumnsKey = (
    pixgraph_ir::Index,
    Span,
    Element,
    Option<(pixgraph_ir::TapsId, crate::lanes::Finish)>,
);

struct Layout<'a> {
    flow: &'a Flow,
    setting: Setting<'a>,
    computed: IdVec<TaskId, Span>,
    read: IdVec<LineId, Span>,
    /// Where column 0 of slot 0 would lie, and the step between slots.
    buffers: IdVec<LineId, (i64, usize)>,
    constants: Vec<ConstantRow>,
    cleared: Vec<usize>,
    /// The channels of an image are resampled alike.
    columns: HashMap<ColumnsKey, Arc<Columns>>,
    bytes: usize,
}

impl Layout<'_> {
    fn finish(mut self, slots: &IdVec<TaskId, usize>) -> Strip {
        let flow = self.flow;
        let (mut tasks, mut cursors, mut frame_bytes) = (IdVec::default(), Vec::new(), 0);
        for (id, task) in flow.tasks.iter() {
            let (span, first_cursor) = (self.computed[id], cursors.len());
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
            if let Work::Loop(kernel, _) = &task.work {
                frame_bytes = frame_bytes.max(kernel.frame_bytes());
            }
            let columns = self.columns(task, span);
            let kept = match &task.work {
                Work::Transpose(_, transposer) => {
                    self.reserve_kept(transposer.kept_bytes(span.len()))
                }
                _ => 0,
            };
            tasks.push(Part {
                span,
                first_cursor,
                patches,
                columns,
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
        let size = self.flow.lines[line].element.size();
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
        let start = origin + column * self.flow.lines[line].element.size() as i64;
        Cursor {
            line,
            column,
            columns: span.len(),
            buffer: (start as usize, step),
            outside,
        }
    }

    /// Where `len` elements of a border's constant lie, or 0 if it has none.
    fn constant_row(&mut self, line: LineId, border: Border, len: usize) -> usize {
        let element = self.flow.lines[line].element;
        let Some(value) = border.fill(element) else {
            return 0;
        };
        let serves =
            |row: &&ConstantRow| (row.element, row.value) == (element, value) && row.len >= len;
        if let Some(row) = self.constants.iter().find(serves) {
            return row.start;
        }
        let len = len.max(self.read[line].len());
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
            self.flow.lines[line].element.size(),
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
                    bytes: side.len() * size,
                });
                continue;
            }
            patches.extend(side.iter().filter_map(|column| {
                let from = PatchSource::Own(offset(border.resolve(column, width)? as i64));
                Some(Patch {
                    output,
                    to: offset(column),
                    from,
                    bytes: size,
                })
            }));
        }
    }

    fn columns(&mut self, task: &Task, span: Span) -> Option<Arc<Columns>> {
        let Work::ResampleX(taps) = task.work else {
            return None;
        };
        let (input, program) = (task.inputs[0], self.setting.plan.program());
        let element = self.flow.lines[input.line].element;
        let columns = self
            .columns
            .entry((input.x, span, element, taps))
            .or_insert_with(|| {
                let first = input.footprint(span, program).start;
                let columns: Vec<_> = span
                    .iter()
                    .map(|x| (input.x.apply(x, program) - first) as usize)
                    .collect();
                let weighing = taps.map(|(taps, finish)| Weighing {
                    table: &program.taps[taps],
                    first: span.start as usize,
                    finish,
                });
                Arc::new(Columns::new(&columns, element, weighing, self.setting.isa))
            });
        Some(Arc::clone(columns))
    }
}
