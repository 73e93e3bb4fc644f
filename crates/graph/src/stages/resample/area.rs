//! OpenCV's `INTER_AREA`.

use pixgraph_ir::{Axis, Border, Element, Extent, Numbers, Range, Table, TapTable};

use super::{
    filter::{Filter, separably},
    lengths, linear_u8, opencv_step, whole_ratio,
};
use crate::{
    Problem,
    lower::{Context, Image},
    stages::resized,
};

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
    let mut ones = |axis, integer: bool| {
        let (from, to) = (image.extent.along(axis), to.along(axis));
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
    let fits_u16 = image.element == Element::U8 && image.extent.height / to.height <= 257;
    let (down, across) = (ones(Axis::Y, fits_u16), ones(Axis::X, false));
    let (rows, sum) = (
        resized(image.extent, Axis::Y, to.height),
        [Element::F32, Element::U16],
    );
    let sums = cx.map_to(image, rows, sum[usize::from(fits_u16)], |e, plane| {
        e.taps(plane, Axis::Y, down, Border::Inside)
    });
    let share = cx.float_uniform(1.0 / (image.extent.area() / to.area()) as f32);
    Ok(cx.map_to(&sums, to, image.element, |e, plane| {
        e.taps(plane, Axis::X, across, Border::Inside) * share
    }))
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
