//! Image, array, video and list files.
//!
//! **Internal to pixgraph.** Depend on the `pixgraph` crate; this one changes without notice.
//!
//! A [`Reader`] gives a file's samples as they are stored, upright. Converting them to what a graph
//! declares is left to the graph, where it fuses. Written files appear whole or not at all.
//!
//! ```
//! use pixgraph_io::{Kind, Reader};
//! use pixgraph_ir::{Shape, Tensor};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("ramp.png");
//! let ramp = Tensor::from_vec(vec![0u16, 300, 65535], Shape::new(3, 1, 1))?;
//! pixgraph_io::write(&path, ramp.view())?;
//! let image = Reader::default().read(&path)?;
//! assert_eq!((image.tensor, image.kind), (ramp, Kind::Picture));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
#![forbid(unsafe_code)]

mod decode;
mod error;
mod format;
mod formats;
mod image;
mod jpeg_file;
mod limits;
mod list;
mod names;
mod pixels;
mod reader;
mod sink;
mod source;
mod video;
mod whole_file;
mod writer;

pub use error::{Error, Problem};
pub use format::Format;
pub use image::{Image, Kind, Reading};
pub use jpeg_file::JpegFile;
pub use limits::Limits;
pub use list::{Label, ListFile, ListFormat, ListWriter, write_list};
pub use names::is_standard_stream;
pub use pixels::{Pixels, YuvImage};
pub use pixgraph_ir::Pool;
pub use reader::Reader;
pub use sink::{Sequence, Template};
pub use source::{Frame, Source, SourceOptions, Stopper};
pub use video::{Encoding, PixelAspect, Preset, Rate, RawFormat, VideoOptions};
pub use whole_file::WholeFile;
pub use writer::write;
