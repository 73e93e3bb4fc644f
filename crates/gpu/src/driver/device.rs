//! What a driver says of a device, and the way to open it.

use std::sync::Arc;

use super::{Claim, Context};
use crate::{Api, Dialect, Style, fault::Result};

/// The least that the full profile has. Every hand-written kernel fits it.
const FULL_LOCAL_MEMORY_BYTES: u64 = 32 << 10;

/// The way to one device.
pub trait Driver: Send + Sync {
    /// The process that may use it.
    fn claim(&self) -> &'static Claim;

    /// Opens it. Kernels will be written in this dialect.
    fn connect(&self, device: &DeviceInfo, dialect: &Dialect) -> Result<Box<dyn Context>>;
}

/// What a device is, best first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum DeviceKind {
    /// A graphics processor.
    Gpu,
    /// Any other card.
    Accelerator,
    /// A driver or a simulator that runs on the host's processor.
    Cpu,
}

/// A device that pixgraph can use.
#[derive(Clone)]
pub struct DeviceInfo {
    /// The way to it.
    pub connector: Arc<dyn Driver>,
    /// The interface of its driver.
    pub api: Api,
    /// Its number among the devices of that interface.
    pub number: usize,
    /// Its name.
    pub name: String,
    /// The name of its platform.
    pub platform: String,
    /// The version of its driver.
    pub driver: String,
    /// What it is.
    pub kind: DeviceKind,
    /// The size of its memory.
    pub memory_bytes: u64,
    /// Its cores or multiprocessors.
    pub compute_units: u32,
    /// Its highest clock rate.
    pub clock_megahertz: u32,
    /// Its maker's PCI id, or another number for the maker.
    pub vendor_id: u32,
    /// NVIDIA's compute capability, such as 90.
    pub nvidia_generation: Option<u32>,
    /// Whether its memory is the host's, as that of a GPU in the processor is.
    pub shares_host_memory: bool,
    /// The limits that kernels must fit.
    pub capabilities: Capabilities,
    /// Whether it keeps the smallest floats. If not, it cannot promise the same bytes for floats.
    pub keeps_denormals: bool,
}

impl DeviceInfo {
    /// With no `style`, it takes the one that suits the device.
    pub(crate) fn dialect(&self, style: Option<Style>) -> Dialect {
        let ptx = self.nvidia_generation.unwrap_or(0);
        let style = style.unwrap_or(match self.kind {
            DeviceKind::Cpu => Style::Compact,
            _ if ptx >= 70 => Style::Packed,
            _ => Style::Blocked,
        });
        Dialect {
            api: self.api,
            style,
            is_for_cpu: self.kind == DeviceKind::Cpu,
            argument_bytes: self.capabilities.argument_bytes,
            ptx,
            divides_exactly: self.capabilities.divides_exactly,
            has_doubles: self.capabilities.has_doubles,
        }
    }
}

/// The limits of a device that kernels must fit.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    /// Whether it has only the embedded profile.
    pub is_embedded: bool,
    /// Of all the arguments of a kernel: at least 1,024, or 256 in the embedded profile.
    pub argument_bytes: usize,
    /// At least 32 KiB, or 1 KiB in the embedded profile.
    pub local_memory_bytes: u64,
    /// The most columns and rows of work items in a work group. Either may be as low as 1.
    pub group_sides: [usize; 2],
    /// Whether floats are rounded to the nearest. If not, they are rounded towards zero.
    pub rounds_to_nearest: bool,
    /// Whether floats have infinities and NaNs.
    pub has_infinities: bool,
    /// Whether it has atomic functions on 32-bit integers, in global and local memory.
    pub has_atomics: bool,
    /// Whether it has F64 arithmetic.
    pub has_doubles: bool,
    /// Whether its F32 division and square root are correctly rounded.
    pub divides_exactly: bool,
    /// The size of its largest buffer.
    pub max_buffer_bytes: u64,
}

impl Capabilities {
    /// Whether it can run every hand-written kernel. Those are built during a run, which is too late for
    /// `auto` to change its mind.
    pub fn runs_all_collectives(&self) -> bool {
        self.has_atomics && self.local_memory_bytes >= FULL_LOCAL_MEMORY_BYTES
    }
}
