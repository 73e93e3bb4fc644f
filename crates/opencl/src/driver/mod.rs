//! Safe wrappers of the driver's objects. Only OpenCL 1.2 calls are used.

mod memory;
mod owned;
mod program;
mod queue;

pub(crate) use memory::{DeviceMemory, MappedMemory};
pub(crate) use owned::{check_process, claim_process};
pub(crate) use program::{Kernel, Program};
pub(crate) use queue::{Event, KernelArg, Queue, Rows};

use crate::{
    DeviceInfo,
    fault::{Fault, Result},
};
use owned::Owned;

/// A connection to one device.
pub(crate) struct Context {
    handle: Owned<opencl3::context::Context>,
    is_oclgrind: bool,
}

impl Context {
    pub fn new(device: &DeviceInfo) -> Result<Self> {
        let context = opencl3::context::Context::from_device(&device.handle);
        let handle = Owned::new(context.map_err(Fault::during("open the device"))?);
        Ok(Self {
            handle,
            is_oclgrind: device.platform == "Oclgrind",
        })
    }
}
