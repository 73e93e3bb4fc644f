//! Operators against their plain definitions, on the types and windows that peers do not cover.

use pixgraph_ir::{Border, Element, Scalar, Shape};

use crate::interpret::{noise, numbers, picture, run_node};

const SHAPE: Shape = Shape::new(13, 6, 1);
const BORDERS: [(&str, Border); 5] = [
    ("Constant(3)", Border::Constant(Scalar::Int(3))),
    ("Replicate", Border::Replicate),
    ("Reflect", Border::Reflect),
    ("Reflect101", Border::Reflect101),
    ("Wrap", Border::Wrap),
];

/// Holds `node(size, border)` to `define`, which gets each window in raster order.
fn windows_give(
    node: &str,
    element: Element,
    sizes: &[i64],
    value: fn(usize) -> f64,
    define: impl Fn(Vec<f64>) -> f64,
) {
    let input = || picture(element, SHAPE, value);
    let samples = numbers(&input());
    for (&size, (name, border)) in sizes
        .iter()
        .flat_map(|size| BORDERS.map(|border| (size, border)))
    {
        let at = |x, y| match (border.resolve(x, 13), border.resolve(y, 6)) {
            (Some(x), Some(y)) => samples[y * 13 + x],
            _ => 3.0,
        };
        let window = |n: i64| {
            let tap = |k: i64| at(n % 13 + k % size - size / 2, n / 13 + k / size - size / 2);
            define((0..size * size).map(tap).collect())
        };
        let node = format!("{node}: {size}, border: {name})");
        assert_eq!(
            run_node(&node, input()),
            (0..78).map(window).collect::<Vec<_>>(),
            "{node} on {element}"
        );
    }
}

fn wide(n: usize) -> f64 {
    (noise(n) * 1e5 - 3e4).round()
}

/// Few values, so that there are ties.
fn narrow(n: usize) -> f64 {
    (noise(n) * 9.0 - 3.0).round()
}

#[test]
fn a_box_is_the_rounded_mean() {
    let mean = |window: Vec<f64>| (window.iter().sum::<f64>() / window.len() as f64).round();
    for element in [Element::U8, Element::I8, Element::U16, Element::I16] {
        windows_give(
            r#"Box(input: "a", size"#,
            element,
            &[1, 3, 5, 7, 9, 11, 13, 15, 17, 41, 131],
            wide,
            mean,
        );
    }
}

#[test]
fn a_median_is_the_middle_value() {
    let middle = |mut window: Vec<f64>| {
        window.sort_by(f64::total_cmp);
        window[window.len() / 2]
    };
    windows_give(
        r#"Median(input: "a", size"#,
        Element::I32,
        &[1, 3, 5, 7, 9, 15],
        wide,
        middle,
    );
    let bytes = |n| 300.0 * noise(n);
    windows_give(
        r#"Median(input: "a", size"#,
        Element::U8,
        &[17],
        bytes,
        middle,
    );
    windows_give(
        r#"Median(input: "a", size"#,
        Element::F16,
        &[3, 5],
        narrow,
        middle,
    );
}

#[test]
fn erosion_and_dilation_are_the_extremes() {
    for (node, pick) in [
        ("Erode", f64::min as fn(f64, f64) -> f64),
        ("Dilate", f64::max),
    ] {
        let (node, extreme) = (format!(r#"{node}(input: "a", size"#), |w: Vec<f64>| {
            w.into_iter().reduce(pick).unwrap()
        });
        for element in [Element::I64, Element::F32] {
            windows_give(&node, element, &[1, 3, 9, 11, 17], wide, extreme);
        }
    }
}

#[test]
fn peaks_follow_their_rule_for_ties() {
    for (ties, strict) in [
        ("Last", [false, true]),
        ("Drop", [true; 2]),
        ("Keep", [false; 2]),
    ] {
        let peak = |window: Vec<f64>| {
            let (middle, centre) = (window.len() / 2, window[window.len() / 2]);
            let beats = |(k, &other): (usize, &f64)| {
                k == middle
                    || centre > other
                    || (centre == other && !strict[usize::from(k > middle)])
            };
            if window.iter().enumerate().all(beats) {
                centre
            } else {
                0.0
            }
        };
        for element in [Element::U8, Element::I16, Element::F32] {
            let node = format!(r#"Nms(input: "a", ties: {ties}, window"#);
            windows_give(&node, element, &[1, 3, 5, 11, 23], narrow, peak);
        }
    }
}

#[test]
fn bilinear_integers_are_within_one_of_exact_on_a_very_wide_image() {
    let (from, to) = (70_000, 49_999);
    let input = picture(Element::U16, Shape::new(from, 1, 1), |n| 65535.0 * noise(n));
    let samples = numbers(&input);
    for (x, got) in run_node(r#"Scale(input: "a", size: Exact(49999, 1))"#, input)
        .into_iter()
        .enumerate()
    {
        let place = (x as f64 + 0.5) * from as f64 / f64::from(to) - 0.5;
        let (left, right) = (samples[place as usize], samples[place as usize + 1]);
        assert!(
            (got - (left + place.fract() * (right - left))).abs() < 0.52,
            "at {x}"
        );
    }
}

#[test]
fn a_large_upscale_does_not_drift() {
    let ramp = picture(Element::F32, Shape::new(10, 1, 1), |n| n as f64);
    let wide = run_node(
        r#"Scale(input: "a", size: Exact(1920, 1), sampling: TopLeft)"#,
        ramp,
    );
    assert!((0..=1728).all(|x| (wide[x] - x as f64 / 192.0).abs() < 1e-5));
}

#[test]
fn lanczos_has_six_normalised_taps() {
    // Midway between pixels the weights are as 1/25, -2/9 and 1, twice over.
    let [far, middle, near] = [9.0, -50.0, 225.0].map(|weight| weight / 368.0);
    let exact = [
        0.0, 0.0, 0.0, far, 0.0, middle, 0.0, near, 1.0, near, 0.0, middle, 0.0, far, 0.0,
    ];
    // The wider one has so many weights that it is first lowered without them.
    for width in [9, 100_000] {
        let impulse = picture(Element::F32, Shape::new(width, 1, 1), |n| f64::from(n == 4));
        let node = format!(r#"Scale("a", Exact({}, 1), Lanczos3, TopLeft)"#, 2 * width);
        let got = &run_node(&node, impulse)[..exact.len()];
        assert!(
            got.iter()
                .zip(exact)
                .all(|(got, exact)| (got - exact).abs() < 1e-7),
            "{got:?}"
        );
    }
}

#[test]
fn a_phase_is_within_a_millionth_of_the_angle() {
    let input = picture(Element::F32, Shape::new(5000, 1, 2), |n| noise(n) - 0.5);
    let vectors = numbers(&input);
    let nodes = r#""x": Channel(input: "a", index: 0), "y": Channel(input: "a", index: 1),
        "out": Phase(x: "x", y: "y")"#;
    for (got, vector) in run_node(nodes, input).into_iter().zip(vectors.chunks(2)) {
        assert!((got - vector[1].atan2(vector[0]).rem_euclid(std::f64::consts::TAU)).abs() < 1e-6);
    }
}

#[test]
fn a_gaussian_of_other_types_is_summed_in_tap_order() {
    let bell = [-2.0_f64, -1.0, 0.0, 1.0, 2.0].map(|d| (-d * d / (2.0 * 1.5 * 1.5)).exp());
    let weights = bell.map(|weight| (weight / bell.iter().sum::<f64>()) as f32);
    let sum = |values: &[f32]| {
        values
            .iter()
            .zip(weights)
            .fold(0.0, |sum, (value, w)| sum + value * w)
    };
    let rounded = |window: Vec<f64>| {
        let window: Vec<f32> = window.into_iter().map(|value| value as f32).collect();
        f64::from(sum(&window.chunks(5).map(sum).collect::<Vec<_>>()).round_ties_even())
    };
    windows_give(
        r#"Gaussian(input: "a", sigma: 1.5, size"#,
        Element::U16,
        &[5],
        wide,
        rounded,
    );
}
