//! Computes some rows of one task.
#![allow(unsafe_code)] // rows are raw pointers

use pixgraph_ir::{Axis, PlaneId, Span};

use super::{Tile, cursor::Cursor};
use crate::{
    group::{
        bind::{Routine, Segment},
        flow::{Input, Task, TaskId, Work},
    },
    lanes::{Call, Kernel},
    memory::{Place, channels_with},
    routines::{self, Weighing, copy_few},
};

/// One task in one tile.
pub(super) struct TaskInTile<'a> {
    tile: &'a Tile<'a>,
    id: TaskId,
    task: &'a Task,
    segment: &'a Segment,
    inputs: &'a [Cursor],
    outputs: &'a [Cursor],
    arena: *mut u8,
}

impl<'a> TaskInTile<'a> {
    #[inline(always)]
    pub(super) fn new(
        tile: &'a Tile<'a>,
        id: TaskId,
        cursors: &'a [Cursor],
        arena: *mut u8,
    ) -> Self {
        let (task, segment) = (&tile.group.flow.tasks[id], &tile.strip.segments[id]);
        let (inputs, outputs) = cursors[segment.cursors.clone()].split_at(task.inputs.len());
        Self {
            tile,
            id,
            task,
            segment,
            inputs,
            outputs,
            arena,
        }
    }

    /// `pointers` has room for those of any task.
    ///
    /// # Safety
    /// The cursors and the arena are set up for this tile. The rows are the task's own in this turn, and all
    /// earlier tasks have computed theirs. See also the top of [`run`](super).
    #[inline]
    pub(super) unsafe fn compute(&self, rows: Span, pointers: &mut [*mut u8]) {
        let (Tile { strip, program, .. }, isa) = (*self.tile, self.tile.group.isa);
        let (lanes, last) = (self.segment.lanes, self.inputs.len());
        let source = || &self.tile.group.flow.lines[self.task.inputs[0].line];
        // SAFETY: the caller's promises are passed on. Each routine gets its rows as its `Work` says.
        unsafe {
            match (&self.task.work, &self.segment.routine) {
                _ if lanes == 0 => {}
                (Work::Loop(_), _) => {
                    let kernel = self.tile.group.kernels[self.id].as_ref();
                    self.run_loop(kernel.expect("a loop has a kernel"), rows, pointers);
                }
                (Work::Copy, _) => {
                    let size = source().element.size();
                    let step = match source().channels {
                        1 => self.inputs[0].pixel_step,
                        _ => size as isize,
                    };
                    self.each_row(rows, pointers, |_, p| {
                        routines::copy_strided(p[0], step, p[1], size, lanes);
                    });
                }
                (Work::Split(shuffle), _) => {
                    self.each_row(rows, pointers, |_, p| shuffle.run(p[0], &p[1..], lanes));
                }
                (Work::Join(shuffle), _) => {
                    self.each_row(rows, pointers, |_, p| {
                        shuffle.run(p[last], &p[..last], lanes)
                    });
                }
                (Work::Reorder(reorderer), _) => {
                    self.each_row(rows, pointers, |_, p| reorderer.run(p[0], p[1], lanes));
                }
                (_, &Routine::Columns(position)) => {
                    let (columns, has_slack) =
                        (&strip.columns[position].1, self.task.root.is_none());
                    self.each_row(rows, pointers, |_, p| columns.run(p[0], p[1], has_slack));
                }
                (&Work::ResampleY(taps, finish), _) => {
                    let (table, element) = (&program.taps[taps], source().element);
                    let taps = &mut pointers[..1 + self.task.further_taps(Axis::Y, program)];
                    for y in rows.iter() {
                        let top = self.inputs[0].source_row(y, program);
                        for (row, tap) in (top..).zip(&mut *taps) {
                            *tap = self.inputs[0].input(row, self.arena);
                        }
                        let weighing = Weighing {
                            table,
                            first: y as usize,
                            finish,
                        };
                        let to = self.outputs[0].row(y as usize, self.arena);
                        routines::weigh_rows(isa, taps, element, weighing, to, lanes);
                    }
                }
                (&Work::Gather(plane, ..), Routine::Gather(gatherer)) => {
                    let second = channels_with(plane, program).nth(1).unwrap_or(plane);
                    let [first, second] = [plane, second].map(|plane| self.place(plane));
                    let apart = second.start.addr().wrapping_sub(first.start.addr()) as isize;
                    self.each_row(rows, pointers, |_, p| gatherer.run(first, apart, p, lanes));
                }
                (&Work::Transpose(plane, _), Routine::Transpose(transposer, kept)) => {
                    let (plane, kept) = (self.place(plane), self.arena.add(*kept));
                    self.each_row(rows, pointers, |y, p| {
                        transposer.run(plane, y, self.segment.columns, p, kept);
                    });
                }
                (&Work::LookUp(plane), _) => {
                    let Place { start, column, .. } = self.place(plane);
                    self.each_row(rows, pointers, |_, p| {
                        routines::look_up(isa, start, column as usize, p[0], p[1], lanes);
                    });
                }
                (Work::ResampleX(_) | Work::Gather(..) | Work::Transpose(..), _) => {
                    unreachable!("the strip has made its routine")
                }
            }
            for run in &strip.borders[self.segment.borders.clone()] {
                for y in rows.iter() {
                    run.write(self.outputs[0].buffer(y as usize, self.arena), self.arena);
                }
            }
        }
    }

    fn place(&self, plane: PlaneId) -> Place {
        self.tile.memory.place(plane, self.tile.picture)
    }

    /// Calls `work` for each row, with a pointer for each input and then each output.
    ///
    /// # Safety
    /// As for [`TaskInTile::compute`].
    #[inline(always)]
    unsafe fn each_row(
        &self,
        rows: Span,
        pointers: &mut [*mut u8],
        mut work: impl FnMut(usize, &mut [*mut u8]),
    ) {
        let pointers = &mut pointers[..self.inputs.len() + self.outputs.len()];
        for y in rows.iter() {
            let (from, to) = pointers.split_at_mut(self.inputs.len());
            // SAFETY: these are the rows that were requested for `y`.
            unsafe {
                for (pointer, cursor) in from.iter_mut().zip(self.inputs) {
                    *pointer = cursor.input(cursor.source_row(y, self.tile.program), self.arena);
                }
                for (pointer, cursor) in to.iter_mut().zip(self.outputs) {
                    *pointer = cursor.row(y as usize, self.arena);
                }
            }
            work(y as usize, pointers);
        }
    }

    /// # Safety
    /// As for [`TaskInTile::compute`].
    #[inline(always)]
    unsafe fn run_loop(&self, kernel: &Kernel, rows: Span, pointers: &mut [*mut u8]) {
        let (segment, first_output) = (self.segment, self.inputs.len());
        let scalars = &self.tile.binding.scalars[segment.scalars.clone()];
        let frame = self.arena.wrapping_add(self.tile.strip.frame);
        // SAFETY: the caller's promises are passed on. A padded row goes past its end by less than
        // `OVERREAD_BYTES`, for which rings, tables and spare buffers have room.
        unsafe {
            let run = |rows: &[*mut u8], lanes| {
                let call = Call {
                    rows,
                    scalars,
                    frame,
                };
                kernel.run(call, lanes, segment.bypasses_cache);
            };
            match segment.padded_lanes {
                _ if rows.len() > 1 && self.is_one_long_row(rows) => {
                    let cursors = self.inputs.iter().chain(self.outputs);
                    for (pointer, cursor) in pointers.iter_mut().zip(cursors) {
                        *pointer = cursor.row(rows.start as usize, self.arena);
                    }
                    let pointers = &pointers[..first_output + self.outputs.len()];
                    run(pointers, segment.lanes * rows.len());
                }
                Some(lanes) if self.task.root.is_some() => self.each_row(rows, pointers, |y, p| {
                    for (pointer, cursor) in p[first_output..].iter_mut().zip(self.outputs) {
                        *pointer = self.arena.add(cursor.spare);
                    }
                    run(p, lanes);
                    for (&spare, cursor) in p[first_output..].iter().zip(self.outputs) {
                        copy_few(spare, cursor.row(y, self.arena), cursor.bytes);
                    }
                }),
                padded => self.each_row(rows, pointers, |_, p| {
                    run(p, padded.unwrap_or(segment.lanes));
                }),
            }
        }
    }

    /// Whether each pixel reads only its own place, and all these rows lie end to end.
    fn is_one_long_row(&self, rows: Span) -> bool {
        let has_no_gaps = |cursor: &Cursor| {
            cursor.row_step == cursor.bytes as isize && rows.end as usize <= cursor.height
        };
        self.outputs.iter().chain(self.inputs).all(has_no_gaps)
            && self.task.inputs.iter().all(Input::is_pointwise)
    }
}
