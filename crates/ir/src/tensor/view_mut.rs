//! An output in memory that the caller lends.

use std::{fmt, ops::Range};

use super::{
    DeviceBytes, Shape, TensorError, View,
    strides::{check, offset, packed},
};
use crate::{Element, Sample};

/// An output in the caller's memory. Its rows may be padded; the padding is left as it is.
pub struct ViewMut<'a> {
    bytes: &'a mut [u8],
    /// With this, `bytes` is empty. It may have any strides.
    device: Option<(&'a DeviceBytes, usize)>,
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
impl<'a> ViewMut<'a> {
    /// A view whose rows start `row_bytes` apart.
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
        check(
            [bytes.as_ptr().addr(), bytes.len()],
            element,
            shape,
            0,
            strides,
        )?;
        Ok(Self {
            bytes,
            device: None,
            element,
            shape,
            strides,
        })
    }

    /// The samples of a view on a GPU, to be written.
    pub fn of_device(view: View<'a>) -> Self {
        let device = view.device().expect("the view is on a GPU");
        Self {
            bytes: &mut [],
            device: Some((device, view.offset([0; 4]))),
            element: view.element(),
            shape: view.shape(),
            strides: view.strides(),
        }
    }

    /// Its samples, if they are on a GPU.
    pub fn on_device(&self) -> Option<View<'a>> {
        let (device, start) = self.device?;
        let view = View::on_device(device, self.element, self.shape, start, self.strides);
        Some(view.expect("it was made from such a view"))
    }

    /// All of the lent memory, if that is on the host. The first sample lies at its start.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.bytes
    }

    /// The strides in bytes of the batch, row, column and channel axes.
    pub fn strides(&self) -> [isize; 4] {
        self.strides
    }

    /// Where a sample starts, from its picture, row, column and channel.
    pub fn offset(&self, at: [usize; 4]) -> usize {
        offset(0, self.strides, at)
    }

    /// Some pictures of the batch.
    pub fn pictures(&mut self, pictures: Range<usize>) -> ViewMut<'_> {
        if let Some(view) = self.on_device() {
            return Self::of_device(view.pictures(pictures));
        }
        assert!(pictures.end <= self.shape.batch());
        let (start, shape) = (
            self.offset([pictures.start, 0, 0, 0]),
            self.shape.with_batch(pictures.len()),
        );
        let bytes = &mut self.bytes[start..];
        ViewMut {
            bytes,
            shape,
            ..*self
        }
    }

    /// The same memory, lent for a shorter time.
    pub fn reborrow(&mut self) -> ViewMut<'_> {
        let bytes = &mut *self.bytes;
        ViewMut { bytes, ..*self }
    }

    /// Copies every sample of a view of the same size and type, whatever the two layouts are.
    pub fn copy_from(&mut self, source: &View<'_>) {
        assert!(self.shape.axes() == source.shape().axes() && self.element == source.element());
        let ([batch, height, width, channels], size) = (self.shape.axes(), self.element.size());
        let whole_rows = source.has_packed_rows() && (channels == 1 || !self.shape.is_planar());
        let (passes, len) = if whole_rows {
            (1, width * channels)
        } else {
            (channels, width)
        };
        let steps = if whole_rows {
            [size as isize; 2]
        } else {
            [self.strides[2], source.strides()[2]]
        };
        let copy = match size {
            1 => copy_samples::<1>,
            2 => copy_samples::<2>,
            4 => copy_samples::<4>,
            _ => copy_samples::<8>,
        };
        for (n, y) in (0..batch).flat_map(|n| (0..height).map(move |y| (n, y))) {
            for at in (0..passes).map(|channel| [n, y, 0, channel]) {
                let starts = [self.offset(at), source.offset(at)];
                copy(self.bytes, source.bytes(), starts, steps, len);
            }
        }
    }
}

/// Copies `len` samples of `SIZE` bytes. Each pair is for the target, and then for the source.
fn copy_samples<const SIZE: usize>(
    target: &mut [u8],
    source: &[u8],
    [mut to, mut from]: [usize; 2],
    steps: [isize; 2],
    len: usize,
) {
    if steps == [SIZE as isize; 2] {
        return target[to..][..len * SIZE].copy_from_slice(&source[from..][..len * SIZE]);
    }
    for _ in 0..len {
        target[to..to + SIZE].copy_from_slice(&source[from..from + SIZE]);
        (to, from) = (
            to.wrapping_add_signed(steps[0]),
            from.wrapping_add_signed(steps[1]),
        );
    }
}

impl fmt::Debug for ViewMut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ViewMut({} {})", self.shape, self.element)
    }
}
