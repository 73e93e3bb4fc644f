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
    /// Each buffer holds a row that this run's task has just made, and `arena` is laid out for its strip.
    #[inline(always)]
    pub(in crate::group) unsafe fn write(
        &self,
        buffers: impl Iterator<Item = *mut u8>,
        arena: *mut u8,
    ) {
        let ends = buffers.map(|buffer| {
            let from = match self.from {
                Origin::Row(offset) => buffer.wrapping_add(offset),
                Origin::Constant(offset) => arena.wrapping_add(offset),
            };
            (from, buffer.wrapping_add(self.to))
        });
        let (pixels, step, size) = (self.pixels, self.step, self.pixel_bytes);
        // SAFETY: the layout has room for the border beside the row, and its sources lie elsewhere.
        unsafe {
            let one_by_one = |(from, to): (*mut u8, *mut u8), size: usize| {
                (0..pixels)
                    .for_each(|n| copy_few(from.offset(n as isize * step), to.add(n * size), size));
            };
            match (pixels, size) {
                (1, 1) => ends.for_each(|(from, to)| to.write(from.read())),
                (1, _) => ends.for_each(|(from, to)| copy_few(from, to, size)),
                _ if step == size as isize => {
                    ends.for_each(|(from, to)| copy_few(from, to, pixels * size))
                }
                (8.., 1) if step == 0 => {
                    ends.for_each(|(from, to)| to.write_bytes(from.read(), pixels))
                }
                (_, 1) => ends.for_each(|both| one_by_one(both, 1)),
                _ => ends.for_each(|both| one_by_one(both, size)),
            }
        }
    }
}
