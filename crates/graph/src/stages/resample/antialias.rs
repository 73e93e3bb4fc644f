//! Pillow's resampling: the filter widens as the image shrinks.

use std::ops;

use pixgraph_ir::{Axis, Border, Element, Extent, Numbers, Range, Table, TapTable};

use super::{
    filter::{Filter, keep_inside, separably},
    interpolate::{cubic, lanczos3, triangle},
    lengths, recent,
};
use crate::{
    Problem,
    emit::{Context, Image},
    stages::{Interpolation, resized},
};

/// U8 weights are in units of 2^-22.
const BITS: u32 = 22;
/// So many exact weights stay in the first-level cache.
const WEIGHTS_AT_ONCE: usize = 1024;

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

fn most_taps(spans: &[ops::Range<i32>]) -> usize {
    spans
        .iter()
        .fold(1, |most, span| most.max(span.end - span.start)) as usize
}

/// The input pixels that each output pixel of one axis weighs.
struct Windows {
    lens: [usize; 2],
    step: f64,
    reach: f64,
    /// Replaces each distance by its weight.
    weigh: fn(&mut [f64]),
    /// The filter, unless `weigh` only stands in for it.
    exact_filter: Option<Interpolation>,
}

impl Windows {
    fn new(cx: &Context, filter: Interpolation, lens: [usize; 2]) -> Self {
        fn each(distances: &mut [f64], weight: impl Fn(f64) -> f64) {
            distances.iter_mut().for_each(|x| *x = weight(*x));
        }
        let is_exact =
            filter != Interpolation::Lanczos3 || cx.wants_costly_weights(6 * lens[0].max(lens[1]));
        let (radius, weigh): (f64, fn(&mut [f64])) = match filter {
            Interpolation::Area => (0.5, |all| each(all, |x| f64::from(x > -0.5 && x <= 0.5))),
            Interpolation::Bicubic => (2.0, |all| each(all, |x| cubic(x, -0.5))),
            Interpolation::Lanczos3 if is_exact => (3.0, |all| each(all, lanczos3)),
            // Weights that will not be used need no sines.
            Interpolation::Lanczos3 => (3.0, |all| each(all, triangle)),
            _ => (1.0, |all| each(all, triangle)),
        };
        let step = lens[0] as f64 / lens[1] as f64;
        Self {
            lens,
            step,
            reach: radius * step.max(1.0),
            weigh,
            exact_filter: is_exact.then_some(filter),
        }
    }

    fn centre(&self, at: usize) -> f64 {
        (f64::from(at as i32) + 0.5) * self.step
    }

    /// The input pixels of each position.
    fn spans(&self) -> Vec<ops::Range<i32>> {
        let span = |at| {
            let ends =
                [-self.reach, self.reach].map(|reach| (self.centre(at) + reach + 0.5) as i32);
            ends[0].max(0)..ends[1].min(self.lens[0] as i32)
        };
        (0..self.lens[1]).map(span).collect()
    }

    /// Writes the normalised weights of each position, which has room for `count`. It does many positions
    /// at once, and one tap at a time, so that every loop is long enough for vectors.
    fn fill<T>(
        &self,
        spans: &[ops::Range<i32>],
        count: usize,
        out: &mut [T],
        round: impl Fn(f64) -> T,
    ) {
        let positions = (WEIGHTS_AT_ONCE / count).clamp(1, spans.len());
        let narrowing = 1.0 / self.step.max(1.0);
        let (mut exact, mut sums) = (vec![0.0; positions * count], vec![0.0; positions]);
        let parts = spans
            .chunks(positions)
            .zip(out.chunks_mut(positions * count));
        for (first, (spans, out)) in (0..).step_by(positions).zip(parts) {
            let (exact, sums) = (&mut exact[..out.len()], &mut sums[..spans.len()]);
            for (tap, row) in (0..).zip(exact.chunks_exact_mut(spans.len())) {
                for (at, (distance, span)) in row.iter_mut().zip(spans).enumerate() {
                    *distance =
                        (f64::from(span.start + tap) - self.centre(first + at) + 0.5) * narrowing;
                }
            }
            (self.weigh)(exact);
            sums.fill(0.0);
            for (tap, row) in (0..).zip(exact.chunks_exact_mut(spans.len())) {
                for ((weight, sum), span) in row.iter_mut().zip(&mut *sums).zip(spans) {
                    *weight = if span.start + tap < span.end {
                        *weight
                    } else {
                        0.0
                    };
                    *sum += *weight;
                }
            }
            sums.iter_mut()
                .for_each(|sum| *sum = if *sum == 0.0 { 1.0 } else { *sum });
            for (tap, row) in exact.chunks_exact_mut(spans.len()).enumerate() {
                (row.iter_mut().zip(&*sums)).for_each(|(weight, sum)| *weight /= sum);
                (out.chunks_exact_mut(count).zip(row))
                    .for_each(|(own, weight)| own[tap] = round(*weight));
            }
        }
    }

    /// Whether `pixel` lies a whole number of the filter's units from position `at`, and not on it.
    /// Every filter is 0 there, but rounded positions leave a weight of about 1e-16, which spreads NaN.
    fn is_at_a_zero(&self, at: usize, pixel: usize) -> bool {
        let [from, to] = self.lens.map(|len| len as u64);
        let distance = ((2 * pixel as u64 + 1) * to).abs_diff((2 * at as u64 + 1) * from);
        distance != 0 && distance.is_multiple_of(2 * from.max(to))
    }

    fn in_floats(&self, cx: &Context) -> Result<Filter, Problem> {
        let (spans, to) = (self.spans(), self.lens[1]);
        let count = most_taps(&spans);
        let mut filter = Filter::new(cx, to, count, |at, _| spans[at].start)?;
        self.fill(&spans, count, &mut filter.weights, |weight| weight as f32);
        for (at, weights) in filter.weights.chunks_exact_mut(count).enumerate() {
            for (pixel, weight) in spans[at].clone().zip(weights) {
                if self.is_at_a_zero(at, pixel as usize) {
                    *weight = 0.0;
                }
            }
        }
        Ok(filter.kept_inside(self.lens[0]))
    }

    fn in_fixed_point(&self, cx: &Context) -> Result<recent::Tables, Problem> {
        let key = self.exact_filter.map(|filter| (filter as u8, self.lens));
        if let Some(known) = key.and_then(recent::find) {
            cx.reserve(self.lens[1] * (known.1.count + 1))?;
            return Ok(recent::Tables::clone(&known));
        }
        let ([from, to], spans) = (self.lens, self.spans());
        let count = most_taps(&spans);
        if count > 1 << 20 {
            // The rounding errors of so many weights could take a sum past 32 bits.
            return Err(Problem::wrong_size(format_args!(
                "`antialias` cannot shrink {from} pixels to {to} at once; use two `Scale` nodes"
            )));
        }
        cx.reserve(to.saturating_mul(count + 1))?;
        let round = |weight: f64| (weight * f64::from(1 << BITS) + 0.5_f64.copysign(weight)) as i32;
        let mut weights = vec![0; to * count];
        self.fill(&spans, count, &mut weights, round);
        let mut starts: Vec<i32> = spans.iter().map(|span| span.start).collect();
        keep_inside(&mut starts, &mut weights, from);

        let gain = Range::new(-(7 << (BITS - 3)), 15 << (BITS - 3));
        let taps = TapTable {
            count,
            weights: Numbers::Ints(weights),
            gain,
        };
        let tables = (Table::indices(starts), taps);
        if let Some(key) = key {
            recent::remember(key, &tables);
        }
        Ok(tables)
    }

    fn pass_on_u8(&self, cx: &mut Context, image: &Image, axis: Axis) -> Result<Image, Problem> {
        let (starts, taps) = self.in_fixed_point(cx)?;
        let tables = (cx.tables.push(starts), cx.taps.push(taps));
        let extent = resized(image.extent, axis, self.lens[1]);
        Ok(cx.map_to(image, extent, Element::U8, |e, plane| {
            (e.taps(plane, axis, tables, Border::Inside) + (1 << (BITS - 1))) >> BITS
        }))
    }
}
