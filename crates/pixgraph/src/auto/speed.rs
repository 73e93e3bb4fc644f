//! How fast a GPU is, from the figures that its driver reports.

use pixgraph_gpu::DeviceInfo;

/// Fitted on an H100.
const FITTED_INSTRUCTIONS_PER_SECOND: f64 = 9e12;
/// That card's 132 compute units, with 128 lanes each, at 1,980 MHz.
const FITTED_LANE_MEGAHERTZ: f64 = 132.0 * 128.0 * 1980.0;
/// Other makers' devices get no instructions on packed bytes, and none was measured. They count as half as
/// fast for each lane, so that a close call stays on the CPU.
const UNMEASURED_SHARE: f64 = 0.5;
/// What a GPU in the processor gets of the main memory: about one channel of DDR4.
const SHARED_MEMORY_BYTES_PER_SECOND: f64 = 20e9;

/// PCI vendor ids.
const NVIDIA: u32 = 0x10de;
const AMD: u32 = 0x1002;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GpuSpeed {
    pub instructions_per_second: f64,
    /// Of its kernels. A card's own memory is so much faster than the transfers to it that it does not count.
    pub memory_bytes_per_second: f64,
}

/// What a driver says of its device.
#[derive(Clone, Copy)]
pub(super) struct Figures {
    pub vendor_id: u32,
    /// NVIDIA's compute capability, such as 90.
    pub generation: Option<u32>,
    pub compute_units: u32,
    pub clock_megahertz: u32,
    pub shares_host_memory: bool,
}

impl GpuSpeed {
    /// The card that the rates are fitted to. No GPU counts as faster.
    pub const FITTED: Self = Self {
        instructions_per_second: FITTED_INSTRUCTIONS_PER_SECOND,
        memory_bytes_per_second: f64::INFINITY,
    };

    pub fn of(device: &DeviceInfo) -> Self {
        Self::from_figures(Figures {
            vendor_id: device.vendor_id,
            generation: device.nvidia_generation,
            compute_units: device.compute_units,
            clock_megahertz: device.clock_megahertz,
            shares_host_memory: device.shares_host_memory,
        })
    }

    pub(super) fn from_figures(figures: Figures) -> Self {
        // OpenCL does not say how wide a compute unit is. Where a maker has several widths, this is the least.
        let lanes = match (figures.vendor_id, figures.generation) {
            (NVIDIA, Some(86..)) => 128.0,
            (NVIDIA, Some(70..)) => 64.0,
            (NVIDIA | AMD, _) => 64.0 * UNMEASURED_SHARE,
            _ => 8.0 * UNMEASURED_SHARE,
        };
        let lane_megahertz =
            f64::from(figures.compute_units) * lanes * f64::from(figures.clock_megahertz);
        Self {
            instructions_per_second: FITTED_INSTRUCTIONS_PER_SECOND
                * (lane_megahertz / FITTED_LANE_MEGAHERTZ).min(1.0),
            memory_bytes_per_second: match figures.shares_host_memory {
                true => SHARED_MEMORY_BYTES_PER_SECOND,
                false => f64::INFINITY,
            },
        }
    }
}
