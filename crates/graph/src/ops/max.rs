use super::prelude::*;

operator! {
    /// The greater of two pixels: `a` where `a > b`, and else `b`, so also where either is NaN.
    Max in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p.max(q))?)
}

const NODE: &str = r#"Max(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("unsigned", NODE, &["U32: 4294967295 1", "U32: 2 5"], "U32: 4294967295 5"),
    Case::new("nan_gives_b", NODE, &["F32: NaN 1", "F32: 2 NaN"], "F32: 2 NaN"),
];
