use pixgraph_ir::{Range, Scalar};

use super::prelude::*;
use crate::emit::read_value;

operator! {
    /// Tests `input > value` at each pixel.
    ///
    /// Integers are compared exactly. Floats are compared in F32, and NaN fails the test. So is a value that
    /// a node computes, unless it and the image are both integers of up to 32 bits.
    Threshold in Arithmetic {
        /// The image.
        input: Image,
        /// The highest value that fails the test.
        value: NumberOrValue,
    } with {
        /// What is written.
        mode: ThresholdMode = "Binary",
    }
}

choice! {
    /// What [`Threshold`] writes.
    ThresholdMode {
        /// A U8 mask: 255 where the test holds, and 0 elsewhere.
        Binary,
        /// A U8 mask: 0 where the test holds, and 255 elsewhere.
        BinaryInverted,
        /// The pixel where the test holds, and 0 elsewhere.
        ToZero,
        /// `value` where the test holds, and the pixel elsewhere.
        Truncate,
    }
}

fn lower(Fields { input, value, mode }: Fields, cx: &mut Context) -> Lower {
    use ThresholdMode::*;
    let value = match value {
        Amount::Known(number) => number,
        Amount::Computed(levels) => return by_value(&input, &levels, mode, cx),
    };
    // The level has the pixels' own type, so that lanes stay narrow. One below that type's lowest
    // value is a variant of its own.
    let (level, always) = if input.element.is_float() {
        (cx.float(value.to_f64()), false)
    } else {
        let range = Range::of(input.element);
        (cx.int_uniform(range.clamp(value.floor()), range), value.floor() < range.min)
    };
    let element = if let Binary | BinaryInverted = mode { Element::U8 } else { input.element };
    Ok(cx.map(&input, element, |e, plane| {
        let pixel = e.read(plane);
        let (yes, no) = match mode {
            Binary => (e.constant(255), e.constant(0)),
            BinaryInverted => (e.constant(0), e.constant(255)),
            ToZero => (pixel, e.constant(Scalar::nearest(0.0, element))),
            Truncate => return e.uniform(level).min(pixel),
        };
        if always { yes } else { pixel.greater(level).select(yes, no) }
    }))
}

fn by_value(input: &Image, levels: &Image, mode: ThresholdMode, cx: &mut Context) -> Lower {
    use ThresholdMode::*;
    let is_exact = [input, levels].iter().all(|it| !it.element.is_float() && it.element.size() <= 4);
    let element = if let Binary | BinaryInverted = mode { Element::U8 } else { input.element };
    let planes = levels.repeated_for(input.planes.len(), "value")?;
    Ok(cx.map_by_channel(input, element, |e, channel, plane| {
        let (pixel, level) = (e.read(plane), read_value(e, planes[channel]));
        let passes = if is_exact { pixel.greater(level) } else { pixel.to_float().greater(level.to_float()) };
        match mode {
            Binary => passes.select(255, 0),
            BinaryInverted => passes.select(0, 255),
            ToZero => passes.select(pixel, Scalar::nearest(0.0, element)),
            Truncate if levels.element.is_float() && !element.is_float() => {
                passes.select(level.floor().convert(element), pixel)
            }
            Truncate => passes.select(level.convert(element), pixel),
        }
    }))
}

const SAMPLES: &[&str] = &[
    r#"Threshold(input: "a", value: 100)"#,
    r#"Threshold(input: "a", value: 30.5, mode: BinaryInverted)"#,
    r#"Threshold(input: "a", value: 25, mode: ToZero)"#,
    r#"Threshold(input: "a", value: -1, mode: ToZero)"#,
    r#"Threshold(input: "a", value: 90.3, mode: Truncate)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "each_channel_has_its_own_mean",
        r#""stats": Stats(input: "a"), "out": Threshold(input: "a", value: "stats.mean", mode: Truncate)"#,
        &["U8: 1,10 4,90"],
        "U8: 1,10 2,50",
    ),
    Case::new(
        "a_whole_value_is_exact",
        r#"Threshold(input: "a", value: "b")"#,
        &["U32: 16777217", "I32: 16777216"],
        "U8: 255",
    ),
    Case::new("the_value_fails", r#"Threshold(input: "a", value: 9)"#, &["U8: 8 9 10"], "U8: 0 0 255"),
    Case::new("all_pass_a_negative", r#"Threshold(input: "a", value: -0.5)"#, &["U8: 0 1"], "U8: 255 255"),
    Case::new("none_pass_a_huge", r#"Threshold(input: "a", value: 1e30)"#, &["U8: 0 255"], "U8: 0 0"),
    Case::new(
        "nan_fails",
        r#"Threshold(input: "a", value: 0.5, mode: BinaryInverted)"#,
        &["F32: 0.5 0.6 NaN"],
        "U8: 255 0 255",
    ),
    Case::new(
        "a_fraction_is_floored",
        r#"Threshold(input: "a", value: -2.5, mode: ToZero)"#,
        &["I16: -3 -2 7"],
        "I16: 0 -2 7",
    ),
    Case::new(
        "large_integers_are_exact",
        r#"Threshold(input: "a", value: 9007199254740993, mode: Truncate)"#,
        &["U64: 9007199254740992 9007199254740995"],
        "U64: 9007199254740992 9007199254740993",
    ),
];
