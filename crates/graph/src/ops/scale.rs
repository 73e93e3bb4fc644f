use super::{Interpolation, Size, prelude::*};
use crate::{emit::Mapping, stages::resample::Resample};

operator! {
    /// Resamples an image to another size. The whole input maps onto the whole output.
    ///
    /// On U8, `Bilinear` and `Area` give the bytes of OpenCV's `resize`, and `antialias` gives those of
    /// Pillow's. All else is computed in F32 from exact positions, and rounded once.
    /// `Nearest` takes every element type, and the others those of up to 16 bits and F32.
    Scale in Geometry {
        /// The image.
        input: Image,
        /// The new size.
        size: Size,
    } with {
        /// The filter.
        interpolation: Interpolation = "Bilinear",
        /// Where an output pixel lies in the input.
        sampling: Sampling = "Center",
        /// Maps the first and last pixels onto each other, in place of `sampling`.
        align_corners: bool = "false",
        /// Widens the filter as the image shrinks. Taps outside are dropped, and the rest renormalised.
        antialias: bool = "false",
        /// `Replicate` if left out. It cannot go with `antialias`.
        border: Border,
        /// Weighs colours by alpha, the last of 2 or 4 channels, as Pillow does, so that transparent pixels do
        /// not tint their neighbours. The result is not premultiplied. Other images, and `Nearest`, ignore it.
        premultiply: bool = "false",
    }
}

choice! {
    /// Where output pixel `x` lies in an input that is `r` times as long.
    Sampling {
        /// At `(x + 0.5) r - 0.5`. `Nearest` takes `floor((x + 0.5) r)`.
        Center,
        /// At `x r`. `Nearest` takes `floor(x r)`, as OpenCV's `INTER_NEAREST` does.
        TopLeft,
    }
}

fn lower(fields: Fields, cx: &mut Context) -> Lower {
    let Fields { input, size, interpolation, sampling, align_corners, antialias, border, premultiply } = fields;
    let (mapping, moved_by) = match (align_corners, sampling) {
        (true, _) => (Mapping::Corners, Some("`align_corners`")),
        (_, Sampling::TopLeft) => (Mapping::TopLeft, Some("`TopLeft`")),
        (_, Sampling::Center) => (Mapping::Center, None),
    };
    let clash = match interpolation {
        _ if antialias => moved_by.or(border.map(|_| "`border`")).map(|other| ("`antialias`", other)),
        Interpolation::Area => moved_by.map(|other| ("`Area`", other)),
        _ => None,
    };
    if let Some((one, other)) = clash {
        Err(Problem::conflict(format_args!("{one} cannot go with {other}; leave one of them out")))?;
    }
    let border = border.map_or(pixgraph_ir::Border::Replicate, |border| border.of(input.element));
    let to = size.of(input.extent, cx)?;
    cx.note_motion(input.extent, to, Way::Scale(mapping));
    Ok(Resample { interpolation, mapping, antialias, border, premultiply }.apply(cx, &input, to)?)
}

const SAMPLES: &[&str] = &[
    r#"Scale(input: "a", size: Factor(0.5))"#,
    r#"Scale(input: "a", size: Factor(0.25))"#,
    r#"Scale(input: "a", size: Factor(0.4), sampling: TopLeft)"#,
    r#"Scale(input: "a", size: Factor(1.3), border: Constant(200))"#,
    r#"Scale(input: "a", size: Factor(1.5), border: Undefined)"#,
    r#"Scale(input: "a", size: Exact(width: 17, height: 9), align_corners: true, border: Wrap)"#,
    r#"Scale(input: "a", size: Factor(2), interpolation: Nearest)"#,
    r#"Scale(input: "a", size: Factor(0.3333), interpolation: Nearest)"#,
    r#"Scale(input: "a", size: Factor(0.3333), interpolation: Area)"#,
    r#"Scale(input: "a", size: Factor(1.2), interpolation: Area)"#,
    r#"Scale(input: "a", size: Factor(0.5), interpolation: Bicubic, border: Reflect)"#,
    r#"Scale(input: "a", size: Factor(1.1), interpolation: Lanczos3, border: Reflect101)"#,
    r#"Scale(input: "a", size: Factor(0.3), antialias: true)"#,
    r#"Scale(input: "a", size: Exact(width: 40, height: 2), interpolation: Lanczos3, antialias: true)"#,
    r#"Scale(input: "a", size: Factor(0.6), interpolation: Bicubic, antialias: true, premultiply: true)"#,
    r#"Scale(input: "a", size: Factor(2), border: Constant(100), premultiply: true)"#,
    r#"Scale(input: "a", size: Like("b"))"#,
    r#"Scale(input: "a", size: LongerSide(21))"#,
];
const SPIKE: &[&str] = &["U8: 0 0 0 240 0 0 0 0"];
const TO_ONE: &str = r#"Scale(input: "a", size: Exact(1, 1), antialias: true, premultiply: true)"#;
const CASES: &[Case] = &[
    Case::new(
        "nearest_is_centred",
        r#"Scale(input: "a", size: Exact(3, 1), interpolation: Nearest)"#,
        &["U64: 10 20 30 40 50"],
        "U64: 10 30 50",
    ),
    Case::new(
        "nearest_from_the_top_left",
        r#"Scale(input: "a", size: Exact(3, 1), interpolation: Nearest, sampling: TopLeft)"#,
        &["U8: 10 20 30 40 50"],
        "U8: 10 20 40",
    ),
    Case::new("centres", r#"Scale(input: "a", size: Exact(4, 1))"#, &["U8: 0 120"], "U8: 0 30 90 120"),
    Case::new(
        "corners",
        r#"Scale(input: "a", size: Exact(4, 1), align_corners: true)"#,
        &["U8: 0 120"],
        "U8: 0 40 80 120",
    ),
    Case::new("half_rounds_up", r#"Scale(input: "a", size: Factor(0.5))"#, &["U8: 0 1; 0 1"], "U8: 1"),
    Case::new("bilinear_misses_a_spike", r#"Scale(input: "a", size: Exact(2, 1))"#, SPIKE, "U8: 0 0"),
    Case::new(
        "area_to_few_columns_counts_each_pixel_once",
        r#"Scale(input: "a", size: Exact(2, 1), interpolation: Area)"#,
        &["U8: 11 0 0 0 0 0 0 22 44 0 88 0 0 0 0 0 0 0 110 0 0 220"],
        "U8: 15 30",
    ),
    Case::new("area_keeps_a_spike", r#"Scale(input: "a", size: Exact(2, 1), interpolation: Area)"#, SPIKE, "U8: 60 0"),
    Case::new(
        "antialias_spreads_a_spike",
        r#"Scale(input: "a", size: Exact(2, 1), antialias: true)"#,
        SPIKE,
        "U8: 43 26",
    ),
    Case::new(
        "a_constant_border_blends_in",
        r#"Scale(input: "a", size: Exact(4, 1), border: Constant(8))"#,
        &["F16: 0 4"],
        "F16: 2 1 3 5",
    ),
    Case::new(
        "a_tap_of_weight_zero_is_not_needed",
        r#"Scale(input: "a", size: Factor(2), sampling: TopLeft, border: Undefined)"#,
        &["U8: 10 30; 50 70"],
        "U8: 10 20 30 0; 30 40 50 0; 50 60 70 0; 0 0 0 0",
    ),
    Case::new(
        "weight_zero_hides_nan",
        r#"Scale(input: "a", size: Exact(5, 1), align_corners: true)"#,
        &["F32: 1 NaN 3"],
        "F32: 1 NaN NaN NaN 3",
    ),
    // The middle pixel lies exactly at the foot of both outer triangles.
    Case::new(
        "antialias_stops_at_the_foot_of_its_filter",
        r#"Scale(input: "a", size: Exact(3, 1), antialias: true)"#,
        &["F32: 0 0 NaN 0 0"],
        "F32: 0 NaN 0",
    ),
    Case::new(
        "each_channel_alone_darkens",
        r#"Scale(input: "a", size: Exact(1, 1), antialias: true)"#,
        &["U8: 255,255,255,255 0,0,0,0"],
        "U8: 128,128,128,128",
    ),
    Case::new("premultiplied_stays_white", TO_ONE, &["U8: 255,255,255,255 0,0,0,0"], "U8: 255,255,255,128"),
    // Premultiplied, these are 67 and 0. Their mean is 34, and 34 * 255 / 43 is 201.6.
    Case::new("premultiplied_u8_rounds_down", TO_ONE, &["U8: 200,85 9,0"], "U8: 201,43"),
    Case::new("premultiplied_u16_rounds_once", TO_ONE, &["U16: 1000,3 2001,1"], "U16: 1250,2"),
    Case::new("a_transparent_nan_is_hidden", TO_ONE, &["F32: 0.75,0.5 NaN,0"], "F32: 0.75,0.25"),
    Case::new("all_transparent_is_black", TO_ONE, &["F16: 1,0 2,0"], "F16: 0,0"),
    Case::new("three_channels_have_no_alpha", TO_ONE, &["U8: 200,100,50 0,0,0"], "U8: 100,50,25"),
    Case::new(
        "like_takes_only_the_size",
        r#"Scale(input: "a", size: Like("b"), interpolation: Nearest)"#,
        &["U8: 1 2", "F32: 0,0 0,0 0,0 0,0; 0,0 0,0 0,0 0,0"],
        "U8: 1 1 2 2; 1 1 2 2",
    ),
    Case::new(
        "the_shorter_side_rounds_down",
        r#"Scale(input: "a", size: LongerSide(2), interpolation: Nearest)"#,
        &["U8: 1 2 3 4; 5 6 7 8; 9 10 11 12"],
        "U8: 6 8",
    ),
    Case::new(
        "the_shorter_side_keeps_a_pixel",
        r#"Scale(input: "a", size: LongerSide(1), interpolation: Nearest)"#,
        &["U8: 1; 2; 3"],
        "U8: 2",
    ),
];
