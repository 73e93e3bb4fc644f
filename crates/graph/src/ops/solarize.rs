use super::prelude::*;

operator! {
    /// Turns each bright sample into `255 - sample`, as Pillow's `solarize` does.
    Solarize in Tone {
        /// The image, in U8.
        input: Image,
    } with {
        /// Samples from this on are turned.
        threshold: Float = "128",
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, threshold, when }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8])?;
    let [least, turn] =
        [threshold.ceil(), if threshold > 255.0 { 0.0 } else { 255.0 }].map(|it| cx.sample(it, Element::U8));
    optional::step(cx, when, &input, |cx| {
        Ok(cx.map(&input, Element::U8, |e, plane| {
            e.read(plane).at_least(least).select(e.read(plane) ^ turn, e.read(plane))
        }))
    })
}

const SAMPLES: &[&str] = &[r#"Solarize(input: "a")"#];
const CASES: &[Case] = &[
    Case::new("the_threshold_is_turned", SAMPLES[0], &["U8: 127 128 255"], "U8: 127 127 0"),
    Case::new("no_sample_is_above_255", r#"Solarize(input: "a", threshold: 255.5)"#, &["U8: 255"], "U8: 255"),
];
