//! Memory on the device, and host memory that the driver has pinned.

use std::{ptr, slice, sync::Arc};

use cudarc::driver::sys::{self, CUdeviceptr};
use pixgraph_gpu::driver::{Allocation, Result};
use pixgraph_ir::Memory;

use crate::primary::Primary;

struct Owner(Arc<Primary>, CUdeviceptr);

pub(crate) fn allocate(primary: &Arc<Primary>, len: usize) -> Result<Allocation> {
    let mut address = 0;
    // SAFETY: it writes one address.
    primary.call("allocate a buffer", || unsafe {
        sys::cuMemAlloc_v2(&mut address, len)
    })?;
    Ok(Allocation {
        context: primary.handle.addr(),
        handle: address as usize,
        len,
        owner: Box::new(Owner(primary.clone(), address)),
    })
}

impl Drop for Owner {
    fn drop(&mut self) {
        // SAFETY: `allocate` got this address, and no command that uses it is left.
        self.0
            .free_when_idle(|| unsafe { sys::cuMemFree_v2(self.1) });
    }
}

pub(crate) struct Pinned {
    primary: Arc<Primary>,
    start: *mut u8,
    len: usize,
}

// SAFETY: it owns its bytes as a `Box` would.
unsafe impl Send for Pinned {}
// SAFETY: a shared reference gives only shared access to the bytes.
unsafe impl Sync for Pinned {}

impl Pinned {
    /// Zeroed memory.
    pub fn new(primary: &Arc<Primary>, len: usize) -> Result<Self> {
        let mut start = ptr::null_mut();
        // SAFETY: it writes one pointer.
        primary.call("pin host memory", || unsafe {
            sys::cuMemHostAlloc(&mut start, len, 0)
        })?;
        let (primary, start) = (primary.clone(), start.cast::<u8>());
        // SAFETY: the driver has just given `len` writable bytes there.
        unsafe { start.write_bytes(0, len) };
        Ok(Self {
            primary,
            start,
            len,
        })
    }
}

impl Memory for Pinned {
    fn bytes(&self) -> &[u8] {
        // SAFETY: `new` got and zeroed these bytes, and only `drop` frees them.
        unsafe { slice::from_raw_parts(self.start, self.len) }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `bytes`, and the borrow of `self` is exclusive.
        unsafe { slice::from_raw_parts_mut(self.start, self.len) }
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // SAFETY: `new` got this pointer. A transfer borrows or owns the memory until it has ended.
        self.primary
            .free(|| unsafe { sys::cuMemFreeHost(self.start.cast()) });
    }
}
