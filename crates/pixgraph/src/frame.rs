//! What an input is given: an array, a picture or a YUV frame.

use pixgraph_graph::InputSpec;
use pixgraph_ir::Extent;

use crate::{Element, Error, Shape, Tensor, View, YuvFormat};

/// How samples are to be understood.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Array,
    Picture,
    Yuv(YuvFormat),
}

/// The data for one input, in the caller's memory.
///
/// A [`View`] or a [`Tensor`] converts to one as an array, which must be what the input declares.
/// Pictures and YUV frames are converted to the declared colour and type, as part of the fused run.
#[derive(Clone, Copy, Debug)]
pub struct FrameView<'a> {
    kind: Kind,
    first: View<'a>,
    chroma: [Option<View<'a>>; 2],
}

impl<'a> FrameView<'a> {
    /// `planes` are one, or those of a YUV frame.
    fn new(kind: Kind, planes: impl IntoIterator<Item = View<'a>>) -> Self {
        let mut planes = planes.into_iter();
        Self {
            kind,
            first: planes.next().expect("a frame has a plane"),
            chroma: [planes.next(), planes.next()],
        }
    }

    /// A picture in grey, grey and alpha, RGB or RGBA.
    pub fn picture(samples: impl Into<View<'a>>) -> Self {
        Self::new(Kind::Picture, [samples.into()])
    }

    /// A YUV frame from its U8 planes, luma first. The chroma plane of NV12 has two channels.
    pub fn yuv(format: YuvFormat, planes: &[View<'a>]) -> Result<Self, Error> {
        let luma = planes.first().map_or(Shape::new(1, 1, 1), View::shape);
        let found = planes.iter().map(|view| (view.element(), view.shape()));
        let wanted = yuv_shapes(format, luma).map(|shape| (Element::U8, shape));
        if found.clone().eq(wanted.clone()) {
            return Ok(Self::new(Kind::Yuv(format), planes.iter().copied()));
        }
        let text = |(element, shape)| format!("{element} {shape}");
        Err(Error::YuvPlanes {
            found: found.map(text).collect::<Vec<_>>().join(", "),
            wanted: wanted.map(text).collect::<Vec<_>>().join(", "),
        })
    }

    /// A YUV frame whose planes follow each other with no padding. Half of an odd side is rounded up.
    pub fn packed_yuv(
        format: YuvFormat,
        width: usize,
        height: usize,
        bytes: &'a [u8],
    ) -> Result<Self, Error> {
        let shapes = yuv_shapes(format, Shape::new(width, height, 1));
        let lengths = shapes.clone().map(|shape| shape.packed_bytes(Element::U8));
        let needed: usize = lengths.sum::<Result<_, _>>()?;
        if needed != bytes.len() {
            return Err(Error::YuvPlanes {
                found: format!("{} bytes", bytes.len()),
                wanted: format!("{needed} bytes"),
            });
        }
        let mut rest = bytes;
        let planes = shapes.map(|shape| {
            let plane = rest.split_off(..shape.width() * shape.height() * shape.channels());
            View::new(plane.unwrap_or_default(), shape).expect("the lengths were checked")
        });
        Ok(Self::new(Kind::Yuv(format), planes))
    }

    /// Its size: for a YUV frame, that of the luma plane.
    pub fn shape(&self) -> Shape {
        self.first.shape()
    }

    pub(crate) fn planes(&self) -> impl Iterator<Item = View<'a>> + use<'a> {
        let chroma = self.chroma.into_iter().flatten();
        std::iter::once(self.first).chain(chroma)
    }

    /// A packed copy.
    pub fn to_frame(self) -> Result<Frame, Error> {
        let planes = self.planes().map(|plane| plane.to_tensor());
        Ok(Frame {
            kind: self.kind,
            planes: planes.collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn spec(&self) -> InputSpec {
        let (element, shape) = (self.first.element(), self.first.shape());
        match self.kind {
            Kind::Array => InputSpec::Array(element, shape),
            Kind::Picture => InputSpec::Picture(element, shape),
            Kind::Yuv(format) => InputSpec::Yuv(format, shape),
        }
    }
}

/// The shape of each plane of a frame whose luma is of this size.
fn yuv_shapes(format: YuvFormat, luma: Shape) -> impl Iterator<Item = Shape> + Clone {
    let planes = (format.chroma).planes(Extent::new(luma.width(), luma.height()));
    planes.into_iter().map(move |(extent, channels)| {
        let shape = Shape::new(extent.width, extent.height, channels);
        match luma.is_batched() {
            true => shape.with_batch(luma.batch()),
            false => shape,
        }
    })
}

impl<'a> From<View<'a>> for FrameView<'a> {
    fn from(array: View<'a>) -> Self {
        Self::new(Kind::Array, [array])
    }
}

impl<'a> From<&'a Tensor> for FrameView<'a> {
    fn from(array: &'a Tensor) -> Self {
        array.view().into()
    }
}

impl<'a> From<&'a Frame> for FrameView<'a> {
    fn from(frame: &'a Frame) -> Self {
        frame.view()
    }
}

/// The data for one input, owned: see [`FrameView`]. A [`Tensor`] converts to one as an array.
#[derive(Clone, Debug, PartialEq)]
pub struct Frame {
    pub(crate) kind: Kind,
    pub(crate) planes: Vec<Tensor>,
}

impl Frame {
    /// A picture in grey, grey and alpha, RGB or RGBA.
    pub fn picture(samples: Tensor) -> Self {
        let (kind, planes) = (Kind::Picture, vec![samples]);
        Self { kind, planes }
    }

    /// A YUV frame from its U8 planes, luma first. The chroma plane of NV12 has two channels.
    pub fn yuv(format: YuvFormat, planes: Vec<Tensor>) -> Result<Self, Error> {
        FrameView::yuv(format, &planes.iter().map(Tensor::view).collect::<Vec<_>>())?;
        let kind = Kind::Yuv(format);
        Ok(Self { kind, planes })
    }

    pub(crate) fn decoded(image: pixgraph_io::Image) -> Self {
        match image.kind {
            pixgraph_io::Kind::Picture => Self::picture(image.tensor),
            pixgraph_io::Kind::Array => image.tensor.into(),
        }
    }

    /// For pixgraph's own program.
    #[doc(hidden)]
    pub fn from_pixels(pixels: pixgraph_io::Pixels) -> Self {
        match pixels {
            pixgraph_io::Pixels::Image(image) => Self::decoded(image),
            pixgraph_io::Pixels::Yuv(image) => Self {
                kind: Kind::Yuv(image.format),
                planes: image.planes,
            },
        }
    }

    /// Its samples as they are stored: for a YUV frame, the luma plane.
    pub fn tensor(&self) -> &Tensor {
        &self.planes[0]
    }

    /// [`Frame::tensor`], owned.
    pub fn into_tensor(mut self) -> Tensor {
        self.planes.swap_remove(0)
    }

    /// Lends it as an input.
    pub fn view(&self) -> FrameView<'_> {
        FrameView::new(self.kind, self.planes.iter().map(Tensor::view))
    }
}

impl From<Tensor> for Frame {
    fn from(array: Tensor) -> Self {
        let (kind, planes) = (Kind::Array, vec![array]);
        Self { kind, planes }
    }
}
