//! Pillow's resampling: the filter widens as the image shrinks.

use pixgraph_ir::{Axis, Border, Element, Extent, Numbers, Range, Table, TapTable};

use super::{
    filter::{Filter, keep_inside, separably},
    interpolate::{cubic, lanczos3_for, triangle},
    lengths,
};
use crate::{
    Problem,
    lower::{Context, Image},
    ops::Interpolation,
    stages::resized,
};

/// U8 weights are in units of 2^-22.
const BITS: u32 = 22;

pub(super) fn apply(
    cx: &mut Context,
    image: &Image,
    to: Extent,
    filter: Interpolation,
) -> Result<Image, Problem> {
    let windows = lengths(image.extent, to)
        .map(|lens| (lens[0] != lens[1]).then(|| Windows::new(cx, filter, lens)));
    if image.element != Element::U8 {
        let [x, y] = windows.map(|windows| windows.map(|w| w.in_floats(cx)).transpose());
        return Ok(separably(
            cx,
            image,
            [x?, y?],
            Border::Inside,
            image.element,
        ));
    }
    let [narrower, lower] = lengths(image.extent, to).map(|[from, to]| from as i64 - to as i64);
    // Each pass rounds, so Pillow's choice of order is part of its bytes.
    let order = if lower > 0 && lower > 2 * narrower {
        [Axis::Y, Axis::X]
    } else {
        Axis::BOTH
    };
    let mut image = image.clone();
    for axis in order {
        if let Some(windows) = &windows[axis as usize] {
            image = windows.pass_on_u8(cx, &image, axis)?;
        }
    }
    Ok(image)
}

/// The input pixels that each output pixel of one axis weighs.
struct Windows {
    lens: [usize; 2],
    step: f64,
    reach: f64,
    weight: fn(f64) -> f64,
}

impl Windows {
    fn new(cx: &Context, filter: Interpolation, lens: [usize; 2]) -> Self {
        let (radius, weight): (f64, fn(f64) -> f64) = match filter {
            Interpolation::Area => (0.5, |x| f64::from(x > -0.5 && x <= 0.5)),
            Interpolation::Bicubic => (2.0, |x| cubic(x, -0.5)),
            Interpolation::Lanczos3 => (3.0, lanczos3_for(cx, 6 * lens[0].max(lens[1]))),
            _ => (1.0, triangle),
        };
        let step = lens[0] as f64 / lens[1] as f64;
        Self {
            lens,
            step,
            reach: radius * step.max(1.0),
            weight,
        }
    }

    fn span(&self, at: usize) -> std::ops::Range<usize> {
        let centre = (at as f64 + 0.5) * self.step;
        (centre - self.reach + 0.5) as usize
            ..((centre + self.reach + 0.5) as usize).min(self.lens[0])
    }

    fn count(&self) -> usize {
        (0..self.lens[1])
            .map(|at| self.span(at).len())
            .max()
            .unwrap_or(1)
            .max(1)
    }

    /// Writes the normalised weights of one position, and returns its first input.
    fn fill<T>(&self, at: usize, exact: &mut Vec<f64>, out: &mut [T], round: fn(f64) -> T) -> i32 {
        let (centre, narrowing) = ((at as f64 + 0.5) * self.step, 1.0 / self.step.max(1.0));
        exact.clear();
        exact.extend(
            self.span(at)
                .map(|k| (self.weight)((k as f64 - centre + 0.5) * narrowing)),
        );
        let sum = Some(exact.iter().sum())
            .filter(|&sum: &f64| sum != 0.0)
            .unwrap_or(1.0);
        out.iter_mut()
            .zip(exact)
            .for_each(|(slot, weight)| *slot = round(*weight / sum));
        self.span(at).start as i32
    }

    /// Whether `pixel` lies a whole number of the filter's units from position `at`, and not on it.
    /// Every filter is 0 there, but rounded positions leave a weight of about 1e-16, which spreads NaN.
    fn is_at_a_zero(&self, at: usize, pixel: usize) -> bool {
        let [from, to] = self.lens.map(|len| len as u64);
        let distance = ((2 * pixel as u64 + 1) * to).abs_diff((2 * at as u64 + 1) * from);
        distance != 0 && distance.is_multiple_of(2 * from.max(to))
    }

    fn in_floats(&self, cx: &Context) -> Result<Filter, Problem> {
        let mut exact = Vec::new();
        let fill = |at, out: &mut [f32]| {
            let start = self.fill(at, &mut exact, out, |weight| weight as f32);
            for (pixel, weight) in self.span(at).zip(out) {
                if self.is_at_a_zero(at, pixel) {
                    *weight = 0.0;
                }
            }
            start
        };
        Ok(Filter::new(cx, self.lens[1], self.count(), fill)?.kept_inside(self.lens[0]))
    }

    fn pass_on_u8(&self, cx: &mut Context, image: &Image, axis: Axis) -> Result<Image, Problem> {
        let ([from, to], count) = (self.lens, self.count());
        if count > 1 << 20 {
            // The rounding errors of so many weights could take a sum past 32 bits.
            return Err(Problem::wrong_size(format_args!(
                "`antialias` cannot shrink {from} pixels to {to} at once; use two `Scale` nodes"
            )));
        }
        cx.reserve(to.saturating_mul(count + 1))?;
        let round = |weight: f64| (weight * f64::from(1 << BITS) + 0.5_f64.copysign(weight)) as i32;
        let (mut weights, mut exact) = (vec![0; to * count], Vec::new());
        let positions = weights.chunks_mut(count).enumerate();
        let mut starts: Vec<i32> = positions
            .map(|(at, out)| self.fill(at, &mut exact, out, round))
            .collect();
        keep_inside(&mut starts, &mut weights, from);

        let gain = Range::new(-(7 << (BITS - 3)), 15 << (BITS - 3));
        let taps = TapTable {
            count,
            weights: Numbers::Ints(weights),
            gain,
        };
        let tables = (cx.tables.push(Table::indices(starts)), cx.taps.push(taps));
        let extent = resized(image.extent, axis, to);
        Ok(cx.map_to(image, extent, Element::U8, |e, plane| {
            (e.taps(plane, axis, tables, Border::Inside) + (1 << (BITS - 1))) >> BITS
        }))
    }
}
