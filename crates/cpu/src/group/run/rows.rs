//! Computes some rows of one task.
#![allow(unsafe_code)] // rows are raw pointers

use pixgraph_ir::{Axis, PlaneId};

use super::{Tile, cursor::Cursor};
use crate::{
    group::{
        bind::{MOST_ROWS_AT_ONCE, Routine, Segment},
        flow::{Input, Task, TaskId, Work},
    },
    lanes::{Call, VECTOR_BYTES},
    place::{Place, channels_with},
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

    /// Computes the first of these rows, as many as `pointers` has room for, and says how many.
    ///
    /// # Safety
    /// The cursors and the arena are set up for this tile. The rows are the task's own in this turn, and all
    /// earlier tasks have computed theirs. See also the top of [`run`](super).
    pub(super) unsafe fn compute(&self, rows: &[u32], pointers: &mut [*mut u8]) -> usize {
        let (program, inputs) = (self.tile.program, self.inputs.len());
        let taps = 1 + self.task.further_taps(Axis::Y, program);
        let per_row = inputs * taps + self.outputs.len();
        let is_one_row = self.is_one_long_row(rows);
        let most = rows.len().min(MOST_ROWS_AT_ONCE);
        let count = match most * per_row <= pointers.len() {
            _ if is_one_row => 1,
            true => most,
            false => pointers.len() / per_row,
        };
        let aimed = &rows[..count];
        // A row of this table has a pointer for each tap of each input, and then for each output.
        let table = &mut pointers[..count * per_row];
        // SAFETY: the caller's promises are passed on. A task that computes no columns requests no rows.
        unsafe {
            let mut aim = |cursor: &Cursor, further: usize, column: usize| {
                let places = (&mut table[column..], per_row);
                cursor.aim((aimed, further as i64), places, self.arena, program);
            };
            for (number, cursor) in self.outputs.iter().enumerate() {
                aim(cursor, 0, inputs * taps + number);
            }
            if self.segment.lanes > 0 {
                for (number, cursor) in self.inputs.iter().enumerate() {
                    (0..taps).for_each(|tap| aim(cursor, tap, number * taps + tap));
                }
                if is_one_row {
                    self.call_loop(table, self.segment.lanes * rows.len());
                    return rows.len();
                }
                self.work(aimed, table, per_row);
            }
            for run in &self.tile.strip.borders[self.segment.borders.clone()] {
                let outputs = table[inputs * taps..].iter().step_by(per_row);
                let buffers = outputs.map(|row| row.wrapping_sub(self.outputs[0].in_buffer));
                run.write(buffers, self.arena);
            }
        }
        count
    }

    /// Whether these rows can run as one long row: the task is a pointwise root loop, and no input or output
    /// has gaps between its rows.
    fn is_one_long_row(&self, rows: &[u32]) -> bool {
        let has_no_gaps = |cursor: &Cursor| {
            cursor.row_step == cursor.bytes as isize
                && (rows[rows.len() - 1] as usize) < cursor.height
        };
        (self.task.root.is_some() && self.task.as_loop().is_some() && self.segment.lanes > 0)
            && self.task.inputs.iter().all(Input::is_pointwise)
            && self.outputs.iter().chain(self.inputs).all(has_no_gaps)
            && (self.segment.padded_lanes)
                .is_none_or(|step| self.segment.lanes * rows.len() >= step)
    }

    /// Does the task's work on each row of a table of pointers. `numbers` are those rows.
    ///
    /// # Safety
    /// As for [`TaskInTile::compute`], which made the table.
    #[inline(always)]
    unsafe fn work(&self, numbers: &[u32], table: &mut [*mut u8], per_row: usize) {
        let (Tile { strip, program, .. }, isa) = (*self.tile, self.tile.group.isa);
        let (lanes, last) = (self.segment.lanes, per_row - 1);
        let source = || &self.tile.group.flow.lines[self.task.inputs[0].line];
        let place = |plane: PlaneId| self.tile.memory.place(plane, self.tile.picture);
        let rows = table.chunks_exact_mut(per_row);
        // SAFETY: the caller's promises are passed on. Each routine gets its rows as its `Work` says. A
        // padded row goes past its end by less than `OVERREAD_BYTES`, for which rings, tables and spare
        // buffers have room.
        unsafe {
            match (&self.task.work, &self.segment.routine) {
                (Work::Loop(_), _) => match self.segment.padded_lanes {
                    Some(padded) if self.task.root.is_some() => {
                        self.loop_through_spares(numbers, table, padded)
                    }
                    padded => self.call_loop(table, padded.unwrap_or(lanes)),
                },
                (Work::Copy, _) => {
                    let (size, input) = (source().element.size(), &self.inputs[0]);
                    match input.pixel_step == source().pixel_bytes() as isize
                        || source().channels > 1
                    {
                        true => rows.for_each(|p| copy_few(p[0], p[1], input.bytes)),
                        false => rows.for_each(|p| {
                            routines::copy_strided(p[0], input.pixel_step, p[1], size, lanes);
                        }),
                    }
                }
                (Work::Split(shuffle), _) => rows.for_each(|p| shuffle.run(p[0], &p[1..], lanes)),
                (Work::Join(shuffle), _) => {
                    rows.for_each(|p| shuffle.run(p[last], &p[..last], lanes))
                }
                (Work::Reorder(reorderer), _) => {
                    rows.for_each(|p| reorderer.run(p[0], p[1], lanes))
                }
                (_, &Routine::Columns(position)) => {
                    let has_slack = self.task.root.is_none();
                    strip.columns[position]
                        .1
                        .run(table.as_chunks().0, has_slack);
                }
                (&Work::ResampleY(taps, finish), _) => {
                    for (&y, p) in numbers.iter().zip(rows) {
                        let first = y as usize;
                        let table = &program.taps[taps];
                        let weighing = Weighing {
                            table,
                            first,
                            finish,
                        };
                        routines::weigh_rows(
                            isa,
                            &p[..last],
                            source().element,
                            weighing,
                            p[last],
                            lanes,
                        );
                    }
                }
                (&Work::Gather(plane, ..), Routine::Gather(gatherer)) => {
                    let second = channels_with(plane, program).nth(1).unwrap_or(plane);
                    let [first, second] = [plane, second].map(place);
                    let apart = second.start.addr().wrapping_sub(first.start.addr()) as isize;
                    rows.for_each(|p| gatherer.run(first, apart, p, lanes));
                }
                (&Work::Transpose(plane, _), Routine::Transpose(transposer, kept)) => {
                    let (plane, kept) = (place(plane), self.arena.add(*kept));
                    for (&y, p) in numbers.iter().zip(rows) {
                        transposer.run(plane, y as usize, self.segment.columns, p, kept);
                    }
                }
                (&Work::LookUp(plane), _) => {
                    let Place { start, column, .. } = place(plane);
                    rows.for_each(|p| {
                        routines::look_up(isa, start, column as usize, p[0], p[1], lanes)
                    });
                }
                (Work::ResampleX(_) | Work::Gather(..) | Work::Transpose(..), _) => {
                    unreachable!("the strip has made its routine")
                }
            }
        }
    }

    /// Calls the task's loop for each row of a table of pointers.
    ///
    /// # Safety
    /// As for [`TaskInTile::work`], and each row has room for so many lanes.
    #[inline(always)]
    unsafe fn call_loop(&self, table: &[*mut u8], lanes: usize) {
        let kernel = self.tile.group.kernels[self.id].as_ref();
        let call = Call {
            rows: table,
            scalars: &self.tile.binding.scalars[self.segment.scalars.clone()],
            frame: self.arena.wrapping_add(self.tile.strip.spill_offset),
        };
        // SAFETY: the caller's promises are passed on.
        unsafe {
            (kernel.expect("a loop has a kernel")).run(call, lanes, self.segment.bypasses_cache)
        };
    }

    /// The same for a root whose rows are padded. It writes each to a spare buffer, and copies what belongs.
    ///
    /// # Safety
    /// As for [`TaskInTile::work`].
    unsafe fn loop_through_spares(&self, numbers: &[u32], table: &mut [*mut u8], lanes: usize) {
        let (inputs, outputs) = (self.inputs.len(), self.outputs.len());
        let spare = |cursor: &Cursor, row: usize| {
            self.arena.wrapping_add(cursor.spare + row * VECTOR_BYTES)
        };
        for (number, row) in table.chunks_exact_mut(inputs + outputs).enumerate() {
            for (pointer, cursor) in row[inputs..].iter_mut().zip(self.outputs) {
                *pointer = spare(cursor, number);
            }
        }
        // SAFETY: a step of a loop stores one vector at most in each output, and there is a spare for each row.
        unsafe {
            self.call_loop(table, lanes);
            for cursor in self.outputs {
                for (row, &y) in numbers.iter().enumerate() {
                    copy_few(
                        spare(cursor, row),
                        cursor.row(y as usize, self.arena),
                        cursor.bytes,
                    );
                }
            }
        }
    }
}
