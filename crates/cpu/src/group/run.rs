//! Runs the tiles of a group.
//!
//! # Why the pointers are sound
//! A row in the run's memory is read only at the columns of a footprint that the builder found to be
//! inside it, and at rows that a border has resolved. Only a task that overreads goes further, and it
//! gets a copy of a row that ends too near the end of its memory. Gathers, transpositions and look-ups
//! find their own places in a whole plane, and say why those are inside. A row is written only within
//! the tile's own share, and only that tile reads it back.
//!
//! Every other read goes to a table or to a row buffer, which the strip's layout makes long enough for
//! the footprint and the routines' slack. A row keeps its buffer until its last reader, so no output
//! overlaps an input. A piece finds the buffers and the cursors as the one before left them only where this
//! thread has just run that one.
#![allow(unsafe_code)] // threads write apart parts of the same planes

use std::{
    cell::Cell,
    sync::atomic::{AtomicBool, Ordering},
};

use pixgraph_ir::{AlignedBytes, Budget, Id, Memory as _, Program, Stop, TensorError};

use super::{
    Group,
    ahead::Stretch,
    bands::{Command, OUTSIDE, Script},
    columns::Tables,
    flow::{Loop, Store, Work},
    pieces::Piece,
    strips::{Overread, Strip},
};
use crate::{
    Isa,
    elements::fill_elements,
    lanes::{self, Call, PREFETCH_STREAMS},
    memory::{Memory, Place},
    pool::{self, Pool},
    routines::{self, OVERREAD_BYTES, Weighing},
};

/// A thread's working memory. It grows to the largest tile that the thread has met.
#[derive(Default)]
struct Workspace {
    arena: AlignedBytes,
    /// The pointer to the arena that the cursors come from.
    start: *mut u8,
    cursors: Vec<Rows>,
    pointers: Vec<*mut u8>,
    /// For each task, where its whole planes lie.
    wholes: Vec<Option<[Place; 2]>>,
}

// A piece takes it out, since checking for an interrupt may start another run on this thread.
thread_local!(static WORKSPACE: Cell<Option<Box<Workspace>>> = const { Cell::new(None) });

/// A command is one row of one task, so this many are done in well under a second.
const COMMANDS_BETWEEN_CHECKS: usize = 128;

/// The rows that one pointer of a task moves between.
#[derive(Clone, Copy)]
struct Rows {
    first: *mut u8,
    step: isize,
    /// The bytes from one pixel to the next.
    column: isize,
    outside: *mut u8,
    /// How many bytes of a row are touched. Of a strided input, it is only a hint for prefetching.
    bytes: usize,
    /// Where their memory ends, if they are in the run's memory.
    end: usize,
}

impl Rows {
    #[inline(always)]
    fn at(self, source: u32) -> *mut u8 {
        match source {
            OUTSIDE => self.outside,
            _ => self.inside(source),
        }
    }

    #[inline(always)]
    fn inside(self, row: u32) -> *mut u8 {
        self.first.wrapping_offset(row as isize * self.step)
    }

    /// The pointer that a task gets for a row which it overreads. A row that has too little memory after it
    /// is copied first.
    ///
    /// # Safety
    /// `row` is one of these, and `overread` belongs to them.
    #[inline(always)]
    unsafe fn with_room_after(&self, row: *mut u8, overread: &Overread, arena: *mut u8) -> *mut u8 {
        if self.end.wrapping_sub(row.addr()) >= self.bytes + OVERREAD_BYTES {
            return row;
        }
        // SAFETY: the row has the bytes of its footprint, and the spare buffer has room for them.
        unsafe { arena.add(overread.spare).copy_from(row, self.bytes) };
        arena.wrapping_add(overread.spare)
    }
}

impl Group {
    pub(crate) fn run(
        &self,
        memory: &mut Memory<'_>,
        isa: Isa,
        pool: Option<&Pool>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let memory = &*memory;
        let program = memory.plan().program();
        let (strips, bands, pieces) = (self.strips.len(), self.bands.len(), self.bands[0].len());
        let starved = AtomicBool::new(false);
        let run_piece = |number: usize, follows: bool| {
            let (number, piece) = (number / pieces, number % pieces);
            let tile = Tile {
                group: self,
                strip: &self.strips[number % strips],
                picture: number / strips / bands,
                memory,
                program,
                isa,
                budget,
            };
            let (goes_on, piece) = (
                follows && piece > 0,
                &self.bands[number / strips % bands][piece],
            );
            // After a failure, the piece before may not have run.
            if !starved.load(Ordering::Relaxed) {
                let mut workspace = WORKSPACE.take().unwrap_or_default();
                if tile.run(piece, goes_on, &mut workspace).is_err() {
                    starved.store(true, Ordering::Relaxed);
                }
                WORKSPACE.set(Some(workspace));
            }
        };
        let all = program.batch * bands * strips * pieces;
        match pool.filter(|_| self.threaded) {
            Some(pool) => pool.for_each(all, budget, &run_piece),
            None => pool::alone(all, &run_piece),
        }
        match starved.into_inner() {
            true => Err(Stop::NoMemory(self.arena_bytes() as u64)),
            false => budget.check(),
        }
    }
}

struct Tile<'a> {
    group: &'a Group,
    strip: &'a Strip,
    picture: usize,
    memory: &'a Memory<'a>,
    program: &'a Program,
    isa: Isa,
    budget: &'a Budget,
}

impl Tile<'_> {
    fn run(
        &self,
        piece: &Piece,
        goes_on: bool,
        workspace: &mut Workspace,
    ) -> Result<(), TensorError> {
        if !goes_on {
            self.prepare(workspace)?;
            self.follow(&piece.catch_up, workspace);
        }
        self.follow(&piece.own, workspace);
        lanes::finish_stores();
        Ok(())
    }

    fn follow(&self, script: &Script, workspace: &mut Workspace) {
        let Script {
            commands,
            sources,
            ahead,
        } = script;
        let most_rows = self.group.rows_in_a_call;
        let has_gaps = |rows: &Rows| rows.step != rows.bytes as isize;
        if most_rows == 1 || workspace.cursors.iter().any(has_gaps) {
            return self.obey(commands, sources, ahead, 1, workspace);
        }
        // Every row has one command for each task, so those of one row can do the next ones too.
        // Such long calls need no prefetching.
        let tasks = self.group.flow.tasks.len();
        let rows = commands.len() / tasks;
        for row in (0..rows).step_by(most_rows) {
            let (own, sources) = (
                &commands[row * tasks..][..tasks],
                &sources[row * (sources.len() / rows)..],
            );
            self.obey(own, sources, &[], most_rows.min(rows - row), workspace);
        }
    }

    fn obey(
        &self,
        commands: &[Command],
        mut sources: &[u32],
        ahead: &[Stretch],
        rows_in_a_call: usize,
        workspace: &mut Workspace,
    ) {
        let Workspace {
            start,
            cursors,
            pointers,
            wholes,
            ..
        } = workspace;
        let arena = *start;
        let mut upcoming = ahead.iter();
        for (number, &command) in commands.iter().enumerate() {
            // Every later script then ends at its first command, so none reads the rows that are left out.
            if number % COMMANDS_BETWEEN_CHECKS == 0 && self.budget.check().is_err() {
                return;
            }
            let mut ahead = [(arena.cast_const(), 0); PREFETCH_STREAMS];
            for (stream, stretch) in ahead[..command.prefetches.into()]
                .iter_mut()
                .zip(&mut upcoming)
            {
                let rows = &cursors[stretch.cursor as usize];
                let start = rows.at(stretch.y).wrapping_add(stretch.start(rows.bytes));
                *stream = (start, stretch.step.into());
            }
            let (task, part) = (
                &self.group.flow.tasks[command.task],
                &self.strip.tasks[command.task],
            );
            let (inputs, all) = (task.inputs.len(), task.inputs.len() + task.outputs.len());
            let (cursors, pointers) = (&cursors[part.first_cursor..][..all], &mut pointers[..all]);
            let (own, rest) = sources.split_at(inputs);
            sources = rest;
            let mut each = pointers.iter_mut().zip(cursors);
            for (&source, (pointer, rows)) in own.iter().zip(&mut each) {
                *pointer = rows.at(source);
            }
            each.for_each(|(pointer, rows)| *pointer = rows.inside(command.target));
            // SAFETY: see the top of this file.
            unsafe {
                for overread in &part.overreads {
                    let number = overread.input;
                    pointers[number] =
                        cursors[number].with_room_after(pointers[number], overread, arena);
                }
                match &task.work {
                    _ if part.lanes == 0 => {}
                    Work::Loop(Loop {
                        kernel, scalars, ..
                    }) => {
                        let (kernel, picks) = part.tables.for_loop(kernel);
                        let call = Call {
                            rows: pointers,
                            scalars,
                            picks,
                            window_lead: isize::from(command.lead_rows)
                                .wrapping_mul(cursors[0].step),
                            frame: arena.add(self.strip.frame),
                        };
                        kernel.run(
                            call,
                            part.lanes * rows_in_a_call,
                            ahead,
                            task.bypasses_cache,
                        );
                    }
                    _ => self.routine(
                        command,
                        &cursors[0],
                        &wholes[command.task.index()],
                        pointers,
                        arena,
                    ),
                }
                for patch in &part.patches {
                    patch.apply(&pointers[inputs..], arena);
                }
            }
        }
    }

    /// Writes the constant rows and aims the cursors.
    fn prepare(&self, workspace: &mut Workspace) -> Result<(), TensorError> {
        let strip = self.strip;
        if workspace.arena.bytes().len() < strip.arena_bytes {
            workspace.arena = AlignedBytes::zeroed(self.group.arena_bytes())?;
        }
        let bytes = workspace.arena.bytes_mut();
        for row in &strip.constants {
            fill_elements(
                &mut bytes[row.start..][..row.len * row.element.size()],
                row.element,
                row.value,
            );
        }
        strip
            .cleared
            .iter()
            .for_each(|&word| bytes[word..][..8].fill(0));
        let arena = bytes.as_mut_ptr();
        workspace.cursors.clear();
        workspace.cursors.extend(strip.cursors.iter().map(|cursor| {
            let (line, column) = (&self.group.flow.lines[cursor.line], cursor.column as isize);
            let size = line.pixel_bytes() as isize;
            let (mut pixel_bytes, mut end) = (size, 0);
            let (first, step) = match &line.store {
                Store::Buffered { .. } => (
                    arena.wrapping_add(cursor.buffer.0),
                    cursor.buffer.1 as isize,
                ),
                Store::Table(table) => {
                    let start = table.bytes().as_ptr().cast_mut();
                    (
                        start.wrapping_offset(column * size),
                        line.extent.width as isize * size,
                    )
                }
                Store::Plane(plane) => {
                    let place = self.memory.place(*plane, self.picture);
                    (pixel_bytes, end) = (place.column, self.memory.end(*plane));
                    (
                        place.start.wrapping_offset(column * place.column),
                        place.row,
                    )
                }
            };
            let outside = arena.wrapping_add(cursor.outside);
            Rows {
                first,
                step,
                outside,
                column: pixel_bytes,
                bytes: cursor.columns * pixel_bytes.max(0) as usize,
                end,
            }
        }));
        workspace.pointers.resize(strip.cursors.len(), arena);
        let place = |plane| self.memory.place(plane, self.picture);
        let tasks = self.group.flow.tasks.values().iter();
        workspace.wholes.clear();
        (workspace.wholes).extend(tasks.map(|task| Some(task.work.whole_planes()?.map(place))));
        workspace.start = arena;
        Ok(())
    }

    /// # Safety
    /// `rows` are the pointers of this command, `first` is the cursor of the first, and `whole` and `arena`
    /// are as `prepare` left them.
    #[inline(never)]
    unsafe fn routine(
        &self,
        command: Command,
        first: &Rows,
        whole: &Option<[Place; 2]>,
        rows: &[*mut u8],
        arena: *mut u8,
    ) {
        let (task, part) = (
            &self.group.flow.tasks[command.task],
            &self.strip.tasks[command.task],
        );
        let whole = || whole.expect("this task reads a whole plane");
        let (pixels, last) = (part.lanes, rows.len() - 1);
        let source = || &self.group.flow.lines[task.inputs[0].line];
        // SAFETY: see the top of this file. Each routine gets its rows in the order of its `Work`.
        unsafe {
            match &task.work {
                Work::Loop(..) => unreachable!("a loop is no routine"),
                Work::Copy => {
                    let size = source().element.size();
                    let step = match source().channels {
                        1 => first.column,
                        _ => size as isize,
                    };
                    routines::copy_strided(rows[0], step, rows[1], size, pixels);
                }
                Work::Split(shuffle) => shuffle.run(rows[0], &rows[1..], pixels),
                Work::Join(shuffle) => shuffle.run(rows[last], &rows[..last], pixels),
                Work::Reorder(reorderer) => reorderer.run(rows[0], rows[1], pixels),
                Work::ResampleX(_) => {
                    let Tables::Columns(columns) = &part.tables else {
                        unreachable!("the strip has laid them out")
                    };
                    columns.run(rows[0], rows[1], task.region.is_none());
                }
                &Work::ResampleY(taps, finish) => {
                    let (table, first) = (&self.program.taps[taps], command.y as usize);
                    let weighing = Weighing {
                        table,
                        first,
                        finish,
                    };
                    routines::weigh_rows(
                        self.isa,
                        &rows[..last],
                        source().element,
                        weighing,
                        rows[last],
                        pixels,
                    );
                }
                Work::Gather(_, gatherer) => {
                    let [first, second] = whole();
                    let apart = second.start.addr().wrapping_sub(first.start.addr()) as isize;
                    gatherer.run(first, apart, rows, pixels);
                }
                Work::Transpose(_, transposer) => {
                    transposer.run(
                        whole()[0],
                        command.y as usize,
                        part.span,
                        rows,
                        arena.add(part.kept),
                    );
                }
                Work::LookUp(_) => {
                    let [table, _] = whole();
                    routines::look_up(
                        self.isa,
                        table.start,
                        table.column as usize,
                        rows[0],
                        rows[1],
                        pixels,
                    );
                }
            }
        }
    }
}
