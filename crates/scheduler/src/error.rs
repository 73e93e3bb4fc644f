//! What can go wrong on a device.

use pixgraph_ir::Stop;

/// A fault of a device, or a job that it cannot do.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DeviceError {
    /// There is no such device. The text says what to install.
    #[error("{0}")]
    Unavailable(String),
    /// The job needs more memory than the device has, or may use.
    #[error("device `{device}` is out of memory: {detail}")]
    #[non_exhaustive]
    OutOfMemory {
        /// The device's name.
        device: String,
        /// What was asked for.
        detail: String,
    },
    /// The device's compiler refused a kernel.
    #[error("device `{device}` could not build the kernel for {nodes}:\n{log}")]
    #[non_exhaustive]
    Build {
        /// The device's name.
        device: String,
        /// The nodes of the kernel.
        nodes: String,
        /// The compiler's words.
        log: String,
    },
    /// The device works, but cannot do this job: it would give other bytes, say.
    #[error("device `{device}`: {detail}")]
    #[non_exhaustive]
    Refused {
        /// The device's name.
        device: String,
        /// Why not.
        detail: String,
    },
    /// The device failed during the job. The next run opens it again.
    #[error("device `{device}`: {detail}")]
    #[non_exhaustive]
    Failed {
        /// The device's name.
        device: String,
        /// What went wrong.
        detail: String,
    },
    /// The run's budget ended it. The library turns this into an error of its own.
    #[doc(hidden)]
    #[error(transparent)]
    Stopped(Stop),
}

/// For the back ends, which cannot write out variants that may gain fields.
#[doc(hidden)]
impl DeviceError {
    /// The host or the device has no memory for something that `device` needs.
    pub fn out_of_memory(device: &str, cause: impl ToString) -> Self {
        let (device, detail) = (device.to_owned(), cause.to_string());
        Self::OutOfMemory { device, detail }
    }

    pub fn stopped(device: &str, stop: Stop) -> Self {
        match stop {
            Stop::NoMemory(_) => Self::out_of_memory(device, stop),
            Stop::OverLimit { .. } | Stop::Interrupted => Self::Stopped(stop),
        }
    }

    pub fn build(device: &str, nodes: String, log: String) -> Self {
        let device = device.to_owned();
        Self::Build { device, nodes, log }
    }

    pub fn refused(device: &str, cause: impl ToString) -> Self {
        let (device, detail) = (device.to_owned(), cause.to_string());
        Self::Refused { device, detail }
    }

    pub fn failed(device: &str, cause: impl ToString) -> Self {
        let (device, detail) = (device.to_owned(), cause.to_string());
        Self::Failed { device, detail }
    }
}
