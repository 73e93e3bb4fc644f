//! The two interfaces to GPUs.

use std::fmt;

/// An interface to GPUs. It prints as in the name of a device, such as `opencl:0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Api {
    /// That of any maker.
    OpenCl,
    /// NVIDIA's own.
    Cuda,
}

impl Api {
    /// Its name in a sentence.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::OpenCl => "OpenCL",
            Self::Cuda => "CUDA",
        }
    }
}

impl fmt::Display for Api {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.title().to_lowercase())
    }
}
