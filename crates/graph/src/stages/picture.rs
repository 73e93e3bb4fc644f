//! Converts a picture to the colour and the type that an input declares.

use pixgraph_ir::{Element, MAX_CHANNELS, MAX_INTERLEAVED, Range};

use super::color;
use crate::{
    ColorMode, Input, Problem,
    emit::{Context, Image},
};

/// The declaration must have passed [`require_meaningful`].
pub(crate) fn converted(cx: &mut Context, mut image: Image, input: Input) -> Image {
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

/// Refuses a declaration that contradicts itself, or that cannot apply to a picture of so many channels.
pub(crate) fn require_meaningful(
    input: Input,
    picture_channels: Option<usize>,
) -> Result<(), Problem> {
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
        _ => {}
    }
    if let (Some(bands), Some(_)) = (picture_channels, input.declared_color())
        && bands > MAX_INTERLEAVED
    {
        return Err(color::are_bands(bands));
    }
    if input.declared_draft() == Some(0) {
        return Err(Problem::wrong("`draft`", 0, "a whole number from 1"));
    }
    match input.declared_bits() {
        Some(bits @ (0 | 33..)) => Err(Problem::wrong("`bits`", bits, "from 1 to 32")),
        Some(_) if is_labels => Err(Problem::conflict(
            "`bits` scales values, but labels are never scaled; leave it out",
        )),
        _ => Ok(()),
    }
}

/// The first channel with its values kept. That they all fit is checked where the samples are known.
fn labels(cx: &mut Context, image: &Image, element: Element) -> Image {
    cx.convert(image.with_planes([image.planes[0]]), element)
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
