//! A GPU's primary context, and calls of the driver within it.
//!
//! CUDA's runtime uses that context too, so memory and streams can be shared with PyTorch. It is never reset, and
//! a thread's own current context is left as it was.

use std::{ffi::CStr, ptr, sync::Arc};

use cudarc::driver::sys::{self, CUcontext, CUdevice, CUresult};
use pixgraph_gpu::{
    Api,
    driver::{Claim, Fault, Result},
};

pub(crate) static CLAIM: Claim = Claim::new(Api::Cuda);

/// The driver's name for an error, and its words.
pub(crate) fn describe(code: CUresult) -> String {
    let mut text = ptr::null();
    // SAFETY: on success the driver gives a string that it never frees.
    unsafe {
        match sys::cuGetErrorString(code, &mut text) {
            CUresult::CUDA_SUCCESS => {
                format!("{code:?}: {}", CStr::from_ptr(text).to_string_lossy())
            }
            _ => format!("{code:?}"),
        }
    }
}

/// The fault for the code that the driver gave while it was asked to `action`.
pub(crate) fn check(code: CUresult, action: &str) -> Result<()> {
    let detail = || format!("the driver could not {action} ({})", describe(code));
    match code {
        CUresult::CUDA_SUCCESS => Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Err(Fault::Memory(detail())),
        _ => Err(Fault::Lost(detail())),
    }
}

/// Each of the driver's objects holds one, and so keeps the context alive.
pub(crate) struct Primary {
    device: CUdevice,
    pub handle: CUcontext,
}

// SAFETY: the driver lets any thread use a context, and all of its objects.
unsafe impl Send for Primary {}
// SAFETY: likewise.
unsafe impl Sync for Primary {}

impl Primary {
    /// The driver must have been started.
    pub fn retain(device: CUdevice) -> Result<Arc<Self>> {
        let mut handle = ptr::null_mut();
        // SAFETY: it writes one handle.
        let code = unsafe { sys::cuDevicePrimaryCtxRetain(&mut handle, device) };
        check(code, "open the device")?;
        Ok(Arc::new(Self { device, handle }))
    }

    /// Makes one call of the driver, with this as the thread's context.
    pub fn call(&self, action: &str, call: impl FnOnce() -> CUresult) -> Result<()> {
        let mut current = ptr::null_mut();
        // SAFETY: these write one handle each, and the context that is pushed is alive.
        unsafe {
            check(sys::cuCtxGetCurrent(&mut current), action)?;
            if current == self.handle {
                return check(call(), action);
            }
            check(sys::cuCtxPushCurrent_v2(self.handle), action)?;
            let code = call();
            sys::cuCtxPopCurrent_v2(&mut current);
            check(code, action)
        }
    }

    /// Waits for all work on the device, the caller's too.
    pub fn finish(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        self.call("finish its work", || unsafe { sys::cuCtxSynchronize() })
    }

    /// Frees an object. A forked child leaks it, and so does a lost device.
    pub fn free(&self, call: impl FnOnce() -> CUresult) {
        if CLAIM.is_ours() {
            let _ = self.call("free an object", call);
        }
    }

    /// Frees an object that work on any stream may still be using.
    pub fn free_when_idle(&self, call: impl FnOnce() -> CUresult) {
        if CLAIM.is_ours() && self.finish().is_ok() {
            self.free(call);
        }
    }
}

impl Drop for Primary {
    fn drop(&mut self) {
        if CLAIM.is_ours() {
            // SAFETY: it was retained once, and no object of ours is left in it.
            unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
        }
    }
}
