//! What the caller knows of a source, and wants from it.

use pixgraph_ir::{Column, Element, YuvMatrix, YuvRange};

use crate::{Rate, RawFormat, Reader};

/// What a source cannot say for itself.
#[derive(Clone, Copy, Debug, Default)]
pub struct SourceOptions {
    /// The format of a file or pipe of bare frames.
    pub raw: Option<RawFormat>,
    /// The matrix of YUV frames, whatever they say.
    pub matrix: Option<YuvMatrix>,
    /// The range of YUV frames, whatever they say.
    pub range: Option<YuvRange>,
    /// The rate of frames that have no times of their own.
    pub rate: Option<Rate>,
    /// The type that the frames will be converted to.
    pub wanted: Option<Element>,
    /// Whether arrays have their channels first.
    pub planar: bool,
    /// See [`Reader::channels`].
    pub channels: Option<usize>,
    /// See [`Reader::draft`].
    pub draft: Option<usize>,
    /// The columns to read, if the frames are lists.
    pub columns: Option<&'static [Column]>,
    /// Whether the pages of a TIFF file are one batch, and not a stream.
    pub pages_are_batch: bool,
    /// Whether a JPEG file with one picture is left for a GPU to decode.
    pub keeps_jpegs: bool,
}

impl SourceOptions {
    /// A copy of `other` that takes `planar`, `channels` and `draft` from these options.
    pub fn reader(&self, other: &Reader) -> Reader {
        Reader {
            planar: self.planar,
            channels: self.channels,
            draft: self.draft,
            ..other.clone()
        }
    }

    /// Whether colour video of more than 8 bits must keep them. Cut to 8, it can stay YUV.
    pub(super) fn keeps_depth(&self) -> bool {
        self.wanted != Some(Element::U8)
    }
}
