//! The devices that a pipeline can run on.

use std::{fmt, str::FromStr};

use pixgraph_cpu::Isa;
use pixgraph_gpu::{self as gpu, Api};

use crate::{Error, backends};

/// Where a pipeline runs. Every device gives the same bytes.
///
/// It parses from, and prints as, `auto`, `cpu`, `opencl`, `opencl:N`, `cuda`, `cuda:N` or `reference`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Device {
    /// Whichever of the CPU and a GPU finishes the job sooner, start-up included. It is never a CPU
    /// OpenCL driver. [`Options::expected_runs`](crate::Options::expected_runs) says how long the job is.
    ///
    /// A call with a [`DeviceTensor`](crate::DeviceTensor) runs where that is.
    #[default]
    Auto,
    /// The built-in SIMD back end, which needs no driver.
    Cpu,
    /// The best OpenCL device: a GPU before a CPU driver.
    OpenCl,
    /// The OpenCL device of this number, as [`devices`] lists them.
    OpenClAt(usize),
    /// A plain and slow interpreter, which the others are tested against.
    Reference,
    /// NVIDIA's first GPU, through CUDA.
    Cuda,
    /// The GPU that CUDA gives this number.
    CudaAt(usize),
}

impl Device {
    pub(crate) fn of(info: &gpu::DeviceInfo) -> Self {
        match info.api {
            Api::OpenCl => Self::OpenClAt(info.number),
            Api::Cuda => Self::CudaAt(info.number),
        }
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let lower = text.trim().to_ascii_lowercase();
        let number = |prefix| lower.strip_prefix(prefix)?.parse().ok();
        let numbered =
            (number("opencl:").map(Self::OpenClAt)).or(number("cuda:").map(Self::CudaAt));
        let named = [
            Self::Auto,
            Self::Cpu,
            Self::OpenCl,
            Self::Cuda,
            Self::Reference,
        ]
        .into_iter()
        .find(|device| device.to_string() == lower);
        named.or(numbered).ok_or_else(|| Error::UnknownDevice {
            name: text.to_owned(),
        })
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Auto => f.pad("auto"),
            Self::Cpu => f.pad("cpu"),
            Self::OpenCl => f.pad("opencl"),
            Self::OpenClAt(number) => f.pad(&format!("opencl:{number}")),
            Self::Reference => f.pad("reference"),
            Self::Cuda => f.pad("cuda"),
            Self::CudaAt(number) => f.pad(&format!("cuda:{number}")),
        }
    }
}

/// One device of this machine.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What selects it.
    pub device: Device,
    /// Its maker's name for it, or what it is.
    pub name: String,
    /// Its platform and driver, or its instruction set.
    pub driver: String,
    /// Whether it is a GPU or another accelerator.
    pub is_gpu: bool,
    /// Its threads, or its compute units.
    pub compute_units: usize,
    /// Its memory, if it has its own.
    pub memory_bytes: Option<u64>,
    /// Whether it keeps denormal floats, without which float results can differ.
    pub keeps_denormals: bool,
}

impl DeviceInfo {
    fn built_in(device: Device, name: &str, driver: String, compute_units: usize) -> Self {
        Self {
            device,
            name: name.to_owned(),
            driver,
            is_gpu: false,
            compute_units,
            memory_bytes: None,
            keeps_denormals: true,
        }
    }

    fn of_gpu(info: gpu::DeviceInfo) -> Self {
        Self {
            device: Device::of(&info),
            driver: format!("{} {}", info.platform, info.driver),
            name: info.name,
            is_gpu: info.kind != gpu::DeviceKind::Cpu,
            compute_units: info.compute_units as usize,
            memory_bytes: Some(info.memory_bytes),
            keeps_denormals: info.keeps_denormals,
        }
    }
}

/// The devices of this machine: the CPU, each OpenCL device from the best down, each CUDA device, and the reference.
///
/// It loads the drivers that there are.
pub fn devices() -> Vec<DeviceInfo> {
    let (isa, threads) = (Isa::available()[0].to_string(), backends::all_threads());
    let cpu = DeviceInfo::built_in(Device::Cpu, "SIMD back end", isa, threads);
    let reference = DeviceInfo::built_in(Device::Reference, "interpreter", "scalar".into(), 1);
    let gpus = [pixgraph_opencl::devices(), pixgraph_cuda::devices()];
    let gpus = gpus.into_iter().flatten().flatten().map(DeviceInfo::of_gpu);
    [cpu].into_iter().chain(gpus).chain([reference]).collect()
}
