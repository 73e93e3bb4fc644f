//! Uncompressed frames, and how their bytes are laid out.

use std::io::Read;
use std::str::FromStr;

use pixgraph_ir::{Chroma, Element, Extent, Memory, Shape, View, YuvFormat, YuvMatrix, YuvRange};

use crate::{Image, Kind, Problem, Reader};

/// A decoded frame.
#[derive(Debug)]
pub enum Pixels {
    /// Interleaved samples.
    Image(Image),
    /// Planes that are still YUV.
    Yuv(YuvImage),
}

/// The U8 planes of a YUV frame, one after another in one block of memory.
pub struct YuvImage {
    memory: Box<dyn Memory>,
    extent: Extent,
    /// How to turn the planes into colours.
    pub format: YuvFormat,
}

impl YuvImage {
    /// Luma, then chroma if there is any.
    pub fn planes(&self) -> Vec<View<'_>> {
        let mut rest = self.memory.bytes();
        let planes = plane_shapes(self.format.chroma, self.extent).map(|shape| {
            let bytes = rest.split_off(..samples(shape))?;
            View::new(bytes, shape).ok()
        });
        planes
            .collect::<Option<_>>()
            .expect("the memory was sized for these planes")
    }
}

impl std::fmt::Debug for YuvImage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "YuvImage({:?} {:?})", self.extent, self.format)
    }
}

fn plane_shapes(chroma: Chroma, luma: Extent) -> impl Iterator<Item = Shape> {
    let planes = chroma.planes(luma).into_iter();
    planes.map(|(extent, channels)| Shape::new(extent.width, extent.height, channels))
}

fn samples(shape: Shape) -> usize {
    shape.width() * shape.height() * shape.channels()
}

/// What the bytes of a frame hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// So many channels of this type.
    Interleaved(Element, usize),
    Yuv(YuvFormat),
}

/// Where a stream does not state its matrix, ffmpeg and OpenCV take this one.
const fn yuv(chroma: Chroma, range: YuvRange) -> Layout {
    Layout::Yuv(YuvFormat::new(chroma, YuvMatrix::Bt601, range))
}

impl Layout {
    /// Every layout, by ffmpeg's name for it.
    pub const NAMED: &[(&str, Self)] = &[
        ("yuv420p", yuv(Chroma::I420, YuvRange::Limited)),
        ("yuv422p", yuv(Chroma::I422, YuvRange::Limited)),
        ("yuv444p", yuv(Chroma::I444, YuvRange::Limited)),
        ("yuvj420p", yuv(Chroma::I420, YuvRange::Full)),
        ("yuvj422p", yuv(Chroma::I422, YuvRange::Full)),
        ("yuvj444p", yuv(Chroma::I444, YuvRange::Full)),
        ("nv12", yuv(Chroma::Nv12, YuvRange::Limited)),
        ("gray", Self::Interleaved(Element::U8, 1)),
        ("rgb24", Self::Interleaved(Element::U8, 3)),
        ("rgba", Self::Interleaved(Element::U8, 4)),
        ("gray16le", Self::Interleaved(Element::U16, 1)),
        ("rgb48le", Self::Interleaved(Element::U16, 3)),
        ("grayf32le", Self::Interleaved(Element::F32, 1)),
    ];

    pub fn named(name: &str) -> Option<Self> {
        let found = Self::NAMED
            .iter()
            .find(|(known, _)| known.eq_ignore_ascii_case(name));
        found.map(|&(_, layout)| layout)
    }

    /// The same layout, with what the stream says about its colours.
    pub fn tagged(self, matrix: Option<YuvMatrix>, range: Option<YuvRange>) -> Self {
        match (self, range) {
            (Self::Yuv(format), _) => Self::Yuv(YuvFormat::new(
                format.chroma,
                matrix.unwrap_or(format.matrix),
                range.unwrap_or(format.range),
            )),
            (Self::Interleaved(Element::U8, 1), Some(YuvRange::Limited)) => {
                yuv(Chroma::Mono, YuvRange::Limited)
            }
            _ => self,
        }
    }
}

/// The size and layout of frames that come with no header, such as `1920x1080:nv12`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RawFormat {
    pub(crate) width: usize,
    pub(crate) height: usize,
    pub(crate) layout: Layout,
}

impl RawFormat {
    /// Reads `WIDTHxHEIGHT`.
    pub(crate) fn of_size(size: &str, layout: Layout) -> Option<Self> {
        let (width, height) = size.split_once(['x', 'X'])?;
        Some(Self {
            width: width.parse().ok()?,
            height: height.parse().ok()?,
            layout,
        })
    }

    /// The bytes in a frame, if the limits allow one.
    pub(crate) fn frame_bytes(&self, reader: &Reader) -> Result<usize, Problem> {
        let (element, channels) = match self.layout {
            Layout::Interleaved(element, channels) => (element, channels),
            Layout::Yuv(_) => (Element::U8, 1),
        };
        let shape = Shape::new(self.width, self.height, channels);
        reader.limits.check(element, shape)?;
        Ok(match self.layout {
            Layout::Interleaved(..) => shape.packed_bytes(element)?,
            Layout::Yuv(format) => plane_shapes(format.chroma, self.extent())
                .map(samples)
                .sum(),
        })
    }

    fn extent(&self) -> Extent {
        Extent::new(self.width, self.height)
    }

    /// Reads frame number `frame` straight into the reader's pool.
    pub(crate) fn read(
        &self,
        bytes: &mut dyn Read,
        frame: u64,
        reader: &Reader,
    ) -> Result<Pixels, Problem> {
        let mut memory = reader.pool.memory(self.frame_bytes(reader)?)?;
        bytes
            .read_exact(memory.bytes_mut())
            .map_err(|error| match error.kind() {
                std::io::ErrorKind::UnexpectedEof => Problem::CutShort {
                    frames: frame,
                    detail: "the next one is not whole".into(),
                },
                _ => error.into(),
            })?;
        Ok(match self.layout {
            Layout::Yuv(format) => Pixels::Yuv(YuvImage {
                memory,
                extent: self.extent(),
                format,
            }),
            Layout::Interleaved(element, channels) => {
                let shape = Shape::new(self.width, self.height, channels);
                let tensor = pixgraph_ir::Tensor::from_memory(memory, element, shape)?;
                Pixels::Image(Image {
                    tensor,
                    kind: Kind::Picture,
                })
            }
        })
    }
}

impl FromStr for RawFormat {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let parts = text.split_once(':');
        let format = parts.and_then(|(size, name)| Self::of_size(size, Layout::named(name)?));
        format.ok_or_else(|| {
            let names: Vec<_> = Layout::NAMED.iter().map(|&(name, _)| name).collect();
            Problem::RawFormat(names.join(", "))
        })
    }
}
