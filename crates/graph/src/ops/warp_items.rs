use std::ops::Add;

use pixgraph_ir::{Emit, Value};

use super::{Interpolation, Size, prelude::*};
use crate::{
    field::Matrix,
    stages::{columns::Columns, crops},
};

operator! {
    /// As `CropItems`, from a quadrilateral or from landmarks. An item's points are its columns `x0`, `y0`, `x1`, `y1` and so on.
    ///
    /// With no template, four points go clockwise from the top left, and a homography takes them to the centres of the
    /// result's corner pixels. With one, the item is turned, scaled and moved so that its points fit those best, as for
    /// aligning faces. If points coincide so that there is no such map, every place lies far outside.
    WarpItems in Lists {
        /// The image.
        input: Image,
        /// The points of each item.
        items: Items,
        /// The size of each picture.
        size: Size,
    } with {
        /// Where the landmarks should lie in the result: two or more rows of `[x, y]`.
        template: Matrix,
        /// `Nearest`, `Bilinear` or `Bicubic`.
        interpolation: Interpolation = "Bilinear",
        /// What lies outside the input.
        border: Border = "Replicate",
    }
    ports ["frame"]
}

type Point<'e> = [Value<'e>; 2];

fn lower(Fields { input, items, size, template, interpolation, border }: Fields, cx: &mut Context) -> Lower<Results> {
    let (to, mut columns) = (size.of(input.extent, cx)?, Columns::of(cx, items));
    if let Some(rows) = template.as_ref().filter(|rows| rows[0].len() != 2 || rows.iter().all(|row| *row == rows[0])) {
        let found = format_args!("{} by {}", rows.len(), rows[0].len());
        Err(Problem::wrong("`template`", found, "rows of [x, y] that are not all one point"))?;
    }
    let points =
        (0..template.as_ref().map_or(4, Vec::len)).map(|n| columns.named([&format!("x{n}"), &format!("y{n}")]));
    let points = points.collect::<Result<Vec<_>, _>>()?;
    // Rows of two numbers: the last column and row of the result, or else the template's centre and its points around that.
    let numbers = match &template {
        None => vec![[to.width, to.height].map(|len| (len - 1).max(1) as f64)],
        Some(rows) => {
            let centre = [0, 1].map(|n| rows.iter().map(|row| row[n]).sum::<f64>() / rows.len() as f64);
            [centre].into_iter().chain(rows.iter().map(|row| [0, 1].map(|n| row[n] - centre[n]))).collect()
        }
    };
    let numbers = Vec::from_iter(numbers.into_iter().map(|row| row.map(|number| columns.number(number))));
    let matrices = columns.finish_unnamed(cx, false, |e| {
        let [points, numbers] =
            [points, numbers].map(|rows| Vec::from_iter(rows.into_iter().map(|row| row.map(|leaf| e.uniform(leaf)))));
        match template {
            None => homography(e, &points, numbers[0]),
            Some(_) => similarity(&points, numbers[0], &numbers[1..]),
        }
    })?;
    Ok(crops::sample_each(cx, &input, (matrices, to), interpolation, border.of(input.element))?)
}

/// The matrix that takes the corners of the result to four points: Heckbert's map from the unit square, and a scaling.
fn homography<'e>(e: &'e Emit, points: &[Point<'e>], last: Point<'e>) -> Vec<Value<'e>> {
    let step = |from: usize, to: usize| [0, 1].map(|n| points[to][n] - points[from][n]);
    let (up, left) = (step(2, 1), step(2, 3));
    let bend = [0, 1].map(|n| step(1, 0)[n] + step(3, 2)[n]);
    let cross = |a: Point<'e>, b: Point<'e>| a[0] * b[1] - a[1] * b[0];
    let (g, h) = (cross(bend, left) / cross(up, left), cross(up, bend) / cross(up, left));
    let row = |n: usize| [g.fma(points[1][n], step(0, 1)[n]), h.fma(points[3][n], step(0, 3)[n]), points[0][n]];
    [row(0), row(1), [g, h, e.constant(1.0)]]
        .into_iter()
        .flat_map(|[x, y, one]| [x / last[0], y / last[1], one])
        .collect()
}

/// The inverse of the least-squares similarity from some points to a template, which is given around its centre.
fn similarity<'e>(points: &[Point<'e>], centre: Point<'e>, template: &[Point<'e>]) -> Vec<Value<'e>> {
    let sum =
        |term: &dyn Fn(usize) -> Value<'e>| (0..points.len()).map(term).reduce(Add::add).expect("there are points");
    let mean = [0, 1].map(|n| sum(&|k| points[k][n]) / points.len() as f32);
    let own = |k: usize| [0, 1].map(|n| points[k][n] - mean[n]);
    let spread = sum(&|k| own(k)[0] * own(k)[0] + own(k)[1] * own(k)[1]);
    let along = sum(&|k| own(k)[0] * template[k][0] + own(k)[1] * template[k][1]);
    let across = sum(&|k| own(k)[0] * template[k][1] - own(k)[1] * template[k][0]);
    let gain = spread / (along * along + across * across);
    let (a, b) = (along * gain, across * gain);
    vec![a, b, mean[0] - (a * centre[0] + b * centre[1]), -b, a, mean[1] - (a * centre[1] - b * centre[0])]
}

const SAMPLES: &[&str] = &[
    r#"WarpItems(input: "a", items: "b", size: Exact(6, 5))"#,
    r#"WarpItems(input: "a", items: "b", size: Exact(9, 4), template: [[1, 1], [7, 0.5], [6, 3]], border: Reflect)"#,
];
const SQUARE: &str = "U8: 0 10 20; 30 40 50; 60 70 80";
const CASES: &[Case] = &[
    Case::new(
        "corners_go_to_corners",
        r#"WarpItems(input: "a", items: "b", size: Exact(2, 2))"#,
        &[SQUARE, "x0 y0 x1 y1 x2 y2 x3 y3: 2 0 2 2 0 2 0 0; 0.5 0 1.5 0 2 2 0 2"],
        "U8: 20 80; 0 60; 5 15; 60 80",
    )
    .of_items(2),
    Case::new(
        "landmarks_are_turned_and_scaled",
        r#"WarpItems(input: "a", items: "b", size: Exact(2, 2), template: [[0, 0], [1, 0]])"#,
        &[SQUARE, "x0 y0 x1 y1: 2 0 2 2"],
        "U8: 20 80; 0 60",
    )
    .of_items(1),
    Case::new(
        "points_in_one_place_give_the_border",
        r#"WarpItems(input: "a", items: "b", size: Exact(2, 1), border: Constant(7))"#,
        &[SQUARE, "x0 y0 x1 y1 x2 y2 x3 y3: 1 1 1 1 1 1 1 1"],
        "U8: 7 7",
    )
    .of_items(1),
];
