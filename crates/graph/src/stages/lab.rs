//! CIE Lab and YCbCr, on OpenCV's scales.

use pixgraph_ir::{Element, Emit, Extent, Range, Source, Table, Value};

use crate::{
    emit::{Context, Image},
    formula::math,
};

/// From linear sRGB to XYZ over the white of D65, and back.
const TO_XYZ: [[f32; 3]; 3] = [
    [0.433953, 0.376219, 0.189828],
    [0.212671, 0.71516, 0.072169],
    [0.017758, 0.109477, 0.872765],
];
const TO_RGB: [[f32; 3]; 3] = [
    [3.079933, -1.53715, -0.542782],
    [-0.921235, 1.875991, 0.045244],
    [0.052891, -0.204043, 1.151152],
];

/// An image whose three channels each follow from all three of `image`.
fn mixed(
    cx: &mut Context,
    image: &Image,
    element: Element,
    define: impl for<'e> Fn(&'e Emit, usize, [Value<'e>; 3]) -> Value<'e>,
) -> Image {
    cx.map_by_channel(image, element, |e, channel, _| {
        define(e, channel, [0, 1, 2].map(|n| e.read(image.planes[n])))
    })
}

fn product<'e>([a, b, c]: [Value<'e>; 3], row: [f32; 3]) -> Value<'e> {
    c.fma(row[2], b.fma(row[1], a * row[0]))
}

/// The image is U8, or floats from 0 to 1.
pub(crate) fn lab_from_rgb(cx: &mut Context, rgb: &Image) -> Image {
    let linear = if rgb.element == Element::U8 {
        let decoded = |level: f64| {
            if level > 0.04045 {
                libm::pow((level + 0.055) / 1.055, 2.4)
            } else {
                level / 12.92
            }
        };
        let table = cx.tables.push(Table::floats(
            (0..256)
                .map(|level| decoded(f64::from(level) / 255.0) as f32)
                .collect(),
        ));
        let table = cx.add_plane(Extent::new(256, 1), Element::F32, Source::Table(table));
        cx.map(rgb, Element::F32, |e, plane| {
            e.look_up(table, e.read(plane))
        })
    } else {
        cx.map(rgb, Element::F32, |e, plane| {
            let level = e.read(plane).max(0.0).min(1.0);
            level.greater(0.04045).select(
                math::pow(e, (level + 0.055) / 1.055, e.constant(2.4)),
                level / 12.92,
            )
        })
    };
    let roots = mixed(cx, &linear, Element::F32, |e, channel, rgb| {
        let share = product(rgb, TO_XYZ[channel]);
        share.greater(0.008856).select(
            cube_root(e, share.max(0.008)),
            share.fma(7.787, 16.0 / 116.0),
        )
    });
    mixed(cx, &roots, rgb.element, |_, channel, [x, y, z]| {
        let value = [y.fma(116.0, -16.0), (x - y) * 500.0, (y - z) * 200.0][channel];
        match (rgb.element, channel) {
            (Element::U8, 0) => value * 2.55,
            (Element::U8, _) => value + 128.0,
            _ => value,
        }
    })
}

/// A third of the exponent gives a first guess at the inverse root, which Newton's steps mend with no division.
fn cube_root<'e>(e: &'e Emit, x: Value<'e>) -> Value<'e> {
    let guess = x
        .bits()
        .min(i32::MAX)
        .to_float()
        .fma(-1.0 / 3.0, 1.4199162e9)
        .convert(Element::I32)
        .max(0)
        .float_of_bits();
    let inverse = (0..3).fold(guess, |r, _| {
        r * (x * r * (r * r)).fma(-1.0 / 3.0, e.constant(4.0 / 3.0))
    });
    x * inverse * inverse
}

pub(crate) fn rgb_from_lab(cx: &mut Context, lab: &Image) -> Image {
    let (to_units, zero, white) = if lab.element == Element::U8 {
        (1.0 / 2.55, 128.0, 255.0)
    } else {
        (1.0, 0.0, 1.0)
    };
    let shares = mixed(cx, lab, Element::F32, |_, channel, [l, a, b]| {
        let y = l.to_float().fma(to_units / 116.0, 16.0 / 116.0);
        let root = [
            (a.to_float() - zero).fma(0.002, y),
            y,
            (b.to_float() - zero).fma(-0.005, y),
        ][channel];
        root.greater(0.206893)
            .select(root * root * root, (root - 16.0 / 116.0) * (1.0 / 7.787))
    });
    mixed(cx, &shares, lab.element, |e, channel, xyz| {
        let linear = product(xyz, TO_RGB[channel]).max(0.0).min(1.0);
        linear.greater(0.0031308).select(
            math::pow(e, linear, e.constant(1.0 / 2.4)).fma(1.055, -0.055),
            linear * 12.92,
        ) * white
    })
}

/// The image is U8, U16 or floats. Integers have weights of 14 bits.
pub(crate) fn ycbcr_from_rgb(cx: &mut Context, rgb: &Image) -> Image {
    mixed(cx, rgb, rgb.element, |_, channel, all @ [r, g, b]| {
        if rgb.element.is_float() {
            let y = product(all, [0.299, 0.587, 0.114]);
            return [y, (b - y).fma(0.564, 0.5), (r - y).fma(0.713, 0.5)][channel];
        }
        let (y, middle) = (
            (r * 4899 + g * 9617 + b * 1868 + (1 << 13)) >> 14,
            (Range::of(rgb.element).max + 1) / 2,
        );
        [
            y,
            (((b - y) * 9241 + (1 << 13)) >> 14) + middle,
            (((r - y) * 11682 + (1 << 13)) >> 14) + middle,
        ][channel]
    })
}

pub(crate) fn rgb_from_ycbcr(cx: &mut Context, image: &Image) -> Image {
    mixed(cx, image, image.element, |_, channel, [y, cb, cr]| {
        if image.element.is_float() {
            let (cb, cr) = (cb - 0.5, cr - 0.5);
            return [
                cr.fma(1.403, y),
                cb.fma(-0.344, cr.fma(-0.714, y)),
                cb.fma(1.773, y),
            ][channel];
        }
        let [cb, cr] = [cb, cr].map(|it| it - (Range::of(image.element).max + 1) / 2);
        y + (([cr * 22987, cb * -5636 + cr * -11698, cb * 29049][channel] + (1 << 13)) >> 14)
    })
}
