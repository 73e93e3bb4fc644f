//! A caller's samples on the host.

use std::{ops::Range, slice};

use pixgraph::{Element, Shape, Tensor, View, ViewMut};

use crate::boundary::Result;

/// They lie within `len` bytes from `lowest` on, which the caller keeps alive and leaves alone during a run.
pub(crate) struct HostSamples {
    pub(super) lowest: *mut u8,
    pub(super) len: usize,
    pub(super) element: Element,
    pub(super) shape: Shape,
    pub(super) start: usize,
    pub(super) strides: [isize; 4],
}

impl HostSamples {
    pub(super) fn checked(self) -> Result<Self> {
        self.try_view()?;
        Ok(self)
    }

    fn try_view(&self) -> Result<View<'_>> {
        // SAFETY: see the type.
        let bytes = unsafe { slice::from_raw_parts(self.lowest, self.len) };
        Ok(View::from_strided_bytes(
            bytes,
            self.element,
            self.shape,
            self.start,
            self.strides,
        )?)
    }

    pub fn view(&self) -> View<'_> {
        self.try_view()
            .ok()
            .expect("it was checked when it was made")
    }

    pub fn addresses(&self) -> Range<usize> {
        self.lowest.addr()..self.lowest.addr() + self.len
    }

    /// Them, for a run to write, if all that differs from a packed tensor is padding after its rows.
    ///
    /// # Safety
    /// No other view may have any of its addresses while this one is alive.
    pub unsafe fn rows(&mut self) -> Option<ViewMut<'_>> {
        // SAFETY: the caller vouches for it.
        let bytes = unsafe { slice::from_raw_parts_mut(self.lowest, self.len) };
        let rows = ViewMut::from_padded_bytes(
            bytes,
            self.element,
            self.shape,
            self.strides[1].try_into().ok()?,
        )
        .ok()?;
        let lens = self.shape.axes();
        (0..4)
            .all(|axis| lens[axis] == 1 || rows.strides()[axis] == self.strides[axis])
            .then_some(rows)
    }

    /// Writes them one by one, from a tensor of their type and shape.
    pub fn copy_from(&mut self, source: &Tensor) {
        let (from, shape, size) = (source.view(), self.shape, self.element.size());
        for n in 0..shape.batch() * shape.height() * shape.width() * shape.channels() {
            let (pixel, row) = (n / shape.channels(), n / shape.channels() / shape.width());
            let at = [
                row / shape.height(),
                row % shape.height(),
                pixel % shape.width(),
                n % shape.channels(),
            ];
            let offset = (0..4)
                .map(|axis| at[axis] as isize * self.strides[axis])
                .sum::<isize>();
            // SAFETY: each sample lies within its bytes, and the source is ours.
            unsafe {
                self.lowest
                    .add(self.start)
                    .offset(offset)
                    .copy_from_nonoverlapping(
                        from.bytes()[from.offset(at)..][..size].as_ptr(),
                        size,
                    )
            }
        }
    }
}
