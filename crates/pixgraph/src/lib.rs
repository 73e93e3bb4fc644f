//! Image pipelines that run fused on the CPU or on a GPU, through OpenCL or CUDA, with the same bytes on each.
//!
//! A [`Graph`] says what to compute. A [`Pipeline`] is a graph on a device. A [`Call`] is one run.
//!
//! # From files to a file
//!
//! ```
//! use pixgraph::{Pipeline, read_image, write_image};
//!
//! # std::env::set_current_dir("../..")?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("motion.png");
//! let pipeline = Pipeline::load("graphs/motion.ron")?;
//! let before = read_image("graphs/samples/before.png")?;
//! let after = read_image("graphs/samples/after.png")?;
//! let outputs = pipeline.call().input("before", &before).input("after", &after).run()?;
//! write_image(path, outputs.tensor("strong")?)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! # A graph in code
//!
//! The [operators](ops) are those of a pipeline file. Sizes come with the data, and a parameter may
//! change from call to call.
//!
//! ```
//! use pixgraph::{Device, Graph, Input, Options, Pipeline, Shape, View, ops};
//!
//! let mut graph = Graph::new();
//! graph
//!     .input("row", Input::image())
//!     .param("floor", 50)
//!     .node("wide", ops::Scale::new("row", ops::Size::exact(4, 1)))
//!     .node("bright", ops::Threshold::new("wide", "$floor").mode(ops::ThresholdMode::ToZero))
//!     .output("wide")
//!     .output("bright");
//! let pipeline = Pipeline::new(graph, Options::new().device(Device::Cpu))?;
//!
//! let row = View::new(&[0u8, 120], Shape::new(2, 1, 1))?;
//! let outputs = pipeline.call().input("row", row).param("floor", 100).run()?;
//! assert_eq!(outputs.tensor("wide")?.bytes(), [0, 30, 90, 120]);
//! assert_eq!(outputs.tensor("bright")?.bytes(), [0, 0, 0, 120]);
//! # Ok::<(), pixgraph::Error>(())
//! ```
//!
//! # Your own memory, and your own threads
//!
//! A [`View`] lends an input with any strides, and a [`ViewMut`] lends an output. Such a call allocates
//! nothing once it is warm. Any number of threads may share a pipeline.
//!
//! ```
//! use pixgraph::{Graph, Options, Pipeline, Shape, View, ViewMut};
//!
//! let graph = Graph::parse(r#"Pipeline(
//!     inputs: { "photo": Image() },
//!     nodes: { "half": Scale(input: "photo", size: Factor(0.5)) },
//!     outputs: ["half"],
//! )"#)?;
//! let pipeline = Pipeline::new(graph, Options::new())?;
//!
//! // 2 x 2 pixels, in rows that are 3 samples apart.
//! let photo = View::with_row_stride(&[10u8, 20, 0, 30, 40, 0], Shape::new(2, 2, 1), 3)?;
//! let halve = || {
//!     let mut half = [0u8];
//!     let output = ViewMut::new(&mut half, Shape::new(1, 1, 1))?;
//!     pipeline.call().input("photo", photo).output_into("half", output).run()?;
//!     Ok::<_, pixgraph::Error>(half)
//! };
//! assert_eq!(std::thread::scope(|scope| scope.spawn(halve).join()).unwrap()?, [25]);
//! # Ok::<(), pixgraph::Error>(())
//! ```
//!
//! # What will run, and how long it took
//!
//! ```
//! use pixgraph::{Element, Pipeline, Profile, Shape, Tensor};
//!
//! # std::env::set_current_dir("../..")?;
//! let pipeline = Pipeline::load("graphs/motion.ron")?;
//! let frame = Tensor::zeros(Element::U8, Shape::new(64, 48, 1))?;
//! println!("{}", pipeline.call().input("before", &frame).input("after", &frame).explain()?);
//!
//! let mut profile = Profile::new();
//! pipeline.call().input("before", &frame).input("after", &frame).profile(&mut profile).run()?;
//! assert!(profile.rows().iter().any(|row| row.name.contains("peaks")));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Planning, builds and runs are also `tracing` spans. The library installs no subscriber.
//!
//! # Many frames
//!
//! A [`Stream`] runs several frames at once, and gives their results in order: see [`read_frames`]. A
//! single run of a graph that remembers earlier frames takes a [`State`].
//!
//! # Data that lives on a GPU
//!
//! A call whose input is a [`DeviceTensor`] runs on that GPU, and leaves its tensors there. It can put its work on
//! [your own stream](Call::queue), and then does not wait.
//!
//! # What is stable
//!
//! All that these pages show. What they hide is for pixgraph's own crates, and changes without notice.
//! The only type of another crate is [`f16`](struct@f16), from `half` 2.
#![forbid(unsafe_code)]

// First, so that the page of `Pipeline` starts with its own methods, and not with those that other modules add.
mod pipeline;

mod admit;
mod auto;
mod backends;
mod batch;
mod benchmark;
mod call;
mod destination;
mod device;
mod device_info;
mod device_tensor;
mod draws;
mod error;
mod explain;
mod files;
mod frame;
mod input_files;
mod jpegs;
pub mod loader;
mod options;
mod outputs;
mod planner;
mod prepared;
mod printable;
mod profile;
mod signature;
mod site;
mod state;
mod state_layout;
mod stream;
mod warnings;

pub use benchmark::Benchmark;
pub use call::Call;
pub use device::Device;
pub use device_info::{DeviceInfo, devices};
pub use device_tensor::DeviceTensor;
pub use error::Error;
pub use explain::Explanation;
pub use files::{Frames, decode_image, read_frames, read_image, write_image};
pub use frame::{Frame, FrameView};
pub use loader::Loader;
pub use options::Options;
pub use outputs::{Output, Outputs};
pub use pipeline::Pipeline;
pub use pixgraph_gpu::{DeviceBuffer, DeviceQueue};
pub use pixgraph_graph::{
    ColorMode, Graph, GraphError, GraphFault, Input, Limits, Node, Number, Numeric, ParamValue, ops,
};
pub use pixgraph_io::Error as FileError;
pub use pixgraph_ir::{
    Chroma, Column, ColumnType, Element, List, Sample, Shape, Tensor, TensorError, View, ViewMut,
    YuvFormat, YuvMatrix, YuvRange, f16,
};
pub use pixgraph_scheduler::DeviceError;
pub use profile::{Profile, ProfileRow};
pub use state::State;
pub use stream::{Stream, StreamInputs};

/// What pixgraph's own program and bindings are built on. It changes without notice.
#[doc(hidden)]
pub mod internal {
    pub use pixgraph_cuda::look_in_site_packages;
    pub use pixgraph_gpu::cache_folder;
    pub use pixgraph_io::{Reading, Stopper};

    pub use crate::error::position_of;
    pub use crate::files::{source_options, suits_gpu_decoding, warn_of_batch};
    pub use crate::loader::pass::Pass;
    pub use crate::stream::{Engine, Index, Task, Workload};
    pub use crate::warnings::send_warnings_to;

    /// The back end that pipelines share for the CUDA device of this number.
    pub fn cuda(number: usize) -> Result<std::sync::Arc<pixgraph_gpu::Gpu>, crate::Error> {
        let opened = crate::backends::Opened::cuda(number)?;
        Ok(opened.gpu().expect("it is one").shared())
    }
}

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a value that stays sound if another thread has panicked with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
