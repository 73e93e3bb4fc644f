use super::prelude::*;

operator! {
    /// The distance between two images of one type and shape.
    ///
    /// Integers give the exact distance, in the unsigned type of their width. Floats keep their type.
    AbsDiff in Arithmetic {
        /// One image.
        a: Image,
        /// The other.
        b: Image,
    }
}

fn lower(Fields { a, b }: Fields, cx: &mut Context) -> Lower {
    let element = match a.element {
        Element::I8 => Element::U8,
        Element::I16 => Element::U16,
        Element::I32 => Element::U32,
        Element::I64 => Element::U64,
        other => other,
    };
    Ok(cx.zip([&a, &b], element, |_, a, b| a.abs_diff(b))?)
}

const NODE: &str = r#"AbsDiff(a: "a", b: "b")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("either_order", NODE, &["U8: 3 250 7", "U8: 10 0 7"], "U8: 7 250 0"),
    Case::new("i8_spans_u8", NODE, &["I8: -128 5", "I8: 127 -5"], "U8: 255 10"),
    Case::new("i16_spans_u16", NODE, &["I16: -32768", "I16: 32767"], "U16: 65535"),
    Case::new("i32_spans_u32", NODE, &["I32: 2147483647", "I32: -2147483648"], "U32: 4294967295"),
    Case::new(
        "i64_spans_u64",
        NODE,
        &["I64: -9223372036854775808", "I64: 9223372036854775807"],
        "U64: 18446744073709551615",
    ),
    Case::new("u64_is_exact", NODE, &["U64: 1", "U64: 18446744073709551615"], "U64: 18446744073709551614"),
    Case::new("f16_overflows", NODE, &["F16: 1.5 -60000", "F16: 4 60000"], "F16: 2.5 inf"),
    Case::new("f32_keeps_nan", NODE, &["F32: -1,inf", "F32: 0.5,inf"], "F32: 1.5,NaN"),
];
