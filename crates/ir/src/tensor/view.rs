//! An input in memory that the caller lends.

use std::{fmt, ops::Range};

use super::{
    DeviceBytes, Shape, TensorError,
    strides::{check, offset, packed},
};
use crate::{Element, Sample};

/// An input in the caller's memory. Its rows may be padded, and any axis may be strided or flipped.
#[derive(Clone, Copy)]
pub struct View<'a> {
    bytes: &'a [u8],
    /// With this, `bytes` is empty. No public function gives such a view.
    device: Option<&'a DeviceBytes>,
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
        let memory = [bytes.as_ptr().addr(), bytes.len()];
        check(memory, element, shape, start_bytes, strides_bytes)?;
        Ok(Self {
            bytes,
            device: None,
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
}

/// For the back ends, and no part of the public API.
#[doc(hidden)]
impl<'a> View<'a> {
    /// [`View::from_strided_bytes`], for memory on a GPU.
    pub fn on_device(
        device: &'a DeviceBytes,
        element: Element,
        shape: Shape,
        start: usize,
        strides: [isize; 4],
    ) -> Result<Self, TensorError> {
        check([device.address, device.len], element, shape, start, strides)?;
        Ok(Self {
            bytes: &[],
            device: Some(device),
            element,
            shape,
            start,
            strides,
        })
    }

    /// Its memory, if that is on a GPU.
    pub fn device(&self) -> Option<&'a DeviceBytes> {
        self.device
    }

    /// From the start of its lowest sample to the end of its highest.
    pub fn span(&self) -> Range<usize> {
        let first = self.start..self.start + self.element.size();
        let axes = self.shape.axes().into_iter().zip(self.strides);
        let reaches = axes.map(|(len, stride)| (len as isize - 1) * stride);
        match self.shape.batch() {
            0 => 0..0,
            _ => reaches.fold(first, |span, reach| {
                span.start.wrapping_add_signed(reach.min(0))
                    ..span.end.wrapping_add_signed(reach.max(0))
            }),
        }
    }

    /// Whether two of its samples may lie in one place. They cannot, if each axis steps over all that the axes of
    /// shorter strides cover.
    pub fn may_overlap_itself(&self) -> bool {
        let mut axes: [_; 4] =
            std::array::from_fn(|n| (self.strides[n].unsigned_abs(), self.shape.axes()[n]));
        axes.sort_unstable();
        let nest = |covered: usize, (stride, len): (usize, usize)| {
            (len == 1 || stride >= covered).then(|| covered + stride * (len - 1))
        };
        self.shape.batch() > 0
            && axes
                .into_iter()
                .try_fold(self.element.size(), nest)
                .is_none()
    }

    /// Some pictures of the batch.
    pub fn pictures(mut self, pictures: Range<usize>) -> Self {
        assert!(pictures.end <= self.shape.batch());
        self.start = self.offset([pictures.start, 0, 0, 0]);
        self.shape = self.shape.with_batch(pictures.len());
        self
    }

    /// Some rows of its first picture, which is seen as interleaved.
    pub fn rows(mut self, rows: Range<usize>) -> Self {
        assert!(rows.end <= self.shape.height());
        self.start = self.offset([0, rows.start, 0, 0]);
        self.shape = Shape::new(self.shape.width(), rows.len(), self.shape.channels());
        self
    }

    /// One channel of its first picture.
    pub fn channel(mut self, channel: usize) -> Self {
        assert!(channel < self.shape.channels());
        self.start = self.offset([0, 0, 0, channel]);
        self.shape = Shape::new(self.shape.width(), self.shape.height(), 1);
        self
    }

    /// Whether each row of each channel is a run of samples with no gaps.
    pub fn has_packed_channels(&self) -> bool {
        self.shape.width() == 1 || self.strides[2] == self.element.size() as isize
    }

    /// All of the lent memory, if that is on the host.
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
