//! Uncompressed frames, and how their bytes are laid out.

use std::io::Read;
use std::str::FromStr;

use pixgraph_ir::{Chroma, Element, Extent, Shape, YuvFormat, YuvMatrix, YuvRange};

use super::packing::Packing;
use crate::{Image, Pixels, Problem, Reader, YuvImage};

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
    /// How the bytes differ from `layout`, if they do.
    pub(super) packing: Option<Packing>,
}

impl RawFormat {
    pub(crate) fn new(width: usize, height: usize, layout: Layout) -> Self {
        Self {
            width,
            height,
            layout,
            packing: None,
        }
    }

    /// Reads `WIDTHxHEIGHT`.
    pub(crate) fn of_size(size: &str, layout: Layout) -> Option<Self> {
        let (width, height) = size.split_once(['x', 'X'])?;
        Some(Self::new(width.parse().ok()?, height.parse().ok()?, layout))
    }

    /// The type and shape of each plane, if the limits allow such a frame.
    fn planes(&self, reader: &Reader) -> Result<Vec<(Element, Shape)>, Problem> {
        let extent = Extent::new(self.width, self.height);
        let (element, planes) = match self.layout {
            Layout::Interleaved(element, channels) => (element, vec![(extent, channels)]),
            Layout::Yuv(format) => (Element::U8, format.chroma.planes(extent)),
        };
        let checked = planes.into_iter().map(|(extent, channels)| {
            let shape = Shape::new(extent.width, extent.height, channels);
            reader
                .limits
                .check(element, shape)
                .map(|()| (element, shape))
        });
        checked.collect()
    }

    pub(crate) fn frame_bytes(&self, reader: &Reader) -> Result<usize, Problem> {
        let planes = self.planes(reader)?.into_iter();
        let bytes = planes.map(|(element, shape)| shape.packed_bytes(element));
        let padding = (self.packing).map_or(0, |packing| packing.row_padding(self.width));
        Ok(bytes.sum::<Result<usize, _>>()? + padding * self.height)
    }

    /// Reads frame number `frame` straight into the reader's pool.
    pub(crate) fn read(
        &self,
        bytes: &mut dyn Read,
        frame: u64,
        reader: &Reader,
    ) -> Result<Pixels, Problem> {
        let problem = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::UnexpectedEof => Problem::CutShort {
                frames: frame,
                detail: "the next one is not whole".into(),
            },
            _ => error.into(),
        };
        let mut planes = Vec::new();
        for (element, shape) in self.planes(reader)? {
            planes.push(reader.pool.tensor(element, shape)?);
        }
        match self.packing {
            Some(packing) => packing.read(bytes, &mut planes),
            None => (planes.iter_mut()).try_for_each(|plane| bytes.read_exact(plane.bytes_mut())),
        }
        .map_err(problem)?;
        Ok(match self.layout {
            Layout::Yuv(format) => Pixels::Yuv(YuvImage { planes, format }),
            Layout::Interleaved(..) => Pixels::Image(Image::picture(planes.remove(0))),
        })
    }
}

impl FromStr for RawFormat {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let format = text.split_once(':').and_then(|(size, name)| {
            let packed =
                (Packing::NAMED.iter()).find(|(known, ..)| known.eq_ignore_ascii_case(name));
            let (name, packing) =
                packed.map_or((name, None), |&(_, packing, to)| (to, Some(packing)));
            let format = Self::of_size(size, Layout::named(name)?)?;
            Some(Self { packing, ..format })
        });
        format.ok_or_else(|| {
            let plain = Layout::NAMED.iter().map(|&(name, _)| name);
            let names: Vec<_> = plain
                .chain(Packing::NAMED.iter().map(|&(name, ..)| name))
                .collect();
            Problem::RawFormat(names.join(", "))
        })
    }
}
