//! The arrays of `out=`.
//!
//! A run writes through a `&mut [u8]` from an array's first byte to its last, gaps included. That is sound only
//! if no other array of the call lies in those gaps. Any other array is filled by a copy after the run.

use std::{ops::Range, slice};

use pixgraph::{Element, Shape, ViewMut};
use pyo3::{buffer::PyUntypedBuffer, prelude::*};

use super::lent::{Lent, addresses, element_of};
use crate::{errors::InputError, numpy::dtype_name};

/// Whether two strided arrays share a sample is NP-hard. This many steps settle all that slicing can make.
const MOST_OVERLAP_WORK: usize = 1_000_000;

/// An array that a result goes to.
pub struct Target {
    buffer: PyUntypedBuffer,
    element: Element,
    shape: Shape,
    /// If the run writes to it itself, the bytes from one row to the next.
    row_bytes: Option<usize>,
}

impl Target {
    /// An array for a result of this type and shape, which shares no sample with the others of its call.
    pub fn new<'a>(
        array: &Bound<'_, PyAny>,
        name: &str,
        (element, shape): (Element, Shape),
        inputs: impl Iterator<Item = &'a Lent>,
        earlier: &'a [Self],
    ) -> PyResult<Self> {
        let refuse =
            |cause: &str| InputError::new_err(format!("the array for the output `{name}` {cause}"));
        let buffer = PyUntypedBuffer::get(array).map_err(|_| refuse("has no axes"))?;
        let dims = shape.dims();
        if element_of(&buffer) != Some(element) || buffer.shape() != dims {
            let found = format!("{} {:?}", array.getattr("dtype")?, buffer.shape());
            let wanted = dtype_name(element);
            return Err(refuse(&format!(
                "is {found}, but must be {wanted} {dims:?}"
            )));
        }
        if buffer.readonly() {
            return Err(refuse("is read-only"));
        }
        let own = addresses(&buffer).map_err(|cause| refuse(&format!("cannot serve: {cause}")))?;
        if !own.is_empty() && may_overlap_itself(&buffer) {
            return Err(refuse(
                "has strides that may put two of its samples in one place",
            ));
        }
        let mut row_bytes = padded_rows(&buffer, shape).filter(|_| !own.is_empty());
        let inputs = inputs.map(|input| (input.buffer(), true));
        let earlier = earlier
            .iter()
            .map(|other| (&other.buffer, other.row_bytes.is_some()));
        for (other, is_lent_to_run) in inputs.chain(earlier) {
            if addresses(other).is_ok_and(|other| are_apart(&own, &other)) {
                continue;
            }
            if may_share_samples(array, other)? {
                return Err(refuse("may share memory with another array of this call"));
            }
            row_bytes = row_bytes.filter(|_| !is_lent_to_run);
        }
        let mut target = Self {
            buffer,
            element,
            shape,
            row_bytes,
        };
        // No view can be made of memory that is not aligned, say.
        if target.view().is_none() {
            target.row_bytes = None;
        }
        Ok(target)
    }

    /// Whether the run writes to it itself.
    pub fn is_direct(&self) -> bool {
        self.row_bytes.is_some()
    }

    /// Its memory, if the run writes to it itself.
    pub fn view(&mut self) -> Option<ViewMut<'_>> {
        let (row_bytes, len) = (self.row_bytes?, addresses(&self.buffer).ok()?.len());
        // SAFETY: as for `Lent`, and padded rows start with their lowest byte. `new` saw that the memory is
        // writable, and that no input and no other target with a view lies anywhere within it. `&mut self`
        // makes this the only view of it.
        let bytes = unsafe { slice::from_raw_parts_mut(self.buffer.buf_ptr().cast(), len) };
        ViewMut::from_padded_bytes(bytes, self.element, self.shape, row_bytes).ok()
    }
}

fn are_apart(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start.max(b.start) >= a.end.min(b.end)
}

fn may_share_samples(array: &Bound<'_, PyAny>, other: &PyUntypedBuffer) -> PyResult<bool> {
    let py = array.py();
    let Some(other) = other.obj(py) else {
        return Ok(true);
    };
    let numpy = py.import("numpy")?;
    match numpy.call_method1("shares_memory", (array, other, MOST_OVERLAP_WORK)) {
        Err(error)
            if error.is_instance(py, &numpy.getattr("exceptions")?.getattr("TooHardError")?) =>
        {
            Ok(true)
        }
        shares => shares?.is_truthy(),
    }
}

/// It cannot, if each axis steps over all that the axes of shorter strides cover.
fn may_overlap_itself(buffer: &PyUntypedBuffer) -> bool {
    let strides = buffer.strides().iter().map(|stride| stride.unsigned_abs());
    let mut axes: Vec<_> = strides
        .zip(buffer.shape())
        .filter(|&(_, &length)| length > 1)
        .collect();
    axes.sort_unstable();
    let nest = |covered: usize, (stride, &length): (usize, &usize)| {
        (stride >= covered).then(|| covered + stride * (length - 1))
    };
    axes.into_iter()
        .try_fold(buffer.item_size(), nest)
        .is_none()
}

/// The stride of the rows, if all rows are packed and evenly spaced.
fn padded_rows(buffer: &PyUntypedBuffer, shape: Shape) -> Option<usize> {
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
    axes.try_fold(stride, nest)?;
    (stride >= row && buffer.suboffsets().is_none()).then_some(stride as usize)
}
