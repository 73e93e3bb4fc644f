//! A Pillow image's own memory. Pillow shares it only through the Arrow C data interface.

use std::{ffi::c_void, ptr::NonNull};

use pyo3::{exceptions::PyValueError, prelude::*, types::PyCapsule};

use super::Exported;

/// The leading fields of the interface's `ArrowArray`.
#[repr(C)]
struct ArrowArray {
    length: i64,
    null_count: i64,
    offset: i64,
    n_buffers: i64,
    n_children: i64,
    buffers: *const *mut c_void,
    children: *const *const ArrowArray,
}

/// The samples in the capsule of an array of numbers of `sample_bytes` each, or of fixed lists of them.
#[pyfunction]
pub fn arrow_bytes(capsule: Bound<'_, PyCapsule>, sample_bytes: usize) -> PyResult<Exported> {
    let array = capsule
        .pointer_checked(Some(c"arrow_array"))?
        .cast::<ArrowArray>();
    // SAFETY: a capsule of this name holds an `ArrowArray`, with as many children and buffers as it
    // says, all alive until the capsule is freed. The second buffer holds `length` samples, whose size
    // the one caller takes from the image's mode.
    unsafe {
        let mut array = array.as_ref();
        if array.n_children == 1 && array.offset == 0 {
            array = &**array.children;
        }
        let is_flat = (array.n_children, array.n_buffers, array.offset) == (0, 2, 0);
        let start = is_flat
            .then(|| NonNull::new(array.buffers.add(1).read()))
            .flatten();
        let start = start.ok_or_else(|| PyValueError::new_err("the samples are not one block"))?;
        let bytes =
            NonNull::slice_from_raw_parts(start.cast(), array.length as usize * sample_bytes);
        Ok(Exported::owned_by(capsule.into_any().unbind(), bytes))
    }
}
