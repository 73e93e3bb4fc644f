//! What the back end asks of OpenCL or CUDA. Any thread may use any of these objects.

mod commands;
mod device;
mod process;

use std::{any::Any, ops::Range, time::Duration};

pub use commands::{Grid, KernelArg, Rows};
pub use device::{Capabilities, DeviceInfo, DeviceKind, Driver};
use pixgraph_ir::{ForkSafeMutex, Memory};
pub use process::Claim;

pub use crate::fault::{Fault, Result};

/// Held while a driver may be starting. PoCL tells a second thread that it has no device until the first has started it,
/// and NVIDIA's OpenCL shares its library with CUDA.
pub static STARTING: ForkSafeMutex<()> = ForkSafeMutex::new(());

/// A connection to one device.
pub trait Context: Send + Sync {
    /// The driver's handle of it. Contexts with the same can use each other's memory.
    fn handle(&self) -> usize;

    /// Every name, version and option that a built program depends on.
    fn compiler(&self) -> &str;

    /// Compiles a program. The error is the compiler's log.
    fn build(&self, source: &str) -> Result<Box<dyn Program>, String>;

    /// Loads what [`Program::binary`] gave with the same compiler. Drivers crash on anything else, so the caller
    /// must have checked that the bytes are whole.
    fn load(&self, binary: &[u8]) -> Result<Box<dyn Program>, String>;

    /// Memory with any contents. It may be dropped while commands still use it.
    fn allocate(&self, len: usize) -> Result<Allocation>;

    /// Zeroed host memory that the device reaches directly.
    fn pin(&self, len: usize) -> Result<Box<dyn Memory>>;

    /// A new queue. Only a `timed` one times its kernels.
    fn new_queue(&self, timed: bool) -> Result<Box<dyn Queue>>;

    /// A queue of the caller's, by the handle of a [`DeviceQueue`](crate::DeviceQueue).
    fn borrow_queue(&self, handle: usize) -> Result<Box<dyn Queue>>;

    /// Waits for all that has been given to any queue that was ever borrowed.
    fn finish_borrowed_queues(&self) -> Result<()>;
}

/// Bytes on the device.
pub struct Allocation {
    /// The [handle](Context::handle) of its context.
    pub context: usize,
    /// What a kernel is given: an address in CUDA, and a buffer object in OpenCL.
    pub handle: usize,
    /// How many there are.
    pub len: usize,
    /// What keeps them alive.
    pub owner: Box<dyn Any + Send + Sync>,
}

/// A program that is built for one device.
pub trait Program: Send + Sync {
    /// What [`Context::load`] takes.
    fn binary(&self) -> Option<Vec<u8>>;

    /// One of its functions.
    fn kernel(&self, name: &str) -> Result<Kernel>;
}

/// A function of a program. It keeps its program alive.
pub struct Kernel {
    /// The driver's own form of it.
    pub function: Box<dyn Any + Send + Sync>,
    /// The largest work group that it can run in, whether that is one row or several.
    pub max_group_items: usize,
    /// The most rows of such a group.
    pub max_group_rows: usize,
    /// What one work group takes.
    pub local_memory_bytes: u64,
}

/// Commands for the device, which it runs in order.
pub trait Queue: Send + Sync {
    /// Waits for every command so far.
    fn finish(&self) -> Result<()>;

    /// Fills memory with zeros. Its length is a multiple of 4.
    fn clear(&self, memory: &Allocation) -> Result<()>;

    /// Copies rows to the device, and waits.
    fn write(&self, memory: &Allocation, rows: Rows, host: &[u8]) -> Result<()>;

    /// Starts copying the first bytes of `host` to a place in `memory`. The event owns `host`, so dropping it
    /// waits.
    fn start_write(
        &self,
        memory: &Allocation,
        place: Range<usize>,
        host: Box<dyn Memory>,
    ) -> Result<Box<dyn Event>>;

    /// Copies rows from the device, and waits. The bytes between the rows are left alone.
    fn read(&self, memory: &Allocation, rows: Rows, host: &mut [u8]) -> Result<()>;

    /// Starts a kernel. A timed queue gives a timer.
    fn launch(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: &mut dyn Iterator<Item = KernelArg<'_>>,
    ) -> Result<Option<Box<dyn Timer>>>;

    /// The end of every command so far.
    fn mark(&self) -> Result<Box<dyn Event>>;

    /// Makes later commands wait for an event of the same driver. The host does not wait.
    fn follow(&self, event: &dyn Event) -> Result<()>;
}

/// A point in a queue.
pub trait Event: Any + Send + Sync {
    /// Whether the device is past it, or has failed.
    fn has_passed(&self) -> bool;

    /// Waits for that.
    fn wait(&self) -> Result<()>;
}

/// A launch on a timed queue.
pub trait Timer {
    /// Once it has ended: how long it waited in the queue, and how long it ran.
    fn times(&self) -> Result<(Duration, Duration)>;
}
