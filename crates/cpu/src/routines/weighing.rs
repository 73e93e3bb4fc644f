//! What resampling along rows and down columns share: the weights, and the rounding of their sums.

use pixgraph_ir::TapTable;

use super::simd::Simd;
use crate::lanes::Finish;

/// The weights of the pixels from `first` on.
#[derive(Clone, Copy)]
pub(crate) struct Weighing<'a> {
    pub table: &'a TapTable,
    pub first: usize,
    pub finish: Finish,
}

/// A [`Finish`] in vectors.
#[derive(Clone, Copy)]
pub(super) struct Rounding<V> {
    pub bias: V,
    shift: u32,
    limits: [V; 2],
    size: usize,
}

impl<V: Simd> Rounding<V> {
    #[inline(always)]
    pub(super) unsafe fn new(finish: Finish) -> Self {
        let range = pixgraph_ir::Range::of(finish.element);
        // SAFETY: the caller has the instruction set.
        unsafe {
            Self {
                bias: V::splat(finish.bias),
                shift: finish.shift,
                limits: [V::splat(range.min as i32), V::splat(range.max as i32)],
                size: finish.element.size(),
            }
        }
    }

    /// Stores the elements from `pixel` on, from sums that began with the bias.
    #[inline(always)]
    pub(super) unsafe fn store(self, sums: V, row: *mut u8, pixel: usize) {
        // SAFETY: the caller has the instruction set, and vouches for a vector of elements there.
        unsafe {
            let rounded = sums.shift_right_signed(self.shift);
            (rounded.clamp(self.limits[0], self.limits[1]))
                .store_narrowed(row.add(pixel * self.size), self.size);
        }
    }
}
