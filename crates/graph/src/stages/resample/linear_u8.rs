//! Bilinear interpolation of U8 in OpenCV's fixed point.

use pixgraph_ir::{
    Axis, Border, Element, Extent, Index, Map, Numbers, Range, Scalar, Table, TapTable,
};

use super::{Resample, filter::keep_inside, lengths, nearest, opencv_step, whole_ratio};
use crate::emit::{Context, Image, Mapping};

/// A weight of 1.
const ONE: i32 = 2048;

pub(super) fn apply(cx: &mut Context, image: &Image, to: Extent, how: Resample) -> Image {
    match (how.mapping, whole_ratio(image.extent, to)) {
        (Mapping::Center, Some(ratio @ (2 | 4))) => mean_of_four(cx, image, to, ratio),
        // Every position is that of a pixel.
        (Mapping::Center | Mapping::TopLeft, Some(_)) => nearest::apply(cx, image, to, how.mapping),
        _ => blend(cx, image, to, how.border, |at, lens| {
            if how.mapping != Mapping::Center {
                let (pixel, fraction) = how.mapping.split(at, lens);
                return (pixel, fraction as f32);
            }
            let position = ((f64::from(at as i32) + 0.5) * opencv_step(lens) - 0.5) as f32;
            let pixel = position as i32 - i32::from(position < 0.0);
            (pixel, position - pixel as f32)
        }),
    }
}

/// What the fixed point comes to when each position lies midway between four pixels.
pub(super) fn mean_of_four(cx: &mut Context, image: &Image, to: Extent, ratio: u32) -> Image {
    let [first, second] = [-1, 0].map(|d| Index::scaled(ratio, 1, ratio as i32 / 2 + d));
    cx.map_to(image, to, image.element, |e, plane| {
        let row = |y| {
            e.read_at(plane, first, y, Border::Inside) + e.read_at(plane, second, y, Border::Inside)
        };
        (row(first) + row(second) + 2) >> 2
    })
}

/// `locate` gives the pixel at or before an output position, and the weight of the next.
pub(super) fn blend(
    cx: &mut Context,
    image: &Image,
    to: Extent,
    border: Border,
    locate: impl Fn(usize, [usize; 2]) -> (i32, f32),
) -> Image {
    let [across, down] = lengths(image.extent, to);
    let columns = (0..to.width).map(|at| locate(at, across));
    let rows = blend_columns(cx, image, columns, border);

    let (tops, fractions): (Vec<i32>, Vec<f32>) = (0..to.height).map(|at| locate(at, down)).unzip();
    let map = Map::Table(cx.tables.push(Table::indices(tops)));
    let pairs: Vec<[i32; 2]> = fractions.into_iter().map(weights).collect();
    let row_weights = [0, 1].map(|n| {
        let values = pairs.iter().map(|pair| pair[n]).collect();
        cx.tables
            .push(Table::ints(values, Range::new(0, ONE.into())))
    });
    let border = match border {
        Border::Constant(Scalar::Int(value)) => Border::Constant(Scalar::Int(value << 7)),
        other => other,
    };
    cx.map_to(&rows, to, Element::U8, |e, plane| {
        let [top, bottom] = [0, 1].map(|n| {
            let row = e.read_at(
                plane,
                Index::SAME,
                Index {
                    map,
                    offset: n as i32,
                },
                border,
            );
            (row * e.along(Axis::Y, row_weights[n])) >> 16
        });
        (top + bottom + 2) >> 2
    })
}

/// The pass along x, which gives 128 times the value.
fn blend_columns(
    cx: &mut Context,
    image: &Image,
    columns: impl Iterator<Item = (i32, f32)>,
    mut border: Border,
) -> Image {
    let last = image.extent.width as i32 - 1;
    let clamp = |(pixel, fraction): (i32, f32)| match border {
        Border::Replicate if !(0..last).contains(&pixel) => (pixel.clamp(0, last), weights(0.0)),
        _ => (pixel, weights(fraction)),
    };
    let (mut starts, pairs): (Vec<i32>, Vec<[i32; 2]>) = columns.map(clamp).unzip();
    let mut pairs = pairs.into_flattened();
    if border == Border::Replicate && last > 0 {
        keep_inside(&mut starts, &mut pairs, image.extent.width);
        border = Border::Inside;
    }
    let extent = Extent::new(starts.len(), image.extent.height);
    // The two weights are rounded apart, so both may round up.
    let gain = Range::new(0, (ONE + 1).into());
    let taps = TapTable {
        count: 2,
        weights: Numbers::Ints(pairs),
        gain,
    };
    let tables = (cx.tables.push(Table::indices(starts)), cx.taps.push(taps));
    cx.map_to(image, extent, Element::U16, |e, plane| {
        e.taps(plane, Axis::X, tables, border) >> 4
    })
}

fn weights(fraction: f32) -> [i32; 2] {
    // Adding 2^23 rounds half to even, with no call into the maths library.
    [1.0 - fraction, fraction].map(|weight| (weight * ONE as f32 + 8388608.0) as i32 - 8388608)
}
