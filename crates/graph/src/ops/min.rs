use super::prelude::*;

operator! {
    /// The lesser of two pixels: `a` where `a < b`, and else `b`, so also where either is NaN.
    Min in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p.min(q))?)
}

const NODE: &str = r#"Min(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("signed", NODE, &["I16: -3 8", "I16: 2 5"], "I16: -3 5"),
    Case::new("nan_gives_b", NODE, &["F32: NaN 1", "F32: 2 NaN"], "F32: 2 NaN"),
];
