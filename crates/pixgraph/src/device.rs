//! The devices that a pipeline can run on.

use std::{fmt, str::FromStr};

use pixgraph_gpu::{self as gpu, Api};

use crate::Error;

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
    /// The OpenCL device of this number, as [`devices`](crate::devices) lists them.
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
