//! Tensors in memory that the caller lends.

use std::fmt;

use crate::{Element, Sample, Shape, Tensor, TensorError};

/// Checks that every sample lies whole, and aligned, within `bytes`.
fn check(
    bytes: &[u8],
    element: Element,
    shape: Shape,
    start: usize,
    strides: [isize; 4],
) -> Result<(), TensorError> {
    let size = element.size();
    let (mut low, mut high) = (start as i128, start as i128);
    let mut aligned = bytes
        .as_ptr()
        .addr()
        .wrapping_add(start)
        .is_multiple_of(size);
    for (len, stride) in shape.checked()?.axes().into_iter().zip(strides) {
        let reach = (len as i128 - 1) * stride as i128;
        (low, high) = (low + reach.min(0), high + reach.max(0));
        aligned &= len == 1 || stride.unsigned_abs().is_multiple_of(size);
    }
    let (needed, found) = (high as u128 + size as u128, bytes.len());
    if low < 0 {
        Err(TensorError::Layout(
            "a negative stride leads to before the start of the buffer",
        ))
    } else if needed > found as u128 {
        Err(TensorError::Length { needed, found })
    } else if !aligned {
        Err(TensorError::Layout(
            "the samples are not aligned to their own size",
        ))
    } else {
        Ok(())
    }
}

/// The strides of a packed tensor that fills `bytes` exactly.
fn packed(bytes: &[u8], element: Element, shape: Shape) -> Result<[isize; 4], TensorError> {
    let (needed, found) = (shape.packed_bytes(element)? as u128, bytes.len());
    if needed != found as u128 {
        return Err(TensorError::Length { needed, found });
    }
    Ok(shape.strides(element, shape.row_samples() * element.size()))
}

/// An input in the caller's memory. Its rows may be padded, and any axis may be strided or flipped.
#[derive(Clone, Copy)]
pub struct View<'a> {
    bytes: &'a [u8],
    element: Element,
    shape: Shape,
    start: usize,
    strides: [isize; 4],
}

impl<'a> View<'a> {
    /// A view of packed samples.
    pub fn new<T: Sample>(samples: &'a [T], shape: Shape) -> Result<Self, TensorError> {
        Self::from_bytes(bytemuck::cast_slice(samples), T::ELEMENT, shape)
    }

    /// A view of packed samples whose type is known only at run time.
    pub fn from_bytes(
        bytes: &'a [u8],
        element: Element,
        shape: Shape,
    ) -> Result<Self, TensorError> {
        Self::from_strided_bytes(bytes, element, shape, 0, packed(bytes, element, shape)?)
    }

    /// A view whose rows start `row_stride` samples apart: padded rows, or a part of a larger image.
    pub fn with_row_stride<T: Sample>(
        samples: &'a [T],
        shape: Shape,
        row_stride: usize,
    ) -> Result<Self, TensorError> {
        let row_bytes = row_stride.saturating_mul(size_of::<T>());
        let strides = shape.checked()?.strides(T::ELEMENT, row_bytes);
        Self::from_strided_bytes(bytemuck::cast_slice(samples), T::ELEMENT, shape, 0, strides)
    }

    /// A view with any layout. The first sample lies at `start_bytes`. The strides are those of the
    /// batch, row, column and channel axes, in that order, and may be negative or zero.
    pub fn from_strided_bytes(
        bytes: &'a [u8],
        element: Element,
        shape: Shape,
        start_bytes: usize,
        strides_bytes: [isize; 4],
    ) -> Result<Self, TensorError> {
        check(bytes, element, shape, start_bytes, strides_bytes)?;
        Ok(Self {
            bytes,
            element,
            shape,
            start: start_bytes,
            strides: strides_bytes,
        })
    }

    /// The type of its samples.
    pub fn element(&self) -> Element {
        self.element
    }

    /// Its size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// A packed copy.
    pub fn to_tensor(&self) -> Result<Tensor, TensorError> {
        let mut tensor = Tensor::zeros(self.element, self.shape)?;
        tensor.view_mut().copy_from(self);
        Ok(tensor)
    }

    /// All of the lent memory.
    #[doc(hidden)]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The strides in bytes of the batch, row, column and channel axes.
    #[doc(hidden)]
    pub fn strides(&self) -> [isize; 4] {
        self.strides
    }

    /// Where a sample starts in [`View::bytes`], from its picture, row, column and channel.
    #[doc(hidden)]
    pub fn offset(&self, at: [usize; 4]) -> usize {
        offset(self.start, self.strides, at)
    }

    /// Whether each row is a run of interleaved pixels with no gaps.
    #[doc(hidden)]
    pub fn has_packed_rows(&self) -> bool {
        let (size, channels) = (self.element.size() as isize, self.shape.channels() as isize);
        (channels == 1 || self.strides[3] == size)
            && (self.shape.width() == 1 || self.strides[2] == size * channels)
    }

    /// One picture, seen `batch` times over.
    #[doc(hidden)]
    pub fn repeated(mut self, batch: usize) -> Self {
        (self.shape, self.strides[0]) = (self.shape.with_batch(batch), 0);
        self
    }

    /// One picture of the batch.
    #[doc(hidden)]
    pub fn picture(mut self, picture: usize) -> Self {
        assert!(picture < self.shape.batch());
        (self.start, self.shape) = (self.offset([picture, 0, 0, 0]), self.shape.without_batch());
        self
    }
}

impl<'a> From<&'a Tensor> for View<'a> {
    fn from(tensor: &'a Tensor) -> Self {
        tensor.view()
    }
}

fn offset(start: usize, strides: [isize; 4], at: [usize; 4]) -> usize {
    let steps = at.iter().zip(strides).map(|(&n, step)| n as isize * step);
    start.wrapping_add_signed(steps.sum())
}

/// An output in the caller's memory. Its rows may be padded; the padding is left as it is.
pub struct ViewMut<'a> {
    bytes: &'a mut [u8],
    element: Element,
    shape: Shape,
    strides: [isize; 4],
}

impl<'a> ViewMut<'a> {
    /// A view of packed samples.
    pub fn new<T: Sample>(samples: &'a mut [T], shape: Shape) -> Result<Self, TensorError> {
        Self::from_bytes(bytemuck::cast_slice_mut(samples), T::ELEMENT, shape)
    }

    /// A view of packed samples whose type is known only at run time.
    pub fn from_bytes(
        bytes: &'a mut [u8],
        element: Element,
        shape: Shape,
    ) -> Result<Self, TensorError> {
        let row_bytes = packed(bytes, element, shape)?[1] as usize;
        Self::from_padded_bytes(bytes, element, shape, row_bytes)
    }

    /// A view whose rows start `row_stride` samples apart: padded rows, or a part of a larger image.
    pub fn with_row_stride<T: Sample>(
        samples: &'a mut [T],
        shape: Shape,
        row_stride: usize,
    ) -> Result<Self, TensorError> {
        let row_bytes = row_stride.saturating_mul(size_of::<T>());
        Self::from_padded_bytes(
            bytemuck::cast_slice_mut(samples),
            T::ELEMENT,
            shape,
            row_bytes,
        )
    }

    #[doc(hidden)]
    pub fn from_padded_bytes(
        bytes: &'a mut [u8],
        element: Element,
        shape: Shape,
        row_bytes: usize,
    ) -> Result<Self, TensorError> {
        if row_bytes < shape.checked()?.row_samples() * element.size() {
            return Err(TensorError::Layout("the row stride is shorter than a row"));
        }
        let strides = shape.strides(element, row_bytes);
        check(bytes, element, shape, 0, strides)?;
        Ok(Self {
            bytes,
            element,
            shape,
            strides,
        })
    }

    /// The type of its samples.
    pub fn element(&self) -> Element {
        self.element
    }

    /// Its size.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// All of the lent memory. The first sample lies at its start.
    #[doc(hidden)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    /// The strides in bytes of the batch, row, column and channel axes.
    #[doc(hidden)]
    pub fn strides(&self) -> [isize; 4] {
        self.strides
    }

    /// Where a sample starts, from its picture, row, column and channel.
    #[doc(hidden)]
    pub fn offset(&self, at: [usize; 4]) -> usize {
        offset(0, self.strides, at)
    }

    /// The same memory, lent for a shorter time.
    #[doc(hidden)]
    pub fn reborrow(&mut self) -> ViewMut<'_> {
        let bytes = &mut *self.bytes;
        ViewMut { bytes, ..*self }
    }

    /// Copies every sample of a view of the same size and type, whatever the two layouts are.
    #[doc(hidden)]
    pub fn copy_from(&mut self, source: &View<'_>) {
        assert!(self.shape.axes() == source.shape.axes() && self.element == source.element);
        let ([batch, height, width, channels], size) = (self.shape.axes(), self.element.size());
        let whole_rows = source.has_packed_rows() && (channels == 1 || !self.shape.is_planar());
        let (columns, channels, run) = match whole_rows {
            true => (1, 1, width * channels * size),
            false if self.shape.is_planar() && source.strides[2] == size as isize => {
                (1, channels, width * size)
            }
            false => (width, channels, size),
        };
        for (n, y) in (0..batch).flat_map(|n| (0..height).map(move |y| (n, y))) {
            for (x, c) in (0..columns).flat_map(|x| (0..channels).map(move |c| (x, c))) {
                let (to, from) = (self.offset([n, y, x, c]), source.offset([n, y, x, c]));
                self.bytes[to..to + run].copy_from_slice(&source.bytes[from..from + run]);
            }
        }
    }
}

impl<'a> From<&'a mut Tensor> for ViewMut<'a> {
    fn from(tensor: &'a mut Tensor) -> Self {
        tensor.view_mut()
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View({} {})", self.shape, self.element)
    }
}

impl fmt::Debug for ViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ViewMut({} {})", self.shape, self.element)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_flipped_view_packs_in_its_own_order() {
        let shape = Shape::new(2, 2, 1);
        let view =
            View::from_strided_bytes(&[1, 2, 0, 3, 4], Element::U8, shape, 4, [0, -3, -1, 1]);
        assert_eq!(view.unwrap().to_tensor().unwrap().bytes(), [4, 3, 2, 1]);
    }

    #[test]
    fn views_that_leave_their_buffer_are_refused() {
        let (bytes, shape) = ([0u8; 5], Shape::new(2, 2, 1));
        let short = View::with_row_stride(&bytes, shape, 4).unwrap_err();
        assert_eq!(
            short,
            TensorError::Length {
                needed: 6,
                found: 5
            }
        );
        assert!(View::with_row_stride(&bytes, shape, usize::MAX).is_err());
        assert!(View::from_strided_bytes(&bytes, Element::U8, shape, 0, [0, -2, 1, 1]).is_err());
        assert!(ViewMut::with_row_stride(&mut [0u8; 5], shape, 1).is_err());
    }
}
