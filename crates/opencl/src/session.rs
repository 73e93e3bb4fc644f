//! A context, and all that lives in it. If the driver fails, a new session takes its place.

use std::{
    ops::Deref,
    sync::{
        Arc, Mutex, RwLock,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
};

use pixgraph_ir::Memory;

use crate::{
    DeviceInfo,
    driver::{Context, Queue},
    fault::Result,
    host::Host,
    kernel_cache::{Compiler, KernelCache},
    lock,
    pinned::{self, PinnedPool},
    pool::Pool,
    run::first_slice_items,
};

pub(crate) struct Session {
    pub kernels: KernelCache,
    pub pool: Pool,
    pinned: PinnedPool,
    pub host: Arc<Host>,
    /// See [`first_slice_items`].
    pub first_slice_items: usize,
    /// Runs hold this together. One that finds no memory left holds it alone, and tries again.
    pub company: RwLock<()>,
    /// How many kernels have been started.
    pub launches: AtomicUsize,
    /// Idle queues: plain ones, then timed ones.
    queues: [Mutex<Vec<Queue>>; 2],
    lost: AtomicBool,
    pub context: Context,
}

impl Session {
    pub fn open(
        device: &DeviceInfo,
        compiler: Arc<Compiler>,
        limit_bytes: Option<u64>,
    ) -> Result<Self> {
        let _span = tracing::info_span!("open_device", name = device.name).entered();
        let context = Context::new(device)?;
        // The driver needs some memory of its own.
        let budget = (device.memory_bytes / 8 * 7).min(limit_bytes.unwrap_or(u64::MAX));
        let [budget, max_buffer] =
            [budget, device.max_buffer_bytes].map(|n| n.try_into().unwrap_or(usize::MAX));
        Ok(Self {
            kernels: KernelCache::new(compiler),
            pool: Pool::new(budget, max_buffer),
            pinned: PinnedPool::new(&context, max_buffer)?,
            host: Arc::default(),
            first_slice_items: first_slice_items(device),
            company: RwLock::default(),
            launches: AtomicUsize::new(0),
            queues: Default::default(),
            lost: AtomicBool::new(false),
            context,
        })
    }

    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::Relaxed)
    }

    pub fn mark_lost(&self) {
        self.lost.store(true, Ordering::Relaxed);
    }

    /// Host memory, aligned to 64 bytes. It is pinned if the driver allows.
    pub fn host_memory(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        match self.pinned.take(bytes, &self.context) {
            Ok(pinned) if pinned.bytes().as_ptr().addr().is_multiple_of(64) => Ok(Box::new(pinned)),
            _ => pinned::ordinary(bytes),
        }
    }

    /// A queue for one run alone, so that its transfers overlap the work of other runs.
    pub fn queue(self: &Arc<Self>, timed: bool) -> Result<LentQueue> {
        let idle = lock(&self.queues[usize::from(timed)]).pop();
        let queue = idle.map_or_else(|| Queue::new(&self.context, timed), Ok)?;
        Ok(LentQueue {
            queue: Some(queue),
            timed,
            session: self.clone(),
        })
    }
}

/// Dropping it waits for its commands, so the buffers that they use must be dropped after it.
pub(crate) struct LentQueue {
    queue: Option<Queue>,
    timed: bool,
    session: Arc<Session>,
}

impl Deref for LentQueue {
    type Target = Queue;

    fn deref(&self) -> &Queue {
        self.queue.as_ref().expect("only dropping takes the queue")
    }
}

impl Drop for LentQueue {
    fn drop(&mut self) {
        if crate::driver::check_process().is_err() {
            return;
        }
        match self.finish() {
            Ok(()) => lock(&self.session.queues[usize::from(self.timed)]).extend(self.queue.take()),
            Err(_) => self.session.mark_lost(),
        }
    }
}
