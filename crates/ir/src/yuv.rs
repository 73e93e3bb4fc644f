//! How a decoder's frame holds its colours.

use crate::Extent;

/// The layout of the U8 planes of a YUV frame. Luma comes first, at full size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Chroma {
    /// Luma alone.
    Mono,
    /// U, then V, each at half the width and half the height.
    I420,
    /// One plane of interleaved U and V, at half the width and half the height.
    Nv12,
    /// U, then V, each at half the width.
    I422,
    /// U, then V, each at full size.
    I444,
}

impl Chroma {
    /// How many luma columns and rows share one chroma sample.
    #[doc(hidden)]
    pub fn subsampling(self) -> [usize; 2] {
        match self {
            Self::I420 | Self::Nv12 => [2, 2],
            Self::I422 => [2, 1],
            Self::Mono | Self::I444 => [1, 1],
        }
    }

    /// The size and channel count of each plane of a frame. Halves are rounded up.
    #[doc(hidden)]
    pub fn planes(self, luma: Extent) -> Vec<(Extent, usize)> {
        let [across, down] = self.subsampling();
        let chroma = Extent::new(luma.width.div_ceil(across), luma.height.div_ceil(down));
        match self {
            Self::Mono => vec![(luma, 1)],
            Self::Nv12 => vec![(luma, 1), (chroma, 2)],
            Self::I420 | Self::I422 | Self::I444 => vec![(luma, 1), (chroma, 1), (chroma, 1)],
        }
    }
}

/// The matrix between YUV and RGB.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum YuvMatrix {
    /// Standard definition, and JPEG.
    Bt601,
    /// High definition.
    Bt709,
}

/// The values that black and white have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum YuvRange {
    /// Luma runs from 16 to 235.
    Limited,
    /// Luma runs from 0 to 255.
    Full,
}

/// All that is needed to turn the planes of a YUV frame into colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct YuvFormat {
    /// The layout of the planes.
    pub chroma: Chroma,
    /// The matrix.
    pub matrix: YuvMatrix,
    /// The range.
    pub range: YuvRange,
}

impl YuvFormat {
    /// A format from its parts.
    pub const fn new(chroma: Chroma, matrix: YuvMatrix, range: YuvRange) -> Self {
        Self {
            chroma,
            matrix,
            range,
        }
    }
}
