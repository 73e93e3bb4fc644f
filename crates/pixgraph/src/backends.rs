//! Opens back ends, and shares them between pipelines: each owns threads, kernels and memory pools.

use std::{
    convert::Infallible,
    num::NonZero,
    sync::{Arc, Weak},
    thread,
};

use once_cell::race::OnceNonZeroUsize;
use pixgraph_cpu::{Cpu, Reference};
use pixgraph_ir::ForkSafeMutex;
use pixgraph_opencl::{self as opencl, OpenCl};
use pixgraph_scheduler::{Backend, DeviceError};

use crate::{Device, Options};

/// An open back end, and the device that it is.
#[derive(Clone)]
pub(crate) struct Opened {
    pub device: Device,
    pub backend: Arc<dyn Backend>,
}

#[derive(Clone, Copy, PartialEq)]
enum Key {
    Cpu { threads: usize },
    OpenCl { number: usize, may_flush: bool },
}

static SHARED: ForkSafeMutex<Vec<(Key, Weak<dyn Backend>)>> = ForkSafeMutex::new(Vec::new());

impl Opened {
    /// The device that the options name. For `auto` it is the CPU.
    pub fn new(options: &Options) -> Result<Self, DeviceError> {
        let (device, backend) = match options.device {
            Device::OpenCl => return Self::opencl(0, options),
            Device::OpenClAt(number) => return Self::opencl(number, options),
            Device::Reference => (Device::Reference, Arc::new(Reference) as Arc<dyn Backend>),
            Device::Auto | Device::Cpu => (Device::Cpu, cpu(options)),
        };
        Ok(Self { device, backend })
    }

    /// The OpenCL device of this number.
    pub fn opencl(number: usize, options: &Options) -> Result<Self, DeviceError> {
        // A forked child must not be handed the back end of its parent.
        opencl::claim_process()?;
        let may_flush = options.allow_flushed_denormals;
        let backend = shared(Key::OpenCl { number, may_flush }, || {
            let options = opencl::Options {
                allow_flushed_denormals: may_flush,
                ..Default::default()
            };
            Ok::<_, DeviceError>(Arc::new(OpenCl::open(number, options)?) as Arc<dyn Backend>)
        })?;
        let device = Device::OpenClAt(number);
        Ok(Self { device, backend })
    }

    pub fn is_opencl(&self) -> bool {
        matches!(self.device, Device::OpenClAt(_))
    }

    /// After a fault that may have lost the device, makes new pipelines open it afresh.
    pub fn stop_sharing(&self) {
        let own = Arc::downgrade(&self.backend);
        SHARED.lock().retain(|(_, backend)| !backend.ptr_eq(&own));
    }
}

/// The CPU back end with the threads that the options allow. They start when they are first needed.
pub(crate) fn cpu(options: &Options) -> Arc<dyn Backend> {
    let threads = options.thread_count();
    let open = || Ok::<_, Infallible>(Arc::new(Cpu::new(threads)) as Arc<dyn Backend>);
    let Ok(backend) = shared(Key::Cpu { threads }, open);
    backend
}

fn shared<E>(
    key: Key,
    open: impl FnOnce() -> Result<Arc<dyn Backend>, E>,
) -> Result<Arc<dyn Backend>, E> {
    let alive = |(of, backend): &(Key, Weak<dyn Backend>)| backend.upgrade().filter(|_| *of == key);
    if let Some(backend) = SHARED.lock().iter().find_map(alive) {
        return Ok(backend);
    }
    // Opening a GPU takes too long to hold the lock for. Threads that race get one each.
    let backend = open()?;
    let mut shared = SHARED.lock();
    shared.retain(|(_, backend)| backend.strong_count() > 0);
    shared.push((key, Arc::downgrade(&backend)));
    Ok(backend)
}

/// The threads that this process may run at once.
pub(crate) fn all_threads() -> usize {
    // A `LazyLock` could stay locked in a forked child.
    static THREADS: OnceNonZeroUsize = OnceNonZeroUsize::new();
    THREADS
        .get_or_init(|| thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN))
        .get()
}
