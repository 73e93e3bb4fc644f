use super::prelude::*;

operator! {
    /// `a + b`. Integers saturate.
    Add in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p.add_saturated(q, a.element))?)
}

const NODE: &str = r#"Add(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("saturates", NODE, &["U8: 1 200", "U8: 2 100"], "U8: 3 255"),
    Case::new("saturates_below", NODE, &["I64: -9223372036854775807", "I64: -5"], "I64: -9223372036854775808"),
];
