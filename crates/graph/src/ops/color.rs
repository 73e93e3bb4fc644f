use pixgraph_ir::{Chroma, YuvFormat, YuvMatrix, YuvRange};

use super::prelude::*;
use crate::stages::{color, hsv, lab, packed_yuv};

operator! {
    /// Converts between colour spaces, as OpenCV's `cvtColor` does.
    ///
    /// Video and YUV frames that are given to an input are converted on the way in, and need no node.
    Color in Color {
        /// The image.
        input: Image,
        /// What it holds.
        from: ColorSpace,
        /// What the result holds.
        to: ColorSpace,
    } with {
        /// The matrix of `Nv12`, `I420`, `Yuyv` and `Uyvy`.
        matrix: YuvMatrix = "Bt601",
        /// Their range. Grey from a limited range is stretched to 0..255.
        range: YuvRange = "Limited",
        /// U and V as two channels at half size, rounded up. `input` is then the luma alone.
        chroma: Image,
    }
}

choice! {
    /// What the channels of an image mean.
    ColorSpace {
        /// One channel.
        Gray,
        /// Red, green and blue. An alpha after them is dropped.
        Rgb,
        /// Blue, green and red. An alpha after them is dropped.
        Bgr,
        /// Red, green, blue and alpha. A new alpha is opaque.
        Rgba,
        /// Blue, green, red and alpha. A new alpha is opaque.
        Bgra,
        /// Hue, saturation and value: 0..180, 0..255 and 0..255 in U8; 0..360, 0..1 and 0..1 in floats.
        Hsv,
        /// One U8 channel: the rows of luma, then half as many of interleaved U and V.
        Nv12,
        /// One U8 channel: the luma, then all of U, then all of V.
        I420,
        /// Two U8 channels: luma, and U and V in turn. It is only read.
        Yuyv,
        /// The same with the chroma first.
        Uyvy,
        /// CIE Lab from sRGB: `2.55 L`, `a + 128` and `b + 128` in U8. In floats, RGB is from 0 to 1.
        Lab,
        /// Luma, Cb and Cr, in the order and the full range of JPEG. OpenCV's `YCrCb` has Cr first.
        YCbCr,
    }
}

choice_field!(YuvMatrix { Bt601: "Standard definition, and JPEG.", Bt709: "High definition." });
choice_field!(YuvRange { Limited: "Luma runs from 16 to 235.", Full: "Luma runs from 0 to 255." });

impl ColorSpace {
    fn chroma(self) -> Option<Chroma> {
        match self {
            Self::Nv12 => Some(Chroma::Nv12),
            Self::I420 => Some(Chroma::I420),
            _ => None,
        }
    }

    fn is_interleaved_yuv(self) -> bool {
        matches!(self, Self::Yuyv | Self::Uyvy)
    }

    /// `image`, with red and blue exchanged if this space has blue first.
    fn reordered(self, mut image: Image) -> Image {
        if let Self::Bgr | Self::Bgra = self {
            image.planes.swap(0, 2);
        }
        image
    }
}

fn lower(Fields { input, from, to, matrix, range, chroma }: Fields, cx: &mut Context) -> Lower {
    if chroma.is_some() && from.chroma().is_none() {
        Err(Problem::conflict("`chroma` goes only with `from: Nv12` or `from: I420`"))?;
    }
    if to.is_interleaved_yuv() {
        Err(Problem::wrong("`to`", format_args!("{to:?}"), "another space, since that one is only read"))?;
    }
    if from.chroma().or(to.chroma()).is_some() || from.is_interleaved_yuv() {
        input.require_element(&[Element::U8])?;
    } else if [from, to].iter().any(|space| matches!(space, ColorSpace::Hsv | ColorSpace::Lab)) {
        input.require_element(&[Element::U8, Element::F16, Element::F32])?;
    } else if [from, to].contains(&ColorSpace::YCbCr) {
        input.require_element(&[Element::U8, Element::U16, Element::F16, Element::F32])?;
    }
    let rgb = match from.chroma() {
        None if from.is_interleaved_yuv() => {
            let yuv = packed_yuv::deinterleave(cx, &require_channels(input, from)?, from == ColorSpace::Uyvy)?;
            match to {
                ColorSpace::Gray => color::gray_from_luma(cx, &yuv, range),
                _ => color::rgb_from_yuv(cx, &yuv, YuvFormat::new(Chroma::I422, matrix, range)),
            }
        }
        Some(layout) => {
            let yuv = match &chroma {
                Some(chroma) => with_chroma(&input, chroma)?,
                None => packed_yuv::unpack(cx, &input, layout)?,
            };
            match to {
                ColorSpace::Gray => color::gray_from_luma(cx, &yuv, range),
                _ if to == from && chroma.is_none() => return Ok(input),
                _ => color::rgb_from_yuv(cx, &yuv, YuvFormat::new(layout, matrix, range)),
            }
        }
        None => match (from, require_channels(input, from)?) {
            (ColorSpace::Hsv | ColorSpace::Lab | ColorSpace::YCbCr, input) if to == from => return Ok(input),
            (ColorSpace::Lab, input) => lab::rgb_from_lab(cx, &input),
            (ColorSpace::YCbCr, input) => lab::rgb_from_ycbcr(cx, &input),
            (ColorSpace::Hsv, input) => hsv::to_rgb(cx, &input),
            (_, input) => from.reordered(input),
        },
    };
    Ok(match (to, to.chroma()) {
        (_, Some(layout)) => packed_yuv::pack(cx, &color::rgb(&rgb), YuvFormat::new(layout, matrix, range))?,
        (ColorSpace::Gray, _) => color::gray(cx, &rgb),
        (ColorSpace::Hsv, _) => hsv::from_rgb(cx, &color::rgb(&rgb)),
        (ColorSpace::Lab, _) => lab::lab_from_rgb(cx, &color::rgb(&rgb)),
        (ColorSpace::YCbCr, _) => lab::ycbcr_from_rgb(cx, &color::rgb(&rgb)),
        (ColorSpace::Rgba | ColorSpace::Bgra, _) => to.reordered(color::rgba(cx, &rgb)),
        _ => to.reordered(color::rgb(&rgb)),
    })
}

fn require_channels(image: Image, space: ColorSpace) -> Result<Image, Problem> {
    let wanted = match space {
        ColorSpace::Gray => 1..=2,
        ColorSpace::Rgb | ColorSpace::Bgr => 3..=4,
        ColorSpace::Rgba | ColorSpace::Bgra => 4..=4,
        ColorSpace::Yuyv | ColorSpace::Uyvy => 2..=2,
        _ => 3..=3,
    };
    match image.planes.len() {
        found if wanted.contains(&found) => Ok(image),
        found => Err(Problem::wrong_channels(format_args!(
            "`from` is {space:?}, which has {} channels, but the input has {found}; change \
             `from`, or declare the input's `color`",
            wanted.start()
        ))),
    }
}

fn with_chroma(luma: &Image, chroma: &Image) -> Result<Image, Problem> {
    let (y, half) = (luma.only_plane()?, Chroma::Nv12.planes(luma.extent)[1].0);
    luma.require_element_of(chroma, ["input", "chroma"])?;
    let [u, v] = chroma.planes[..] else {
        return Err(Problem::wrong_channels("`chroma` must have 2 channels; `Merge` U and V"));
    };
    if chroma.extent != half {
        let found = chroma.extent;
        return Err(Problem::wrong_size(format_args!("`chroma` is {found}, but must be {half}")));
    }
    Ok(luma.with_planes([y, u, v]))
}

const SAMPLES: &[&str] = &[
    r#"Color(input: "a", from: Rgb, to: Bgra)"#,
    r#"Color(input: "a", from: Gray, to: Rgb)"#,
    r#"Color(input: "a", from: Bgr, to: Hsv)"#,
    r#"Color(input: "a", from: Hsv, to: Rgb)"#,
    r#"Color(input: "a", from: Nv12, to: Rgb, matrix: Bt709)"#,
    r#"Color(input: "a", from: I420, to: Bgr, range: Full)"#,
    r#"Color(input: "a", from: Nv12, to: Gray)"#,
    r#"Color(input: "a", from: Rgb, to: I420)"#,
    r#"Color(input: "a", from: Uyvy, to: Rgb)"#,
    r#"Color(input: "a", from: YCbCr, to: Lab)"#,
    r#"Color(input: "a", from: Lab, to: YCbCr)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "two_pixels_share_their_chroma",
        r#"Color(input: "a", from: Yuyv, to: Rgb, range: Full)"#,
        &["U8: 100,138 50,128"],
        "U8: 100,97,118 50,47,68",
    ),
    Case::new(
        "white_and_red_in_lab",
        r#"Color(input: "a", from: Rgb, to: Lab)"#,
        &["F32: 1,1,1 1,0,0"],
        "F32: 100,0,0 53.24,80.09,67.2",
    )
    .within(0.01),
    Case::new("blue_has_the_most_cb", r#"Color(input: "a", from: Rgb, to: YCbCr)"#, &["U8: 0,0,255"], "U8: 29,255,107"),
    Case::new("alpha_is_opaque", r#"Color(input: "a", from: Rgb, to: Bgra)"#, &["U16: 1,2,3"], "U16: 3,2,1,65535"),
    Case::new(
        "hues_are_half_degrees",
        r#"Color(input: "a", from: Rgb, to: Hsv)"#,
        &["U8: 255,0,0 0,200,0 100,100,200 255,0,255 9,9,9"],
        "U8: 0,255,255 60,255,200 120,127,200 150,255,255 0,0,9",
    ),
    Case::new(
        "float_hues_are_degrees",
        r#"Color(input: "a", from: Hsv, to: Rgb)"#,
        &["F32: 30,1,1 240,0.5,0.5"],
        "F32: 1,0.5,0 0.25,0.25,0.5",
    )
    .within(1e-6),
    Case::new(
        "limited_luma_is_stretched",
        r#"Color(input: "a", from: Nv12, to: Gray)"#,
        &["U8: 0 16; 126 235; 128 128"],
        "U8: 0 0; 128 255",
    ),
    // R = Y + 1.402 (V - 128), G = Y - 0.344 (U - 128) - 0.714 (V - 128), B = Y + 1.772 (U - 128).
    Case::new(
        "i420_keeps_u_before_v",
        r#"Color(input: "a", from: I420, to: Rgb, range: Full)"#,
        &["U8: 100 100 100 100; 138 128 128 138"],
        "U8: 100,97,118 100,97,118 114,93,100 114,93,100",
    ),
    Case::new(
        "chroma_of_an_odd_size_rounds_up",
        r#"Color(input: "a", chroma: "b", from: Nv12, to: Rgb, range: Full)"#,
        &["U8: 100 100 100", "U8: 138,128 128,138"],
        "U8: 100,97,118 100,97,118 114,93,100",
    ),
    // The Y, U and V of red are 82, 90, 240; of green 145, 54, 34; and of blue 41, 240, 110.
    Case::new(
        "i420_starts_v_in_the_row_where_u_ends",
        r#"Color(input: "a", from: Rgb, to: I420)"#,
        &["U8: 255,0,0 0,0,0; 0,0,0 0,0,0; 0,255,0 0,0,0; 0,0,0 0,0,0; 0,0,255 0,0,0; 0,0,0 0,0,0"],
        "U8: 82 16; 16 16; 145 16; 16 16; 41 16; 16 16; 90 54; 240 240; 34 110",
    ),
    Case::new(
        "red_in_bt709",
        r#"Color(input: "a", from: Rgb, to: Nv12, matrix: Bt709)"#,
        &["U8: 255,0,0 0,0,0; 255,255,255 0,0,0"],
        "U8: 63 16; 235 16; 102 240",
    ),
];
