//! Loaded programs, and their kernels.

use std::{ffi::CString, ptr, sync::Arc};

use cudarc::driver::sys::{self, CUfunction, CUfunction_attribute, CUmodule, CUresult};
use pixgraph_gpu::driver::{self, Kernel, Result};

use crate::primary::{Primary, describe};

struct Module(Arc<Primary>, CUmodule);

/// A kernel, and the module that holds its code.
pub(crate) struct Function {
    pub handle: CUfunction,
    _module: Arc<Module>,
}

// SAFETY: the driver lets any thread use them.
unsafe impl Send for Module {}
// SAFETY: likewise.
unsafe impl Sync for Module {}
// SAFETY: likewise.
unsafe impl Send for Function {}
// SAFETY: likewise, and a launch brings its own arguments.
unsafe impl Sync for Function {}

impl Drop for Module {
    fn drop(&mut self) {
        // SAFETY: no function of it is left, and none is running.
        self.0
            .free_when_idle(|| unsafe { sys::cuModuleUnload(self.1) });
    }
}

pub(crate) struct Program {
    module: Arc<Module>,
    binary: Vec<u8>,
}

impl Program {
    /// Loads what [`Nvrtc::compile`](crate::Nvrtc::compile) gave.
    pub fn load(primary: &Arc<Primary>, binary: &[u8]) -> Result<Self, String> {
        let (binary, mut handle, mut code) = (
            binary.to_vec(),
            ptr::null_mut(),
            CUresult::CUDA_ERROR_INVALID_CONTEXT,
        );
        let loaded = primary.call("load a program", || {
            // SAFETY: the bytes are a whole CUBIN, or PTX with its NUL, and so tell their own length.
            code = unsafe { sys::cuModuleLoadData(&mut handle, binary.as_ptr().cast()) };
            code
        });
        loaded.map_err(|_| format!("the driver could not load it ({})", describe(code)))?;
        let module = Arc::new(Module(primary.clone(), handle));
        Ok(Self { module, binary })
    }
}

impl driver::Program for Program {
    fn binary(&self) -> Option<Vec<u8>> {
        Some(self.binary.clone())
    }

    fn kernel(&self, name: &str) -> Result<Kernel> {
        use CUfunction_attribute::*;

        let (Module(primary, module), mut handle) = (&*self.module, ptr::null_mut());
        let name = CString::new(name).expect("a kernel's name has no NUL");
        // SAFETY: the module is loaded, and it writes one handle.
        primary.call("load a kernel", || unsafe {
            sys::cuModuleGetFunction(&mut handle, *module, name.as_ptr())
        })?;
        let ask = |attribute| {
            let mut value = 0;
            // SAFETY: the function is loaded, and it writes one number.
            let asked = primary.call("describe a kernel", || unsafe {
                sys::cuFuncGetAttribute(&mut value, attribute, handle)
            });
            asked.map(|()| value as usize)
        };
        let max_group_items = ask(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
        Ok(Kernel {
            max_group_items,
            max_group_rows: max_group_items,
            local_memory_bytes: ask(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as u64,
            function: Box::new(Function {
                handle,
                _module: self.module.clone(),
            }),
        })
    }
}
