use super::prelude::*;

operator! {
    /// The bits that are set in both of two integer images.
    And in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    a.require_element(Image::INTEGERS)?;
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p & q)?)
}

const NODE: &str = r#"And(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[Case::new("bits", NODE, &["I8: 12 -1", "I8: 10 -128"], "I8: 8 -128")];
