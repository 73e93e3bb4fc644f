//! Turns a row number into the pointer that a task is given.
#![allow(unsafe_code)] // rows are raw pointers

use std::ptr;

use pixgraph_ir::{Axis, Border, Index, Map, Program};

use super::{
    Tile,
    ring::{Entry, Ring, offset_of},
};
use crate::{
    group::{
        bind::CursorLayout,
        flow::{Flow, Input, Store},
    },
    lanes::VECTOR_BYTES,
    routines::OVERREAD_BYTES,
};

/// The rows of one input or output of a task, in one tile.
#[derive(Clone, Copy)]
pub(super) struct Cursor {
    /// The entries of the line's ring, or null if it lies in a plane or a table.
    ring: *const Entry,
    /// For a ring, the bytes from the start of a buffer to the cursor's first column.
    pub in_buffer: usize,
    /// For a plane or a table: row 0, and the bytes to the next row and the next pixel.
    first: *mut u8,
    pub row_step: isize,
    pub pixel_step: isize,
    /// The bytes that the task touches in each row.
    pub bytes: usize,
    pub height: usize,
    /// The row that is read for each of the task's own.
    index: Index,
    /// That index as a factor and an offset, if it has this form.
    linear: Option<(i64, i64)>,
    border: Border<()>,
    /// The offsets of [`CursorLayout::outside`] and [`CursorLayout::spare`].
    outside: usize,
    pub spare: usize,
    /// Rows from this address on end too near the end of their memory, and are read from `spare`.
    tail: usize,
}

impl Cursor {
    pub(super) fn new(layout: &CursorLayout, tile: &Tile<'_>, rings: &[Ring]) -> Self {
        let line = &tile.group.flow.lines[layout.line];
        let size = line.pixel_bytes() as isize;
        let (ring, start, row_step, pixel_step) = match line.store {
            Store::Ring { maker, .. } => {
                let ring = &rings[pixgraph_ir::Id::index(maker)];
                (ring.entries.as_ptr(), ptr::null_mut(), 0, size)
            }
            Store::Table(axis, _) => {
                let row_step = if axis == Axis::X { 0 } else { size };
                (ptr::null(), tile.table(layout.line), row_step, size)
            }
            Store::Plane(plane) => {
                let place = tile.memory.place(plane, tile.picture);
                (ptr::null(), place.start, place.row, place.column)
            }
            Store::Nowhere => unreachable!("no task reads a line that was dropped"),
        };
        Self {
            ring,
            in_buffer: layout.in_buffer,
            first: start.wrapping_offset(layout.columns.start as isize * pixel_step),
            row_step,
            pixel_step,
            bytes: layout.columns.len() * size as usize,
            height: line.size.height.of(tile.program),
            index: Index::SAME,
            linear: Some((1, 0)),
            border: Border::Inside,
            outside: layout.outside,
            spare: layout.spare.unwrap_or(0),
            tail: usize::MAX,
        }
    }

    /// Makes it the cursor of an input.
    pub(super) fn read_for(&mut self, input: &Input, flow: &Flow, program: &Program) {
        let (index, [_, top]) = (input.y, input.origin(program));
        (self.index, self.border) = (index, input.border.map(drop));
        self.height = input.height(flow).of(program);
        match self.is_in_ring() {
            true => self.ring = self.ring.wrapping_add(top as usize),
            false => self.first = self.first.wrapping_offset(top as isize * self.row_step),
        }
        self.linear = match index.map {
            Map::Scaled { times, over: 1 } => Some((times.into(), index.offset.into())),
            Map::Shifted { reversed, .. } => {
                Some((if reversed { -1 } else { 1 }, index.apply(0, program)))
            }
            Map::Scaled { .. } | Map::Table(_) => None,
        };
    }

    /// For a task that reads up to [`OVERREAD_BYTES`] past each row: copies the last rows of the plane's
    /// memory, which ends at `end`, to the spare buffer, if they have less than that after them.
    ///
    /// # Safety
    /// The cursor has a spare buffer in `arena`, and the current step does not write that memory.
    pub(super) unsafe fn make_room_after(&mut self, end: usize, arena: *mut u8) {
        let last = (self.first).wrapping_offset((self.height as isize - 1) * self.row_step);
        let too_near = (end + 1).saturating_sub(self.bytes + OVERREAD_BYTES);
        if self.bytes > 0 && self.first.max(last).addr() >= too_near {
            self.tail = too_near.max(self.first.min(last).addr());
            self.spare += self.tail % VECTOR_BYTES;
            // SAFETY: the tail starts within the plane's rows, and the spare buffer is laid out for it.
            unsafe {
                (arena.add(self.spare)).copy_from(self.first.with_addr(self.tail), end - self.tail)
            };
        }
    }

    fn is_in_ring(&self) -> bool {
        !self.ring.is_null()
    }

    /// Fills one column of a table of `pointers`, whose entries lie `apart`. Each of the task's `rows` gets the
    /// pointer to the row that it reads, or to the one `further` below that for a filter's later taps.
    ///
    /// # Safety
    /// If the line is in a ring, those rows were requested in this turn.
    #[inline(always)]
    pub(super) unsafe fn aim(
        &self,
        (rows, further): (&[u32], i64),
        (pointers, apart): (&mut [*mut u8], usize),
        arena: *mut u8,
        program: &Program,
    ) {
        assert!(pointers.len() > (rows.len() - 1) * apart);
        let places = (0..).map(|n| pointers.as_mut_ptr().wrapping_add(n * apart));
        let each = rows.iter().map(|&y| i64::from(y)).zip(places);
        // A copy stays in registers, though pointers are written.
        let own = *self;
        // SAFETY: there is a place for each row, and `row` is called only for rows inside. The caller vouches
        // for the rest.
        unsafe {
            let pointer = |row: i64| {
                let inside =
                    ((row as u64) < own.height as u64).then(|| own.row(row as usize, arena));
                let plain = inside.filter(|pointer| pointer.addr() < own.tail);
                plain.unwrap_or_else(|| self.near_an_end(row, arena))
            };
            match own.linear {
                Some((factor, offset)) => {
                    each.for_each(|(y, to)| to.write(pointer(y * factor + offset + further)))
                }
                None => each
                    .for_each(|(y, to)| to.write(pointer(own.index.apply(y, program) + further))),
            }
        }
    }

    /// A row of an input that may lie outside the image, or in the tail of its memory.
    ///
    /// # Safety
    /// As for [`Cursor::aim`].
    #[cold]
    unsafe fn near_an_end(&self, row: i64, arena: *mut u8) -> *mut u8 {
        let Some(row) = self.border.resolve(row, self.height) else {
            return arena.wrapping_add(self.outside);
        };
        // SAFETY: the border has brought it inside.
        let pointer = unsafe { self.row(row, arena) };
        match pointer.addr().checked_sub(self.tail) {
            Some(within) => arena.wrapping_add(self.spare + within),
            None => pointer,
        }
    }

    /// # Safety
    /// `row` is below the height. If the line is in a ring, the row was requested in this turn.
    #[inline(always)]
    pub(super) unsafe fn row(&self, row: usize, arena: *mut u8) -> *mut u8 {
        match self.is_in_ring() {
            true => {
                // SAFETY: a ring has an entry for every row, and keeps them in one place for the whole tile.
                let entry = unsafe { self.ring.add(row).read() };
                arena.wrapping_add(offset_of(entry).wrapping_add(self.in_buffer))
            }
            false => self.first.wrapping_offset(row as isize * self.row_step),
        }
    }
}
