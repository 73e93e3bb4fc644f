//! Safe wrappers of the driver's objects. Only OpenCL 1.2 calls are used.

mod memory;
mod owned;
mod program;
mod queue;

pub(crate) use memory::{DeviceMemory, MappedMemory};
pub(crate) use owned::{check_process, claim_process};
pub(crate) use program::{Kernel, Program};
pub(crate) use queue::{Event, Grid, KernelArg, Queue, Rows};

use crate::{
    Capabilities, DeviceInfo, DeviceKind,
    fault::{Fault, Result},
};
use owned::Owned;

/// A connection to one device.
pub(crate) struct Context {
    handle: Owned<opencl3::context::Context>,
    pub capabilities: Capabilities,
    is_oclgrind: bool,
    /// Whether the device is the processor itself.
    is_host: bool,
}

impl Context {
    pub fn new(device: &DeviceInfo) -> Result<Self> {
        let context = opencl3::context::Context::from_device(&device.handle);
        let handle = Owned::new(context.map_err(Fault::during("open the device"))?);
        Ok(Self {
            handle,
            capabilities: device.capabilities,
            is_host: device.kind == DeviceKind::Cpu,
            is_oclgrind: device.platform == "Oclgrind",
        })
    }
}
