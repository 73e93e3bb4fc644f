//! How large a file may claim to be.

use pixgraph_ir::{Element, Shape};

use crate::Problem;

/// Bounds that are checked against a file's header, before any memory is taken for its samples.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most pixels in one picture.
    pub max_pixels: u64,
    /// The most bytes in a file that is read whole, and in the samples decoded from one.
    pub max_file_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_pixels: 1 << 31,
            max_file_bytes: 16 << 30,
        }
    }
}

impl Limits {
    pub(crate) fn check(&self, element: Element, shape: Shape) -> Result<(), Problem> {
        let pixels = shape.width() as u128 * shape.height() as u128;
        within(pixels, "pixels", self.max_pixels, "max-pixels")?;
        self.check_bytes(shape.packed_bytes(element)? as u64)
    }

    pub(crate) fn check_bytes(&self, bytes: u64) -> Result<(), Problem> {
        within(bytes.into(), "bytes", self.max_file_bytes, "max-file-bytes")
    }
}

fn within(
    found: u128,
    unit: &'static str,
    limit: u64,
    setting: &'static str,
) -> Result<(), Problem> {
    if found <= limit.into() {
        return Ok(());
    }
    Err(Problem::OverLimit {
        found,
        unit,
        limit,
        setting,
    })
}
