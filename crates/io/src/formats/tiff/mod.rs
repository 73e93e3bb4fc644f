//! TIFF and BigTIFF.
//!
//! The library parses directories, and decompresses strips and tiles. What their samples mean is decided here.

mod axes;
mod chunks;
mod codecs;
mod colors;
mod file;
mod frames;
mod ome;
mod pages;
mod writer;

use oxiarc_tiff::{FormatError, TiffError};

pub use self::pages::{Pages, decode};
pub use self::writer::PageWriter;
use crate::{Format, Problem};

const NAME: &str = Format::Tiff.name();

fn problem(error: TiffError) -> Problem {
    match error {
        // Our own codecs pass their problems through the library this way.
        TiffError::Io(error) => {
            (error.downcast()).unwrap_or_else(|error| Problem::reading(NAME, error))
        }
        TiffError::Unsupported(feature) => Problem::unsupported(NAME, feature),
        TiffError::Limits(limit) => Problem::unsupported(NAME, limit),
        TiffError::Format(
            FormatError::ChunkOffsetOutOfBounds { .. }
            | FormatError::ValueOffsetOutOfBounds { .. }
            | FormatError::IfdTruncated { .. },
        ) => Problem::cut_short(NAME),
        TiffError::Format(detail) => Problem::damaged(NAME, detail),
        error => Problem::damaged(NAME, error),
    }
}
