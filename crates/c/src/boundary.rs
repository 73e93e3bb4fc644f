//! What every function does first and last: it checks its pointers, and turns errors and panics into a status.

use std::{
    cell::RefCell,
    ffi::{CStr, CString, c_char},
    mem::MaybeUninit,
    panic::{self, AssertUnwindSafe},
    ptr, slice,
};

use pixgraph::{DeviceError, Error, TensorError};

/// How a function has ended. `pixgraph_last_error` says more. Later releases may add errors.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum pixgraph_status {
    PIXGRAPH_OK = 0,
    /// A null pointer, text that is not UTF-8, or a number that is none of its choices.
    PIXGRAPH_ERROR_ARGUMENT = 1,
    /// A pipeline file that cannot be read, or has faults.
    PIXGRAPH_ERROR_GRAPH = 2,
    /// A name, a tensor or a parameter that does not suit the graph.
    PIXGRAPH_ERROR_INPUT = 3,
    /// A picture or a list that cannot be read or written.
    PIXGRAPH_ERROR_FILE = 4,
    /// A device that is missing, refuses the work, or has failed.
    PIXGRAPH_ERROR_DEVICE = 5,
    /// More memory is needed than there is, or than a run may take.
    PIXGRAPH_ERROR_MEMORY = 6,
    /// A fault in pixgraph. Free the call and its state.
    PIXGRAPH_ERROR_INTERNAL = 7,
}
use pixgraph_status::*;

pub(crate) struct Failure(pub pixgraph_status, pub String);

pub(crate) type Result<T> = std::result::Result<T, Failure>;

impl Failure {
    pub fn argument(message: String) -> Self {
        Self(PIXGRAPH_ERROR_ARGUMENT, message)
    }

    pub fn input(message: String) -> Self {
        Self(PIXGRAPH_ERROR_INPUT, message)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let cause = match &error {
            Error::Item { cause, .. } => cause,
            other => other,
        };
        let status = match cause {
            Error::File(_) => PIXGRAPH_ERROR_FILE,
            Error::MemoryLimit { .. }
            | Error::Tensor(TensorError::Memory(_))
            | Error::Device(DeviceError::OutOfMemory { .. }) => PIXGRAPH_ERROR_MEMORY,
            Error::Device(_) | Error::UnknownDevice { .. } => PIXGRAPH_ERROR_DEVICE,
            // The graph has been checked, so a fault that it finds now lies with the call.
            _ => PIXGRAPH_ERROR_INPUT,
        };
        Self(status, error.to_string())
    }
}

impl From<TensorError> for Failure {
    fn from(error: TensorError) -> Self {
        Error::from(error).into()
    }
}

thread_local! {
    static LAST_ERROR: RefCell<CString> = RefCell::default();
}

/// The message of this thread's latest error, or "". It lasts until the thread's next error.
#[unsafe(no_mangle)]
pub extern "C" fn pixgraph_last_error() -> *const c_char {
    LAST_ERROR
        .try_with(|message| message.borrow().as_ptr())
        .unwrap_or(c"".as_ptr())
}

/// Does the work of a function.
pub(crate) fn guarded(work: impl FnOnce() -> Result<()>) -> pixgraph_status {
    let ended = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|cause| {
        let text = cause
            .downcast_ref::<String>()
            .map(String::as_str)
            .or(cause.downcast_ref().copied());
        Err(Failure(
            PIXGRAPH_ERROR_INTERNAL,
            format!(
                "a fault in pixgraph: {}",
                text.unwrap_or("no cause is known")
            ),
        ))
    });
    let Err(Failure(status, message)) = ended else {
        return PIXGRAPH_OK;
    };
    // A thread that is ending has no place for it.
    _ = LAST_ERROR.try_with(|last| last.replace(c_text(&message)));
    status
}

/// [`guarded`], for a function that makes a handle.
pub(crate) fn making<T>(
    handle: Option<&mut MaybeUninit<*mut T>>,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> pixgraph_status {
    guarded(|| {
        let handle = given(handle, name)?;
        handle.write(ptr::null_mut());
        handle.write(Box::into_raw(Box::new(make()?)));
        Ok(())
    })
}

/// [`guarded`], for a function that frees one.
pub(crate) fn free<T>(handle: Option<Box<T>>) {
    guarded(|| {
        drop(handle);
        Ok(())
    });
}

pub(crate) fn c_text(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).expect("it has no zero")
}

/// An argument that must not be null.
pub(crate) fn given<T>(pointer: Option<T>, name: &str) -> Result<T> {
    pointer.ok_or_else(|| Failure::argument(format!("`{name}` is NULL")))
}

/// UTF-8 that ends with a zero.
// Only C can make one, and so vouches for it until the function that is given it returns.
#[repr(transparent)]
pub struct pixgraph_text(*const c_char);

impl pixgraph_text {
    pub(crate) fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub(crate) fn read(&self, name: &str) -> Result<&str> {
        given((!self.is_null()).then_some(()), name)?;
        // SAFETY: it is not null, and so it is a string.
        let text = unsafe { CStr::from_ptr(self.0) };
        text.to_str()
            .map_err(|_| Failure::argument(format!("`{name}` is not UTF-8")))
    }
}

/// An array of `rows` times `columns` values, which may be null if it is empty.
///
/// # Safety
/// A pointer that is not null must be to so many.
pub(crate) unsafe fn array<'a, T>(
    values: *const T,
    [rows, columns]: [usize; 2],
    name: &str,
) -> Result<&'a [T]> {
    match rows
        .checked_mul(columns)
        .filter(|&len| len <= isize::MAX as usize / size_of::<T>())
    {
        None => Err(Failure::argument(format!(
            "`{name}` cannot have {rows} x {columns} values"
        ))),
        Some(0) => Ok(&[]),
        // SAFETY: the caller vouches for it.
        Some(len) => given(
            (!values.is_null()).then(|| unsafe { slice::from_raw_parts(values, len) }),
            name,
        ),
    }
}
