use super::prelude::*;

operator! {
    /// Changes the element type: `input * scale + offset`.
    ///
    /// That is one fused multiply-add in F32. An integer result is rounded half to even and saturated,
    /// and NaN gives 0. With no scale or offset, an integer that the new type holds is kept exactly.
    Convert in Arithmetic {
        /// The image.
        input: Image,
        /// The new type.
        dtype: Element,
    } with {
        /// The factor.
        scale: FloatOrValue = "1",
        /// What is added.
        offset: FloatOrValue = "0",
    }
}

fn lower(Fields { input, dtype, scale, offset }: Fields, cx: &mut Context) -> Lower {
    if (scale.known(), offset.known()) != (Some(1.0), Some(0.0)) {
        let (scales, offsets) = (scale.settings(cx, &input, "scale")?, offset.settings(cx, &input, "offset")?);
        // Channels that are treated alike share the work of building a body.
        if scale.known().and(offset.known()).is_some() {
            return Ok(cx.map(&input, dtype, |e, plane| e.read(plane).to_float().fma(scales[0], offsets[0])));
        }
        return Ok(cx.map_by_channel(&input, dtype, |e, c, plane| e.read(plane).to_float().fma(scales[c], offsets[c])));
    }
    Ok(cx.convert(input, dtype))
}

const SAMPLES: &[&str] = &[
    r#"Convert(input: "a", dtype: U8)"#,
    r#"Convert(input: "a", dtype: I8, offset: -100)"#,
    r#"Convert(input: "a", dtype: U16, scale: 201.5)"#,
    r#"Convert(input: "a", dtype: I16, scale: -3, offset: 7)"#,
    r#"Convert(input: "a", dtype: U32)"#,
    r#"Convert(input: "a", dtype: I32, scale: 1e7, offset: -1e9)"#,
    r#"Convert(input: "a", dtype: U64, scale: 1e17)"#,
    r#"Convert(input: "a", dtype: I64)"#,
    r#"Convert(input: "a", dtype: F16, scale: 0.37)"#,
    r#"Convert(input: "a", dtype: F32)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "a_value_scales_each_channel",
        r#"Convert(input: "a", dtype: U8, scale: "b", offset: 1)"#,
        &["U8: 10,10 20,200", "F32: 0.5,2"],
        "U8: 6,21 11,255",
    ),
    Case::new(
        "rounds_half_to_even_and_saturates",
        r#"Convert(input: "a", dtype: U8)"#,
        &["F32: 0.5 1.5 2.5 -3 300 NaN inf"],
        "U8: 0 2 2 0 255 0 255",
    ),
    Case::new(
        "integers_stay_exact",
        r#"Convert(input: "a", dtype: I64)"#,
        &["U64: 9007199254740993 18446744073709551615"],
        "I64: 9007199254740993 9223372036854775807",
    ),
    Case::new(
        "scales_then_offsets",
        r#"Convert(input: "a", dtype: I16, scale: -2, offset: 10)"#,
        &["U8: 0 255"],
        "I16: 10 -500",
    ),
];
