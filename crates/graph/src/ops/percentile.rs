use pixgraph_ir::{Collective, Emit, Extent, PlaneId, Range, Value};

use super::prelude::*;
use crate::{
    emit::read_value,
    stages::whole::{self, key_of, sample_of},
};

operator! {
    /// For each channel, the sample that so many percent of the others lie below, as an F32 value.
    ///
    /// It is NumPy's `percentile` with `method="lower"`, so one NaN makes it NaN. It takes the types of up to
    /// 32 bits.
    Percentile in Statistics {
        /// The image.
        input: Image,
        /// From 0, for the least sample, to 100. A value is clamped to that, with 0 for NaN, and its rank is computed in F32.
        percent: FloatOrValue,
    }
}

fn lower(Fields { input, percent }: Fields, cx: &mut Context) -> Lower {
    if let Some(percent) = percent.known().filter(|percent| !(0.0..=100.0).contains(percent)) {
        Err(Problem::wrong("`percent`", percent, "from 0 to 100"))?;
    }
    let input = whole::listable(cx, &input)?;
    let last = input.extent.area() - 1;
    let most = last as f64 * (percent.known().unwrap_or(100.0) / 100.0);
    let most = cx.int_uniform(most as i128, Range::of(Element::U32));
    let computed = percent.known().is_none().then(|| percent.setting(cx, "percent")).transpose()?;
    let start = cx.stage_as(Extent::new(2, 1), Element::U32, |e| match computed {
        Some(percent) => (e.uniform(most).to_float() * percent / 100.0).floor().convert(Element::U32).min(most),
        None => e.uniform(most),
    });
    let greatest = input.element.is_float().then(|| whole::measures(cx, &input).port("max", cx));
    let planes = input.planes.iter().enumerate().map(|(channel, &plane)| {
        let digits = digits_at_rank(cx, plane, start);
        cx.stage_as(Extent::new(1, 1), Element::F32, |e| {
            let key = digits.iter().map(|&found| digit(e, found)).reduce(|high, low| (high << 16) + low);
            let sample = sample_of(key.expect("a key has a digit"), input.element);
            greatest.as_ref().map_or(sample, |greatest| {
                let greatest = read_value(e, greatest.planes[channel]);
                greatest.equal(greatest).select(sample, f32::NAN)
            })
        })
    });
    Ok(Image { planes: planes.collect(), extent: Extent::new(1, 1), element: Element::F32 })
}

/// The bin, which is the first sample of a [`Collective::Rank`].
fn digit(e: &Emit, found: PlaneId) -> Value<'_> {
    read_value(e, found).min(0xffff)
}

/// A radix selection: one histogram finds the high 16 bits of the key, and another any low ones.
fn digits_at_rank(cx: &mut Context, plane: PlaneId, start: PlaneId) -> Vec<PlaneId> {
    let (extent, element) = (cx.planes[plane].extent, cx.planes[plane].element);
    let search = |cx: &mut Context, digits: PlaneId, wanted: PlaneId| {
        let counts = whole::histogram(cx, digits, 1 << (8 * cx.planes[digits].element.size()));
        cx.collective(Extent::new(2, 1), Element::U32, Collective::Rank([counts, wanted]))
    };
    let high = match element {
        Element::U8 | Element::U16 => plane,
        Element::I8 => cx.stage_as(extent, Element::U8, |e| key_of(e.read(plane), element)),
        Element::I16 => cx.stage_as(extent, Element::U16, |e| key_of(e.read(plane), element)),
        _ => cx.stage_as(extent, Element::U16, |e| key_of(e.read(plane), element) >> 16),
    };
    let first = search(cx, high, start);
    if element.size() < 4 {
        return vec![first];
    }
    // Samples of other bins go to the top, where they change no rank among those of this one.
    let low = cx.stage_as(extent, Element::U16, |e| {
        let key = key_of(e.read(plane), element);
        (key >> 16).equal(digit(e, first)).select(key & 0xffff, 0xffff)
    });
    vec![first, search(cx, low, first)]
}

const MEDIAN: &str = r#"Percentile(input: "a", percent: 50)"#;
const SAMPLES: &[&str] = &[MEDIAN, r#"Percentile(input: "a", percent: 99.5)"#];
const CASES: &[Case] = &[
    Case::new(
        "a_value_says_which",
        r#"Percentile(input: "a", percent: "b")"#,
        &["U8: 50 10 40 20 30", "F32: 74"],
        "F32: 30",
    ),
    Case::new("of_two_in_the_middle_the_lower", MEDIAN, &["U8: 9 1; 200 4"], "F32: 4"),
    Case::new("each_channel_alone", MEDIAN, &["I16: -300,5 2,5 -7,-9"], "F32: -7,5"),
    Case::new("the_greatest", r#"Percentile(input: "a", percent: 100)"#, &["I8: -128 127 3"], "F32: 127"),
    Case::new("low_bits_decide", MEDIAN, &["I32: 70003 -5 70001 70002 900000"], "F32: 70002"),
    Case::new("floats_below_zero", MEDIAN, &["F32: -1.001 inf -1.002 -inf -1.003"], "F32: -1.002"),
    Case::new("nan_spreads", MEDIAN, &["F16: 1 NaN 2"], "F32: NaN"),
];
