use pixgraph_ir::{self as ir, Extent};

use super::{Interpolation, prelude::*};
use crate::{
    emit::{Entry, Setting, Transform},
    stages::{shift, warp},
};

operator! {
    /// A rectangle of an image. Later nodes see its own border, and never the pixels around it.
    ///
    /// A value for `x` or `y` is rounded down, and moved as far as the crop needs to lie inside. NaN is 0.
    Crop in Geometry {
        /// The image.
        input: Image,
        /// The first column.
        x: NaturalOrValue,
        /// The first row.
        y: NaturalOrValue,
        /// The number of columns.
        width: Count,
        /// The number of rows.
        height: Count,
    }
}

fn lower(Fields { input, x, y, width, height }: Fields, cx: &mut Context) -> Lower {
    let origin = [x, y];
    let [x, y] = origin.each_ref().map(|at| if let Amount::Known(at) = *at { at } else { 0 });
    if x + width > input.extent.width || y + height > input.extent.height {
        Err(Problem::wrong_size(format_args!(
            "a crop of {width}x{height} at ({x}, {y}) needs an input of {}x{}, but it is {}; make \
             the crop smaller, or `Pad` the input",
            x + width,
            y + height,
            input.extent
        )))?;
    }
    let extent = Extent::new(width, height);
    if let [Amount::Known(_), Amount::Known(_)] = origin {
        return Ok(shift::followed_view(cx, &input, [x as i64, y as i64], extent, ir::Border::Inside));
    }
    let mut start = |at: &Amount<usize>, spare: usize, field| match at {
        Amount::Known(at) => Ok::<_, Problem>(Entry::Known(*at as f64)),
        Amount::Computed(value) => {
            let (value, spare) = (Setting::Plane(value.plane_of_field(field)?), cx.float(spare as f64));
            let inside = cx.stage(Extent::new(1, 1), |e| e.constant(value).floor().max(0.0).min(spare));
            Ok(Entry::Computed(Setting::Plane(inside)))
        }
    };
    let (x, y) =
        (start(&origin[0], input.extent.width - width, "x")?, start(&origin[1], input.extent.height - height, "y")?);
    let [zero, one] = [0.0, 1.0].map(Entry::Known);
    let transform = Transform::new(&[[one, zero, x], [zero, one, y]], true);
    Ok(warp::by_matrix(cx, &input, (transform, extent), Interpolation::Nearest, ir::Border::Replicate, false)?)
}

const NODE: &str = r#"Crop(input: "a", x: 1, y: 1, width: 2, height: 1)"#;
const SAMPLES: &[&str] = &[NODE, r#"Crop(input: "a", x: 3, y: 0, width: 17, height: 5)"#];
const CASES: &[Case] = &[
    Case::new("a_rectangle", NODE, &["U8: 1 2 3; 4 5 6; 7 8 9"], "U8: 5 6"),
    Case::new(
        "values_are_moved_inside",
        r#"Crop(input: "a", x: "b", y: "c", width: 2, height: 1)"#,
        &["U8: 1 2 3; 4 5 6; 7 8 9", "I16: 500", "F32: 1.9"],
        "U8: 5 6",
    ),
    Case::new(
        "a_filter_sees_the_crops_own_border",
        r#""part": Crop(input: "a", x: 1, y: 0, width: 2, height: 1),
           "out": Box(input: "part", size: 3, border: Replicate)"#,
        &["U8: 255 30 60 255"],
        "U8: 40 50",
    ),
];
