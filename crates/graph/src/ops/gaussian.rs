use pixgraph_ir::{self as ir, PlaneId, Range, Scalar};

use super::prelude::*;
use crate::stages::{alpha::premultiplied_if, linear::Separable};

operator! {
    /// A Gaussian blur. On U8 it gives the bytes of OpenCV's `GaussianBlur`.
    ///
    /// Other types are summed in F32, along x and then y, and rounded once.
    Gaussian in Filters {
        /// The image.
        input: Image,
    } with {
        /// The sides of the window. If left out, each is about `6 sigma` on U8 and `8 sigma` on other types.
        size: Rectangle,
        /// The standard deviation in pixels. If left out or 0, it is about `0.15 size + 0.35`.
        sigma: Float,
        /// What lies outside.
        border: Border = "Reflect101",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, size, sigma, border, premultiply, when }: Fields, cx: &mut Context) -> Lower {
    let sigma = sigma.filter(|&sigma| sigma != 0.0);
    let span = if input.element == Element::U8 { 6.0 } else { 8.0 };
    let size = match (size, sigma) {
        (_, Some(sigma)) if sigma < 0.0 => Err(Problem::wrong("`sigma`", sigma, "above 0"))?,
        (Some(size), _) => size,
        (None, Some(sigma)) => [(span * sigma + 1.0).round_ties_even() as usize | 1; 2],
        (None, None) => Err(Problem::conflict("`Gaussian` needs `size`, or a `sigma` above 0, or both"))?,
    };
    cx.limits.require_window(size[0])?;
    input.require_element(Image::EXACT_IN_F32)?;
    if size == [1, 1] {
        return Ok(input);
    }
    let blur = match (input.element, sigma) {
        (Element::U8, None) => with_fixed_weights,
        (Element::U8, Some(_)) => with_run_time_weights,
        _ => in_floats,
    };
    optional::step(cx, when, &input, |cx| {
        let weights = along_each(&size, |&side| weights(side, sigma));
        premultiplied_if(premultiply, cx, &input, border.of(input.element), |cx, image, border| {
            Ok(blur(cx, image, &weights, border))
        })
    })
}

/// The weights along x, and those along y.
type Both = [Vec<f64>; 2];

/// What `make` gives for each axis. A square window needs it only once.
fn along_each<T: PartialEq, U: Clone>([x, y]: &[T; 2], mut make: impl FnMut(&T) -> U) -> [U; 2] {
    let first = make(x);
    let second = if x == y { first.clone() } else { make(y) };
    [first, second]
}

/// Weights that sum to 1.
fn weights(size: usize, sigma: Option<f64>) -> Vec<f64> {
    let distances = (0..size).map(|tap| tap.abs_diff(size / 2));
    let opencv: &[f64] = match (sigma, size) {
        (None, 3) => &[2.0, 1.0],
        (None, 5) => &[6.0, 4.0, 1.0],
        (None, 7) => &[72.0, 56.0, 28.0, 8.0],
        (None, 9) => &[60.0, 51.0, 30.0, 13.0, 4.0],
        _ => &[],
    };
    let sigma = sigma.unwrap_or(0.15 * size as f64 + 0.35);
    // Not the system's exponential, whose last bit differs from one machine to the next.
    let bell = |distance: usize| libm::exp(-0.5 * (distance as f64 / sigma) * (distance as f64 / sigma));
    let raw: Vec<f64> = distances.map(|d| opencv.get(d).copied().unwrap_or_else(|| bell(d))).collect();
    let sum: f64 = raw.iter().sum();
    raw.into_iter().map(|weight| weight / sum).collect()
}

/// The weights in units of 1/256, from the outermost to the centre. Each carries its rounding error on.
fn in_256ths(exact: &[f64]) -> Vec<i32> {
    let mut error = 0.0;
    let side = exact[..exact.len() / 2].iter().map(|weight| {
        let wanted = weight * 256.0 + error;
        error = wanted - wanted.round_ties_even();
        wanted.round_ties_even() as i32
    });
    let mut half: Vec<i32> = side.collect();
    half.push(256 - 2 * half.iter().sum::<i32>());
    half
}

/// The weights are uniforms, so that one kernel serves every sigma. They sum to 256, which bounds each sum.
fn with_run_time_weights(cx: &mut Context, input: &Image, exact: &Both, mut border: ir::Border) -> Image {
    let [x, y] = along_each(exact, |exact| {
        let half = in_256ths(exact);
        let half = &half[half.iter().take_while(|&&weight| weight == 0).count()..];
        let taps = (half.iter().zip((0..half.len() as i32).rev())).map(|(&weight, distance)| {
            (distance, cx.int_uniform(weight.into(), Range::new(0, if distance == 0 { 256 } else { 128 })))
        });
        taps.collect::<Vec<_>>()
    });
    let mut image = input.clone();
    for (taps, [dx, dy], most, element) in [(y, [0, 1], 255 << 8, Element::U16), (x, [1, 0], 255 << 16, Element::U8)] {
        image = cx.map(&image, element, |e, plane| {
            let at = |distance: i32| e.read_near(plane, distance * dx, distance * dy, border);
            let terms = taps.iter().map(|&(d, weight)| if d == 0 { at(0) } else { at(-d) + at(d) } * weight);
            let sum = terms.reduce(|sum, term| (sum + term).known_within(Range::new(0, most)));
            let sum = sum.expect("the weights sum to 256");
            if element == Element::U8 { (sum + (1 << 15)) >> 16 } else { sum }
        });
        if let ir::Border::Constant(Scalar::Int(value)) = border {
            border = ir::Border::Constant(Scalar::Int(value << 8));
        }
    }
    image
}

/// The weights follow from the size alone, so they are part of the kernel.
fn with_fixed_weights(cx: &mut Context, input: &Image, exact: &Both, border: ir::Border) -> Image {
    let [(x, x_bits), (y, y_bits)] = along_each(exact, |exact| {
        let half = in_256ths(exact);
        let all = half.iter().chain(half.iter().rev().skip(1));
        // Without their common power of two, the sums of small windows fit 16 bits.
        let common = all.clone().fold(256, |bits, weight| bits | weight).trailing_zeros();
        (all.map(|weight| weight >> common).collect::<Vec<i32>>(), 8 - common)
    });
    let bits = x_bits + y_bits;
    let planes = input.planes.iter().map(|&plane| {
        let sum = Separable { x: &x, y: &y, step: 1 }.apply(cx, plane, border);
        cx.stage_as(input.extent, Element::U8, |e| (sum.value(e) + (1 << bits >> 1)) >> bits)
    });
    input.with_planes(planes.collect::<Vec<_>>())
}

/// A longer sum goes on in further stages, in the same order. The time to build an OpenCL kernel grows
/// with about the square of its length.
const TAPS_IN_A_STAGE: usize = 256;

fn in_floats(cx: &mut Context, input: &Image, exact: &Both, mut border: ir::Border) -> Image {
    let [x, y] = along_each(exact, |exact| {
        let radius = exact.len() as i32 / 2;
        let weights: Vec<_> = exact[radius as usize..].iter().map(|&weight| cx.float(weight)).collect();
        let needed = (-radius..=radius).filter(|offset| exact[(radius + offset) as usize] as f32 != 0.0);
        (weights, needed.collect::<Vec<i32>>())
    });
    let mut image = input.clone();
    for ((weights, needed), [dx, dy], element) in [(x, [1, 0], Element::F32), (y, [0, 1], input.element)] {
        let planes = image.planes.iter().map(|&plane| {
            let parts = needed.chunks(TAPS_IN_A_STAGE);
            let last = parts.len() - 1;
            let sum = parts.enumerate().fold(None, |so_far: Option<PlaneId>, (number, offsets)| {
                Some(cx.stage_as(input.extent, if number == last { element } else { Element::F32 }, |e| {
                    let term = |&d: &i32| {
                        e.read_near(plane, d * dx, d * dy, border).to_float() * weights[d.unsigned_abs() as usize]
                    };
                    let terms = so_far.map(|sum| e.read(sum)).into_iter().chain(offsets.iter().map(term));
                    terms.reduce(|sum, term| sum + term).expect("a part has taps")
                }))
            });
            sum.expect("the centre has a weight")
        });
        image = Image { planes: planes.collect(), extent: input.extent, element };
        if let ir::Border::Constant(value) = border {
            border = ir::Border::Constant(Scalar::Float(value.to_f64() as f32));
        }
    }
    image
}

const SAMPLES: &[&str] = &[
    r#"Gaussian(input: "a", size: 3)"#,
    r#"Gaussian(input: "a", size: 5, border: Constant(200))"#,
    r#"Gaussian(input: "a", size: 7, border: Wrap)"#,
    r#"Gaussian(input: "a", sigma: 1.3, border: Replicate)"#,
    r#"Gaussian(input: "a", size: 5, sigma: 0.3, border: Undefined)"#,
    r#"Gaussian(input: "a", size: 3, border: Undefined, premultiply: true)"#,
    r#"Gaussian(input: "a", size: [7, 1])"#,
    r#"Gaussian(input: "a", size: [3, 5], sigma: 1.1, border: Constant(9))"#,
];
const CASES: &[Case] = &[
    Case::new("an_impulse", SAMPLES[0], &["U8: 0 0 0; 0 160 0; 0 0 0"], "U8: 40 40 40; 40 40 40; 40 40 40"),
    Case::new(
        "five_taps_are_binomial",
        r#"Gaussian(input: "a", size: 5, border: Replicate)"#,
        &["U8: 0 0 160 0 0"],
        "U8: 10 40 60 40 10",
    ),
    // The weights are 1 / (1 + 2 exp(-1/2)), and exp(-1/2) times that.
    Case::new(
        "floats_follow_the_bell",
        r#"Gaussian(input: "a", size: 3, sigma: 1, border: Replicate)"#,
        &["F32: 0 1 0"],
        "F32: 0.27406862 0.45186276 0.27406862",
    )
    .within(1e-7),
    Case::new(
        "premultiplied_stays_white",
        r#"Gaussian(input: "a", size: 3, border: Replicate, premultiply: true)"#,
        &["U8: 255,255 0,0"],
        "U8: 255,191 255,64",
    ),
];
