use super::prelude::*;

operator! {
    /// The bits that are set in either of two integer images.
    Or in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    a.require_element(Image::INTEGERS)?;
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p | q)?)
}

const NODE: &str = r#"Or(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[Case::new("bits", NODE, &["U8: 12 0", "U8: 10 255"], "U8: 14 255")];
