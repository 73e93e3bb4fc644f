//! The elementary functions of formulas. Each is a fixed series of F32 steps, so every device gives the same bytes.
//!
//! Each reduces its argument to a short interval, and sums a Taylor series there. The errors that `Expr` states are
//! held by the tests.

use std::f32::consts::{FRAC_2_PI, FRAC_PI_2, FRAC_PI_4, LN_2, LOG2_E, PI};

use pixgraph_ir::{Element, Emit, Range, Value};

/// From here on, every F32 is whole.
const ALL_WHOLE: f32 = (1 << 23) as f32;
/// What the nearest F32 lacks of ln 2.
const LN_2_REST: f32 = (std::f64::consts::LN_2 - LN_2 as f64) as f32;
/// Three floats whose sum is pi / 2 to about 70 bits.
const QUARTER_TURN: [f32; 3] = [FRAC_PI_2, -4.371_139e-8, -1.715_124_5e-15];
/// Past this power of two, every result is 0 or infinite.
const MOST_EXPONENT: i128 = 160;

/// The sum of `term(n) x^n`, for `n` below `count`.
fn series<'e>(e: &'e Emit, x: Value<'e>, count: i32, term: impl Fn(i32) -> f64) -> Value<'e> {
    let last = e.constant(term(count - 1) as f32);
    (0..count - 1)
        .rev()
        .fold(last, |sum, n| sum.fma(x, term(n) as f32))
}

fn factorial(n: i32) -> f64 {
    (1..=n).map(f64::from).product()
}

fn alternating(n: i32) -> f64 {
    if n % 2 == 0 { 1.0 } else { -1.0 }
}

/// `x`, kept between `-most` and `most`. NaN stays NaN, since it is the second operand.
fn within<'e>(e: &'e Emit, most: f32, x: Value<'e>) -> Value<'e> {
    e.constant(most).min(e.constant(-most).max(x))
}

/// It is true of -0 too.
fn has_minus(x: Value<'_>) -> Value<'_> {
    x.bits().at_least(1i64 << 31)
}

/// The nearest whole number, with ties to even, of a number below 2^22 in size.
fn nearest(x: Value<'_>) -> Value<'_> {
    x + 1.5 * ALL_WHOLE - 1.5 * ALL_WHOLE
}

pub fn round(x: Value<'_>) -> Value<'_> {
    let size = x.abs() + ALL_WHOLE - ALL_WHOLE;
    (x.abs().less(ALL_WHOLE)).select(has_minus(x).select(-size, size), x)
}

/// It has the sign of `b`.
pub fn remainder<'e>(a: Value<'e>, b: Value<'e>) -> Value<'e> {
    let (times, is_negative) = ((a / b).floor(), b.less(0.0));
    let rest = times.equal(0.0).select(a, (-times).fma(b, a));
    // The quotient may have been rounded up to a whole number.
    let signed = (rest.less(0.0) ^ is_negative).select(rest + b, rest);
    rest.equal(0.0)
        .select(is_negative.select(-0.0, 0.0), signed)
}

/// `e^rest 2^whole`, where `rest` is at most about `ln 2 / 2` in size.
fn scaled_exponential<'e>(e: &'e Emit, rest: Value<'e>, whole: Value<'e>) -> Value<'e> {
    let whole = whole
        .convert(Element::I32)
        .max(-MOST_EXPONENT)
        .min(MOST_EXPONENT);
    // Two factors reach the denormals and infinity, which one F32 power of two cannot.
    let other_half =
        (whole - (whole >> 1)).known_within(Range::new(-MOST_EXPONENT / 2, MOST_EXPONENT / 2));
    let [first, second] =
        [whole >> 1, other_half].map(|power| ((power + 127) << 23).float_of_bits());
    series(e, rest, 8, |n| 1.0 / factorial(n)) * first * second
}

pub fn exp<'e>(e: &'e Emit, x: Value<'e>) -> Value<'e> {
    let x = within(e, 110.0, x);
    let whole = nearest(x * LOG2_E);
    scaled_exponential(e, whole.fma(-LN_2_REST, whole.fma(-LN_2, x)), whole)
}

/// For a finite `x` that is not 0, `n` and `ln m`, where `|x|` is `m 2^n` and `m` is within a factor of `sqrt 2` of 1.
fn logarithm_in_parts<'e>(e: &'e Emit, x: Value<'e>) -> [Value<'e>; 2] {
    let least = std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
    let is_tiny = x.abs().less(f32::MIN_POSITIVE);
    let normal = is_tiny.select(x * ALL_WHOLE, x);
    let above = (normal.bits() & i32::MAX) - least;
    let power = ((above >> 23) - is_tiny.select(23, 0)).to_float();
    let m = ((above & 0x7f_ffff) + least).float_of_bits();
    let s = (m - 1.0) / (m + 1.0);
    let higher = series(e, s * s, 4, |n| 2.0 / f64::from(2 * n + 3)) * (s * s);
    [power, s.fma(higher, s + s)]
}

/// A logarithm, which is `usual` for a finite `x` above 0.
fn logarithm<'e>(x: Value<'e>, usual: Value<'e>) -> Value<'e> {
    let otherwise = x.equal(0.0).select(f32::NEG_INFINITY, f32::NAN);
    x.greater(0.0)
        .select(x.less(f32::INFINITY).select(usual, x), otherwise)
}

pub fn log<'e>(e: &'e Emit, x: Value<'e>) -> Value<'e> {
    let [power, rest] = logarithm_in_parts(e, x);
    logarithm(x, power.fma(LN_2, power.fma(LN_2_REST, rest)))
}

pub fn log2<'e>(e: &'e Emit, x: Value<'e>) -> Value<'e> {
    let [power, rest] = logarithm_in_parts(e, x);
    logarithm(x, rest.fma(LOG2_E, power))
}

pub fn pow<'e>(e: &'e Emit, a: Value<'e>, b: Value<'e>) -> Value<'e> {
    let ([power, rest], most) = (logarithm_in_parts(e, a), MOST_EXPONENT as f32);
    let exponent = within(e, most, b * logarithm(a.abs(), rest.fma(LOG2_E, power)));
    let whole = nearest(exponent);
    // The large terms cancel before anything is rounded.
    let fraction = b.fma(rest, b.fma(power, -whole) * LN_2);
    let size = scaled_exponential(e, exponent.abs().equal(most).select(0.0, fraction), whole);
    let size = exponent.equal(exponent).select(size, f32::NAN);
    let size = (b.equal(0.0) | (a.abs().equal(1.0) & b.equal(b)) | a.equal(1.0)).select(1.0, size);

    let is_whole = b.floor().equal(b);
    let is_odd = is_whole & !(b * 0.5).floor().equal(b * 0.5);
    let has_no_root = a.less(0.0) & a.greater(f32::NEG_INFINITY) & !is_whole;
    let general = has_no_root.select(f32::NAN, (has_minus(a) & is_odd).select(-size, size));
    b.equal(1.0).select(a, b.equal(2.0).select(a * a, general))
}

/// The sine of `x` plus so many quarter turns.
pub fn sine<'e>(e: &'e Emit, x: Value<'e>, quarters: f32) -> Value<'e> {
    let turns = round(x * FRAC_2_PI);
    let rest = QUARTER_TURN
        .iter()
        .fold(x, |rest, &part| turns.fma(-part, rest));
    // Only a huge angle leaves more, and its result should still be that of some angle.
    let rest = within(e, 1.0, rest);
    let square = rest * rest;
    let higher = series(e, square, 4, |n| -alternating(n) / factorial(2 * n + 3)) * square;
    let cosine = series(e, square, 6, |n| alternating(n) / factorial(2 * n));
    let quadrant = (turns + quarters) * 0.25;
    let quadrant = quadrant - quadrant.floor();
    let value =
        (quadrant.equal(0.25) | quadrant.equal(0.75)).select(cosine, rest.fma(higher, rest));
    quadrant.at_least(0.5).select(-value, value)
}

pub fn atan2<'e>(e: &'e Emit, y: Value<'e>, x: Value<'e>) -> Value<'e> {
    let (up, across) = (y.abs(), x.abs());
    let is_steep = up.greater(across);
    let slope = is_steep.select(across, up) / is_steep.select(up, across);
    let slope = up
        .equal(across)
        .select(up.equal(0.0).select(0.0, 1.0), slope);
    // Past an eighth of a half turn, the angle is measured from the diagonal.
    let is_far = slope.greater(std::f32::consts::SQRT_2 - 1.0);
    let t = is_far.select((slope - 1.0) / (slope + 1.0), slope);
    let higher = series(e, t * t, 8, |n| -alternating(n) / f64::from(2 * n + 3)) * (t * t);
    let angle = t.fma(higher, t) + is_far.select(FRAC_PI_4, 0.0);
    let angle = is_steep.select(-angle + FRAC_PI_2, angle);
    let angle = has_minus(x).select(-angle + PI, angle);
    has_minus(y).select(-angle, angle)
}

pub fn tanh<'e>(e: &'e Emit, x: Value<'e>) -> Value<'e> {
    const TERMS: [f64; 5] = [
        -1.0 / 3.0,
        2.0 / 15.0,
        -17.0 / 315.0,
        62.0 / 2835.0,
        -1382.0 / 155_925.0,
    ];
    let higher = series(e, x * x, 5, |n| TERMS[n as usize]) * (x * x);
    let decay = exp(e, x.abs() * -2.0);
    let size = (-decay + 1.0) / (decay + 1.0);
    (x.abs().less(0.35)).select(x.fma(higher, x), x.less(0.0).select(-size, size))
}
