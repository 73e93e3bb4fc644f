//! The driver's objects, behind the traits of [`pixgraph_gpu::driver`]. Only OpenCL 1.2 calls are used.

mod lent;
mod memory;
mod owned;
mod program;
mod queue;

use std::sync::{Arc, Mutex};

pub(crate) use lent::retain_buffer;
use memory::MappedMemory;
use opencl3::{
    command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue},
    context,
    device::Device,
    error_codes::{
        CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError,
    },
    memory::CL_MEM_ALLOC_HOST_PTR,
};
use owned::Owned;
use pixgraph_gpu::{
    Api, DeviceInfo, DeviceKind, Dialect, Style,
    driver::{self, Allocation, Claim, Driver, Fault, Result},
    lock,
};
use pixgraph_ir::Memory;
use program::Program;
use queue::Queue;

const POCL: &str = "Portable Computing Language";

pub(crate) static CLAIM: Claim = Claim::new(Api::OpenCl);

/// For `map_err`: the fault for the code that the driver gave while it was asked to `action`.
fn during<E: Into<ClError>>(action: &'static str) -> impl Fn(E) -> Fault {
    move |error| {
        let error = error.into();
        let detail = format!("the driver could not {action} ({error})");
        match error.0 {
            CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_INVALID_BUFFER_SIZE => {
                Fault::Memory(detail)
            }
            _ => Fault::Lost(detail),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Connector {
    device: Device,
    /// Every name and version that a built program depends on.
    identity: String,
    /// A caller's context, to be used in place of a new one.
    context: Option<Arc<Owned<context::Context>>>,
}

impl Connector {
    pub fn new(device: Device, identity: String) -> Self {
        Self {
            device,
            identity,
            context: None,
        }
    }
}

impl Driver for Connector {
    fn claim(&self) -> &'static Claim {
        &CLAIM
    }

    fn connect(&self, device: &DeviceInfo, dialect: &Dialect) -> Result<Box<dyn driver::Context>> {
        let new = || {
            context::Context::from_device(&self.device)
                .map(Owned::new)
                .map(Arc::new)
        };
        let handle =
            (self.context.clone().map_or_else(new, Ok)).map_err(during("open the device"))?;
        let options = build_options(device, dialect);
        Ok(Box::new(Context {
            mapping_queue: Arc::new(new_queue(&handle, false)?),
            handle,
            compiler: format!("{}\n{options}", self.identity),
            options,
            borrowed_queues: Mutex::default(),
            group_sides: device.capabilities.group_sides,
            is_oclgrind: device.platform == "Oclgrind",
            is_pocl: device.platform == POCL,
            is_host: device.kind == DeviceKind::Cpu,
        }))
    }
}

fn build_options(device: &DeviceInfo, dialect: &Dialect) -> String {
    let mut options = "-cl-std=CL1.2 -w".to_owned();
    if dialect.divides_exactly {
        options += " -cl-fp32-correctly-rounded-divide-sqrt";
    }
    // Only tests give such a driver blocks, which then build three times sooner.
    let has_blocks = dialect.style != Style::Compact;
    // With AVX-512, the optimiser of PoCL 3.1 aborts the process on ordinary border tests.
    let is_pocl = device.platform == POCL;
    if dialect.is_for_cpu && (has_blocks || is_pocl) {
        options += " -cl-opt-disable";
    }
    options
}

fn new_queue(context: &context::Context, timed: bool) -> Result<Owned<CommandQueue>> {
    let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
    let queue = CommandQueue::create_default(context, properties);
    queue.map(Owned::new).map_err(during("make a queue"))
}

struct Context {
    handle: Arc<Owned<context::Context>>,
    options: String,
    compiler: String,
    /// It maps and unmaps pinned memory.
    mapping_queue: Arc<Owned<CommandQueue>>,
    /// They are retained, so no later queue can have the handle of one.
    borrowed_queues: Mutex<Vec<Arc<Owned<CommandQueue>>>>,
    group_sides: [usize; 2],
    is_oclgrind: bool,
    is_pocl: bool,
    /// Whether the device is the processor itself.
    is_host: bool,
}

impl driver::Context for Context {
    fn handle(&self) -> usize {
        self.handle.get().addr()
    }

    fn compiler(&self) -> &str {
        &self.compiler
    }

    fn build(&self, source: &str) -> Result<Box<dyn driver::Program>, String> {
        Ok(Box::new(Program::from_source(self, source)?))
    }

    fn load(&self, binary: &[u8]) -> Result<Box<dyn driver::Program>, String> {
        Ok(Box::new(Program::from_binary(self, binary)?))
    }

    fn allocate(&self, len: usize) -> Result<Allocation> {
        // PoCL aborts if it finds no memory at a buffer's first use. With this flag it allocates now, and
        // returns an error.
        let is_eager = self.is_host && !self.is_oclgrind;
        self.new_buffer(len, if is_eager { CL_MEM_ALLOC_HOST_PTR } else { 0 })
    }

    fn pin(&self, len: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(MappedMemory::new(self, len)?))
    }

    fn new_queue(&self, timed: bool) -> Result<Box<dyn driver::Queue>> {
        let (handle, is_oclgrind) = (Arc::new(new_queue(&self.handle, timed)?), self.is_oclgrind);
        Ok(Box::new(Queue {
            handle,
            timed,
            is_oclgrind,
            takes_turns: self.is_pocl,
        }))
    }

    fn borrow_queue(&self, handle: usize) -> Result<Box<dyn driver::Queue>> {
        let (handle, is_oclgrind) = (self.retain_queue(handle)?, self.is_oclgrind);
        Ok(Box::new(Queue {
            handle,
            timed: false,
            is_oclgrind,
            takes_turns: false,
        }))
    }

    fn finish_borrowed_queues(&self) -> Result<()> {
        let queues = lock(&self.borrowed_queues).clone();
        (queues.iter().try_for_each(|queue| queue.finish())).map_err(during("finish its work"))
    }
}
