use pixgraph_ir::{Axis, Collective, Extent, MAX_SIDE, Range, Source, Table, Type, collective::CORRELATION_BITS};

use super::prelude::*;
use crate::{
    field::Kernel,
    stages::{fixed_point, weight::Weight, whole, window::centred},
};

operator! {
    /// A weighted sum of a window, as OpenCV's `filter2D`: the kernel is not mirrored.
    ///
    /// It starts from `offset`, adds each tap by a fused multiply-add in F32, and rounds once. If `divisor`
    /// or `offset` names a value, the sum is taken first, and then divided and added to.
    Convolve in Filters {
        /// The image.
        input: Image,
        /// Rows of weights, with up to 4,096 that are not 0. An even side reaches further up or left.
        kernel: Kernel,
    } with {
        /// Each weight is divided by this.
        divisor: FloatOrValue = "1",
        /// What is added.
        offset: FloatOrValue = "0",
        /// The type of the result. It is the input's if left out.
        dtype: Element,
        /// What lies outside.
        border: Border = "Reflect101",
        /// How the sums are found.
        method: Summation = "Direct",
    }
}

choice! {
    /// How [`Convolve`] finds its sums. Each way has bytes of its own, which are the same on every device.
    Summation {
        /// Tap by tap.
        Direct,
        /// Exactly, from weights that are rounded to 2^-23 of their total or finer, and floats to 2^-21 of the greatest. NaN and
        /// infinity count as 0. The CPU uses Fourier transforms, which pays from about 13 x 13 on. There is no limit of 4,096.
        Transform,
    }
}

const MOST_TAPS: usize = 4096;

fn lower(Fields { input, kernel, divisor, offset, dtype, border, method }: Fields, cx: &mut Context) -> Lower {
    let (element, border) = (dtype.unwrap_or(input.element), border.of(input.element));
    if divisor.known() == Some(0.0) {
        Err(Problem::wrong("`divisor`", 0, "another number"))?;
    }
    if let Some(known) = divisor.known().zip(offset.known()).filter(|_| method == Summation::Direct) {
        return weighted_sums(cx, &input, kernel, known, element, border);
    }
    let sums = match method {
        Summation::Direct => weighted_sums(cx, &input, kernel, (1.0, 0.0), Element::F32, border)?,
        Summation::Transform => exact_sums(cx, &input, &kernel.rows, border)?,
    };
    let (divisors, offsets) = (divisor.settings(cx, &input, "divisor")?, offset.settings(cx, &input, "offset")?);
    Ok(cx.map_by_channel(&sums, element, |e, c, sum| e.read(sum) / divisors[c] + offsets[c]))
}

fn exact_sums(cx: &mut Context, input: &Image, rows: &[Vec<f64>], border: pixgraph_ir::Border) -> Lower {
    let size @ [width, height] = [rows[0].len(), rows.len()];
    cx.limits.require_window(width.max(height))?;
    cx.reserve(width * height)?;
    let is_narrow = !input.element.is_float() && input.element.size() <= 2;
    let sample_bits = if is_narrow { 16 } else { 21 };
    // Rounding at most doubles the total.
    let total = rows.iter().flatten().map(|weight| weight.abs()).sum::<f64>().clamp(1e-20, 1e30);
    let gain = libm::ldexp(1.0, (CORRELATION_BITS - 1 - sample_bits) as i32 - libm::frexp(total).1);
    let weights = rows.iter().flatten().map(|weight| (weight * gain).round_ties_even() as i32);
    let table = cx.tables.push(Table::ints(weights.collect(), Range::of(Element::I32)));
    let row = cx.extent(width * height, 1)?;
    let table = cx.add_plane(row, Element::I32, Source::Table(table));
    let (pitch, unit) = (cx.sample(width as f64, Element::I16), cx.float(1.0 / gain));
    let kernel = cx.stage_as(Extent::new(width, height), Element::I32, |e| {
        e.look_up(
            table,
            (e.position(Axis::Y).min(i32::from(i16::MAX)) * pitch + e.position(Axis::X)).max(0).min(MAX_SIDE as i32),
        )
    });
    let of_channel = |&plane| {
        let larger = whole::with_margin(cx, plane, size, border)?;
        let scale = (!is_narrow).then(|| fixed_point::scale(cx, &[larger], sample_bits));
        let extent = cx.planes[larger].extent;
        let samples = match scale {
            Some(scale) => fixed_point::scaled(cx, larger, scale, Element::I32),
            None => cx.stage_as(extent, Element::I32, |e| e.read(larger)),
        };
        let sums = cx.collective(input.extent, Element::F32, Collective::Correlate([samples, kernel]));
        Ok(cx.stage(input.extent, |e| {
            let sum = e.read(sums) * unit;
            whole::of_window(e, scale.map_or(sum, |scale| sum / scale), plane, size, border)
        }))
    };
    let planes = input.planes.iter().map(of_channel).collect::<Result<_, Problem>>()?;
    Ok(Image { planes, extent: input.extent, element: Element::F32 })
}

fn weighted_sums(
    cx: &mut Context,
    input: &Image,
    kernel: Kernel,
    (divisor, offset): (f64, f64),
    element: Element,
    border: pixgraph_ir::Border,
) -> Lower {
    let Kernel { rows: kernel, has_params } = kernel;
    cx.limits.require_window(kernel.len().max(kernel[0].len()))?;
    let rows = centred(kernel.len()).zip(&kernel);
    let taps = rows.flat_map(|(dy, row)| centred(row.len()).zip(row).map(move |(dx, w)| (dx, dy, w / divisor)));
    let taps: Vec<(i32, i32, f64)> = taps.filter(|&(.., weight)| weight != 0.0).collect();
    if taps.len() > MOST_TAPS {
        Err(Problem::wrong(
            "the number of weights",
            taps.len(),
            format_args!("at most {MOST_TAPS}, unless `method` is `Transform`"),
        ))?;
    }
    let is_exact = is_exact_in_f32(&taps, offset, input.element);
    if is_exact && !has_params {
        // Integers give the same result, in narrower lanes. But their weights are part of the code.
        let reach = Range::new(-(1 << 14), 1 << 14);
        let offset = cx.int_uniform(offset as i128, reach);
        return Ok(cx.map(input, element, |e, plane| {
            taps.iter().fold(e.uniform(offset), |sum, &(dx, dy, weight)| {
                let term = e.read_near(plane, dx, dy, border) * weight.abs() as i32;
                if weight < 0.0 { sum - term } else { sum + term }
            })
        }));
    }
    // Integers have no -0, and both ways must agree.
    let offset = cx.float(if is_exact { offset + 0.0 } else { offset });
    let taps: Vec<_> = taps.into_iter().map(|(dx, dy, weight)| (dx, dy, Weight::new(cx, weight as f32))).collect();
    Ok(cx.map(input, element, |e, plane| {
        taps.iter()
            .fold(e.uniform(offset), |sum, &(dx, dy, weight)| weight.fma(e.read_near(plane, dx, dy, border), sum))
    }))
}

fn is_exact_in_f32(taps: &[(i32, i32, f64)], offset: f64, element: Element) -> bool {
    let Some(range) = Type::of(element).range() else { return false };
    let gain: f64 = taps.iter().map(|(.., weight)| weight.abs()).sum();
    taps.iter().all(|(.., weight)| weight.fract() == 0.0)
        && offset.fract() == 0.0
        && offset.abs() <= f64::from(1 << 14)
        && gain * (range.max - range.min) as f64 <= f64::from(1 << 23)
}

const SAMPLES: &[&str] = &[
    r#"Convolve(input: "a", kernel: [[0, -1, 0], [-1, 5, -1], [0, -1, 0]])"#,
    r#"Convolve(input: "a", kernel: [[0.3, -1.2], [0, 2]], offset: 0.5, dtype: F32, border: Constant(5))"#,
    r#"Convolve(input: "a", kernel: [[1, 1, 1, 0, 0]], divisor: 3, border: Undefined)"#,
    r#"Convolve(input: "a", kernel: [[0.3, -1, 2, 0], [4, 0.5, -6, 1], [1, 1, 0, 9]], divisor: 12, method: Transform)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "a_transform_is_not_mirrored",
        r#"Convolve(input: "a", kernel: [[1, 0, 10]], border: Constant(2), method: Transform)"#,
        &["F32: 1 2 0.5"],
        "F32: 22 6 22",
    ),
    Case::new(
        "is_not_mirrored",
        r#"Convolve(input: "a", kernel: [[1, 0, -2]], offset: 1, dtype: I16, border: Constant(0))"#,
        &["U8: 0 10 0"],
        "I16: -19 1 11",
    ),
    Case::new(
        "each_filter_has_its_own_border",
        r#""once": Convolve(input: "a", kernel: [[1, 1, 1]], divisor: 3, border: Replicate),
           "out": Convolve(input: "once", kernel: [[1, 1, 1]], divisor: 3, border: Replicate)"#,
        &["U8: 90 0 0 0"],
        "U8: 50 30 10 0",
    ),
    Case::new(
        "a_value_divides_the_sum",
        r#"Convolve(input: "a", kernel: [[1, 1, 1]], divisor: "b", offset: 1, border: Replicate)"#,
        &["U8: 90,8 0,0", "F32: 3,0"],
        "U8: 61,255 31,255",
    ),
    Case::new("a_tap_of_weight_zero_is_not_needed", SAMPLES[2], &["U8: 3 6 9 30"], "U8: 0 0 6 15"),
    Case::new(
        "weight_zero_hides_nan",
        r#"Convolve(input: "a", kernel: [[0, 2, 1e-50]])"#,
        &["F32: 1 NaN 3 inf"],
        "F32: 2 NaN 6 inf",
    ),
];
