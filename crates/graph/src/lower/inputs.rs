//! The data that an input is given, converted to what the graph declares.

use pixgraph_ir::{Chroma, Element, Shape, YuvFormat};

use super::{Context, Image};
use crate::{ColorMode, Input, Problem, stages::color};

/// What one input is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputSpec {
    /// An array. It is never converted, so it must be what the input declares.
    Array(Element, Shape),
    /// A decoded picture: grey, grey and alpha, RGB or RGBA. It is converted as the input declares.
    Picture(Element, Shape),
    /// A frame in U8 planes, with the shape of its luma. It is RGB unless the input declares otherwise.
    Yuv(YuvFormat, Shape),
}

impl InputSpec {
    /// Its size.
    pub fn shape(&self) -> Shape {
        let (Self::Array(_, shape) | Self::Picture(_, shape) | Self::Yuv(_, shape)) = *self;
        shape
    }
}

pub(super) fn add(input: Input, spec: InputSpec, cx: &mut Context) -> Result<Image, Problem> {
    let shape = spec.shape();
    require_supported(shape, cx.batch)?;
    let extent = cx.extent(shape.width(), shape.height())?;
    let mut image = match spec {
        InputSpec::Array(element, _) | InputSpec::Picture(element, _) => Image {
            planes: cx.add_input(extent, element, shape.channels()),
            extent,
            element,
        },
        InputSpec::Yuv(format, _) => {
            let parts = format.chroma.planes(extent).into_iter();
            let planes = parts.flat_map(|(size, count)| cx.add_input(size, Element::U8, count));
            let yuv = Image {
                planes: planes.collect(),
                extent,
                element: Element::U8,
            };
            match (input.declared_color(), format.chroma) {
                (Some(ColorMode::Gray), _) | (_, Chroma::Mono) => {
                    color::gray_from_luma(cx, &yuv, format.range)
                }
                _ => color::rgb_from_yuv(cx, &yuv, format),
            }
        }
    };
    if let InputSpec::Array(..) = spec {
        return require_declared(input, &image).map(|()| image);
    }
    if input.declared_color() == Some(ColorMode::Gray) {
        image = color::gray(cx, &image);
    }
    if let Some(element) = input.declared_dtype() {
        image = convert_depth(cx, image, element);
    }
    Ok(match input.declared_color() {
        Some(ColorMode::Rgb) => color::rgb(&image),
        Some(ColorMode::Rgba) => color::rgba(cx, &image),
        _ => image,
    })
}

fn require_supported(shape: Shape, batch: usize) -> Result<(), Problem> {
    if shape.width().min(shape.height()).min(shape.batch()) == 0 {
        return Err(Problem::wrong_size("the data is empty"));
    }
    if !(1..=4).contains(&shape.channels()) {
        let found = shape.channels();
        return Err(Problem::wrong_type(format_args!(
            "the data has {found} channels, not 1 to 4"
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
