//! Puts the border beside a row in its buffer.
#![allow(unsafe_code)] // rows are raw pointers

use pixgraph_ir::{Border, Span};

use crate::routines::{copy_few, copy_strided};

/// A run of border pixels beside the row of one output.
pub(super) struct Patch {
    pub output: usize,
    /// In bytes from the row's first computed pixel.
    pub to: isize,
    pub from: PatchSource,
    /// The bytes from one pixel of the source to the next.
    pub step: isize,
    pub pixel_bytes: usize,
    pub pixels: usize,
}

pub(super) enum PatchSource {
    /// In bytes from the row's first computed pixel.
    Own(isize),
    /// From the start of the arena.
    Constant(usize),
}

/// Columns outside a row that take columns inside it at an even pace.
pub(super) struct Run {
    pub outside: Span,
    pub first_inside: i64,
    /// -1, 0 or 1.
    pub step: i64,
}

/// What a border that repeats pixels puts in the columns of `side`.
pub(super) fn runs(border: Border, side: Span, width: usize) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    let pairs = side
        .iter()
        .filter_map(|column| Some((column, border.resolve(column, width)? as i64)));
    for (column, inside) in pairs {
        if let Some(run) = runs.last_mut() {
            let len = run.outside.len() as i64;
            let step = if len == 1 {
                (inside - run.first_inside).signum()
            } else {
                run.step
            };
            if inside == run.first_inside + len * step {
                (run.outside.end, run.step) = (column + 1, step);
                continue;
            }
        }
        runs.push(Run {
            outside: Span::new(column, column + 1),
            first_inside: inside,
            step: 0,
        });
    }
    runs
}

impl Patch {
    /// # Safety
    /// `outputs` are the rows that the patch's task has just made, in a strip that has this patch.
    #[inline(always)]
    pub(super) unsafe fn apply(&self, outputs: &[*mut u8], arena: *mut u8) {
        let row = outputs[self.output];
        let from = match self.from {
            PatchSource::Own(offset) => row.wrapping_offset(offset),
            PatchSource::Constant(start) => arena.wrapping_add(start),
        };
        let (to, size) = (row.wrapping_offset(self.to), self.pixel_bytes);
        // SAFETY: the layout has room for the border beside the row, and takes it from elsewhere. Pixels
        // lie whole numbers of their size from an aligned start.
        unsafe {
            match (self.pixels, size) {
                (1, _) => copy_few(from, to, size),
                (8.., 1) if self.step == 0 => to.write_bytes(from.read(), self.pixels),
                (8.., _) if self.step == size as isize => copy_few(from, to, self.pixels * size),
                (pixels, 1 | 2 | 4 | 8) => copy_strided(from, self.step, to, size, pixels),
                (pixels, _) => (0..pixels).for_each(|n| {
                    copy_few(from.offset(n as isize * self.step), to.add(n * size), size)
                }),
            }
        }
    }
}
