//! Python's arrays as inputs.

use std::{ops::Range, slice};

use pixgraph::{Element, Shape, TensorError, View};
use pyo3::{
    buffer::{ElementType, PyUntypedBuffer},
    prelude::*,
};

use super::axes::shape_error;

/// An array that cannot be freed or resized while this lives.
pub struct Lent {
    buffer: PyUntypedBuffer,
    element: Element,
    shape: Shape,
    /// Of the batch, row, column and channel axes.
    strides: [isize; 4],
    reach: Range<isize>,
}

pub(super) fn element_of(buffer: &PyUntypedBuffer) -> Option<Element> {
    let (is_float, is_signed) = match ElementType::from_format(buffer.format()) {
        ElementType::UnsignedInteger { .. } => (false, false),
        ElementType::SignedInteger { .. } => (false, true),
        ElementType::Float { .. } => (true, true),
        _ => return None,
    };
    // Big-endian.
    if buffer.item_size() > 1 && matches!(buffer.format().to_bytes(), [b'>' | b'!', ..]) {
        return None;
    }
    let found = (is_float, is_signed, buffer.item_size());
    (Element::ALL.iter().copied()).find(|e| (e.is_float(), e.is_signed(), e.size()) == found)
}

/// From an array's lowest byte to past its highest, counted from its first sample.
fn reach(buffer: &PyUntypedBuffer) -> Result<Range<isize>, TensorError> {
    if buffer.shape().contains(&0) {
        return Ok(0..0);
    }
    let mut reach = 0..buffer.item_size() as i128;
    for (&length, &stride) in buffer.shape().iter().zip(buffer.strides()) {
        let last = (length as i128 - 1) * stride as i128;
        reach = reach.start + last.min(0)..reach.end + last.max(0);
    }
    isize::try_from(reach.end - reach.start)
        .map_err(|_| TensorError::Layout("its strides reach beyond any memory"))?;
    Ok(reach.start as isize..reach.end as isize)
}

/// The addresses from an array's lowest byte to past its highest.
pub(super) fn addresses(buffer: &PyUntypedBuffer) -> Result<Range<usize>, TensorError> {
    let (first, reach) = (buffer.buf_ptr().addr(), reach(buffer)?);
    Ok(first.wrapping_add_signed(reach.start)..first.wrapping_add_signed(reach.end))
}

impl Lent {
    /// An array with the axes (H,W), (H,W,C) or (N,H,W,C), or with its channels first if it is `planar`. Messages
    /// call it `what`.
    pub fn new(
        array: &Bound<'_, PyAny>,
        planar: bool,
        what: &dyn Fn() -> String,
    ) -> PyResult<Self> {
        // A numpy array lacks a buffer's shape only if it has no axes.
        let buffer = PyUntypedBuffer::get(array).map_err(|_| TensorError::Rank(0));
        buffer
            .and_then(|buffer| Self::checked(buffer, planar))
            .map_err(|cause| {
                let dims = PyUntypedBuffer::get(array).map_or(Vec::new(), |it| it.shape().to_vec());
                shape_error(&what(), &dims, &cause)
            })
    }

    fn checked(buffer: PyUntypedBuffer, planar: bool) -> Result<Self, TensorError> {
        let element = element_of(&buffer).filter(|_| buffer.suboffsets().is_none());
        let element = element.ok_or(TensorError::Layout("it is no array of a supported type"))?;
        let shape = Shape::of_array(buffer.shape(), planar)?;
        let strides = shape.ordered_strides(buffer.strides());
        let reach = reach(&buffer)?;
        let lent = Self {
            buffer,
            element,
            shape,
            strides,
            reach,
        };
        lent.try_view()?;
        Ok(lent)
    }

    fn lowest(&self) -> *mut u8 {
        self.buffer
            .buf_ptr()
            .cast::<u8>()
            .wrapping_offset(self.reach.start)
    }

    pub(super) fn buffer(&self) -> &PyUntypedBuffer {
        &self.buffer
    }

    fn try_view(&self) -> Result<View<'_>, TensorError> {
        // An empty batch need have no address.
        if self.reach.is_empty() {
            return View::from_bytes(&[], self.element, self.shape);
        }
        // SAFETY: an exporter keeps all samples in one allocation until the buffer is released, and
        // `reach` runs from the lowest of them to the highest. No view of a `Target` overlaps it. As
        // with numpy's own functions, other threads must not write to an array that is in use.
        let bytes = unsafe { slice::from_raw_parts(self.lowest(), self.reach.len()) };
        let start = self.reach.start.unsigned_abs();
        View::from_strided_bytes(bytes, self.element, self.shape, start, self.strides)
    }

    pub fn view(&self) -> View<'_> {
        self.try_view().expect("checked when it was made")
    }
}
