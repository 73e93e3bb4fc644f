use pixgraph_ir::Range;

use super::prelude::*;

operator! {
    /// Turns every bit of an integer image. On U8 that is `255 - input`.
    Not in Arithmetic {
        /// The image.
        input: Image,
    } with {
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, when }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::INTEGERS)?;
    let ones = if input.element.is_signed() { -1 } else { Range::of(input.element).max };
    optional::step(cx, when, &input, |cx| Ok(cx.map(&input, input.element, |e, plane| e.read(plane) ^ ones)))
}

const NODE: &str = r#"Not(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("unsigned", NODE, &["U8: 0 55"], "U8: 255 200"),
    Case::new("signed", NODE, &["I16: 0 -32768"], "I16: -1 32767"),
];
