use super::prelude::*;

operator! {
    /// `a * b`. Integers saturate.
    Mul in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p.mul_saturated(q, a.element))?)
}

const NODE: &str = r#"Mul(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("saturates", NODE, &["I8: 5 -128 100", "I8: -6 -1 -2"], "I8: -30 127 -128"),
    Case::new(
        "saturates_in_64_bits",
        NODE,
        &["U64: 4294967296 3", "U64: 4294967296 5"],
        "U64: 18446744073709551615 15",
    ),
];
