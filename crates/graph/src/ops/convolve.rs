use pixgraph_ir::{Range, Type};

use super::prelude::*;
use crate::{
    field::Kernel,
    stages::{weight::Weight, window::centred},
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
    }
}

const MOST_TAPS: usize = 4096;

fn lower(Fields { input, kernel, divisor, offset, dtype, border }: Fields, cx: &mut Context) -> Lower {
    let (element, border) = (dtype.unwrap_or(input.element), border.of(input.element));
    if divisor.known() == Some(0.0) {
        Err(Problem::wrong("`divisor`", 0, "another number"))?;
    }
    if let Some(known) = divisor.known().zip(offset.known()) {
        return weighted_sums(cx, &input, kernel, known, element, border);
    }
    let sums = weighted_sums(cx, &input, kernel, (1.0, 0.0), Element::F32, border)?;
    let (divisors, offsets) = (divisor.settings(cx, &input, "divisor")?, offset.settings(cx, &input, "offset")?);
    Ok(cx.map_by_channel(&sums, element, |e, c, sum| e.read(sum) / divisors[c] + offsets[c]))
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
        Err(Problem::wrong("the number of weights", taps.len(), format_args!("at most {MOST_TAPS}")))?;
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
];
const CASES: &[Case] = &[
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
