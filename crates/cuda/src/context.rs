//! One open device.

use std::sync::Arc;

use cudarc::driver::sys::CUdevice;
use pixgraph_gpu::{
    DeviceInfo, Dialect,
    driver::{self, Allocation, Claim, Driver, Fault, Result},
};
use pixgraph_ir::Memory;

use crate::{
    Nvrtc, memory,
    primary::{CLAIM, Primary},
    program::Program,
    stream::Stream,
};

pub(crate) struct Connector {
    pub device: CUdevice,
    /// Its compute capability, such as 90.
    pub generation: u32,
    /// The major version of CUDA that the driver has.
    pub major_version: i32,
}

impl Driver for Connector {
    fn claim(&self) -> &'static Claim {
        &CLAIM
    }

    fn connect(&self, _: &DeviceInfo, _: &Dialect) -> Result<Box<dyn driver::Context>> {
        let nvrtc = Nvrtc::find(self.major_version, self.generation).map_err(Fault::Passed)?;
        let primary = Primary::retain(self.device)?;
        Ok(Box::new(Context { primary, nvrtc }))
    }
}

struct Context {
    primary: Arc<Primary>,
    nvrtc: Nvrtc,
}

impl driver::Context for Context {
    fn handle(&self) -> usize {
        self.primary.handle.addr()
    }

    fn compiler(&self) -> &str {
        self.nvrtc.identity()
    }

    fn build(&self, source: &str) -> Result<Box<dyn driver::Program>, String> {
        self.load(&self.nvrtc.compile(source)?)
    }

    fn load(&self, binary: &[u8]) -> Result<Box<dyn driver::Program>, String> {
        Ok(Box::new(Program::load(&self.primary, binary)?))
    }

    fn allocate(&self, len: usize) -> Result<Allocation> {
        memory::allocate(&self.primary, len)
    }

    fn pin(&self, len: usize) -> Result<Box<dyn Memory>> {
        Ok(Box::new(memory::Pinned::new(&self.primary, len)?))
    }

    fn new_queue(&self, timed: bool) -> Result<Box<dyn driver::Queue>> {
        Ok(Box::new(Stream::new(&self.primary, timed)?))
    }

    fn borrow_queue(&self, handle: usize) -> Result<Box<dyn driver::Queue>> {
        Ok(Box::new(Stream::borrow(&self.primary, handle)?))
    }

    /// Waits for the whole device, since a borrowed stream cannot be retained and may be gone.
    fn finish_borrowed_queues(&self) -> Result<()> {
        self.primary.finish()
    }
}
