//! Interpolation in F32 between the nearest 2, 4 or 6 pixels, at exact positions.

use std::f64::consts::PI;

use pixgraph_ir::{Border, Extent};

use super::{
    Resample,
    filter::{Filter, separably},
    lengths,
};
use crate::{
    Problem,
    emit::{Context, Image},
    stages::Interpolation,
};

pub(super) fn apply(
    cx: &mut Context,
    image: &Image,
    to: Extent,
    how: Resample,
) -> Result<Image, Problem> {
    let [x, y] = lengths(image.extent, to).map(|lens| {
        (lens[0] != lens[1])
            .then(|| filter(cx, lens, how))
            .transpose()
    });
    Ok(separably(cx, image, [x?, y?], how.border, image.element))
}

fn filter(cx: &Context, lens: [usize; 2], how: Resample) -> Result<Filter, Problem> {
    let (radius, weight): (usize, fn(f64) -> f64) = match how.interpolation {
        Interpolation::Bicubic => (2, |distance| cubic(distance, -0.75)),
        Interpolation::Lanczos3 => (3, lanczos3_for(cx, 6 * lens[1])),
        _ => (1, triangle),
    };
    Filter::new(cx, lens[1], 2 * radius, |at, weights| {
        let (pixel, mut fraction) = how.mapping.split(at, lens);
        // Two copies of the edge pixel would be blended, and the rounding could change it.
        if radius == 1
            && how.border == Border::Replicate
            && !(0..lens[0] as i32 - 1).contains(&pixel)
        {
            fraction = 0.0;
        }
        let mut exact = [0.0; 6];
        for (tap, slot) in exact.iter_mut().enumerate().take(weights.len()) {
            *slot = weight(tap as f64 + 1.0 - radius as f64 - fraction);
        }
        let sum: f64 = exact.iter().sum();
        weights
            .iter_mut()
            .zip(exact)
            .for_each(|(slot, weight)| *slot = (weight / sum) as f32);
        pixel + 1 - radius as i32
    })
}

pub(super) fn triangle(distance: f64) -> f64 {
    (1.0 - distance.abs()).max(0.0)
}

/// Keys' cubic.
pub(super) fn cubic(distance: f64, a: f64) -> f64 {
    match distance.abs() {
        x if x < 1.0 => ((a + 2.0) * x - (a + 3.0)) * x * x + 1.0,
        x if x < 2.0 => (((x - 5.0) * x + 8.0) * x - 4.0) * a,
        _ => 0.0,
    }
}

/// The function for so many Lanczos weights. Where they will not be used, it is one with no sines.
fn lanczos3_for(cx: &Context, count: usize) -> fn(f64) -> f64 {
    if cx.wants_costly_weights(count) {
        lanczos3
    } else {
        triangle
    }
}

pub(super) fn lanczos3(distance: f64) -> f64 {
    // Not the system's sine, whose last bit differs from one machine to the next.
    let sinc = |x: f64| libm::sin(x * PI) / (x * PI);
    match distance {
        0.0 => 1.0,
        x if x.abs() >= 3.0 || x.fract() == 0.0 => 0.0,
        x => sinc(x) * sinc(x / 3.0),
    }
}
