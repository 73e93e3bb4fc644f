//! Conversions between grey, RGB and YUV.

use pixgraph_ir::{Border, Element, Extent, Index, Range, YuvFormat, YuvMatrix, YuvRange};

use crate::{
    Problem,
    emit::{Context, Image},
};

/// The refusal to take so many channels for colours.
pub(crate) fn are_bands(channels: usize) -> Problem {
    Problem::wrong_channels(format_args!(
        "its {channels} channels are bands, and no colours; pick from them with a `Channel` node"
    ))
}

/// OpenCV's grey of an RGB or RGBA image. With fewer channels, the first is grey already.
pub(crate) fn gray(cx: &mut Context, image: &Image) -> Image {
    let [r, g, b, ..] = image.planes[..] else {
        return image.with_planes([image.planes[0]]);
    };
    let plane = cx.stage_as(image.extent, image.element, |e| {
        let [r, g, b] = [r, g, b].map(|plane| e.read(plane));
        if image.element.is_float() || image.element.size() == 8 {
            b.to_float()
                .fma(0.114, g.to_float().fma(0.587, r.to_float() * 0.299))
        } else {
            (r * 9798 + g * 19235 + b * 3735 + (1 << 14)) >> 15
        }
    });
    image.with_planes([plane])
}

/// Three channels: grey is repeated, and alpha is dropped.
pub(crate) fn rgb(image: &Image) -> Image {
    match image.planes[..] {
        [r, g, b, ..] => image.with_planes([r, g, b]),
        _ => image.with_planes([image.planes[0]; 3]),
    }
}

/// Four channels. An alpha that is added is opaque: the type's largest integer, or 1.
pub(crate) fn rgba(cx: &mut Context, image: &Image) -> Image {
    let alpha = match image.planes[..] {
        [_, alpha] | [_, _, _, alpha] => alpha,
        _ => cx.stage_as(image.extent, image.element, |e| match image.element {
            Element::F16 | Element::F32 => e.constant(1.0),
            integer => e.constant(Range::of(integer).max),
        }),
    };
    let mut image = rgb(image);
    image.planes.push(alpha);
    image
}

/// The first plane of `yuv`, stretched to 0..255 if its range is limited.
pub(crate) fn gray_from_luma(cx: &mut Context, yuv: &Image, range: YuvRange) -> Image {
    let luma = yuv.with_planes([yuv.planes[0]]);
    if range == YuvRange::Full {
        return luma;
    }
    cx.map(&luma, Element::U8, |e, plane| {
        let above_black = e.read(plane).sub_saturated(16, Element::U8).min(219);
        // 255 / 219 is 1 + 12 / 73, and the product divides by 73 exactly, within 16-bit lanes.
        above_black + (((above_black * 12 + 36) * 898) >> 16)
    })
}

/// The RGB of planes Y, U and V. Each chroma sample is repeated over its pixels, as in OpenCV.
pub(crate) fn rgb_from_yuv(cx: &mut Context, yuv: &Image, format: YuvFormat) -> Image {
    let (limited, bt601) = (
        format.range == YuvRange::Limited,
        format.matrix == YuvMatrix::Bt601,
    );
    // In units of 2^-20. The first row is OpenCV's.
    let [cy, rv, gu, gv, bu] = match (bt601, limited) {
        (true, true) => [1220542, 1673527, 409993, 852492, 2116026],
        (true, false) => [1048576, 1470104, 360853, 748826, 1858077],
        (false, true) => [1220945, 1879825, 223607, 558796, 2215014],
        (false, false) => [1048576, 1651297, 196424, 490864, 1945738],
    };
    let [across, down] = format.chroma.subsampling();
    let [x, y] = [across, down].map(|over| Index::scaled(1, over as u32, 0));
    // What chroma adds is computed once for the rows that share it.
    let shared = Extent::new(yuv.extent.width, yuv.extent.height.div_ceil(down));
    let black = if limited { 16 } else { 0 };
    let planes = [[0, rv], [-gu, -gv], [bu, 0]].map(|[from_u, from_v]: [i32; 2]| {
        let tint = cx.stage(shared, |e| {
            let [u, v] = [1, 2].map(|n| e.read_at(yuv.planes[n], x, Index::SAME, Border::Inside));
            u * from_u + v * from_v + ((1 << 19) - 128 * (from_u + from_v) - black * cy)
        });
        cx.stage_as(yuv.extent, Element::U8, |e| {
            let luma = e.read(yuv.planes[0]).max(if bt601 { black } else { 0 });
            (luma * cy + e.read_at(tint, Index::SAME, y, Border::Inside)) >> 20
        })
    });
    yuv.with_planes(planes)
}
