use pixgraph_ir::{Emit, Value};

use super::prelude::*;
use crate::field::Positive;

operator! {
    /// A blur that keeps edges, as OpenCV's `bilateralFilter`. A neighbour counts the less, the more its colour differs.
    ///
    /// The window is a disc. The difference of two colours is the sum of those of their channels.
    Bilateral in Filters {
        /// The image, with up to 4 channels.
        input: Image,
        /// The width of the disc, up to 21.
        size: Window,
        /// The standard deviation of the weights, in the image's own values.
        sigma_color: Positive,
        /// The same in pixels.
        sigma_space: Positive,
    } with {
        /// What lies outside.
        border: Border = "Reflect101",
    }
}

/// The code grows with the window's area.
const MOST_SIZE: usize = 21;

fn lower(Fields { input, size, sigma_color, sigma_space, border }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    if size > MOST_SIZE {
        Err(Problem::wrong(
            "`size`",
            size,
            format_args!("at most {MOST_SIZE}; `Scale` the image down, or filter it twice"),
        ))?;
    }
    input.require_few_channels()?;
    let rate = |sigma: f64| -0.5 * std::f64::consts::LOG2_E / (sigma * sigma).max(1e-30);
    let (radius, border, by_color) = (size as i32 / 2, border.of(input.element), cx.float(rate(sigma_color)));
    let by_space = Vec::from_iter((0..=radius * radius).map(|square| cx.float(f64::from(square) * rate(sigma_space))));
    let offsets =
        (-radius..=radius).flat_map(|dy| (-radius..=radius).map(move |dx| (dx, dy, (dx * dx + dy * dy) as usize)));
    let offsets = Vec::from_iter(offsets.filter(|&(.., square)| (1..by_space.len()).contains(&square)));
    Ok(cx.map(&input, input.element, |e, plane| {
        let (mut sum, mut total) = (e.constant(0.0), e.constant(1.0));
        for &(dx, dy, square) in &offsets {
            let change = |plane| e.read_near(plane, dx, dy, border).to_float() - e.read(plane).to_float();
            let apart = match input.planes[..] {
                [only] => change(only),
                _ => input
                    .planes
                    .iter()
                    .map(|&plane| change(plane).abs())
                    .reduce(|a, b| a + b)
                    .expect("there are channels"),
            };
            let weight = power_of_two(e, (apart * apart).fma(by_color, by_space[square]));
            (sum, total) = (weight.fma(change(plane), sum), total + weight);
        }
        e.read(plane).to_float() + sum / total
    }))
}

/// For a power of at most 0, to within 1 part in 10,000. It is never under 2^-60.
fn power_of_two<'e>(e: &'e Emit, power: Value<'e>) -> Value<'e> {
    let power = power.max(-60.0);
    // The sum holds the power, rounded, in its low bits, so a shift makes that a float's exponent.
    let rounded = power + 12_583_039.0;
    let rest = power - (rounded - 12_583_039.0);
    let near = rest.fma(rest.fma(rest.fma(0.05517, e.constant(0.24261)), 0.69326), 0.99993);
    near * ((rounded.bits() & 255) << 23).float_of_bits()
}

const SAMPLES: &[&str] = &[r#"Bilateral(input: "a", size: 3, sigma_color: 40, sigma_space: 2)"#];
const CASES: &[Case] = &[
    Case::new("an_edge_stays", SAMPLES[0], &["U8: 0 0 250 250"], "U8: 0 0 250 250"),
    // Two neighbours have the weight exp(-1/8), and two exp(-1/8 - 1/2).
    Case::new("a_small_bump_is_smoothed", SAMPLES[0], &["F32: 0 40 0"], "F32: 11.164 28.836 11.164").within(0.002),
];
