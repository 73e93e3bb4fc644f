//! Sampling at places that are computed for each pixel.

use std::ops::{Add, Div, Mul, Sub};

use pixgraph_ir::{Axis, Border, Element, Emit, Extent, PlaneId, Scalar, Type, Value};

use super::{
    alpha::premultiplied_if,
    weight::{is_finite, weighted},
};
use crate::{
    Problem,
    field::{Amount, Setting, Sides},
    lower::{Context, Image},
    ops::Interpolation,
};

/// Places are clamped to this, far outside any image and well within what a gather takes.
const REACH: i32 = 1 << 29;

/// The place in the input of each pixel of the result, for a matrix of `ROWS` (2 or 3) rows of 3.
///
/// The matrix takes the input to the result, unless it is the `inverse` already.
pub(crate) fn places<const ROWS: usize>(
    cx: &mut Context,
    matrix: &[Vec<Amount<f64>>],
    inverse: bool,
    size: Option<Sides>,
    input: Extent,
) -> Result<[PlaneId; 2], Problem> {
    require_rows(matrix, ROWS)?;
    let extent = size.map_or(Ok(input), |size| size.of(input, cx))?;
    let rows = backward(cx, matrix, inverse)?;
    Ok([0, 1].map(|n| {
        cx.stage(extent, |e| {
            let [x, y] = Axis::BOTH.map(|axis| e.position(axis).to_float());
            let product = |n: usize| x.fma(rows[n][0], y * rows[n][1] + rows[n][2]);
            if matrix.len() == 2 {
                product(n)
            } else {
                product(n) / product(2)
            }
        })
    }))
}

/// The matrix of 3 by 3 that takes the result to the input.
fn backward(
    cx: &mut Context,
    matrix: &[Vec<Amount<f64>>],
    inverse: bool,
) -> Result<[[Setting; 3]; 3], Problem> {
    let last = [0.0, 0.0, 1.0].map(Amount::Known);
    let entries = square(|row, column| matrix.get(row).map_or(&last[column], |row| &row[column]));
    if entries
        .as_flattened()
        .iter()
        .all(|entry| entry.known().is_some())
    {
        let known = square(|row, column| entries[row][column].known().unwrap_or_default());
        let known = if inverse { known } else { inverted(known) };
        if !inverse
            && known
                .as_flattened()
                .iter()
                .any(|&entry| !(entry as f32).is_finite())
        {
            return Err(Problem::conflict(
                "`matrix` flattens the image, so it has no inverse",
            ));
        }
        return Ok(known.map(|row| row.map(|entry| Setting::Uniform(cx.float(entry)))));
    }
    let settings = entries
        .as_flattened()
        .iter()
        .map(|entry| entry.setting(cx, "matrix"));
    let settings = settings.collect::<Result<Vec<_>, _>>()?;
    let given = square(|row, column| settings[3 * row + column]);
    if inverse {
        return Ok(given);
    }
    // With no inverse, each entry is divided by 0. Then no place is finite, and so all lie outside.
    Ok(square(|row, column| {
        Setting::Plane(cx.stage(Extent::new(1, 1), |e| {
            inverted(given.map(|row| row.map(|entry| e.constant(entry))))[row][column]
        }))
    }))
}

fn square<T>(mut entry: impl FnMut(usize, usize) -> T) -> [[T; 3]; 3] {
    [0, 1, 2].map(|row| [0, 1, 2].map(|column| entry(row, column)))
}

/// By Cramer's rule, for numbers and for the values of a stage.
fn inverted<T>(m: [[T; 3]; 3]) -> [[T; 3]; 3]
where
    T: Copy + Add<Output = T> + Sub<Output = T> + Mul<Output = T> + Div<Output = T>,
{
    let cofactor = |row: usize, column: usize| {
        let at = |down: usize, right: usize| m[(row + down) % 3][(column + right) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    };
    let [a, b, c] = [0, 1, 2].map(|column| m[0][column] * cofactor(0, column));
    square(|row, column| cofactor(column, row) / (a + b + c))
}

/// Refuses a matrix that is not `rows` by 3.
fn require_rows(matrix: &[Vec<Amount<f64>>], rows: usize) -> Result<(), Problem> {
    match (matrix.len(), matrix[0].len()) {
        found if found == (rows, 3) => Ok(()),
        (down, across) => Err(Problem::wrong(
            "`matrix`",
            format_args!("{down} by {across}"),
            format_args!("{rows} rows of 3"),
        )),
    }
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
        Interpolation::Bilinear => image.require_element(Image::EXACT_IN_F32)?,
        other => Err(Problem::wrong(
            "`interpolation`",
            format_args!("{other:?}"),
            "`Nearest` or `Bilinear`",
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
            let places = places.map(|place| {
                e.read(place)
                    .to_float()
                    .max(-REACH as f32)
                    .min(REACH as f32)
            });
            if interpolation == Interpolation::Nearest {
                return e.gather(plane, places.map(whole), [0, 0], border);
            }
            let value = bilinear(e, plane, places, border);
            if border != Border::Undefined {
                return value;
            }
            let [x, y] = [0, 1].map(|n| places[n].at_least(0.0) & places[n].at_most(last[n]));
            (x & y).select(value, Scalar::Float(0.0))
        },
    )
}

fn whole(place: Value<'_>) -> Value<'_> {
    place.convert(Element::I32).max(-REACH).min(REACH)
}

fn bilinear<'e>(e: &'e Emit, plane: PlaneId, places: [Value<'e>; 2], border: Border) -> Value<'e> {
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
