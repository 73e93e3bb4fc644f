//! The one error type of the library.

use std::path::PathBuf;

use pixgraph_graph::{GraphError, Problem};
use pixgraph_ir::Stop;

use crate::{DeviceError, Element, FileError, Shape, TensorError, ViewMut};

/// Why a pipeline cannot be made or run. The message names the cause, the place and what would work.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message shows what its fields hold")]
pub enum Error {
    /// The graph is wrong, the data does not suit it, or it has no input, parameter or output of a name.
    #[error(transparent)]
    Graph(#[from] GraphError),
    /// Some memory cannot serve as a tensor.
    #[error(transparent)]
    Tensor(#[from] TensorError),
    /// A file cannot be read or written.
    #[error(transparent)]
    File(#[from] FileError),
    /// The device is missing, or has failed.
    #[error(transparent)]
    Device(DeviceError),
    /// Some text is not the name of a [`Device`](crate::Device).
    #[error("unknown device `{name}`; use auto, cpu, opencl, opencl:N, cuda, cuda:N or reference")]
    #[non_exhaustive]
    UnknownDevice { name: String },
    /// A call leaves out an input.
    #[error("the input `{name}` was not given")]
    #[non_exhaustive]
    MissingInput { name: String },
    /// A frame of a stream has too few inputs, or too many.
    #[error("this frame has {found} inputs, but the stream leaves {wanted} open")]
    #[non_exhaustive]
    OpenInputs { found: usize, wanted: usize },
    /// The planes of a YUV frame do not fit its format.
    #[error("the planes of this YUV frame are ({found}), but must be ({wanted})")]
    #[non_exhaustive]
    YuvPlanes { found: String, wanted: String },
    /// A lent buffer is not of its output's type and shape.
    #[error("the output `{name}` is {wanted}, but its buffer is {found}")]
    #[non_exhaustive]
    OutputBuffer {
        name: String,
        found: String,
        wanted: String,
    },
    /// A list was taken for a tensor, or a tensor for a list.
    #[error("the output `{name}` is {}", if *is_list { "a list, not a tensor" } else { "a tensor, not a list" })]
    #[non_exhaustive]
    OutputKind { name: String, is_list: bool },
    /// A run would take more than [`Options::max_memory_bytes`](crate::Options::max_memory_bytes).
    #[error(
        "this run needs at least {needed} bytes, over the limit of {limit}; raise `max-memory-bytes` if that is meant"
    )]
    #[non_exhaustive]
    MemoryLimit { needed: u64, limit: u64 },
    /// The samples of a picture cannot become what its input declares.
    #[error("the input `{name}`: {cause}")]
    #[non_exhaustive]
    InputSamples { name: String, cause: String },
    /// One item of a batch is at fault. Positions count from 0, and this is the lowest bad one.
    #[error("item {position} of the batch: {cause}")]
    #[non_exhaustive]
    Item { position: usize, cause: Box<Error> },
    /// Some items cannot be a batch, or a batch cannot do what was asked: its lengths differ, say.
    #[error("{cause}")]
    #[non_exhaustive]
    Batch { cause: String },
    /// A tensor or a queue is not where it is needed: on another device than the pipeline, say.
    #[error("{cause}")]
    #[non_exhaustive]
    Placement { cause: String },
    /// One item of a [`Loader`](crate::Loader) is at fault. `path` is that of its first file, unless `cause` names a file.
    #[error("item {index} of the data{}: {cause}", path.iter().map(|it| format!(" ({})", it.display())).collect::<String>())]
    #[non_exhaustive]
    Loader {
        index: u64,
        path: Option<PathBuf>,
        cause: Box<Error>,
    },
}

// At this size, clippy would warn of each function of a user that returns one.
const _: () = assert!(size_of::<Error>() < 128);

impl From<DeviceError> for Error {
    fn from(error: DeviceError) -> Self {
        match error {
            DeviceError::Stopped(Stop::OverLimit { needed, limit }) => {
                Self::MemoryLimit { needed, limit }
            }
            other => Self::Device(other),
        }
    }
}

impl Error {
    pub(crate) fn is_interruption(&self) -> bool {
        matches!(self, Self::Device(DeviceError::Stopped(Stop::Interrupted)))
    }

    /// Whether the device is at fault, so that another might do the job.
    pub(crate) fn is_of_device(&self) -> bool {
        match self {
            Self::Item { cause, .. } => cause.is_of_device(),
            other => matches!(other, Self::Device(_)) && !other.is_interruption(),
        }
    }

    /// Work on the host that its budget has ended.
    pub(crate) fn stopped(stop: Stop) -> Self {
        DeviceError::stopped("cpu", stop).into()
    }

    pub(crate) fn batch(cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self::Batch { cause }
    }

    pub(crate) fn placement(cause: impl Into<String>) -> Self {
        let cause = cause.into();
        Self::Placement { cause }
    }

    /// For pixgraph's own Python package too, which reads the files of a batch.
    #[doc(hidden)]
    pub fn of_item(self, position: usize) -> Self {
        match self.is_interruption() {
            true => self,
            false => Self::Item {
                position,
                cause: Box::new(self),
            },
        }
    }

    /// A `what` of this name is not among `known`.
    pub(crate) fn unknown<'a>(
        what: &'static str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        Self::Graph(Problem::unknown(what, name, known).into())
    }

    pub(crate) fn unsized_output(name: &str) -> Self {
        Self::batch(format!(
            "the output `{name}` has a picture for each item of a list, so its size is not known before the run, and no \
             memory can be lent for it"
        ))
    }

    /// `lent` cannot hold the output, which has this type and shape.
    pub(crate) fn output_buffer(
        name: &str,
        lent: &ViewMut<'_>,
        element: Element,
        shape: Shape,
    ) -> Self {
        Self::OutputBuffer {
            name: name.to_owned(),
            found: format!("{} {}", lent.element(), lent.shape()),
            wanted: format!("{element} {shape}"),
        }
    }

    pub(crate) fn output_kind(name: &str, is_list: bool) -> Self {
        let name = name.to_owned();
        Self::OutputKind { name, is_list }
    }
}

/// Where `name` is among `known`. If it is not, the error calls it a `what`.
pub fn position_of<'n>(
    what: &'static str,
    name: &str,
    known: impl Iterator<Item = &'n str> + Clone,
) -> Result<usize, Error> {
    (known.clone().position(|it| it == name)).ok_or_else(|| Error::unknown(what, name, known))
}
