use super::prelude::*;

operator! {
    /// `a - b`. Integers saturate, so unsigned ones stop at 0.
    Sub in Arithmetic {
        /// One image.
        a: Image,
        /// Another, of the same type and shape.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip([&a, &b], a.element, |_, p, q| p.sub_saturated(q, a.element))?)
}

const NODE: &str = r#"Sub(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("a_value_serves_every_pixel_and_channel", NODE, &["U8: 5", "U8: 1,2 3,9"], "U8: 4,3 2,0"),
    Case::new("stops_at_zero", NODE, &["U8: 9 2", "U8: 2 9"], "U8: 7 0"),
    Case::new("floats_go_below", NODE, &["F32: 0.5", "F32: 2"], "F32: -1.5"),
];
