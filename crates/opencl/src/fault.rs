//! What can go wrong on a device, before the device's name is added.

use opencl3::error_codes::{
    CL_INVALID_BUFFER_SIZE, CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError,
};
use pixgraph_ir::Stop;
use pixgraph_scheduler::DeviceError;

#[derive(Debug)]
pub(crate) enum Fault {
    /// More was asked for than the device has, or may use.
    Memory(String),
    /// The compiler refused the kernels for these nodes.
    Build { nodes: String, log: String },
    /// The driver failed. Nothing that its context holds can be trusted any more.
    Lost(String),
    /// The device cannot do this job.
    Refused(String),
    /// The run's budget ended it, or the host has no memory.
    Stopped(Stop),
    /// An error that the caller's own code gave.
    Passed(DeviceError),
}

pub(crate) type Result<T, E = Fault> = std::result::Result<T, E>;

impl From<Stop> for Fault {
    fn from(stop: Stop) -> Self {
        Self::Stopped(stop)
    }
}

impl Fault {
    /// For `map_err`: the fault for the code that the driver gave while it was asked to `action`.
    pub fn during<E: Into<ClError>>(action: &'static str) -> impl Fn(E) -> Self {
        move |error| {
            let error = error.into();
            let detail = format!("the driver could not {action} ({error})");
            match error.0 {
                CL_MEM_OBJECT_ALLOCATION_FAILURE
                | CL_OUT_OF_HOST_MEMORY
                | CL_INVALID_BUFFER_SIZE => Self::Memory(detail),
                _ => Self::Lost(detail),
            }
        }
    }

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
