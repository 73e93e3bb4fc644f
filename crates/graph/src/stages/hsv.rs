//! Hue, saturation and value, in OpenCV's units.

use pixgraph_ir::{Element, Emit, Value};

use crate::emit::{Context, Image};

/// From three planes of U8, or of floats.
pub(crate) fn from_rgb(cx: &mut Context, rgb: &Image) -> Image {
    let planes = [0, 1, 2].map(|channel| {
        cx.stage_as(rgb.extent, rgb.element, |e| {
            let [r, g, b] = [0, 1, 2].map(|n| e.read(rgb.planes[n]));
            let value = r.max(g).max(b);
            let spread = value.abs_diff(r.min(g).min(b));
            let (twice, four_times) = (spread + spread, (spread + spread) + (spread + spread));
            let sixths = value.equal(r).select(
                g - b,
                value.equal(g).select(b - r + twice, r - g + four_times),
            );
            match (channel, rgb.element) {
                (0, Element::U8) => turned(
                    fixed_ratio(e, sixths, spread, 30),
                    e.constant(0),
                    e.constant(180),
                ),
                (1, Element::U8) => fixed_ratio(e, spread, value, 255),
                (0, _) => {
                    let degrees = ratio(sixths, spread) * 60.0;
                    turned(degrees, e.constant(0.0), e.constant(360.0))
                }
                (1, _) => ratio(spread, value.abs()),
                _ => value,
            }
        })
    });
    rgb.with_planes(planes)
}

/// Grey has no hue, and black no saturation.
fn ratio<'e>(above: Value<'e>, below: Value<'e>) -> Value<'e> {
    below.equal(0.0).select(0.0, above / below)
}

fn turned<'e>(angle: Value<'e>, zero: Value<'e>, turn: Value<'e>) -> Value<'e> {
    angle.less(zero).select(angle + turn, angle)
}

/// `above * unit / below` with OpenCV's 12-bit reciprocals. An F32 division gives its table exactly.
fn fixed_ratio<'e>(e: &'e Emit, above: Value<'e>, below: Value<'e>, unit: i32) -> Value<'e> {
    let reciprocal = e.constant((unit << 12) as f32) / below.max(1).to_float();
    (above * reciprocal.convert(Element::I32).max(0).min(unit << 12) + (1 << 11)) >> 12
}

/// To three planes of the same type.
pub(crate) fn to_rgb(cx: &mut Context, hsv: &Image) -> Image {
    let (turn, full) = if hsv.element == Element::U8 {
        (180.0, 255.0)
    } else {
        (360.0, 1.0)
    };
    let planes = [5.0, 3.0, 1.0].map(|lead: f32| {
        cx.stage_as(hsv.extent, hsv.element, |e| {
            let [hue, saturation, value] = [0, 1, 2].map(|n| e.read(hsv.planes[n]).to_float());
            let sixths = hue.fma(6.0 / turn, lead);
            let sixths = (sixths * (1.0 / 6.0)).floor().fma(-6.0, sixths);
            let fade = sixths.min(e.constant(4.0) - sixths).min(1.0).max(0.0);
            (saturation * (-1.0 / full)).fma(fade, 1.0) * value
        })
    });
    hsv.with_planes(planes)
}
