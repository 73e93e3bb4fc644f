//! Pinned host memory, which is slow to get and so is pooled.

use std::sync::{Arc, Mutex};

use pixgraph_ir::{AlignedBytes, Memory};

use crate::{
    driver::{self, Context, MappedMemory, Queue},
    fault::{Fault, Result},
    lock,
    pool::Idle,
};

type Shared = Arc<Mutex<Idle<MappedMemory>>>;

pub(crate) struct PinnedPool {
    idle: Shared,
    queue: Arc<Queue>,
    max_buffer_bytes: usize,
}

impl PinnedPool {
    pub fn new(context: &Context, max_buffer_bytes: usize) -> Result<Self> {
        let (idle, queue) = (Shared::default(), Arc::new(Queue::new(context, false)?));
        Ok(Self {
            idle,
            queue,
            max_buffer_bytes,
        })
    }

    /// Memory of `len` bytes. It holds zeros, or what an earlier loan left.
    pub fn take(&self, len: usize, context: &Context) -> Result<Pinned> {
        let class = Idle::<MappedMemory>::size_class(len);
        if class > self.max_buffer_bytes {
            return Err(Fault::Memory(format!("{len} bytes are too many to pin")));
        }
        let memory = lock(&self.idle).take(class, usize::MAX);
        let mut pinned = Pinned {
            memory,
            len,
            class,
            idle: self.idle.clone(),
        };
        if pinned.memory.is_none() {
            pinned.memory = Some(MappedMemory::new(context, self.queue.clone(), class)?);
        }
        Ok(pinned)
    }
}

/// Memory that is not pinned, which a device transfers more slowly.
pub(crate) fn ordinary(bytes: usize) -> Result<Box<dyn Memory>> {
    match AlignedBytes::zeroed(bytes) {
        Ok(memory) => Ok(Box::new(memory)),
        Err(cause) => Err(Fault::Memory(cause.to_string())),
    }
}

pub(crate) struct Pinned {
    memory: Option<MappedMemory>,
    len: usize,
    class: usize,
    idle: Shared,
}

impl Memory for Pinned {
    fn bytes(&self) -> &[u8] {
        &self
            .memory
            .as_ref()
            .expect("only a whole loan is lent")
            .bytes()[..self.len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self
            .memory
            .as_mut()
            .expect("only a whole loan is lent")
            .bytes_mut()[..self.len]
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // In a forked child, the lock may belong to a thread that is not there.
        if driver::check_process().is_ok() {
            lock(&self.idle).give(self.class, self.memory.take());
        }
    }
}
