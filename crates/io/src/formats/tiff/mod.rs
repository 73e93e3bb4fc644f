//! TIFF and BigTIFF, a page at a time.

mod colors;
mod pages;
mod patched;
mod writer;

use tiff::TiffError;

pub use self::pages::{Pages, decode};
pub use self::writer::PageWriter;
use crate::{Format, Problem};

const NAME: &str = Format::Tiff.name();

fn problem(error: TiffError) -> Problem {
    match error {
        TiffError::IoError(error) => Problem::reading(NAME, error),
        TiffError::UnsupportedError(feature) => Problem::unsupported(NAME, feature),
        TiffError::FormatError(detail) => Problem::damaged(NAME, detail),
        error => Problem::damaged(NAME, error),
    }
}
