//! Single pictures and arrays in files.

use std::path::Path;

use pixgraph_io::Reader;

use crate::{Error, Frame, Limits, Options, View};

/// Reads a PNG, JPEG, TIFF, WebP, BMP, netpbm or `.npy` file, upright and at its own depth.
///
/// The content tells the format. [`Pipeline::read_image`](crate::Pipeline::read_image) reads under
/// other limits than the defaults.
pub fn read_image(path: impl AsRef<Path>) -> Result<Frame, Error> {
    let reader = reader(Limits::default(), &Options::default());
    Ok(Frame::decoded(reader.read(path.as_ref())?))
}

/// Writes a file, whole or not at all, in the format that its name says.
///
/// A type or shape that the format cannot hold is an error.
pub fn write_image<'a>(path: impl AsRef<Path>, image: impl Into<View<'a>>) -> Result<(), Error> {
    Ok(pixgraph_io::write(path.as_ref(), image.into())?)
}

pub(crate) fn reader(limits: Limits, options: &Options) -> Reader {
    Reader::new(pixgraph_io::Limits {
        max_pixels: limits.pixels as u64,
        max_file_bytes: options.max_file_bytes,
    })
}
