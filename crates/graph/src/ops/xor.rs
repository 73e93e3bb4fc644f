use super::prelude::*;

operator! {
    /// The bits that differ between two integer images.
    Xor in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    a.require_element(Image::INTEGERS)?;
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p ^ q)?)
}

const NODE: &str = r#"Xor(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[Case::new("bits", NODE, &["I16: 12 -1", "I16: 10 1"], "I16: 6 -2")];
