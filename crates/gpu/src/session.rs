//! A context, and all that lives in it. If the driver fails, a new session takes its place.

use std::sync::{
    Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard,
    atomic::{AtomicBool, AtomicUsize, Ordering},
};

use pixgraph_ir::Memory;

use crate::{
    DeviceInfo,
    driver::{Context, Queue},
    fault::Result,
    host::Host,
    kernel_cache::{Compiler, KernelCache},
    lock,
    memory::{self, InFlight, PinnedPool, Pool},
};

pub(crate) struct Session {
    /// First, so that dropping it waits before anything else is freed.
    pub in_flight: InFlight,
    pub info: DeviceInfo,
    pub kernels: KernelCache,
    pub pool: Pool,
    pub pinned: PinnedPool,
    pub host: Host,
    /// See [`Session::with_others`] and [`Session::alone`].
    company: RwLock<()>,
    /// How many kernels have been started.
    pub launches: AtomicUsize,
    /// Idle queues: plain ones, then timed ones.
    queues: [Mutex<Vec<Box<dyn Queue>>>; 2],
    lost: AtomicBool,
    pub context: Box<dyn Context>,
}

impl Session {
    pub fn open(
        device: &DeviceInfo,
        compiler: Arc<Compiler>,
        limit_bytes: Option<u64>,
    ) -> Result<Self> {
        let _span = tracing::info_span!("open_device", name = device.name).entered();
        let claim = device.connector.claim();
        claim.check()?;
        let context = device.connector.connect(device, &compiler.dialect)?;
        // The driver needs some memory of its own.
        let budget = (device.memory_bytes / 8 * 7).min(limit_bytes.unwrap_or(u64::MAX));
        let [budget, max_buffer] = [budget, device.capabilities.max_buffer_bytes]
            .map(|n| n.try_into().unwrap_or(usize::MAX));
        Ok(Self {
            in_flight: InFlight::new(claim, budget / 32),
            info: device.clone(),
            kernels: KernelCache::new(compiler),
            pool: Pool::new(&*context, claim, budget, max_buffer)?,
            pinned: PinnedPool::new(claim, max_buffer),
            host: Host::new(claim),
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

    /// Held by each run that shares the device's memory with others.
    pub fn with_others(&self) -> RwLockReadGuard<'_, ()> {
        self.company.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits until those runs have ended, and keeps new ones out. A run that found no memory holds it, and tries again.
    pub fn alone(&self) -> RwLockWriteGuard<'_, ()> {
        self.company.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Host memory, aligned to 64 bytes. It is pinned if the driver allows.
    pub fn host_memory(&self, bytes: usize) -> Result<Box<dyn Memory>> {
        match self.pinned.take(bytes, &*self.context) {
            Ok(pinned) if pinned.bytes().as_ptr().addr().is_multiple_of(64) => Ok(pinned),
            _ => memory::ordinary(bytes),
        }
    }

    /// A queue for one run alone, so that its transfers overlap the work of other runs.
    pub fn take_queue(&self, timed: bool) -> Result<Box<dyn Queue>> {
        let idle = lock(&self.queues[usize::from(timed)]).pop();
        idle.map_or_else(|| self.context.new_queue(timed), Ok)
    }

    /// Takes back such a queue, whose commands have all ended.
    pub fn give_queue(&self, queue: Box<dyn Queue>, timed: bool) {
        lock(&self.queues[usize::from(timed)]).push(queue);
    }

    pub fn release_memory(&self) -> Result<()> {
        self.in_flight.clear()?;
        self.pool.clear();
        self.pinned.clear();
        Ok(())
    }
}
