//! Memory on the device, and host memory that the driver has pinned.

use std::{ptr, slice, sync::Arc};

use opencl3::{
    memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem},
    types::{CL_BLOCKING, cl_mem, cl_mem_flags},
};

use super::{Context, Owned, Queue, check_process};
use crate::fault::{Fault, Result};

/// Bytes on the device.
pub(crate) struct DeviceMemory {
    buffer: Owned<Buffer<u8>>,
    len: usize,
}

impl DeviceMemory {
    pub fn new(context: &Context, len: usize) -> Result<Self> {
        // PoCL aborts if it finds no memory at a buffer's first use. With this flag it allocates now, and
        // returns an error.
        let eager = if context.is_host && !context.is_oclgrind {
            CL_MEM_ALLOC_HOST_PTR
        } else {
            0
        };
        Self::with_flags(context, len, CL_MEM_READ_WRITE | eager)
    }

    fn with_flags(context: &Context, len: usize, flags: cl_mem_flags) -> Result<Self> {
        // SAFETY: no flag asks the driver to use a host pointer, so it may be null.
        let buffer = unsafe { Buffer::create(&context.handle, flags, len, ptr::null_mut()) };
        let buffer = Owned::new(buffer.map_err(Fault::during("allocate a buffer"))?);
        Ok(Self { buffer, len })
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub(super) fn handle(&self) -> cl_mem {
        self.buffer.get()
    }
}

/// Host memory that the device reaches directly. It is a buffer that stays mapped for its whole life.
pub(crate) struct MappedMemory {
    memory: DeviceMemory,
    queue: Arc<Queue>,
    start: *mut u8,
}

// SAFETY: it owns the mapped bytes as a `Box` would, and no thread is special to a mapping.
unsafe impl Send for MappedMemory {}
// SAFETY: a shared reference gives only shared access to the bytes.
unsafe impl Sync for MappedMemory {}

impl MappedMemory {
    /// Zeroed memory. `queue` is kept, to unmap it.
    pub fn new(context: &Context, queue: Arc<Queue>, len: usize) -> Result<Self> {
        let memory =
            DeviceMemory::with_flags(context, len, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR)?;
        let (mut start, access) = (ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the range is the whole of a buffer that no command uses, and the call blocks.
        unsafe {
            queue.handle.enqueue_map_buffer(
                &*memory.buffer,
                CL_BLOCKING,
                access,
                0,
                len,
                &mut start,
                &[],
            )
        }
        .map(Owned::new)
        .map_err(Fault::during("pin host memory"))?;
        let start = start.cast::<u8>();
        // SAFETY: the driver has just mapped `len` writable bytes there.
        unsafe { start.write_bytes(0, len) };
        Ok(Self {
            memory,
            queue,
            start,
        })
    }

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: `new` mapped and zeroed these bytes, and only `drop` unmaps them.
        unsafe { slice::from_raw_parts(self.start, self.memory.len) }
    }

    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `bytes`, and the borrow of `self` is exclusive.
        unsafe { slice::from_raw_parts_mut(self.start, self.memory.len) }
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        if check_process().is_ok() {
            let (queue, buffer) = (&self.queue.handle, self.memory.handle());
            // SAFETY: `new` mapped this pointer from this buffer, and no borrow of it is left.
            let unmapped =
                unsafe { queue.enqueue_unmap_mem_object(buffer, self.start.cast(), &[]) };
            // If the device is lost, there is nothing more to do.
            let _ = unmapped.map(Owned::new).and_then(|event| event.wait());
        }
    }
}
