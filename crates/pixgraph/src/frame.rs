//! What an input is given: an array, a picture, a YUV frame or a list.

use std::sync::Arc;

use pixgraph_graph::InputSpec;
use pixgraph_io::{JpegFile, Reading};
use pixgraph_ir::{Extent, Rect, Span, collective::Rows};

use crate::{
    ColorMode, Column, ColumnType, DeviceTensor, Element, Error, Input, List, Shape, Tensor, View,
    YuvFormat, device_tensor::to_host,
};

/// How samples are to be understood.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Array,
    Picture,
    /// A picture whose second plane is another reading of it, until its input has chosen between them.
    PictureAnd(Reading),
    /// The part of a JPEG picture that a run needs: the whole width and height, and the part's first column and row.
    Part([u16; 2], [u16; 2]),
    /// A picture in the colours of a palette, whose indices are lost.
    PaletteColors,
    /// Channels that are no colours, such as a microscope's.
    Bands,
    Yuv(YuvFormat),
    /// A list with these columns, in one [packed](Rows::pack) plane.
    List(&'static [Column]),
}

impl Kind {
    /// For a picture with two readings, the plane that `input` takes.
    fn chosen_plane(self, input: Input, element: Element) -> Option<usize> {
        let Self::PictureAnd(reading) = self else {
            return None;
        };
        let is_labels = input.declared_color() == Some(ColorMode::Labels);
        let is_rgb = matches!(
            input.declared_color(),
            Some(ColorMode::Rgb | ColorMode::Rgba)
        );
        // The first reading fills its type, which suits any number of bits from the type's own on.
        let is_scaled =
            (input.declared_bits()).is_some_and(|bits| bits < 8 * element.size() as u32);
        Some(usize::from(match reading {
            Reading::Indices => is_labels,
            Reading::Unscaled => is_labels || is_scaled,
            Reading::Display => is_rgb,
        }))
    }
}

/// The data for one input, in the caller's memory.
///
/// A [`View`], a [`Tensor`] or a [`DeviceTensor`] converts to one as an array, which must
/// be what the input declares.
/// Pictures and YUV frames are converted to the declared colour and type, as part of the fused run.
#[derive(Clone, Copy, Debug)]
pub struct FrameView<'a> {
    kind: Kind,
    first: View<'a>,
    rest: [Option<View<'a>>; 2],
    /// A file that the run decodes. `first` then has only its type and shape.
    jpeg: Option<&'a JpegFile>,
}

impl<'a> FrameView<'a> {
    /// `planes` are one, two readings of a picture, or those of a YUV frame.
    fn new(kind: Kind, planes: impl IntoIterator<Item = View<'a>>) -> Self {
        let mut planes = planes.into_iter();
        Self {
            kind,
            first: planes.next().expect("a frame has a plane"),
            rest: [planes.next(), planes.next()],
            jpeg: None,
        }
    }

    /// A picture in grey, grey and alpha, RGB or RGBA.
    pub fn picture(samples: impl Into<View<'a>>) -> Self {
        Self::new(Kind::Picture, [samples.into()])
    }

    /// For pixgraph's own Python package: a picture with a second reading.
    #[doc(hidden)]
    pub fn picture_and(samples: View<'a>, reading: Reading, other: View<'a>) -> Self {
        Self::new(Kind::PictureAnd(reading), [samples, other])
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

    /// [`FrameView::picture`], for samples on a GPU.
    pub fn picture_on_device(samples: &'a DeviceTensor) -> Self {
        Self::picture(samples.view())
    }

    /// [`FrameView::yuv`], for planes on a GPU, such as those of a hardware decoder.
    pub fn yuv_on_device(format: YuvFormat, planes: &'a [DeviceTensor]) -> Result<Self, Error> {
        Self::yuv(
            format,
            &Vec::from_iter(planes.iter().map(DeviceTensor::view)),
        )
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
        std::iter::once(self.first).chain(self.rest.into_iter().flatten())
    }

    pub(crate) fn jpeg(&self) -> Option<&'a JpegFile> {
        self.jpeg
    }

    pub(crate) fn kind(&self) -> Kind {
        self.kind
    }

    pub(crate) fn first(&self) -> View<'a> {
        self.first
    }

    /// The reading of it that `input` asks for.
    pub(crate) fn read_as(self, input: Input) -> Self {
        match self.kind.chosen_plane(input, self.first.element()) {
            Some(plane) => Self::new(Kind::Picture, self.planes().skip(plane).take(1)),
            None => self,
        }
    }

    /// A packed copy on the host.
    pub fn to_frame(self) -> Result<Frame, Error> {
        if let Some(file) = self.jpeg {
            return Ok(Frame::decoded(file.decode()?));
        }
        Ok(Frame::new(
            self.kind,
            self.planes().map(to_host).collect::<Result<_, _>>()?,
        ))
    }

    pub(crate) fn spec(&self) -> InputSpec {
        self.spec_as(self.shape())
    }

    /// The spec of such a frame in another shape.
    pub(crate) fn spec_as(&self, shape: Shape) -> InputSpec {
        let element = self.first.element();
        match self.kind {
            Kind::Array => InputSpec::Array(element, shape),
            Kind::Picture | Kind::PictureAnd(_) | Kind::PaletteColors | Kind::Bands => {
                InputSpec::Picture(element, shape)
            }
            Kind::Part([width, height], origin) => {
                let span = |axis: usize, len: usize| {
                    Span::new(origin[axis].into(), i64::from(origin[axis]) + len as i64)
                };
                let part = Rect {
                    x: span(0, shape.width()),
                    y: span(1, shape.height()),
                };
                InputSpec::Part(
                    Shape::new(width.into(), height.into(), shape.channels()),
                    part,
                )
            }
            Kind::Yuv(format) => InputSpec::Yuv(format, shape),
            Kind::List(columns) => InputSpec::List(columns, shape),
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

impl<'a> From<&'a DeviceTensor> for FrameView<'a> {
    fn from(array: &'a DeviceTensor) -> Self {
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
    /// A file that a run will decode, in place of any planes. No public function gives such a frame.
    jpeg: Option<Arc<JpegFile>>,
}

impl Frame {
    pub(crate) fn new(kind: Kind, planes: Vec<Tensor>) -> Self {
        Self {
            kind,
            planes,
            jpeg: None,
        }
    }

    pub(crate) fn of_jpeg(file: impl Into<Arc<JpegFile>>) -> Self {
        Self {
            jpeg: Some(file.into()),
            ..Self::new(Kind::Picture, Vec::new())
        }
    }

    /// A picture in grey, grey and alpha, RGB or RGBA.
    pub fn picture(samples: Tensor) -> Self {
        Self::new(Kind::Picture, vec![samples])
    }

    /// A YUV frame from its U8 planes, luma first. The chroma plane of NV12 has two channels.
    pub fn yuv(format: YuvFormat, planes: Vec<Tensor>) -> Result<Self, Error> {
        FrameView::yuv(format, &planes.iter().map(Tensor::view).collect::<Vec<_>>())?;
        Ok(Self::new(Kind::Yuv(format), planes))
    }

    /// A list, from a number for each column of each item in turn. It may be empty.
    ///
    /// An input takes the columns that it declares, by name. An array of (n, columns) can stand for a list too.
    pub fn list(columns: &[&str], numbers: &[f64]) -> Result<Self, Error> {
        let columns = list_columns(columns, &[numbers])?;
        Ok(Self::packed_list(
            columns,
            Rows::pack_one(columns.len(), numbers)?,
        ))
    }

    /// A batch with a [list](Frame::list) for each picture. Their lengths may differ.
    pub fn lists(columns: &[&str], pictures: &[&[f64]]) -> Result<Self, Error> {
        let columns = list_columns(columns, pictures)?;
        Ok(Self::packed_list(
            columns,
            Rows::pack(columns.len(), pictures)?,
        ))
    }

    fn packed_list(columns: &'static [Column], packed: Tensor) -> Self {
        Self::new(Kind::List(columns), vec![packed])
    }

    pub(crate) fn decoded(image: pixgraph_io::Image) -> Self {
        let (kind, other) = match (image.kind, image.other) {
            (pixgraph_io::Kind::Array, _) => (Kind::Array, None),
            (pixgraph_io::Kind::PaletteColors, _) => (Kind::PaletteColors, None),
            (pixgraph_io::Kind::List(columns), _) => (Kind::List(columns), None),
            (pixgraph_io::Kind::Bands, _) => (Kind::Bands, None),
            (pixgraph_io::Kind::Picture, None) => (Kind::Picture, None),
            (_, Some((reading, other))) => (Kind::PictureAnd(reading), Some(other)),
        };
        let planes = std::iter::once(image.tensor).chain(other).collect();
        Self::new(kind, planes)
    }

    /// The reading of it that `input` asks for.
    pub(crate) fn read_as(mut self, input: Input) -> Self {
        match self.kind.chosen_plane(input, self.view().first.element()) {
            Some(plane) => Self::picture(self.planes.swap_remove(plane)),
            None => self,
        }
    }

    /// For pixgraph's own program.
    #[doc(hidden)]
    pub fn from_pixels(pixels: pixgraph_io::Pixels) -> Self {
        match pixels {
            pixgraph_io::Pixels::Image(image) => Self::decoded(image),
            pixgraph_io::Pixels::Yuv(image) => Self::new(Kind::Yuv(image.format), image.planes),
            pixgraph_io::Pixels::Jpeg(file) => Self::of_jpeg(file),
        }
    }

    /// Its samples before any conversion: for a YUV frame, the luma plane. Those of a list may change
    /// their layout in any release.
    pub fn tensor(&self) -> &Tensor {
        &self.planes[0]
    }

    /// [`Frame::tensor`], owned.
    pub fn into_tensor(mut self) -> Tensor {
        self.planes.swap_remove(0)
    }

    /// Lends it as an input.
    pub fn view(&self) -> FrameView<'_> {
        let Some(file) = self.jpeg.as_deref() else {
            return FrameView::new(self.kind, self.planes.iter().map(Tensor::view));
        };
        let stand_in = View::from_strided_bytes(&[0], Element::U8, file.shape(), 0, [0; 4]);
        FrameView {
            jpeg: Some(file),
            ..FrameView::picture(stand_in.expect("its size is within the limits"))
        }
    }
}

impl From<Tensor> for Frame {
    fn from(array: Tensor) -> Self {
        Self::new(Kind::Array, vec![array])
    }
}

/// The result of one pipeline, as an input of another. It is a batch unless it has just one picture.
impl TryFrom<&List> for Frame {
    type Error = Error;

    fn try_from(list: &List) -> Result<Self, Error> {
        let names = Vec::from_iter(list.columns().iter().map(Column::name));
        match &Vec::from_iter((0..list.batch()).map(|picture| list.values_of(picture)))[..] {
            [only] => Self::list(&names, only),
            pictures => Self::lists(&names, pictures),
        }
    }
}

fn list_columns(names: &[&str], pictures: &[&[f64]]) -> Result<&'static [Column], Error> {
    match pictures
        .iter()
        .find(|numbers| !numbers.len().is_multiple_of(names.len()))
    {
        None => Ok(Column::interned(&Vec::from_iter(
            names
                .iter()
                .map(|name| Column::named(name, ColumnType::F64)),
        ))),
        Some(numbers) => Err(Error::batch(format!(
            "{} numbers are no whole items of {} columns",
            numbers.len(),
            names.len()
        ))),
    }
}
