//! The forms in which a source gives a frame.

use pixgraph_ir::{Tensor, YuvFormat};

use crate::{Image, JpegFile};

/// The samples of a frame.
#[derive(Debug)]
pub enum Pixels {
    /// Interleaved samples.
    Image(Image),
    /// Planes that are still YUV.
    Yuv(YuvImage),
    /// A file that is [left for a GPU](crate::SourceOptions::keeps_jpegs) to decode.
    Jpeg(JpegFile),
}

/// A YUV frame.
#[derive(Debug)]
pub struct YuvImage {
    /// U8 luma, then chroma if there is any.
    pub planes: Vec<Tensor>,
    /// How to turn the planes into colours.
    pub format: YuvFormat,
}
