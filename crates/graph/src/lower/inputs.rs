//! Checks the data that an input is given, and adds it to the program.

use pixgraph_ir::{
    self as ir, Chroma, Element, Extent, MAX_CHANNELS, MAX_INTERLEAVED, Rect, Shape,
};

use super::{InputSpec, list_inputs};
use crate::{
    ColorMode, Input, Problem,
    emit::{Context, Data, Image},
    stages::{color, picture, shift},
};

pub(super) fn add(input: Input, spec: InputSpec, cx: &mut Context) -> Result<Data, Problem> {
    require_supported(spec.shape(), cx.batch)?;
    match input.declared_columns() {
        Some(_) => list_inputs::add(input, spec, cx).map(Data::List),
        None => add_image(input, spec, cx).map(Data::Image),
    }
}

fn add_image(input: Input, spec: InputSpec, cx: &mut Context) -> Result<Image, Problem> {
    let (shape, declared) = (spec.shape(), input.declared_color());
    let is_picture = matches!(spec, InputSpec::Picture(..));
    picture::require_meaningful(input, is_picture.then_some(shape.channels()))?;
    if let (Some(ColorMode::Labels), InputSpec::Yuv(format, _)) = (declared, spec)
        && format.chroma != Chroma::Mono
    {
        return Err(Problem::wrong_type(
            "the frame is in colour, but `color: Labels` takes a palette's indices or grey samples",
        ));
    }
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
    let image = picture::converted(cx, image, input);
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
                "the array has {0} channels; if its channels come first, move them last or declare `planar: true`; \
                 if it has so many bands, declare `channels: {0}`; and if it is a stack of grey pictures, give it as (N,H,W,1)",
                shape.channels()
            )))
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
