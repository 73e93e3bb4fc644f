//! Opens back ends, and shares them between pipelines: each owns threads, kernels and memory pools.

use std::{
    any::Any,
    convert::Infallible,
    sync::{Arc, Weak},
};

use pixgraph_cpu::{Cpu, Reference};
use pixgraph_cuda as cuda;
use pixgraph_gpu::{self as gpu, Api, DeviceBuffer, Gpu};
use pixgraph_ir::{DeviceBytes, ForkSafeMutex};
use pixgraph_opencl as opencl;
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
    Cuda { number: usize },
}

static SHARED: ForkSafeMutex<Vec<(Key, Weak<dyn Backend>)>> = ForkSafeMutex::new(Vec::new());
/// The back ends in callers' OpenCL contexts.
static GUESTS: ForkSafeMutex<Vec<(usize, Weak<dyn Backend>)>> = ForkSafeMutex::new(Vec::new());

impl Opened {
    /// The device that the options name. For `auto` it is the CPU.
    pub fn new(options: &Options) -> Result<Self, DeviceError> {
        let (device, backend) = match options.device {
            Device::OpenCl => return Self::opencl(0, options),
            Device::OpenClAt(number) => return Self::opencl(number, options),
            Device::Cuda => return Self::cuda(0),
            Device::CudaAt(number) => return Self::cuda(number),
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
        let backend = shared(&SHARED, Key::OpenCl { number, may_flush }, || {
            let options = gpu::Options {
                allow_flushed_denormals: may_flush,
                ..Default::default()
            };
            Ok::<_, DeviceError>(Gpu::open(opencl::device(number)?, options)? as _)
        })?;
        let device = Device::OpenClAt(number);
        Ok(Self { device, backend })
    }

    /// The CUDA device of this number.
    pub fn cuda(number: usize) -> Result<Self, DeviceError> {
        cuda::claim_process()?;
        let open =
            || Ok::<_, DeviceError>(Gpu::open(cuda::device(number)?, Default::default())? as _);
        let (device, backend) = (
            Device::CudaAt(number),
            shared(&SHARED, Key::Cuda { number }, open)?,
        );
        Ok(Self { device, backend })
    }

    pub fn of(gpu: &Gpu) -> Self {
        let (device, backend) = (Device::of(gpu.info()), gpu.shared());
        Self { device, backend }
    }

    pub fn gpu(&self) -> Option<&Gpu> {
        (&*self.backend as &dyn Any).downcast_ref()
    }

    pub fn is_gpu(&self) -> bool {
        self.gpu().is_some()
    }

    /// Whether they are one back end, and not only one device.
    pub fn is_same(&self, other: &Self) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.backend), Arc::as_ptr(&other.backend))
    }

    /// After a fault that may have lost the device, makes new pipelines open it afresh.
    pub fn stop_sharing(&self) {
        let own = Arc::downgrade(&self.backend);
        SHARED.lock().retain(|(_, backend)| !backend.ptr_eq(&own));
    }
}

/// A caller's memory, as that of a back end that can use it.
pub(crate) fn adopt(buffer: DeviceBuffer) -> Result<DeviceBytes, DeviceError> {
    let as_gpu = |backend: Arc<dyn Backend>| {
        let any: Arc<dyn Any + Send + Sync> = backend;
        any.downcast::<Gpu>().expect("it was opened as one")
    };
    match buffer.api() {
        Api::Cuda => {
            let (number, memory) = cuda::adopt(buffer)?;
            let gpu = as_gpu(Opened::cuda(number)?.backend);
            Ok(gpu.adopt(memory(gpu.context()?)))
        }
        Api::OpenCl => {
            let (memory, describe) = opencl::adopt(buffer)?;
            let open = || Ok::<_, DeviceError>(Gpu::open(describe()?, Default::default())? as _);
            Ok(as_gpu(shared(&GUESTS, memory.context, open)?).adopt(memory))
        }
    }
}

/// The CPU back end with the threads that the options allow. They start when they are first needed.
pub(crate) fn cpu(options: &Options) -> Arc<dyn Backend> {
    let threads = options.thread_count();
    let open = || Ok::<_, Infallible>(Arc::new(Cpu::new(threads)) as Arc<dyn Backend>);
    let Ok(backend) = shared(&SHARED, Key::Cpu { threads }, open);
    backend
}

fn shared<K: PartialEq, E>(
    known: &ForkSafeMutex<Vec<(K, Weak<dyn Backend>)>>,
    key: K,
    open: impl FnOnce() -> Result<Arc<dyn Backend>, E>,
) -> Result<Arc<dyn Backend>, E> {
    let alive = |(of, backend): &(K, Weak<dyn Backend>)| (*of == key).then(|| backend.upgrade())?;
    if let Some(backend) = known.lock().iter().find_map(alive) {
        return Ok(backend);
    }
    // Opening a GPU takes too long to hold the lock for. Of threads that race, the first wins.
    let backend = open()?;
    let mut known = known.lock();
    if let Some(earlier) = known.iter().find_map(alive) {
        drop(known);
        return Ok(earlier);
    }
    known.retain(|(_, backend)| backend.strong_count() > 0);
    known.push((key, Arc::downgrade(&backend)));
    Ok(backend)
}
