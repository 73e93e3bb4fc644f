use pixgraph_ir::{Axis, Emit, UniformId, Value};

use super::{Interpolation, LensModel, prelude::*};
use crate::{
    field::{Anything, Matrix},
    stages::{columns::Columns, lens::Lens, warp},
};

operator! {
    /// Undoes the distortion of a lens, in an image or in the `x` and `y` of a list.
    ///
    /// For an image it is OpenCV's `initUndistortRectifyMap` in F32, and then `Remap`. For points it is `undistortPoints`, in
    /// the pixels of that undistorted image.
    Undistort in Geometry {
        /// The image or the points.
        input: Anything,
        /// The camera's matrix: `[[fx, 0, cx], [0, fy, cy], [0, 0, 1]]`.
        camera: Matrix,
        /// The coefficients of the model. Those that are left out at the end are 0.
        distortion: Floats,
    } with {
        /// The kind of lens.
        model: LensModel = "Pinhole",
        /// The matrix of the result. It is `camera` if left out.
        new_camera: Matrix,
        /// `Nearest`, `Bilinear` or `Bicubic`.
        interpolation: Interpolation = "Bilinear",
        /// What lies outside the input.
        border: Border = "Constant(0)",
    }
}

fn lower(fields: Fields, cx: &mut Context) -> Lower<Data> {
    let Fields { input, camera, mut distortion, model, new_camera, interpolation, border } = fields;
    let most = if model == LensModel::Pinhole { 8 } else { 4 };
    if distortion.iter().skip(most).any(|&coefficient| coefficient != 0.0) {
        Err(Problem::wrong(
            "the number of coefficients",
            distortion.len(),
            format_args!("at most {most} for {model:?}"),
        ))?;
    }
    distortion.resize(8, 0.0);
    let (old, new) =
        (intrinsics(&camera, "`camera`")?, intrinsics(new_camera.as_ref().unwrap_or(&camera), "`new_camera`")?);
    let numbers = |from: [f64; 4], to: [f64; 4]| {
        [1.0 / from[0], 1.0 / from[1], from[2], from[3]].into_iter().chain(to).chain(distortion.clone())
    };
    match input {
        Data::Image(image) => {
            let numbers = Vec::from_iter(numbers(new, old).map(|number| cx.float(number)));
            let places = [0, 1].map(|n| {
                cx.stage(image.extent, |e| {
                    moved(e, Axis::BOTH.map(|axis| e.position(axis).to_float()), (model, &numbers), Lens::distort)[n]
                })
            });
            Ok(Data::Image(warp::sample(cx, &image, places, interpolation, border.of(image.element), false)?))
        }
        Data::List(items) => {
            let mut columns = Columns::of(cx, items);
            let (place, numbers) =
                (columns.named(["x", "y"])?, Vec::from_iter(numbers(old, new).map(|number| columns.number(number))));
            let list = columns.finish_named(cx, &["x", "y"], true, |e| {
                moved(e, place.map(|at| e.uniform(at)), (model, &numbers), Lens::undistort).into()
            });
            Ok(Data::List(list?))
        }
        _ => Err(Problem::conflict("it takes a list, or one image that is not planar"))?,
    }
}

/// `fx`, `fy`, `cx` and `cy`.
fn intrinsics(matrix: &[Vec<f64>], field: &str) -> Result<[f64; 4], Problem> {
    match (matrix.len(), &matrix.concat()[..]) {
        (3, &[fx, 0.0, cx, 0.0, fy, cy, 0.0, 0.0, 1.0]) if fx != 0.0 && fy != 0.0 => Ok([fx, fy, cx, cy]),
        _ => Err(Problem::wrong(
            field,
            format_args!("{matrix:?}"),
            "[[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with focal lengths that are not 0",
        )),
    }
}

/// Takes a place to its ray, through the lens, and to the pixels of the other camera.
fn moved<'e>(
    e: &'e Emit,
    place: [Value<'e>; 2],
    (model, numbers): (LensModel, &[UniformId]),
    bend: fn(&Lens<'e>, &'e Emit, [Value<'e>; 2]) -> [Value<'e>; 2],
) -> [Value<'e>; 2] {
    let lens = Lens(model, std::array::from_fn(|n| e.uniform(numbers[8 + n])));
    let bent = bend(&lens, e, [0, 1].map(|n| (place[n] - numbers[2 + n]) * numbers[n]));
    [0, 1].map(|n| bent[n].fma(numbers[4 + n], numbers[6 + n]))
}

const SAMPLES: &[&str] =
    &[r#"Undistort(input: "a", camera: [[50, 0, 30], [0, 48, 9], [0, 0, 1]], distortion: [-0.3, 0.1, 0.01, -0.02])"#];
const CASES: &[Case] = &[
    // The rays 0, 1 and 2 go to 0, 1.25 and 4.
    Case::new(
        "a_pixel_comes_from_further_out",
        r#"Undistort(input: "a", camera: [[1, 0, 0], [0, 1, 0], [0, 0, 1]], distortion: [0.25])"#,
        &["U8: 0 40 80 120 160"],
        "U8: 0 50 160 0 0",
    ),
    Case::new(
        "a_point_goes_back",
        r#"Undistort(input: "a", camera: [[10, 0, 5], [0, 10, 0], [0, 0, 1]], distortion: [0.1])"#,
        &["x y id: 16 0 7"],
        "list: 15 0 7",
    )
    .within(1e-4),
    Case::new(
        "a_fisheye_sees_angles",
        r#"Undistort(input: "a", camera: [[4, 0, 0], [0, 4, 0], [0, 0, 1]], distortion: [0], model: Fisheye)"#,
        &["x y: 0 3.14159265; 0 0"],
        "list: 0 4; 0 0",
    )
    .within(1e-4),
];
