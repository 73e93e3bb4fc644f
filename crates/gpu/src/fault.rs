//! What can go wrong on a device, before the device's name is added.

use pixgraph_ir::Stop;
use pixgraph_scheduler::DeviceError;

/// Why some work on a device failed.
#[derive(Debug)]
pub enum Fault {
    /// More was asked for than the device has, or may use.
    Memory(String),
    /// The compiler refused the kernels for these nodes.
    Build {
        /// Their names.
        nodes: String,
        /// What it said.
        log: String,
    },
    /// The driver failed. Nothing that its context holds can be trusted any more.
    Lost(String),
    /// The device cannot do this job.
    Refused(String),
    /// The run's budget ended it, or the host has no memory.
    Stopped(Stop),
    /// An error that the caller's own code gave.
    Passed(DeviceError),
}

/// A result whose error is usually a [`Fault`].
pub type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl Fault {
    /// The error of the device with this name.
    pub fn on(self, device: &str) -> DeviceError {
        match self {
            Self::Memory(detail) => DeviceError::out_of_memory(device, detail),
            Self::Build { nodes, log } => DeviceError::build(device, nodes, log),
            Self::Lost(detail) => DeviceError::failed(device, detail),
            Self::Refused(detail) => DeviceError::refused(device, detail),
            Self::Stopped(stop) => DeviceError::stopped(device, stop),
            Self::Passed(error) => error,
        }
    }
}

impl From<pixgraph_ir::TensorError> for Fault {
    fn from(error: pixgraph_ir::TensorError) -> Self {
        Self::Memory(error.to_string())
    }
}
