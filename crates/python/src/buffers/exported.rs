//! Memory that Python reads through the buffer protocol.

use std::{any::Any, ffi::c_int, ptr::NonNull};

use pixgraph::Tensor;
use pyo3::{ffi, prelude::*};

/// Bytes, and what keeps them alive. numpy holds it for as long as any array uses them.
#[pyclass(frozen, module = "pixgraph._native")]
pub struct Exported {
    bytes: NonNull<[u8]>,
    is_writable: bool,
    _owner: Box<dyn Any + Send + Sync>,
}

// SAFETY: the pointer is only handed to Python, and the owner of its memory is `Send`.
unsafe impl Send for Exported {}
// SAFETY: Rust neither reads nor writes through the pointer.
unsafe impl Sync for Exported {}

impl Exported {
    pub fn of_tensor(tensor: Tensor) -> Self {
        // The samples are on the heap, so they stay where they are when their owner moves.
        let mut owner = Box::new(tensor);
        Self {
            bytes: owner.bytes_mut().into(),
            is_writable: true,
            _owner: owner,
        }
    }

    /// The first `len` bytes of these numbers.
    pub fn of_numbers(numbers: Vec<f64>, len: usize) -> Self {
        let mut owner = Box::new(numbers);
        Self {
            bytes: (&mut bytemuck::cast_slice_mut::<f64, u8>(&mut owner)[..len]).into(),
            is_writable: true,
            _owner: owner,
        }
    }

    /// # Safety
    ///
    /// The bytes must be readable for as long as `owner` lives.
    pub(super) unsafe fn owned_by(owner: Py<PyAny>, bytes: NonNull<[u8]>) -> Self {
        Self {
            bytes,
            is_writable: false,
            _owner: Box::new(owner),
        }
    }
}

#[pymethods]
impl Exported {
    unsafe fn __getbuffer__(
        this: Bound<'_, Self>,
        view: *mut ffi::Py_buffer,
        flags: c_int,
    ) -> PyResult<()> {
        let Self {
            bytes, is_writable, ..
        } = *this.get();
        let (start, len, read_only) = (
            bytes.as_ptr().cast(),
            bytes.len() as isize,
            c_int::from(!is_writable),
        );
        // SAFETY: Python gives a view to fill. It takes a reference to `this`, which owns the bytes.
        match unsafe { ffi::PyBuffer_FillInfo(view, this.as_ptr(), start, len, read_only, flags) } {
            0 => Ok(()),
            _ => Err(PyErr::fetch(this.py())),
        }
    }
}
