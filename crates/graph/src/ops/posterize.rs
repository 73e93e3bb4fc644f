use super::prelude::*;

operator! {
    /// Keeps only the high bits of each sample, as Pillow's `posterize` does.
    Posterize in Tone {
        /// The image, in U8.
        input: Image,
        /// How many, from 0 to 8.
        bits: Natural,
    } with {
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, bits, when }: Fields, cx: &mut Context) -> Lower {
    if bits > 8 {
        Err(Problem::wrong("`bits`", bits, "from 0 to 8"))?;
    }
    input.require_element(&[Element::U8])?;
    let kept = cx.sample(f64::from(256 - (256 >> bits)), Element::U8);
    optional::step(cx, when, &input, |cx| Ok(cx.map(&input, Element::U8, |e, plane| e.read(plane) & kept)))
}

const SAMPLES: &[&str] = &[r#"Posterize(input: "a", bits: 2)"#];
const CASES: &[Case] = &[Case::new("two_bits_are_four_levels", SAMPLES[0], &["U8: 63 64 191 255"], "U8: 0 64 128 192")];
