//! Runs the tiles of a group.
//!
//! A tile goes down its band in turns of a few rows. Each turn has two passes:
//!
//! 1. From the roots backwards, each task requests the rows that it will read from the [`ring`]s before it.
//! 2. From the first task forwards, each computes those of its [`rows`] that its ring does not hold yet.
//!
//! # Why the pointers are sound
//! A plane is read only at columns that a guard has shown to be inside it, and at rows that a border has
//! resolved. A task that reads past the end of its rows stays within the plane's memory, or else reads a
//! copy. Gathers, transpositions and look-ups find their own places, and say why those are inside. A root
//! writes only its tile's share of a plane, and only that tile reads it back.
//!
//! Everything else lies in a table or in the arena, with room for its border and for reads past its end. A
//! row keeps its buffer in every turn that requests it, so no output overlaps an input.
#![allow(unsafe_code)] // threads write different parts of the same planes

mod cursor;
mod ring;
mod rows;

use std::{
    cell::Cell,
    sync::{
        Mutex,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
};

use cursor::Cursor;
use pixgraph_ir::{Axis, Budget, Id, Memory as _, Program, Span, Stop, TensorError};
use ring::{Arena, Ring};
use rows::TaskInTile;

use super::{
    Binding, Group,
    bind::{Routine, Strip, share},
    flow::{Input, LineId, Store},
};
use crate::{
    elements::fill_elements,
    kernel::finish_stores,
    memory::{Memory, no_memory},
    pool::{self, Pool},
};

/// So many rows of one task take well under a second.
const ROWS_BETWEEN_CHECKS: usize = 128;

/// The pointers of this many rows, inputs and outputs are worked out in one go.
const POINTERS_AT_ONCE: usize = 256;

/// What a thread keeps from tile to tile, so that a warm run allocates nothing.
#[derive(Default)]
struct TileWorkspace {
    arena: Arena,
    /// One for each task.
    rings: Vec<Ring>,
    cursors: Vec<Cursor>,
    pointers: Vec<*mut u8>,
    rows_since_check: usize,
}

// A tile takes it out, since checking for an interrupt may start another run on this thread.
thread_local!(static WORKSPACE: Cell<Option<Box<TileWorkspace>>> = const { Cell::new(None) });

impl Group {
    pub(crate) fn run(
        &self,
        binding: &Binding,
        memory: &mut Memory<'_>,
        pool: Option<&Pool>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (memory, tiling) = (&*memory, &binding.tiling);
        let program = memory.plan().program();
        let (has_failed, failure) = (AtomicBool::new(false), Mutex::new(Ok(())));
        let run_tile = |number: usize, follows: bool| {
            let (band, strip_in_batch) = (number % tiling.bands, number / tiling.bands);
            let tile = Tile {
                group: self,
                binding,
                strip: &binding.strips[strip_in_batch % tiling.strips],
                picture: strip_in_batch / tiling.strips,
                memory,
                program,
                budget,
            };
            if has_failed.load(Relaxed) {
                return;
            }
            let mut workspace = WORKSPACE.take().unwrap_or_default();
            // If this thread has just done the band above, its rings hold the halo already.
            let ran = match follows && band > 0 {
                true => Ok(()),
                false => tile.start(&mut workspace).map_err(no_memory),
            };
            if let Err(stop) = ran.and_then(|()| tile.run(band, &mut workspace)) {
                has_failed.store(true, Relaxed);
                *failure.lock().expect("nothing panics under this lock") = Err(stop);
            }
            finish_stores();
            WORKSPACE.set(Some(workspace));
        };
        let tiles = memory.pictures() * tiling.strips * tiling.bands;
        match pool.filter(|_| memory.pictures() >= tiling.least_shared_pictures) {
            Some(pool) => pool.for_each(tiles, budget, &run_tile),
            None => pool::alone(tiles, &run_tile),
        }
        failure
            .into_inner()
            .expect("nothing panics under this lock")?;
        budget.check()
    }
}

/// One strip of one picture, whose bands are its tiles.
#[derive(Clone, Copy)]
struct Tile<'a> {
    group: &'a Group,
    binding: &'a Binding,
    strip: &'a Strip,
    picture: usize,
    memory: &'a Memory<'a>,
    program: &'a Program,
    budget: &'a Budget,
}

impl Tile<'_> {
    /// Empties the rings, writes the constant rows, and aims the cursors.
    fn start(&self, workspace: &mut TileWorkspace) -> Result<(), TensorError> {
        let TileWorkspace {
            arena,
            rings,
            cursors,
            pointers,
            ..
        } = workspace;
        let flow = &self.group.flow;
        arena.used_bytes = 0;
        arena.take(self.strip.fixed_bytes)?;
        let bytes = arena.memory.bytes_mut();
        for row in &self.strip.constants {
            let elements = &mut bytes[row.offset..][..row.len * row.element.size()];
            fill_elements(elements, row.element, row.value);
        }
        rings.resize_with(rings.len().max(flow.tasks.len()), Ring::default);
        let mut most_pointers = 0;
        for ((id, task), ring) in flow.tasks.iter().zip(&mut *rings) {
            ring.reset(task.root.map_or(task.size.height.of(self.program), |_| 0))?;
            let pointers =
                task.inputs.len() + task.outputs.len() + task.further_taps(Axis::Y, self.program);
            most_pointers = most_pointers.max(pointers);
            if let Routine::Transpose(_, kept) = self.strip.segments[id].routine {
                bytes[kept..][..size_of::<usize>()].fill(0);
            }
        }
        let arena = bytes.as_mut_ptr();
        cursors.clear();
        cursors.extend((self.strip.cursors.iter()).map(|layout| Cursor::new(layout, self, rings)));
        for (id, task) in flow.tasks.iter() {
            for (input, position) in task
                .inputs
                .iter()
                .zip(self.strip.segments[id].cursors.clone())
            {
                cursors[position].read_for(input, flow, self.program);
                if self.strip.cursors[position].spare.is_some()
                    && let Store::Plane(plane) = flow.lines[input.line].store
                {
                    // SAFETY: it has a spare buffer, which a line that is read back never gets.
                    unsafe { cursors[position].make_room_after(self.memory.end(plane), arena) };
                }
            }
        }
        pointers.resize(
            pointers.len().max(most_pointers).max(POINTERS_AT_ONCE),
            arena,
        );
        Ok(())
    }

    fn table(&self, line: LineId) -> *mut u8 {
        let found = self.binding.tables.iter().find(|(own, _)| *own == line);
        found
            .expect("each table is bound")
            .1
            .bytes()
            .as_ptr()
            .cast_mut()
    }

    fn run(&self, band: usize, workspace: &mut TileWorkspace) -> Result<(), Stop> {
        let (tasks, tiling) = (&self.group.flow.tasks, &self.binding.tiling);
        let roots = || {
            tasks
                .iter()
                .filter(|(_, task)| task.root.is_some())
                .map(|(id, _)| id)
        };
        let rows_of = |root| share(self.binding.rows[root], band, tiling.bands, 1);
        let tallest = roots().map(|root| rows_of(root).len()).max().unwrap_or(0);
        // Roots advance side by side, each at its own rate, so that the rows that they share live briefly.
        for done in (0..tallest).step_by(tiling.turn_rows) {
            for root in roots() {
                let own = rows_of(root);
                let after = |rows: usize| match own.len() == tallest {
                    true => own.start + rows as i64,
                    false => own.start + (rows * own.len() / tallest) as i64,
                };
                let rows = after(done) as u32..after(tallest.min(done + tiling.turn_rows)) as u32;
                workspace.rings[root.index()].missing.extend(rows);
            }
            self.request_rows(workspace).map_err(no_memory)?;
            self.compute_rows(workspace)?;
        }
        Ok(())
    }

    /// The backward pass of a turn.
    fn request_rows(&self, workspace: &mut TileWorkspace) -> Result<(), TensorError> {
        let (tasks, program) = (&self.group.flow.tasks, self.program);
        for (id, task) in tasks.iter().rev() {
            let (makers, own) = workspace.rings.split_at_mut(id.index());
            let (own, segment) = (&mut own[0], &self.strip.segments[id]);
            if task.root.is_none() {
                own.assign(segment.buffer_bytes, &mut workspace.arena)?;
            }
            for window in self.group.windows[id].iter().filter(|_| segment.lanes > 0) {
                let maker = &mut makers[window.maker.index()];
                let (
                    Input {
                        y: index, border, ..
                    },
                    [_, origin],
                ) = (window.first, window.first.origin(program));
                let height = window.first.height(&self.group.flow).of(program);
                let len = (window.rows + task.further_taps(Axis::Y, program)) as i64;
                let mut request = |rows: Span| {
                    let shifted = |row: i64| (row + origin) as usize;
                    let above = rows.start..rows.end.min(0);
                    let below = rows.start.max(height as i64)..rows.end;
                    let repeated = |y| Some(shifted(border.resolve(y, height)? as i64));
                    (above.filter_map(repeated)).for_each(|row| maker.request(row..row + 1));
                    let inside = rows.intersect(Span::of(height));
                    if !inside.is_empty() {
                        maker.request(shifted(inside.start)..shifted(inside.end));
                    }
                    (below.filter_map(repeated)).for_each(|row| maker.request(row..row + 1));
                };
                // Windows that move down with no gap are requested as one.
                let mut rows = Span::default();
                for &y in &own.missing {
                    let top = index.apply(y.into(), program);
                    if rows.is_empty() || !(rows.start..=rows.end).contains(&top) {
                        request(rows);
                        rows = Span::new(top, top);
                    }
                    rows.end = rows.end.max(top + len);
                }
                request(rows);
            }
        }
        Ok(())
    }

    /// The forward pass of a turn.
    fn compute_rows(&self, workspace: &mut TileWorkspace) -> Result<(), Stop> {
        let arena = workspace.arena.memory.bytes_mut().as_mut_ptr();
        for (id, ring) in self.group.flow.tasks.ids().zip(&mut workspace.rings) {
            let task = TaskInTile::new(self, id, &workspace.cursors, arena);
            let mut rows = &ring.missing[..];
            while !rows.is_empty() {
                // SAFETY: `start` has set up the tile, and the tasks run in their order.
                let count = unsafe { task.compute(rows, &mut workspace.pointers) };
                rows = &rows[count..];
                workspace.rows_since_check += count;
                if workspace.rows_since_check >= ROWS_BETWEEN_CHECKS {
                    workspace.rows_since_check = 0;
                    self.budget.check()?;
                }
            }
            ring.missing.clear();
        }
        Ok(())
    }
}
