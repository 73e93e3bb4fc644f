//! Filtering with premultiplied alpha, so that a transparent pixel adds nothing of its colour.

use pixgraph_ir::{Border, Element, PlaneId, Scalar, Value};

use super::weight::weighted;
use crate::{
    Problem,
    emit::{Context, Image},
};

/// Applies `filter`, with the colours weighted by alpha if `premultiply` is set.
///
/// Alpha is the last of 2 or 4 channels. `filter` must be linear and treat each channel alone. U8
/// stays U8 throughout, with Pillow's roundings. Other types are filtered in F32, and rounded once.
pub(crate) fn premultiplied_if(
    premultiply: bool,
    cx: &mut Context,
    image: &Image,
    border: Border,
    filter: impl Fn(&mut Context, &Image, Border) -> Result<Image, Problem>,
) -> Result<Image, Problem> {
    if !premultiply || !matches!(image.planes.len(), 2 | 4) {
        return filter(cx, image, border);
    }
    image.require_element(Image::EXACT_IN_F32)?;
    let is_u8 = image.element == Element::U8;
    let working = if is_u8 { Element::U8 } else { Element::F32 };
    let (colors, alpha) = split(image);
    let colors = cx.map(&colors, working, |e, color| {
        times_alpha(e.read(color), e.read(alpha), is_u8)
    });
    let alpha = cx.convert(image.with_planes([alpha]), working);

    let [color_border, alpha_border] = borders(border, is_u8);
    let (colors, alpha) = if color_border == alpha_border {
        // One call lets the channels share their tables and their places.
        split(&filter(cx, &joined(colors, &alpha), alpha_border)?)
    } else {
        (
            filter(cx, &colors, color_border)?,
            filter(cx, &alpha, alpha_border)?.planes[0],
        )
    };
    let alpha_result = cx.convert(colors.with_planes([alpha]), image.element);
    let colors = cx.map(&colors, image.element, |e, color| {
        over_alpha(e.read(color), e.read(alpha), is_u8)
    });
    Ok(joined(colors, &alpha_result))
}

fn split(image: &Image) -> (Image, PlaneId) {
    let (&alpha, colors) = image.planes.split_last().expect("an image has a channel");
    (image.with_planes(colors), alpha)
}

fn joined(mut colors: Image, alpha: &Image) -> Image {
    colors.planes.extend(&alpha.planes);
    colors
}

/// What the weighted colours see outside, and what alpha does. A constant is both a colour and its alpha.
fn borders(border: Border, is_u8: bool) -> [Border; 2] {
    let Border::Constant(value) = border else {
        return [border; 2];
    };
    let value = value.to_f64();
    let (full, element) = if is_u8 {
        (255.0, Element::U8)
    } else {
        (1.0, Element::F32)
    };
    [value * value / full, value].map(|value| Border::Constant(Scalar::nearest(value, element)))
}

/// The scale of alpha cancels in [`over_alpha`], so floats may have any.
fn times_alpha<'e>(color: Value<'e>, alpha: Value<'e>, is_u8: bool) -> Value<'e> {
    if !is_u8 {
        return weighted(color.to_float(), alpha.to_float());
    }
    // The product over 255, rounded, within 16 bits.
    let biased = color * alpha + 128;
    (biased + (biased >> 8)) >> 8
}

fn over_alpha<'e>(color: Value<'e>, alpha: Value<'e>, is_u8: bool) -> Value<'e> {
    if !is_u8 {
        // A filter with negative weights can take alpha below 0.
        return alpha.at_most(0.0).select(0.0, color / alpha);
    }
    // Pillow rounds down, and keeps the colour where alpha is 0. A quotient of numbers this small that
    // is not whole lies too far from a whole one for F32 to round up to it.
    let divisor = alpha.equal(0).select(255, alpha);
    ((color * 255).to_float() / divisor.to_float()).floor()
}
