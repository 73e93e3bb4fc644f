use pixgraph_ir::{Column, ColumnType, Extent};

use super::{Interpolation, prelude::*};
use crate::{
    emit::Mapping,
    field::Outside,
    stages::{interior::Interior, resample::Resample, shift},
};

operator! {
    /// Scales an image to fit a box, keeps its ratio, and fills the rest, as Ultralytics does.
    ///
    /// Each side is rounded half to even, and an odd spare pixel goes after the picture. The port
    /// `transform` is a list of one item: `scale`, `pad_x`, `pad_y`, and the picture's `width` and
    /// `height`. A point of the result came from `((x - pad_x) / scale, (y - pad_y) / scale)`.
    Letterbox in Geometry {
        /// The image.
        input: Image,
        /// The columns of the box.
        width: Count,
        /// The rows of the box.
        height: Count,
    } with {
        /// The value around the picture.
        fill: FloatOrValue = "114",
        /// Whether a picture that is smaller than the box grows.
        enlarge: bool = "true",
        /// The filter, as in `Scale`.
        interpolation: Interpolation = "Bilinear",
        /// As in `Scale`.
        antialias: bool = "false",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
    ports ["image", "transform"]
}

const TRANSFORM: &[Column] = &[
    Column::new("scale", ColumnType::F64),
    Column::new("pad_x", ColumnType::Int),
    Column::new("pad_y", ColumnType::Int),
    Column::new("width", ColumnType::Int),
    Column::new("height", ColumnType::Int),
];

fn lower(fields: Fields, cx: &mut Context) -> Lower<Results> {
    let Fields { input, width, height, fill, enlarge, interpolation, antialias, premultiply } = fields;
    let (outer, from) = (cx.extent(width, height)?, input.extent);
    let scale = (width as f64 / from.width as f64).min(height as f64 / from.height as f64);
    let scale = if enlarge { scale } else { scale.min(1.0) };
    let side = |len: usize| ((len as f64 * scale).round_ties_even() as usize).max(1);
    let inner = Extent::new(side(from.width), side(from.height));
    let pad = [width - inner.width, height - inner.height].map(|spare| spare as i64 / 2);

    let picture = Resample::standard(interpolation, antialias, premultiply).apply(cx, &input, inner)?;
    cx.note_motion(from, inner, Way::Scale(Mapping::Center));
    let around = Outside::Constant(fill.known().unwrap_or_default()).of(input.element);
    let mut image = shift::followed_view(cx, &picture, pad.map(|pad| -pad), outer, around);
    if fill.known().is_none() {
        let fills = fill.settings(cx, &image, "fill")?;
        let [x, y] = pad.map(|pad| pad as usize);
        let interior = Interior::of_spans(cx, outer, [x..x + inner.width, y..y + inner.height]);
        image = cx.map_by_channel(&image, image.element, |e, channel, plane| {
            let is_inside = interior.mask(e).greater(0);
            is_inside.select(e.read(plane), e.constant(fills[channel]).convert(image.element))
        });
    }
    let image = Data::Image(image);

    let item = [scale, pad[0] as f64, pad[1] as f64, inner.width as f64, inner.height as f64];
    let transform = Data::List(cx.literal_list(TRANSFORM, [item]));
    let ports = vec![("image".into(), image.clone()), ("transform".into(), transform)];
    Ok(Results::new(image, ports))
}

const SAMPLES: &[&str] = &[r#"Letterbox(input: "a", width: 24, height: 20)"#];
const CASES: &[Case] = &[
    Case::new(
        "the_odd_row_goes_below",
        r#"Letterbox(input: "a", width: 2, height: 4)"#,
        &["U8: 2 4 6 8; 2 4 6 8"],
        "U8: 114 114; 3 7; 114 114; 114 114",
    ),
    Case::new(
        "a_value_fills_each_channel",
        r#"Letterbox(input: "a", width: 2, height: 1, fill: "b")"#,
        &["U8: 2,4", "F32: 6.6,300"],
        "U8: 2,4 7,255",
    ),
    Case::new(
        "the_transform_says_where",
        r#"Letterbox(input: "a", width: 8, height: 8)"#,
        &["U8: 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0"],
        "list: 1.1428571428571428 0 1 8 5",
    )
    .of_output("out.transform"),
    Case::new(
        "premultiplied_stays_white",
        r#"Letterbox(input: "a", width: 1, height: 2, fill: 0, premultiply: true)"#,
        &["U8: 255,255 0,0"],
        "U8: 255,128; 0,0",
    ),
];
