//! Python's arrays as views.

use std::{ops::Range, slice};

use pixgraph::{Element, Shape, TensorError, View, ViewMut};
use pyo3::{
    buffer::{ElementType, PyUntypedBuffer},
    prelude::*,
};

use crate::errors::InputError;

/// An array that cannot be freed or resized while this lives.
pub struct Lent {
    buffer: PyUntypedBuffer,
    element: Element,
    shape: Shape,
    /// Of the batch, row, column and channel axes.
    strides: [isize; 4],
    /// From its lowest byte to past its highest, counted from its first sample.
    reach: Range<isize>,
}

fn element_of(buffer: &PyUntypedBuffer) -> Option<Element> {
    let (is_float, is_signed) = match ElementType::from_format(buffer.format()) {
        ElementType::UnsignedInteger { .. } => (false, false),
        ElementType::SignedInteger { .. } => (false, true),
        ElementType::Float { .. } => (true, true),
        _ => return None,
    };
    let found = (is_float, is_signed, buffer.item_size());
    (Element::ALL.iter().copied()).find(|e| (e.is_float(), e.is_signed(), e.size()) == found)
}

impl Lent {
    /// An array with the axes (H,W), (H,W,C) or (N,H,W,C). Messages call it `what`.
    pub fn new(array: &Bound<'_, PyAny>, what: &dyn Fn() -> String) -> PyResult<Self> {
        // A numpy array lacks a buffer's shape only if it has no axes.
        let buffer = PyUntypedBuffer::get(array).map_err(|_| TensorError::Rank(0));
        let dims = buffer
            .as_ref()
            .map_or(Vec::new(), |buffer| buffer.shape().to_vec());
        let checked = buffer.and_then(Self::checked);
        checked.map_err(|cause| {
            let hint = match dims[..] {
                [.., 1..=4, _, last] if last > 4 => "; if its channels come first, move them last",
                _ => "",
            };
            InputError::new_err(format!("{} has the shape {dims:?}: {cause}{hint}", what()))
        })
    }

    fn checked(buffer: PyUntypedBuffer) -> Result<Self, TensorError> {
        let element = element_of(&buffer).filter(|_| buffer.suboffsets().is_none());
        let element = element.ok_or(TensorError::Layout("it is no array of a supported type"))?;
        let shape = Shape::from_dims(buffer.shape())?;
        let strides = match *buffer.strides() {
            [row, column] => [0, row, column, 0],
            [row, column, channel] => [0, row, column, channel],
            [picture, row, column, channel] => [picture, row, column, channel],
            _ => unreachable!("the shape has two to four axes"),
        };
        let mut reach = 0..element.size() as i128;
        for (&length, &stride) in buffer.shape().iter().zip(buffer.strides()) {
            let last = (length as i128 - 1) * stride as i128;
            reach = reach.start + last.min(0)..reach.end + last.max(0);
        }
        isize::try_from(reach.end - reach.start)
            .map_err(|_| TensorError::Layout("its strides reach beyond any memory"))?;
        let reach = reach.start as isize..reach.end as isize;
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

    fn overlaps(&self, other: &Self) -> bool {
        let (own, others) = (self.lowest().addr(), other.lowest().addr());
        own < others + other.reach.len() && others < own + self.reach.len()
    }

    fn try_view(&self) -> Result<View<'_>, TensorError> {
        // SAFETY: an exporter keeps all samples in one allocation until the buffer is released, and
        // `reach` runs from the lowest of them to the highest. No `LentMut` of a call overlaps it. As
        // with numpy's own functions, other threads must not write to an array that is in use.
        let bytes = unsafe { slice::from_raw_parts(self.lowest(), self.reach.len()) };
        let start = self.reach.start.unsigned_abs();
        View::from_strided_bytes(bytes, self.element, self.shape, start, self.strides)
    }

    pub fn view(&self) -> View<'_> {
        self.try_view().expect("checked when it was made")
    }
}

/// An array that a result may be written to.
pub struct LentMut(Lent);

impl LentMut {
    /// An array for a result of this type and shape, apart from all `others` of its call.
    pub fn new<'a>(
        array: &Bound<'_, PyAny>,
        name: &str,
        (element, shape): (Element, Shape),
        mut others: impl Iterator<Item = &'a Lent>,
    ) -> PyResult<Self> {
        let refuse =
            |cause: &str| InputError::new_err(format!("the array for the output `{name}` {cause}"));
        let buffer = PyUntypedBuffer::get(array).map_err(|_| refuse("has no axes"))?;
        let dims = shape.dims();
        if element_of(&buffer) != Some(element) || buffer.shape() != dims {
            let found = format!("{} {:?}", array.getattr("dtype")?, buffer.shape());
            let wanted = crate::results::dtype_name(element);
            return Err(refuse(&format!(
                "is {found}, but must be {wanted} {dims:?}"
            )));
        }
        if buffer.readonly() {
            return Err(refuse("is read-only"));
        }
        let Some((row_bytes, len)) = padded_rows(&buffer, shape) else {
            return Err(refuse(
                "must be in C order, with gaps only between its rows",
            ));
        };
        let (strides, reach) = ([0, row_bytes, 0, 0], 0..len);
        let mut lent = Self(Lent {
            buffer,
            element,
            shape,
            strides,
            reach,
        });
        if others.any(|other| other.overlaps(&lent.0)) {
            return Err(refuse("may share memory with another array of this call"));
        }
        lent.try_view()
            .map_err(|cause| refuse(&format!("cannot serve: {cause}")))?;
        Ok(lent)
    }

    pub fn as_lent(&self) -> &Lent {
        &self.0
    }

    fn try_view(&mut self) -> Result<ViewMut<'_>, TensorError> {
        let lent = &self.0;
        // SAFETY: as for `Lent`. `new` saw that the memory is writable and that no other array of
        // the call overlaps it, and `&mut self` makes this the only view of it.
        let bytes = unsafe { slice::from_raw_parts_mut(lent.lowest(), lent.reach.len()) };
        ViewMut::from_padded_bytes(bytes, lent.element, lent.shape, lent.strides[1] as usize)
    }

    pub fn view(&mut self) -> ViewMut<'_> {
        self.try_view().expect("checked when it was made")
    }
}

/// The stride of the rows and the length of the whole, if all rows are packed and evenly spaced.
fn padded_rows(buffer: &PyUntypedBuffer, shape: Shape) -> Option<(isize, isize)> {
    let has_channel_axis = !shape.is_planar() && buffer.dimensions() > 2;
    let axes = buffer.shape().iter().zip(buffer.strides()).rev();
    let mut axes = axes.map(|(&length, &stride)| (length as isize, stride));
    // Each axis must step over all of the one before. That of an axis of length 1 means nothing.
    let nest = |span: isize, (length, stride): (isize, isize)| {
        (length == 1 || stride == span).then(|| span.checked_mul(length))?
    };
    let within_a_row = 1 + usize::from(has_channel_axis);
    let row = (axes.by_ref().take(within_a_row)).try_fold(buffer.item_size() as isize, nest)?;
    let stride = axes
        .clone()
        .find(|&(length, _)| length > 1)
        .map_or(row, |axis| axis.1);
    let padded = axes.try_fold(stride, nest).filter(|_| stride >= row)?;
    buffer
        .suboffsets()
        .is_none()
        .then_some((stride, padded - stride + row))
}
