use super::prelude::*;
use crate::stages::{drawn, enhance, pillow_hue};

operator! {
    /// Changes brightness, contrast, saturation and hue by random amounts and in a random order, with the bytes that torchvision
    /// gives for a Pillow image.
    ///
    /// A range is `[low, high]`. One number `n` stands for `[1 - n, 1 + n]`, and for the hue `[-n, n]`. What is left out is not changed.
    ColorJitter in Random {
        /// Grey or RGB, in U8.
        input: Image,
    } with {
        /// The range of the factor. 0 is black.
        brightness: Floats,
        /// Likewise. 0 is the mean grey.
        contrast: Floats,
        /// Likewise. 0 is grey.
        saturation: Floats,
        /// The range of the turn, as a share of the circle, from -0.5 to 0.5.
        hue: Floats,
        /// With 0, the item skips this node.
        when: When,
    }
}

type Change = fn(&mut Context, &Image, f64) -> Result<Image, Problem>;

fn lower(Fields { input, brightness, contrast, saturation, hue, when }: Fields, cx: &mut Context) -> Lower {
    let changes: [(_, _, Change); 4] = [
        ("brightness", brightness, enhance::brightness),
        ("contrast", contrast, enhance::contrast),
        ("saturation", saturation, enhance::saturation),
        ("hue", hue, pillow_hue::turned),
    ];
    let mut steps = Vec::new();
    for (number, (name, given, change)) in changes.into_iter().enumerate() {
        let (neutral, allowed) = if name == "hue" { (0.0, -0.5..=0.5) } else { (1.0, 0.0..=f64::MAX) };
        let ends = given.map(|given| drawn::ends(name, &given, Some(neutral), allowed)).transpose()?;
        steps.extend(ends.filter(|&ends| ends != [neutral; 2]).map(|ends| (number, name, ends, change)));
    }
    enhance::require_photo(&input)?;
    optional::step(cx, when, &input, |cx| {
        let mut generator = cx.generator();
        generator.shuffle(&mut steps);
        cx.note_draw("order", Vec::from_iter(steps.iter().map(|&(number, ..)| number)));
        steps.iter().try_fold(input.clone(), |image, &(_, name, ends, change)| {
            let amount = generator.uniform(ends);
            cx.note_draw(name, amount);
            let changed = change(cx, &image, amount)?;
            if steps.len() > 1 {
                [&image, &changed].into_iter().for_each(|it| optional::mark_seam(cx, it));
            }
            Ok(changed)
        })
    })
}

const SAMPLES: &[&str] = &[r#"ColorJitter(input: "a", brightness: 0.4, contrast: 0.4, saturation: 0.4, hue: 0.2)"#];
const CASES: &[Case] = &[
    Case::new(
        "brightness_rounds_down",
        r#"ColorJitter(input: "a", brightness: [1.5, 1.5])"#,
        &["U8: 1 3 200"],
        "U8: 1 4 255",
    ),
    Case::new(
        "contrast_goes_from_the_mean",
        r#"ColorJitter(input: "a", contrast: [2, 2])"#,
        &["U8: 10 20 31"],
        "U8: 0 20 42",
    ),
    Case::new(
        "no_saturation_is_grey",
        r#"ColorJitter(input: "a", saturation: [0, 0])"#,
        &["U8: 255,0,0"],
        "U8: 76,76,76",
    ),
    Case::new(
        "a_third_turns_red_to_green",
        r#"ColorJitter(input: "a", hue: [0.334, 0.334])"#,
        &["U8: 255,0,0 9,9,9"],
        "U8: 0,255,0 9,9,9",
    ),
];
