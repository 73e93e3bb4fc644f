use super::prelude::*;
use crate::stages::noise;

operator! {
    /// Adds normal noise to each sample, independently. Integers are rounded to the nearest and saturated.
    Noise in Random {
        /// The image.
        input: Image,
        /// The standard deviation, in the image's own values.
        sigma: Float,
    } with {
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, sigma, when }: Fields, cx: &mut Context) -> Lower {
    if sigma < 0.0 {
        Err(Problem::wrong("`sigma`", sigma, "from 0"))?;
    }
    input.require_element(Image::EXACT_IN_F32)?;
    optional::step(cx, when, &input, |cx| {
        let (mut generator, sigma) = (cx.generator(), cx.float(sigma));
        let noise = Vec::from_iter(input.planes.iter().map(|_| noise::normal(cx, input.extent, &mut generator)));
        Ok(cx
            .map_by_channel(&input, input.element, |e, c, plane| e.read(noise[c]).fma(sigma, e.read(plane).to_float())))
    })
}

const SAMPLES: &[&str] = &[r#"Noise(input: "a", sigma: 12)"#];
const CASES: &[Case] = &[
    Case::new("a_sigma_of_zero_adds_nothing", r#"Noise(input: "a", sigma: 0)"#, &["U8: 0 9 255"], "U8: 0 9 255"),
    Case::new("it_stays_within_five_sigma", r#"Noise(input: "a", sigma: 1)"#, &["F32: 10 20 30"], "F32: 10 20 30")
        .within(5.0),
];
