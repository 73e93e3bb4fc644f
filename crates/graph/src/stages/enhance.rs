//! Pillow's `ImageEnhance`: each pixel moves towards, or away from, a duller version of itself.

use pixgraph_ir::{Element, Emit, PlaneId, UniformId, Value};

use super::whole;
use crate::{
    Problem,
    emit::{Context, Image, read_value},
};

/// Refuses what Pillow's modes `L` and `RGB` do not cover.
pub(crate) fn require_photo(image: &Image) -> Result<(), Problem> {
    image.require_element(&[Element::U8])?;
    match image.planes.len() {
        1 | 3 => Ok(()),
        channels => Err(Problem::wrong_channels(format_args!(
            "the input has {channels} channels, but must be grey or RGB; declare the input's `color`"
        ))),
    }
}

/// Pillow's mode `L`. It rounds some colours otherwise than OpenCV does.
pub(crate) fn luma(cx: &mut Context, image: &Image) -> PlaneId {
    let [r, g, b] = image.planes[..] else {
        return image.planes[0];
    };
    cx.stage_as(image.extent, Element::U8, |e| {
        (e.read(r) * 19595 + e.read(g) * 38470 + e.read(b) * 7471 + 0x8000) >> 16
    })
}

/// `Image.blend`, which rounds down. Both values are floats.
pub(crate) fn blend<'e>(dull: Value<'e>, sample: Value<'e>, factor: UniformId) -> Value<'e> {
    (dull + (sample - dull) * factor).floor()
}

fn sample(e: &Emit, plane: PlaneId) -> Value<'_> {
    e.read(plane).to_float()
}

pub(crate) fn brightness(cx: &mut Context, image: &Image, factor: f64) -> Result<Image, Problem> {
    let factor = cx.float(factor);
    Ok(cx.map(image, Element::U8, |e, plane| {
        (sample(e, plane) * factor).floor()
    }))
}

pub(crate) fn contrast(cx: &mut Context, image: &Image, factor: f64) -> Result<Image, Problem> {
    whole::require_countable(image.extent)?;
    let (grey, factor) = (image.with_planes([luma(cx, image)]), cx.float(factor));
    let mean = whole::measures(cx, &grey).port("mean", cx).planes[0];
    Ok(cx.map(image, Element::U8, |e, plane| {
        blend(
            (read_value(e, mean) + 0.5).floor(),
            sample(e, plane),
            factor,
        )
    }))
}

pub(crate) fn saturation(cx: &mut Context, image: &Image, factor: f64) -> Result<Image, Problem> {
    let (grey, factor) = (luma(cx, image), cx.float(factor));
    Ok(cx.map(image, Element::U8, |e, plane| {
        blend(sample(e, grey), sample(e, plane), factor)
    }))
}
