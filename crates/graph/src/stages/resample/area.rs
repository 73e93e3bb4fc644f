//! OpenCV's `INTER_AREA`.

use pixgraph_ir::{Axis, Border, Element, Extent, Numbers, Range, Table, TapTable};

use super::{
    filter::{Filter, separably},
    lengths, linear_u8, opencv_step, whole_ratio,
};
use crate::{
    Problem,
    emit::{Context, Image},
    stages::resized,
};

/// A result that is narrower leaves most lanes of a vector idle, so its long sums are made in steps.
const FEW_COLUMNS: usize = 16;
/// The columns that one such step adds up.
const RUN: usize = 4;

pub(super) fn apply(
    cx: &mut Context,
    image: &Image,
    to: Extent,
    border: Border,
) -> Result<Image, Problem> {
    let (lens, element) = (lengths(image.extent, to), image.element);
    if lens.iter().any(|[from, to]| to > from) {
        if element == Element::U8 {
            return Ok(linear_u8::blend(cx, image, to, border, enlarged));
        }
        let [x, y] = lens.map(|lens| {
            Filter::new(cx, lens[1], 2, |at, weights| {
                let (pixel, fraction) = enlarged(at, lens);
                weights.copy_from_slice(&[1.0 - fraction, fraction]);
                pixel
            })
        });
        return Ok(separably(cx, image, [Some(x?), Some(y?)], border, element));
    }
    if !element.is_float() && whole_ratio(image.extent, to) == Some(2) {
        return Ok(linear_u8::mean_of_four(cx, image, to, 2));
    }
    if lens.iter().all(|[from, to]| from % to == 0) {
        return mean_of_blocks(cx, image, to);
    }
    let [x, y] = lens.map(|lens| coverage(cx, lens));
    Ok(separably(
        cx,
        image,
        [Some(x?), Some(y?)],
        Border::Inside,
        element,
    ))
}

fn enlarged(at: usize, lens: [usize; 2]) -> (i32, f32) {
    let pixel = (at as f64 * opencv_step(lens)) as i32;
    let past = ((at + 1) as f64 - f64::from(pixel + 1) * (lens[1] as f64 / lens[0] as f64)) as f32;
    // Where the two pixels end together, rounding may leave about 1e-16 of the next, which spreads NaN.
    let end_together = (at as u64 + 1) * lens[0] as u64 == (pixel as u64 + 1) * lens[1] as u64;
    let reaches_next = past > 0.0 && !end_together;
    (pixel, if reaches_next { past.fract() } else { 0.0 })
}

/// Sums whole blocks, down the columns first, as that pass is the cheaper for each input pixel.
fn mean_of_blocks(cx: &mut Context, image: &Image, to: Extent) -> Result<Image, Problem> {
    cx.reserve(image.extent.width + image.extent.height)?;
    let ones = |cx: &mut Context, axis, from: Extent, integer: bool| {
        let (from, to) = (from.along(axis), to.along(axis));
        let starts = (0..from as i32).step_by(from / to).collect();
        let weights = if integer {
            Numbers::Ints(vec![1; from])
        } else {
            Numbers::Floats(vec![1.0; from])
        };
        let taps = TapTable {
            count: from / to,
            weights,
            gain: Range::new(0, 257),
        };
        (cx.tables.push(Table::indices(starts)), cx.taps.push(taps))
    };
    let block_area = image.extent.area() / to.area();
    // F32 holds whole sums below 2^24 exactly, so their order does not show in the result.
    let is_exact = !image.element.is_float() && block_area << (8 * image.element.size()) <= 1 << 24;
    let mut sums = image.clone();
    if !is_exact || to.height < image.extent.height {
        let fits_u16 = image.element == Element::U8 && image.extent.height / to.height <= 257;
        let down = ones(cx, Axis::Y, image.extent, fits_u16);
        let sum = if fits_u16 { Element::U16 } else { Element::F32 };
        sums = cx.map_to(
            image,
            resized(image.extent, Axis::Y, to.height),
            sum,
            |e, plane| e.taps(plane, Axis::Y, down, Border::Inside),
        );
    }
    while is_exact && to.width < FEW_COLUMNS && sums.extent.width / to.width > 2 * RUN {
        sums = sums_of_runs(cx, &sums, to.width);
    }
    let across = ones(cx, Axis::X, sums.extent, false);
    let share = cx.float_uniform(1.0 / block_area as f32);
    Ok(cx.map_to(&sums, to, image.element, |e, plane| {
        e.taps(plane, Axis::X, across, Border::Inside) * share
    }))
}

/// Shortens each of a row's `blocks` by adding up runs of columns, and keeps its sum.
fn sums_of_runs(cx: &mut Context, image: &Image, blocks: usize) -> Image {
    let (mut starts, mut weights) = (Vec::new(), Vec::new());
    let width = image.extent.width / blocks;
    for end in (1..=blocks).map(|block| block * width) {
        for first in (end - width..end).step_by(RUN) {
            // A block's last run moves back inside it, and skips what the one before has taken.
            let start = first.min(end - RUN);
            starts.push(start as i32);
            weights.extend((start..start + RUN).map(|column| f32::from(column >= first)));
        }
    }
    let extent = resized(image.extent, Axis::X, starts.len());
    let taps = TapTable {
        count: RUN,
        weights: Numbers::Floats(weights),
        gain: Range::point(0),
    };
    let tables = (cx.tables.push(Table::indices(starts)), cx.taps.push(taps));
    cx.map_to(image, extent, Element::F32, |e, plane| {
        e.taps(plane, Axis::X, tables, Border::Inside)
    })
}

/// Each input pixel weighs the part of it that an output pixel covers.
fn coverage(cx: &Context, lens @ [from, to]: [usize; 2]) -> Result<Filter, Problem> {
    let step = opencv_step(lens);
    let filter = Filter::new(
        cx,
        to,
        (step.ceil() as usize + 1).min(from),
        |at, weights| {
            let (left, right) = (at as f64 * step, at as f64 * step + step);
            let (first, width) = (left as usize, step.min(from as f64 - left));
            for (pixel, weight) in (first..from).zip(weights) {
                let part = right.min(pixel as f64 + 1.0) - left.max(pixel as f64);
                if part > 0.001 {
                    *weight = (part / width) as f32;
                }
            }
            first as i32
        },
    );
    Ok(filter?.kept_inside(from))
}
