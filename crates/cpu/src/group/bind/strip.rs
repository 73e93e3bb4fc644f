//! The layout of one strip: the columns that each task computes, and where its rows lie.
//!
//! Offsets count from the start of the *arena*, a thread's working memory. The strip lays out its first
//! part, which holds constant rows and the like. Ring buffers take the rest as they need it.

use std::ops::Range;

use pixgraph_ir::{
    Axis, Element, Id, IdVec, Map, Program, ReadBorder, Scalar, Span, TapsId, TensorError,
};

use super::{
    border::{self, BorderRun, Origin},
    regions::{Regions, side_border},
    tiling::Tiling,
};
use crate::{
    group::{
        Group,
        flow::{Input, Line, LineId, Store, Task, TaskId, Work},
    },
    lanes::{Finish, VECTOR_BYTES},
    routines::{Columns, Gatherer, OVERREAD_BYTES, Sources, Transposer, Weighing},
};

/// A smaller result may stay in the cache, and bypassing that would take twice as long.
const LEAST_UNCACHED_BYTES: usize = 16 << 20;

/// A task does up to this many rows in one go.
pub(in crate::group) const MOST_ROWS_AT_ONCE: usize = 64;

#[derive(Default)]
pub(in crate::group) struct Strip {
    pub segments: IdVec<TaskId, Segment>,
    /// For each input and then each output of each task in turn.
    pub cursors: Vec<CursorLayout>,
    pub borders: Vec<BorderRun>,
    /// The tables for resampling along rows. The channels of an image share one.
    pub columns: Vec<(ColumnsKey, Columns)>,
    /// Rows of constant border, to be written when a tile starts.
    pub constants: Vec<ConstantRow>,
    /// Where the memory starts that loops spill their registers to.
    pub spill_offset: usize,
    /// The bytes of the arena that are laid out.
    pub fixed_bytes: usize,
}

type ColumnsKey = (Map, Option<(TapsId, Finish)>, Span, Element);

/// The part of a task that lies in one strip.
pub(in crate::group) struct Segment {
    pub columns: Span,
    /// The elements that it computes in each row of each output.
    pub lanes: usize,
    /// For a loop whose rows are shorter than its machine code's step, that step. It then computes a whole
    /// one, and the surplus is dropped.
    pub padded_lanes: Option<usize>,
    /// Whether its stores bypass the cache.
    pub bypasses_cache: bool,
    /// One buffer of its ring: a row of each output, with their borders and some slack.
    pub buffer_bytes: usize,
    /// Its entries in [`Strip::cursors`], [`Strip::borders`] and [`Binding::scalars`](super::Binding).
    pub cursors: Range<usize>,
    pub borders: Range<usize>,
    pub scalars: Range<usize>,
    pub routine: Routine,
}

/// What a routine needs that depends on sizes.
pub(in crate::group) enum Routine {
    None,
    /// A position in [`Strip::columns`].
    Columns(usize),
    Gather(Box<Gatherer>),
    /// With the offset of the block that it keeps from row to row.
    Transpose(Transposer, usize),
}

/// The columns of a line that one pointer of a task covers.
#[derive(Clone, Copy)]
pub(in crate::group) struct CursorLayout {
    pub line: LineId,
    pub columns: Span,
    /// For a line in a ring, the bytes from the start of a buffer to the first of those columns.
    pub in_buffer: usize,
    /// For a constant border, the offset of the row that is read in place of those above and below the line.
    pub outside: usize,
    /// For a plane, if the task goes past the end of each row: the offset of memory with room for that. It
    /// holds a copy of an input's last rows, or a vector for each row of an output.
    pub spare: Option<usize>,
}

pub(in crate::group) struct ConstantRow {
    pub offset: usize,
    pub len: usize,
    pub element: Element,
    pub value: Scalar,
}

impl Strip {
    pub(super) fn lay_out(
        group: &Group,
        regions: &Regions,
        tiling: &Tiling,
        program: &Program,
    ) -> Result<Self, TensorError> {
        let tasks = &group.flow.tasks;
        let mut layout = Layout {
            group,
            regions,
            program,
            origins: group.flow.lines.map(|_| 0),
            strip: Self::default(),
        };
        let cursors = tasks
            .values()
            .iter()
            .map(|t| t.inputs.len() + t.outputs.len());
        layout.strip.cursors.reserve_exact(cursors.sum());
        layout.strip.segments = IdVec::with_capacity(tasks.len());
        for (id, task) in tasks.iter() {
            let segment = layout.segment(id, task, tiling)?;
            layout.strip.segments.push(segment);
        }
        let kernels = group.kernels.values().iter().flatten();
        let frame_bytes = kernels.map(|kernel| kernel.frame_bytes()).max();
        layout.strip.spill_offset = layout.reserve(frame_bytes.unwrap_or(0));
        Ok(layout.strip)
    }
}

struct Layout<'a> {
    group: &'a Group,
    regions: &'a Regions,
    program: &'a Program,
    /// For each line in a ring, where column 0 would lie, in bytes from the start of a buffer.
    origins: IdVec<LineId, i64>,
    strip: Strip,
}

impl Layout<'_> {
    fn segment(
        &mut self,
        id: TaskId,
        task: &Task,
        tiling: &Tiling,
    ) -> Result<Segment, TensorError> {
        let (flow, program) = (&self.group.flow, self.program);
        let (columns, kernel) = (self.regions.computed[id].x, &self.group.kernels[id]);
        let lanes = columns.len() * flow.lanes_per_pixel(task);
        // Past a row that is read back lie rows that other threads are writing.
        let can_overread = || !task.inputs.iter().any(|own| flow.is_read_back(own.line));
        let padded_lanes = (kernel.as_ref().and_then(|kernel| kernel.step()))
            .filter(|&step| lanes < step && can_overread());
        let is_padded = padded_lanes.is_some();
        let (first_cursor, first_border) = (self.strip.cursors.len(), self.strip.borders.len());

        let overreads = is_padded || matches!(task.work, Work::ResampleX(_) | Work::ResampleY(..));
        for input in &task.inputs {
            let read = task.reads(input, Axis::X, columns, program);
            let outside = self.constant_row(input.line, input.border, read.len());
            // The spare buffer takes a copy of the plane's last rows, at the same alignment.
            let row_bytes = read.len() * flow.lines[input.line].pixel_bytes();
            let spare_bytes = overreads.then_some(row_bytes + 2 * OVERREAD_BYTES + VECTOR_BYTES);
            self.add_cursor(input.line, read, outside, spare_bytes);
        }
        let mut buffer_bytes = 0;
        for &line in &task.outputs {
            if task.root.is_none() {
                buffer_bytes = self.place_in_buffer(line, columns, buffer_bytes);
                self.add_borders(line);
            }
            self.add_cursor(
                line,
                columns,
                0,
                is_padded.then_some(MOST_ROWS_AT_ONCE * VECTOR_BYTES),
            );
        }

        let first = &flow.lines[task.outputs[0]];
        let result_bytes = self.regions.computed[id].y.len()
            * (first.size.width.of(program) * first.pixel_bytes());
        let first_scalar = id
            .index()
            .checked_sub(1)
            .map_or(0, |before| self.strip.segments.values()[before].scalars.end);
        Ok(Segment {
            columns,
            lanes,
            padded_lanes,
            bypasses_cache: tiling.overflows_cache
                && task.root.is_some()
                && result_bytes.saturating_mul(program.batch) >= LEAST_UNCACHED_BYTES
                && !task.outputs.iter().any(|&line| flow.is_read_back(line)),
            // An odd number of cache lines spreads the buffers over the cache's sets.
            buffer_bytes: buffer_bytes | if task.root.is_none() { VECTOR_BYTES } else { 0 },
            cursors: first_cursor..self.strip.cursors.len(),
            borders: first_border..self.strip.borders.len(),
            scalars: first_scalar..first_scalar + task.as_loop().map_or(0, |own| own.scalars.len()),
            routine: self.routine(task, columns)?,
        })
    }

    fn reserve(&mut self, bytes: usize) -> usize {
        let offset = self.strip.fixed_bytes;
        self.strip.fixed_bytes += bytes.next_multiple_of(VECTOR_BYTES);
        offset
    }

    /// Puts a line's row at `offset` in its task's buffers, with the first computed column aligned. Returns
    /// where it ends.
    fn place_in_buffer(&mut self, line: LineId, computed: Span, offset: usize) -> usize {
        let size = self.group.flow.lines[line].pixel_bytes();
        let all = self.regions.read[line].x.union(computed);
        let first = if computed.is_empty() { all } else { computed }.start;
        let start = offset + ((first - all.start) as usize * size).next_multiple_of(VECTOR_BYTES);
        self.origins[line] = start as i64 - first * size as i64;
        let end = start + Span::new(first, all.end).len() * size + OVERREAD_BYTES;
        end.next_multiple_of(VECTOR_BYTES)
    }

    fn in_buffer(&self, line: LineId, column: i64) -> usize {
        (self.origins[line] + column * self.group.flow.lines[line].pixel_bytes() as i64) as usize
    }

    fn add_cursor(
        &mut self,
        id: LineId,
        columns: Span,
        outside: usize,
        spare_bytes: Option<usize>,
    ) {
        let is_plane = matches!(self.group.flow.lines[id].store, Store::Plane(_));
        let cursor = CursorLayout {
            line: id,
            columns,
            in_buffer: self.in_buffer(id, columns.start),
            outside,
            spare: spare_bytes
                .filter(|_| is_plane)
                .map(|bytes| self.reserve(bytes)),
        };
        self.strip.cursors.push(cursor);
    }

    /// The offset of a row with `pixels` of a border's constant, or 0 if it has none.
    fn constant_row(&mut self, line: LineId, border: ReadBorder, pixels: usize) -> usize {
        let Line {
            element, channels, ..
        } = self.group.flow.lines[line];
        let value = match border.bound(self.program).fill(element) {
            // The line was converted for a resampling routine.
            Some(Scalar::Int(value)) if element.is_float() => Scalar::Float(value as f32),
            Some(value) => value,
            None => return 0,
        };
        let serves = |row: &&ConstantRow| {
            (row.element, row.value) == (element, value) && row.len >= pixels * channels
        };
        if let Some(row) = self.strip.constants.iter().find(serves) {
            return row.offset;
        }
        let len = pixels.max(self.regions.read[line].x.len()) * channels;
        let offset = self.reserve(len * element.size() + OVERREAD_BYTES);
        self.strip.constants.push(ConstantRow {
            offset,
            len,
            element,
            value,
        });
        offset
    }

    fn add_borders(&mut self, id: LineId) {
        let (line, read) = (&self.group.flow.lines[id], self.regions.read[id].x);
        let (border, width) = (side_border(line), line.size.width.of(self.program));
        let run = |layout: &Self, columns: Span, from, step: i64| BorderRun {
            to: layout.in_buffer(id, columns.start),
            from,
            step: step as isize * line.pixel_bytes() as isize,
            pixel_bytes: line.pixel_bytes(),
            pixels: columns.len(),
        };
        let sides = [Span::new(read.start, 0), Span::new(width as i64, read.end)];
        for side in sides.map(|side| side.intersect(read)) {
            if side.is_empty() {
                continue;
            }
            if border.is_filled() {
                let from = Origin::Constant(self.constant_row(id, border, side.len()));
                self.strip.borders.push(run(self, side, from, 1));
                continue;
            }
            for (columns, source, step) in border::repeats(border, side, width) {
                let from = Origin::Row(self.in_buffer(id, source));
                self.strip.borders.push(run(self, columns, from, step));
            }
        }
    }

    fn routine(&mut self, task: &Task, columns: Span) -> Result<Routine, TensorError> {
        let (program, isa) = (self.program, self.group.isa);
        Ok(match task.work {
            _ if columns.is_empty() => Routine::None,
            Work::ResampleX(taps) => {
                Routine::Columns(self.columns(task.inputs[0], taps, columns)?)
            }
            Work::Gather(plane, border, ref taps) => {
                Routine::Gather(Box::new(Gatherer::new(plane, border, taps, program, isa)))
            }
            Work::Transpose(plane, indices) => {
                let transposer = Transposer::new(plane, indices, program);
                let kept = self.reserve(transposer.kept_bytes(columns.len()));
                Routine::Transpose(transposer, kept)
            }
            _ => Routine::None,
        })
    }

    /// Finds or makes the table for resampling these columns.
    fn columns(
        &mut self,
        input: Input,
        taps: Option<(TapsId, Finish)>,
        columns: Span,
    ) -> Result<usize, TensorError> {
        let (line, program) = (&self.group.flow.lines[input.line], self.program);
        let (key, known) = (
            (input.x.map, taps, columns, line.element),
            &mut self.strip.columns,
        );
        if let Some(position) = known.iter().position(|(other, _)| *other == key) {
            return Ok(position);
        }
        // The task's pointer is at the leftmost column that it reads.
        let left = input.x.footprint(columns, program).start;
        let first = |x| (input.x.apply(x, program) - left) as u32;
        let sources = Sources {
            firsts: &columns.iter().map(first).collect::<Vec<_>>(),
            channels: line.channels,
            element: line.element,
        };
        let weighing = taps.map(|(taps, finish)| Weighing {
            table: &program.taps[taps],
            first: columns.start as usize,
            finish,
        });
        known.push((key, Columns::new(sources, weighing, self.group.isa)?));
        Ok(known.len() - 1)
    }
}
