//! The handles that a caller lends.

use std::{
    any::Any,
    ffi::c_void,
    fmt,
    panic::{RefUnwindSafe, UnwindSafe},
};

use crate::Api;

/// CUDA has two handles for its legacy default stream: 0 and this.
const LEGACY_STREAM: usize = 1;

/// Your own memory on a GPU, to become a `DeviceTensor`.
pub struct DeviceBuffer {
    api: Api,
    handle: usize,
    /// OpenCL knows the length of a buffer itself.
    len: usize,
    owner: Box<dyn Any + Send + Sync>,
}

// Its owner is only ever dropped.
impl UnwindSafe for DeviceBuffer {}
impl RefUnwindSafe for DeviceBuffer {}

impl DeviceBuffer {
    /// The `len` bytes at a `CUdeviceptr` of a GPU's primary context, which is the one that CUDA's runtime uses.
    ///
    /// `owner` is dropped once no tensor and no unfinished work uses them. It may be `()`.
    ///
    /// # Safety
    /// They must stay allocated until then.
    pub unsafe fn cuda(pointer: u64, len: usize, owner: impl Any + Send + Sync) -> Self {
        let (handle, owner) = (pointer as usize, Box::new(owner));
        Self {
            api: Api::Cuda,
            handle,
            len,
            owner,
        }
    }

    /// All of a `cl_mem`, which is then retained. Calls with it run in its context, on that context's first device.
    ///
    /// # Safety
    /// It must be a buffer that is alive until the tensor has been made. If it lies over host memory, that must be
    /// aligned to 16 bytes.
    pub unsafe fn opencl(buffer: *mut c_void) -> Self {
        let (handle, owner) = (buffer.expose_provenance(), Box::new(()));
        Self {
            api: Api::OpenCl,
            handle,
            len: 0,
            owner,
        }
    }

    #[doc(hidden)]
    pub fn api(&self) -> Api {
        self.api
    }

    /// Its handle, length and owner.
    #[doc(hidden)]
    pub fn into_parts(self) -> (usize, usize, Box<dyn Any + Send + Sync>) {
        (self.handle, self.len, self.owner)
    }
}

impl fmt::Debug for DeviceBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceBuffer({} {:#x})", self.api, self.handle)
    }
}

/// Your own CUDA stream or OpenCL command queue, for a call to put its work on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceQueue {
    api: Api,
    handle: usize,
}

impl DeviceQueue {
    /// A `CUstream` or `cudaStream_t` of a GPU's primary context. Null is the legacy default stream.
    ///
    /// # Safety
    /// It must be alive during each call that is given this value.
    pub unsafe fn cuda(stream: *mut c_void) -> Self {
        let handle = stream.expose_provenance().max(LEGACY_STREAM);
        Self {
            api: Api::Cuda,
            handle,
        }
    }

    /// A `cl_command_queue` that runs its commands in order, in the context of the call's tensors.
    ///
    /// # Safety
    /// It must be alive during each call that is given this value.
    pub unsafe fn opencl(queue: *mut c_void) -> Self {
        let handle = queue.expose_provenance();
        Self {
            api: Api::OpenCl,
            handle,
        }
    }

    /// Its handle, if it is a queue of this interface.
    #[doc(hidden)]
    pub fn handle(self, api: Api) -> Option<usize> {
        (api == self.api).then_some(self.handle)
    }
}
