//! Memory on the device, and host memory that the driver has pinned.

use std::{ptr, slice, sync::Arc};

use cl3::command_queue::enqueue_map_buffer;
use opencl3::{
    command_queue::CommandQueue,
    event::Event,
    memory::{Buffer, CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, CL_MEM_READ_WRITE, ClMem},
    types::{CL_BLOCKING, cl_context, cl_mem, cl_mem_flags},
};

use pixgraph_gpu::driver::{Allocation, Result};
use pixgraph_ir::Memory;

use super::{CLAIM, Context, Owned, during};

impl Context {
    pub(super) fn new_buffer(&self, len: usize, flags: cl_mem_flags) -> Result<Allocation> {
        // SAFETY: no flag asks the driver to use a host pointer, so it may be null.
        let buffer = unsafe {
            Buffer::create(
                &self.handle,
                CL_MEM_READ_WRITE | flags,
                len,
                ptr::null_mut(),
            )
        };
        Ok(allocation(
            self.handle.get(),
            buffer.map_err(during("allocate a buffer"))?,
            len,
        ))
    }
}

/// The driver frees it once its commands have ended.
pub(super) fn allocation(context: cl_context, buffer: Buffer<u8>, len: usize) -> Allocation {
    Allocation {
        context: context.addr(),
        handle: buffer.get().expose_provenance(),
        len,
        owner: Box::new(Owned::new(buffer)),
    }
}

pub(super) fn handle(memory: &Allocation) -> cl_mem {
    ptr::with_exposed_provenance_mut(memory.handle)
}

/// Host memory that the device reaches directly. It is a buffer that stays mapped for its whole life.
pub(super) struct MappedMemory {
    memory: Allocation,
    queue: Arc<Owned<CommandQueue>>,
    start: *mut u8,
}

// SAFETY: it owns the mapped bytes as a `Box` would, and no thread is special to a mapping.
unsafe impl Send for MappedMemory {}
// SAFETY: a shared reference gives only shared access to the bytes.
unsafe impl Sync for MappedMemory {}

impl MappedMemory {
    /// Zeroed memory.
    pub fn new(context: &Context, len: usize) -> Result<Self> {
        let (memory, queue) = (
            context.new_buffer(len, CL_MEM_ALLOC_HOST_PTR)?,
            context.mapping_queue.clone(),
        );
        let (mut start, access) = (ptr::null_mut(), CL_MAP_READ | CL_MAP_WRITE);
        // SAFETY: the range is the whole of a buffer that no command uses, and the call blocks.
        let mapped = unsafe {
            enqueue_map_buffer(
                queue.get(),
                handle(&memory),
                CL_BLOCKING,
                access,
                0,
                len,
                &mut start,
                0,
                ptr::null(),
            )
        };
        drop(Owned::new(Event::new(
            mapped.map_err(during("pin host memory"))?,
        )));
        let start = start.cast::<u8>();
        // SAFETY: the driver has just mapped `len` writable bytes there.
        unsafe { start.write_bytes(0, len) };
        Ok(Self {
            memory,
            queue,
            start,
        })
    }
}

impl Memory for MappedMemory {
    fn bytes(&self) -> &[u8] {
        // SAFETY: `new` mapped and zeroed these bytes, and only `drop` unmaps them.
        unsafe { slice::from_raw_parts(self.start, self.memory.len) }
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `bytes`, and the borrow of `self` is exclusive.
        unsafe { slice::from_raw_parts_mut(self.start, self.memory.len) }
    }
}

impl Drop for MappedMemory {
    fn drop(&mut self) {
        if CLAIM.is_ours() {
            let (queue, buffer) = (&self.queue, handle(&self.memory));
            // SAFETY: `new` mapped this pointer from this buffer, and no borrow of it is left.
            let unmapped =
                unsafe { queue.enqueue_unmap_mem_object(buffer, self.start.cast(), &[]) };
            // If the device is lost, there is nothing more to do.
            let _ = unmapped.map(Owned::new).and_then(|event| event.wait());
        }
    }
}
