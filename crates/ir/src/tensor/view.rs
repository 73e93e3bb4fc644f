//! An input in memory that the caller lends.

use std::fmt;

use super::{
    Shape, Tensor, TensorError,
    strides::{check, offset, packed},
};
use crate::{Element, Sample};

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
}

/// For the back ends, and no part of the public API.
#[doc(hidden)]
impl<'a> View<'a> {
    /// All of the lent memory.
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// The strides in bytes of the batch, row, column and channel axes.
    pub fn strides(&self) -> [isize; 4] {
        self.strides
    }

    /// Where a sample starts in [`View::bytes`], from its picture, row, column and channel.
    pub fn offset(&self, at: [usize; 4]) -> usize {
        offset(self.start, self.strides, at)
    }

    /// Whether each row is a run of interleaved pixels with no gaps.
    pub fn has_packed_rows(&self) -> bool {
        let (size, channels) = (self.element.size() as isize, self.shape.channels() as isize);
        (channels == 1 || self.strides[3] == size)
            && (self.shape.width() == 1 || self.strides[2] == size * channels)
    }

    /// One picture, seen `batch` times over.
    pub fn repeated(mut self, batch: usize) -> Self {
        (self.shape, self.strides[0]) = (self.shape.with_batch(batch), 0);
        self
    }

    /// One picture of the batch.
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

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "View({} {})", self.shape, self.element)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ViewMut;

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
