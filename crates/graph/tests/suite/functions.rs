//! The elementary functions of `Expr`, against those of the standard library in F64.

use pixgraph_ir::{Element, Shape};

use crate::interpret::{graph_of, noise, numbers, picture, run};

const COUNT: usize = 40_000;
const SPECIAL: [f64; 14] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    3.0,
    -3.0,
    0.5,
    -2.5,
    1e-44,
    3e38,
    f64::INFINITY,
    f64::NEG_INFINITY,
    f64::NAN,
];

/// Each pair of arguments as F32, and the formula's result for it.
fn evaluated(formula: &str, count: usize, arguments: impl Fn(usize) -> [f64; 2]) -> Vec<[f64; 3]> {
    let graph = graph_of(
        2,
        &format!(r#"Expr(inputs: {{"a": "a", "b": "b"}}, formula: "{formula}")"#),
    );
    let inputs =
        [0, 1].map(|k| picture(Element::F32, Shape::new(count, 1, 1), |n| arguments(n)[k]));
    let ([a, b], found) = (
        inputs.each_ref().map(numbers),
        numbers(&run(&graph, &inputs).0[0]),
    );
    (0..count).map(|n| [a[n], b[n], found[n]]).collect()
}

/// `leeway` gives the greatest error for the second argument and the right result.
fn assert_near(
    formula: &str,
    exact: fn(f64, f64) -> f64,
    leeway: impl Fn(f64, f64) -> f64,
    arguments: impl Fn(usize) -> [f64; 2],
) {
    for [a, b, found] in evaluated(formula, COUNT, arguments) {
        let wanted = exact(a, b);
        // A denormal has no more digits than its least step.
        let is_near = (found - wanted).abs() <= leeway(b, wanted) + 1.5e-45;
        let is_same = found == f64::from(wanted as f32) || (found.is_nan() && wanted.is_nan());
        assert!(
            is_near || is_same,
            "{formula} of {a:e} and {b:e} is {found:e}, not {wanted:e}"
        );
    }
}

fn between(low: f64, high: f64, n: usize) -> f64 {
    low + (high - low) * noise(n)
}

/// Every pair of special numbers, and then pairs of either sign and of sizes up to `2^most`.
fn of_all_sizes(most: f64) -> impl Fn(usize) -> [f64; 2] {
    move |n| match n / SPECIAL.len() {
        row if row < SPECIAL.len() => [SPECIAL[row], SPECIAL[n % SPECIAL.len()]],
        _ => [0, 1].map(|k| {
            between(-most, most, 4 * n + k)
                .exp2()
                .copysign(noise(4 * n + 2 + k) - 0.2)
        }),
    }
}

fn relative(_: f64, wanted: f64) -> f64 {
    3e-7 * wanted.abs().min(f32::MAX.into())
}

#[test]
fn five_functions_keep_their_relative_error() {
    for most in [1.0, 7.0, 140.0] {
        assert_near("exp(a)", |a, _| a.exp(), relative, of_all_sizes(most));
        assert_near("log(a)", |a, _| a.ln(), relative, of_all_sizes(most));
        assert_near("log2(a)", |a, _| a.log2(), relative, of_all_sizes(most));
        assert_near("tanh(a)", |a, _| a.tanh(), relative, of_all_sizes(most));
        assert_near("atan2(a, b)", f64::atan2, relative, of_all_sizes(most));
    }
}

#[test]
fn the_error_of_a_power_grows_with_its_exponent() {
    let leeway =
        |b: f64, wanted: f64| (3e-7 + 1e-7 * b.abs().min(1e3)) * wanted.abs().min(f32::MAX.into());
    for most in [1.0, 5.0, 140.0] {
        assert_near("pow(a, b)", f64::powf, leeway, of_all_sizes(most));
    }
    assert_near("pow(a, b)", f64::powf, leeway, |n| {
        [between(-9.0, 9.0, n), (n % 41) as f64 - 20.0]
    });
}

#[test]
fn sines_keep_their_absolute_error_to_a_million_radians() {
    for most in [4.0, 1e6] {
        assert_near(
            "sin(a)",
            |a, _| a.sin(),
            |_, _| 2e-7,
            |n| [between(-most, most, n); 2],
        );
        assert_near(
            "cos(a)",
            |a, _| a.cos(),
            |_, _| 2e-7,
            |n| [between(-most, most, n); 2],
        );
    }
    for [a, _, found] in evaluated("sin(a)", COUNT, of_all_sizes(127.0)) {
        assert!(
            if a.is_finite() {
                found.abs() <= 1.0
            } else {
                found.is_nan()
            },
            "sin({a}) is {found}"
        );
    }
}

#[test]
fn rounding_and_remainders_are_exact() {
    assert_near(
        "round(a)",
        |a, _| a.round_ties_even(),
        |_, _| 0.0,
        of_all_sizes(30.0),
    );
    assert_near(
        "round(a)",
        |a, _| a.round_ties_even(),
        |_, _| 0.0,
        |n| [n as f64 / 2.0 - 99.0; 2],
    );
    // As Python defines it.
    let remainder = |a: f64, b: f64| match a % b {
        rest if rest != 0.0 && (rest < 0.0) != (b < 0.0) => rest + b,
        rest => rest,
    };
    let arguments = |n| match of_all_sizes(11.0)(n) {
        [a, b] if a.is_finite() && b != 0.0 && (a / b).abs() > 1.6e7 => [0.0, b],
        both => both,
    };
    assert_near("a % b", remainder, |_, _| 0.0, arguments);
}
