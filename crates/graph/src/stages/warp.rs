//! Sampling at places that are computed for each pixel.

use pixgraph_ir::{Border, Element, Emit, Extent, PlaneId, Scalar, Type, Value};

use super::{
    Interpolation,
    alpha::premultiplied_if,
    weight::{is_finite, weighted},
};
use crate::{
    Problem,
    emit::{Context, Image, Transform, Way},
};

/// Places are clamped to this, far outside any image and well within what a gather takes.
const REACH: i32 = 1 << 29;

/// `image` moved by a matrix, onto a result of this size. It records the move for `Follow`.
pub(crate) fn by_matrix(
    cx: &mut Context,
    image: &Image,
    (transform, to): (Transform, Extent),
    interpolation: Interpolation,
    border: Border,
    premultiply: bool,
) -> Result<Image, Problem> {
    let places = transform.places(cx, to)?;
    cx.note_motion(image.extent, to, Way::Warp(transform, border));
    sample(cx, image, places, interpolation, border, premultiply)
}

/// `image` at the columns and rows that two planes hold. A place that is NaN lies outside.
pub(crate) fn sample(
    cx: &mut Context,
    image: &Image,
    places: [PlaneId; 2],
    interpolation: Interpolation,
    border: Border,
    premultiply: bool,
) -> Result<Image, Problem> {
    match interpolation {
        Interpolation::Nearest => {}
        Interpolation::Bilinear | Interpolation::Bicubic => {
            image.require_element(Image::EXACT_IN_F32)?
        }
        other => Err(Problem::wrong(
            "`interpolation`",
            format_args!("{other:?}"),
            "`Nearest`, `Bilinear` or `Bicubic`",
        ))?,
    }
    let premultiply = premultiply && interpolation != Interpolation::Nearest;
    premultiplied_if(premultiply, cx, image, border, |cx, image, border| {
        Ok(each_channel(cx, image, places, interpolation, border))
    })
}

fn each_channel(
    cx: &mut Context,
    image: &Image,
    places: [PlaneId; 2],
    interpolation: Interpolation,
    border: Border,
) -> Image {
    let last = [image.extent.width, image.extent.height].map(|len| cx.float(len as f64 - 1.0));
    cx.map_to(
        image,
        cx.planes[places[0]].extent,
        image.element,
        |e, plane| {
            let places = places.map(|place| bounded(e.read(place)));
            if interpolation == Interpolation::Nearest {
                return e.gather(plane, places.map(whole), [0, 0], border);
            }
            let is_cubic = interpolation == Interpolation::Bicubic;
            let value = if is_cubic { bicubic } else { bilinear }(e, plane, places, border);
            if border != Border::Undefined {
                return value;
            }
            let [x, y] = [0, 1].map(|n| {
                let margin = if is_cubic {
                    places[n].equal(places[n].floor()).select(0.0, 1.0)
                } else {
                    e.constant(0.0)
                };
                places[n].at_least(margin) & places[n].at_most(e.uniform(last[n]) - margin)
            });
            (x & y).select(value, Scalar::Float(0.0))
        },
    )
}

/// A place as a float within the reach of a gather. NaN lies outside.
pub(crate) fn bounded(place: Value<'_>) -> Value<'_> {
    place.to_float().max(-REACH as f32).min(REACH as f32)
}

/// The nearest column or row, as a gather takes it.
pub(crate) fn whole(place: Value<'_>) -> Value<'_> {
    place.convert(Element::I32).max(-REACH).min(REACH)
}

pub(crate) fn bilinear<'e>(
    e: &'e Emit,
    plane: PlaneId,
    places: [Value<'e>; 2],
    border: Border,
) -> Value<'e> {
    let corner = places.map(|place| whole(place.floor()));
    let [across, down] = places.map(|place| place - place.floor());
    let rows = [0, 1].map(|dy| [0, 1].map(|dx| e.gather(plane, corner, [dx, dy], border)));
    let [top, bottom] = rows.map(|row| {
        let [left, right] = row.map(Value::to_float);
        across.fma(right - left, left)
    });
    let value = down.fma(bottom - top, top);
    if rows[0][0].ty() != Type::Float {
        return value;
    }
    // Those are OpenCV's roundings. But its differences turn an infinity into NaN, and take in
    // neighbours of weight 0. Where the result shows that, a plain weighted sum replaces it.
    let mix = |[first, second]: [Value<'e>; 2], fraction: Value<'e>| {
        weighted(first, e.constant(1.0) - fraction) + weighted(second, fraction)
    };
    is_finite(value).select(value, mix(rows.map(|row| mix(row, across)), down))
}

/// Keys's cubic with a slope of -0.75, as in OpenCV.
fn bicubic<'e>(e: &'e Emit, plane: PlaneId, places: [Value<'e>; 2], border: Border) -> Value<'e> {
    let corner = places.map(|place| whole(place.floor()));
    let [across, down] = places.map(|place| {
        let (t, s) = (
            place - place.floor(),
            e.constant(1.0) - (place - place.floor()),
        );
        let [near, far] = [t, s].map(|it| (it * it).fma(it.fma(1.25, -2.25), 1.0));
        [t * s * s * -0.75, near, far, t * t * s * -0.75]
    });
    let mix = |samples: [Value<'e>; 4], weights: [Value<'e>; 4], may_be_nan: bool| match may_be_nan
    {
        true => (1..4).fold(weighted(samples[0], weights[0]), |sum, n| {
            sum + weighted(samples[n], weights[n])
        }),
        false => (1..4).fold(samples[0] * weights[0], |sum, n| {
            samples[n].fma(weights[n], sum)
        }),
    };
    let rows =
        [-1, 0, 1, 2].map(|dy| [-1, 0, 1, 2].map(|dx| e.gather(plane, corner, [dx, dy], border)));
    let are_floats = rows[0][0].ty() == Type::Float;
    mix(
        rows.map(|row| mix(row.map(Value::to_float), across, are_floats)),
        down,
        are_floats,
    )
}
