//! Writes the border to the left and right of a row in its ring buffer.
#![allow(unsafe_code)] // rows are raw pointers

use pixgraph_ir::{ReadBorder, Span};

use crate::routines::copy_few;

/// Neighbouring border pixels whose sources lie an equal step apart.
pub(in crate::group) struct BorderRun {
    /// In bytes from the start of the row's buffer.
    pub(super) to: usize,
    pub(super) from: Origin,
    /// The bytes from the source of one pixel to that of the next.
    pub(super) step: isize,
    pub(super) pixel_bytes: usize,
    pub(super) pixels: usize,
}

/// Where the first source pixel is.
pub(super) enum Origin {
    /// In bytes from the start of the row's buffer.
    Row(usize),
    /// In bytes from the start of the arena, where a row of the constant lies.
    Constant(usize),
}

/// Cuts the columns of `side` into runs, for a border that repeats pixels. Each comes with the column that
/// its first pixel repeats, and the step from there: -1, 0 or 1.
pub(super) fn repeats(
    border: ReadBorder,
    side: Span,
    width: usize,
) -> impl Iterator<Item = (Span, i64, i64)> {
    let source = move |column| border.resolve(column, width).map_or(0, |at| at as i64);
    let mut next = side.start;
    std::iter::from_fn(move || {
        let (start, first) = (next, source(next));
        let step = (source(start + 1) - first).signum();
        let in_step = |column: &i64| source(*column) == first + (column - start) * step;
        next += (start..side.end).take_while(in_step).count() as i64;
        (start < side.end).then_some((Span::new(start, next), first, step))
    })
}

impl BorderRun {
    /// # Safety
    /// `buffer` holds a row that this run's task has just made, and `arena` is laid out for its strip.
    #[inline(always)]
    pub(in crate::group) unsafe fn write(&self, buffer: *mut u8, arena: *mut u8) {
        let from = match self.from {
            Origin::Row(offset) => buffer.wrapping_add(offset),
            Origin::Constant(offset) => arena.wrapping_add(offset),
        };
        let (to, size) = (buffer.wrapping_add(self.to), self.pixel_bytes);
        // SAFETY: the layout has room for the border beside the row, and its sources lie elsewhere.
        unsafe {
            let one_by_one = |size: usize| {
                for n in 0..self.pixels {
                    copy_few(from.offset(n as isize * self.step), to.add(n * size), size);
                }
            };
            match (self.pixels, size) {
                (8.., 1) if self.step == 0 => to.write_bytes(from.read(), self.pixels),
                (8.., _) if self.step == size as isize => copy_few(from, to, self.pixels * size),
                (_, 1) => one_by_one(1),
                _ => one_by_one(size),
            }
        }
    }
}
