//! Pillow's `Image.transform`.
//!
//! Its matrices take the result to the input, and have pixel `i` from `i` to `i + 1`.

use pixgraph_ir::{Axis, Border, Element, Extent, Map, Range, Table};

use super::{Interpolation, warp};
use crate::{
    Problem,
    emit::{Context, Entry, Image, Transform, Way},
};

pub(crate) type Row = [f64; 3];

/// Pillow adds up places in 16.16 fixed point. Within this reach, our tables of its terms fit 32 bits too.
const FIXED_REACH: f64 = 16_000.0;

/// The same map between centres, from two or three rows.
pub(crate) fn transform(rows: &[Row]) -> Transform {
    let centred = |[a, b, c]: Row| [a, b, c + (a + b) / 2.0];
    let last = rows.get(2).map_or([0.0, 0.0, 1.0], |&row| centred(row));
    let [x, y] =
        [0, 1].map(|n| [0, 1, 2].map(|column| centred(rows[n])[column] - last[column] / 2.0));
    Transform::new(
        &[x, y, last].map(|row| row.map(Entry::Known))[..rows.len()],
        true,
    )
}

pub(crate) fn require_filter(image: &Image, interpolation: Interpolation) -> Result<(), Problem> {
    match interpolation {
        Interpolation::Nearest => Ok(()),
        Interpolation::Bilinear => image.require_element(Image::EXACT_IN_F32),
        other => Err(Problem::wrong(
            "`interpolation`",
            format_args!("{other:?}"),
            "`Nearest` or `Bilinear`",
        )),
    }
}

/// `image` moved by a matrix of two or three rows. It records the move for `Follow`.
pub(crate) fn by_matrix(
    cx: &mut Context,
    image: &Image,
    rows: &[Row],
    interpolation: Interpolation,
    fill: Border,
) -> Result<Image, Problem> {
    let way = match *rows {
        [x, y] => Way::PillowAffine([x, y], fill),
        _ => Way::Warp(transform(rows), fill),
    };
    cx.note_motion(image.extent, image.extent, way);
    match (interpolation, rows) {
        (Interpolation::Nearest, &[x, y]) => nearest(cx, image, [x, y], image.extent, fill),
        (Interpolation::Nearest, _) => in_floats(cx, image, rows, image.extent, fill),
        _ => bilinear(cx, image, rows, fill),
    }
}

fn in_floats(
    cx: &mut Context,
    image: &Image,
    rows: &[Row],
    to: Extent,
    fill: Border,
) -> Result<Image, Problem> {
    let places = transform(rows).places(cx, to)?;
    warp::sample(cx, image, places, Interpolation::Nearest, fill, false)
}

/// `Image.resize` by `NEAREST`.
pub(crate) fn resized(cx: &mut Context, image: &Image, to: Extent) -> Result<Image, Problem> {
    cx.reserve(to.width + to.height)?;
    let [x, y] = Axis::BOTH.map(|axis| {
        let (from, to) = (image.extent.along(axis), to.along(axis));
        let indices =
            upright_places(from as f64 / to as f64, 0.0, to).map(|at| at.min(from as i32 - 1));
        Map::Table(cx.tables.push(Table::indices(indices.collect()))).into()
    });
    Ok(cx.map_to(image, to, image.element, |e, plane| {
        e.read_at(plane, x, y, Border::Inside)
    }))
}

/// Along an upright axis, Pillow adds up steps in doubles.
fn upright_places(step: f64, offset: f64, len: usize) -> impl Iterator<Item = i32> {
    let places = std::iter::successors(Some(offset + step * 0.5), move |place| Some(place + step));
    places.take(len).map(|place| place.floor() as i32)
}

pub(crate) fn nearest(
    cx: &mut Context,
    image: &Image,
    rows: [Row; 2],
    to: Extent,
    fill: Border,
) -> Result<Image, Problem> {
    let (width, height) = (to.width as f64, to.height as f64);
    if !rows
        .iter()
        .all(|[a, b, c]| (a * width).abs() + (b * height).abs() + c.abs() < FIXED_REACH)
    {
        return in_floats(cx, image, &rows, to, fill);
    }
    cx.reserve(2 * (to.width + to.height))?;
    let fixed = |number: f64| (number * 65536.0 + 0.5).floor() as i32;
    let steps = |first: i32, step: f64, len: usize| {
        Vec::from_iter((0..len as i32).map(|at| first + at * fixed(step)))
    };
    let upright =
        |step, offset, len| Vec::from_iter(upright_places(step, offset, len).map(|at| at << 16));
    let terms = match rows {
        [[a, 0.0, c], [0.0, e, f]] => [
            [upright(a, c, to.width), vec![0; to.height]],
            [vec![0; to.width], upright(e, f, to.height)],
        ],
        _ => rows.map(|[a, b, c]| {
            [
                steps(0, a, to.width),
                steps(fixed(c + a * 0.5 + b * 0.5), b, to.height),
            ]
        }),
    };
    let range = Range::new(-(1 << 30), (1 << 30) - 1);
    let tables = terms.map(|both| both.map(|values| cx.tables.push(Table::ints(values, range))));
    Ok(cx.map_to(image, to, image.element, |e, plane| {
        let place =
            tables.map(|[across, down]| (e.along(Axis::X, across) + e.along(Axis::Y, down)) >> 16);
        e.gather(plane, place, [0, 0], fill)
    }))
}

/// No pixel blends with the fill, and integers are rounded down.
fn bilinear(cx: &mut Context, image: &Image, rows: &[Row], fill: Border) -> Result<Image, Problem> {
    let places = transform(rows).places(cx, image.extent)?;
    let ends = Axis::BOTH.map(|axis| cx.float(image.extent.along(axis) as f64 - 0.5));
    let is_inside = cx.stage_as(image.extent, Element::U8, |e| {
        let [x, y] =
            [0, 1].map(|n| e.read(places[n]).at_least(-0.5) & e.read(places[n]).less(ends[n]));
        (x & y).select(255, 0)
    });
    let fill = cx.float(if let Border::Constant(value) = fill {
        value.to_f64()
    } else {
        0.0
    });
    Ok(cx.map(image, image.element, |e, plane| {
        let value = warp::bilinear(
            e,
            plane,
            places.map(|place| warp::bounded(e.read(place))),
            Border::Replicate,
        );
        e.read(is_inside).greater(0).select(
            if image.element.is_float() {
                value
            } else {
                value.floor()
            },
            fill,
        )
    }))
}
