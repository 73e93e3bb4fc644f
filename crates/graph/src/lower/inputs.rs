//! The data that an input is given, converted to what the graph declares.

use pixgraph_ir::{
    self as ir, Chroma, Column, Element, Extent, MAX_CHANNELS, MAX_INTERLEAVED, Range, Rect, Shape,
    YuvFormat,
};

use super::{Context, Data, Image, list_inputs};
use crate::{
    ColorMode, Input, Problem,
    stages::{color, shift},
};

/// What one input is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputSpec {
    /// An array. It is never converted, so it must be what the input declares.
    Array(Element, Shape),
    /// A decoded picture: grey, grey and alpha, RGB or RGBA. It is converted as the input declares.
    Picture(Element, Shape),
    /// A U8 picture of this shape, of which the data hold only a part. That must cover all that the results need.
    Part(Shape, Rect),
    /// A frame in U8 planes, with the shape of its luma. It is RGB unless the input declares otherwise.
    Yuv(YuvFormat, Shape),
    /// A list with these columns, in a U64 tensor that is [packed](pixgraph_ir::collective::Rows::is_packed).
    List(&'static [Column], Shape),
}

impl InputSpec {
    /// Its size.
    pub fn shape(&self) -> Shape {
        *{ *self }.shape_mut()
    }

    /// Its size.
    pub fn shape_mut(&mut self) -> &mut Shape {
        let (Self::Array(_, shape)
        | Self::Picture(_, shape)
        | Self::Part(shape, _)
        | Self::Yuv(_, shape)
        | Self::List(_, shape)) = self;
        shape
    }
}

pub(super) fn add(input: Input, spec: InputSpec, cx: &mut Context) -> Result<Data, Problem> {
    require_supported(spec.shape(), cx.batch)?;
    match input.declared_columns() {
        Some(_) => list_inputs::add(input, spec, cx).map(Data::List),
        None => add_image(input, spec, cx).map(Data::Image),
    }
}

fn add_image(input: Input, spec: InputSpec, cx: &mut Context) -> Result<Image, Problem> {
    let (shape, declared) = (spec.shape(), input.declared_color());
    require_meaningful(input, spec)?;
    require_channels(input, spec)?;
    let extent = cx.extent(shape.width(), shape.height())?;
    let image = match spec {
        InputSpec::Array(element, _) | InputSpec::Picture(element, _) => Image {
            planes: cx.add_input_like(ir::Input {
                extent,
                element,
                channels: shape.channels(),
                is_apart: shape.has_channels_apart(),
            }),
            extent,
            element,
        },
        InputSpec::Part(_, Rect { x, y }) => {
            let (held, element) = (Extent::new(x.len(), y.len()), Element::U8);
            let planes = cx.add_input(held, element, shape.channels());
            let part = Image {
                planes,
                extent: held,
                element,
            };
            shift::view(
                cx,
                &part,
                [-x.start, -y.start],
                extent,
                ir::Border::Replicate,
            )
        }
        InputSpec::List(..) => {
            return Err(Problem::wrong_type(
                "the data is a list, but the graph declares an image",
            ));
        }
        InputSpec::Yuv(format, _) => {
            let parts = format.chroma.planes(extent).into_iter();
            let planes = parts.flat_map(|(size, count)| cx.add_input(size, Element::U8, count));
            let yuv = Image {
                planes: planes.collect(),
                extent,
                element: Element::U8,
            };
            match (declared, format.chroma) {
                (Some(ColorMode::Labels), _) => yuv,
                (Some(ColorMode::Gray), _) | (_, Chroma::Mono) => {
                    color::gray_from_luma(cx, &yuv, format.range)
                }
                _ => color::rgb_from_yuv(cx, &yuv, format),
            }
        }
    };
    if let InputSpec::Array(..) = spec {
        require_declared(input, &image)?;
    }
    let image = converted(input, image, cx);
    match input.declared_channels() {
        Some(declared) if declared != image.planes.len() => {
            Err(wrong_count(declared, image.planes.len(), shape, input))
        }
        _ => Ok(image),
    }
}

fn wrong_count(declared: usize, found: usize, shape: Shape, input: Input) -> Problem {
    let cure = match shape.height() == declared && !input.is_planar() {
        true => "; if its axes are (C,H,W), declare `planar: true`",
        false => "",
    };
    let plural = if found == 1 { "" } else { "s" };
    Problem::wrong_channels(format_args!(
        "the data has {found} channel{plural}, but the graph declares {declared}{cure}"
    ))
}

/// An array with its channels first would pass for one of many channels, so those must be declared.
fn require_channels(input: Input, spec: InputSpec) -> Result<(), Problem> {
    let (shape, is_declared) = (
        spec.shape(),
        input.declared_channels().is_some() || input.is_planar(),
    );
    match spec {
        InputSpec::Array(..)
            if shape.channels() > MAX_INTERLEAVED && !is_declared && !shape.is_planar() =>
        {
            Err(Problem::wrong_type(format_args!(
                "the array has {0} channels; if its channels come first, move them last or declare `planar: true`, and \
                 if it has so many bands, declare `channels: {0}`",
                shape.channels()
            )))
        }
        _ => Ok(()),
    }
}

/// An image of the graph, converted as a picture that is given to `input` would be.
pub(crate) fn convert_picture(
    input: Input,
    image: Image,
    cx: &mut Context,
) -> Result<Image, Problem> {
    let shape = Shape::new(image.extent.width, image.extent.height, image.planes.len());
    require_meaningful(input, InputSpec::Picture(image.element, shape))?;
    Ok(converted(input, image, cx))
}

fn converted(input: Input, mut image: Image, cx: &mut Context) -> Image {
    let declared = input.declared_color();
    if declared == Some(ColorMode::Gray) {
        image = color::gray(cx, &image);
    }
    let element = input.declared_dtype().unwrap_or(image.element);
    image = match (declared, input.declared_bits()) {
        (Some(ColorMode::Labels), _) => labels(cx, &image, element),
        (_, Some(bits)) => scale_bits(cx, &image, bits, element),
        (_, None) => convert_depth(cx, image, element),
    };
    match declared {
        Some(ColorMode::Rgb) => color::rgb(&image),
        Some(ColorMode::Rgba) => color::rgba(cx, &image),
        _ => image,
    }
}

fn require_meaningful(input: Input, spec: InputSpec) -> Result<(), Problem> {
    let is_labels = input.declared_color() == Some(ColorMode::Labels);
    match (input.declared_channels(), input.declared_color()) {
        (Some(channels), _) if !(1..=MAX_CHANNELS).contains(&channels) => {
            return Err(Problem::wrong(
                "`channels`",
                channels,
                format_args!("from 1 to {MAX_CHANNELS}"),
            ));
        }
        (Some(channels), Some(color)) if channels != color.channels() => {
            return Err(Problem::conflict(format_args!(
                "`channels` is {channels}, but {color:?} has {}; leave out `color`, and pick from bands with a `Channel` node",
                color.channels()
            )));
        }
        (_, Some(_))
            if spec.shape().channels() > MAX_INTERLEAVED
                && matches!(spec, InputSpec::Picture(..)) =>
        {
            return Err(color::are_bands(spec.shape().channels()));
        }
        _ => {}
    }
    if input.declared_draft() == Some(0) {
        return Err(Problem::wrong("`draft`", 0, "a whole number from 1"));
    }
    match (input.declared_bits(), spec) {
        (Some(bits @ (0 | 33..)), _) => Err(Problem::wrong("`bits`", bits, "from 1 to 32")),
        (Some(_), _) if is_labels => Err(Problem::conflict(
            "`bits` scales values, but labels are never scaled; leave it out",
        )),
        (_, InputSpec::Yuv(format, _)) if is_labels && format.chroma != Chroma::Mono => {
            Err(Problem::wrong_type(
                "the frame is in colour, but `color: Labels` takes a palette's indices or grey samples",
            ))
        }
        _ => Ok(()),
    }
}

fn require_supported(shape: Shape, batch: usize) -> Result<(), Problem> {
    if shape.width().min(shape.height()).min(shape.batch()) == 0 {
        return Err(Problem::wrong_size("the data is empty"));
    }
    if !(1..=MAX_CHANNELS).contains(&shape.channels()) {
        let found = shape.channels();
        return Err(Problem::wrong_type(format_args!(
            "the data has {found} channels, not 1 to {MAX_CHANNELS}"
        )));
    }
    if ![1, batch].contains(&shape.batch()) {
        return Err(Problem::wrong_size(format_args!(
            "it is a batch of {}, but another input is a batch of {batch}; give as many pictures, or one",
            shape.batch()
        )));
    }
    Ok(())
}

fn require_declared(input: Input, image: &Image) -> Result<(), Problem> {
    let (channels, element) = (image.planes.len(), image.element);
    let (found, declared, field) = match (input.declared_color(), input.declared_dtype()) {
        (Some(color), _) if color.channels() != channels => {
            let plural = if channels == 1 { "" } else { "s" };
            (
                format!("has {channels} channel{plural}"),
                format!("{color:?}"),
                "color",
            )
        }
        (_, Some(dtype)) if dtype != element => {
            (format!("is {element}"), dtype.to_string(), "dtype")
        }
        _ => return Ok(()),
    };
    Err(Problem::wrong_type(format_args!(
        "the array {found}, but the graph declares {declared}; arrays are never converted, so \
         convert it first or change `{field}`"
    )))
}

/// The first channel with its values kept. That they all fit is checked where the samples are known.
fn labels(cx: &mut Context, image: &Image, element: Element) -> Image {
    let first = image.with_planes([image.planes[0]]);
    match element == image.element {
        true => first,
        false => cx.map(&first, element, |e, plane| e.read(plane)),
    }
}

/// Scales the range of so many low bits to that of `element`, to the nearest. Values outside it are clipped.
fn scale_bits(cx: &mut Context, image: &Image, bits: u32, element: Element) -> Image {
    let largest = |element: Element| (!element.is_float()).then(|| Range::of(element).max);
    // An 8-bit picture among deeper ones uses all that it has.
    let bits = largest(image.element).map_or(bits, |largest| bits.min(largest.count_ones()));
    let from = (1i128 << bits) - 1;
    cx.map(image, element, |e, plane| {
        let value = e.read(plane);
        match (largest(image.element), largest(element)) {
            (Some(_), Some(to)) => {
                let value = value.max(0).min(from);
                // For a product `x` of two numbers of `bits` bits, these shifts round `x / from` exactly.
                let biased = value * (to % from) + (1i128 << (bits - 1));
                value * (to / from) + ((biased + (biased >> bits)) >> bits)
            }
            (_, to) => {
                let fraction = (value.to_float() / from as f32).max(0.0).min(1.0);
                fraction * to.unwrap_or(1) as f32
            }
        }
    })
}

/// U8 and U16 pictures keep their brightness. Other types keep the value.
fn convert_depth(cx: &mut Context, image: Image, element: Element) -> Image {
    if image.element == element {
        return image;
    }
    cx.map(&image, element, |e, plane| match (image.element, element) {
        (Element::U8, Element::U16) => e.read(plane) * 257,
        (Element::U16, Element::U8) => {
            // `v / 257`, rounded, within 16 bits.
            let biased = e.read(plane).add_saturated(128, Element::U16);
            biased.sub_saturated(biased >> 8, Element::U16) >> 8
        }
        _ => e.read(plane),
    })
}
