//! Turns hues by way of Pillow's mode `HSV`, whose three bytes lose a little of each colour.
//!
//! Pillow mixes floats and doubles, and rounds down. Where a quotient is whole, its errors decide the byte. So these
//! steps round where Pillow's do, and use a multiply-add where it has a double.

use pixgraph_ir::{Element, Emit, PlaneId, Value};

use crate::{
    Problem,
    emit::{Context, Image},
};

/// Adds a share of the circle, from -0.5 to 0.5, to the hue of each pixel.
pub(crate) fn turned(cx: &mut Context, image: &Image, share: f64) -> Result<Image, Problem> {
    let [r, g, b] = image.planes[..] else {
        return Ok(image.clone());
    };
    let (extent, shift) = (
        image.extent,
        cx.float((share * 255.0).trunc().rem_euclid(256.0)),
    );
    let value = cx.stage(extent, |e| e.read(r).max(e.read(g)).max(e.read(b)));
    let chroma = cx.stage_as(extent, Element::U8, |e| {
        e.read(value)
            .abs_diff(e.read(r).min(e.read(g)).min(e.read(b)))
    });
    let saturation = cx.stage(extent, |e| {
        byte_of(float(e, chroma) / float(e, value).max(1.0))
    });
    // Six times the new hue, so that each sector of the circle has 255 steps.
    let steps = cx.stage(extent, |e| {
        let sum = hue(
            [r, g, b].map(|plane| float(e, plane)),
            float(e, value),
            float(e, chroma),
        ) + shift;
        sum.at_least(256.0).select(sum - 256.0, sum) * 6.0
    });
    let planes = [0.0, 510.0, 1020.0].map(|own: f32| {
        cx.stage_as(extent, Element::U8, |e| {
            let apart = (e.read(steps) - own).abs();
            let fading = (apart.min(e.constant(1530.0) - apart) - 255.0)
                .max(0.0)
                .min(255.0);
            let kept = (-e.read(saturation)).fma(fading, 65025.0);
            float(e, value) * kept * (1.0 / 65025.0)
        })
    });
    Ok(image.with_planes(planes))
}

fn float(e: &Emit, plane: PlaneId) -> Value<'_> {
    e.read(plane).to_float()
}

/// The exact product with 255, rounded down.
fn byte_of(fraction: Value<'_>) -> Value<'_> {
    let guess = (fraction * 255.0).floor();
    fraction
        .fma(255.0, -guess)
        .less(0.0)
        .select(guess - 1.0, guess)
}

fn hue<'e>([r, g, b]: [Value<'e>; 3], value: Value<'e>, chroma: Value<'e>) -> Value<'e> {
    let (is_red, is_green) = (r.equal(value), g.equal(value));
    let centre = is_red.select(0.0, is_green.select(2.0, 4.0));
    // The channels that pull the hue forwards and backwards. One of them is the least.
    let (forwards, backwards) = (
        is_red.select(g, is_green.select(b, r)),
        is_red.select(b, is_green.select(r, g)),
    );
    let gap = (value - forwards.max(backwards)) / chroma.max(1.0);
    let sixths = forwards
        .at_least(backwards)
        .select(centre + 1.0 - gap, centre - 1.0 + gap);
    let share = sixths / 6.0;
    // A hue below 0 goes once round the circle, with the part that the division has rounded off.
    let (wrapped, rest) = (share + 1.0, share.fma(-6.0, sixths) * (1.0 / 6.0));
    let wrapped = wrapped + (share - (wrapped - 1.0) + rest);
    byte_of(sixths.less(0.0).select(wrapped, share))
}
