use super::prelude::*;
use crate::stages::whole;

operator! {
    /// A list with one item for each channel: `channel`, `min`, `max`, `mean`, `deviation`, `count` and `nonzero`.
    ///
    /// `deviation` is the population's, and `count` is the number of pixels. Sums of integers are exact.
    /// Floats are summed to 31 bits below the largest nearby, and one NaN makes all four measures NaN. It
    /// takes the types of up to 32 bits.
    ///
    /// The ports `mean`, `deviation`, `min` and `max` are values: F32 images of 1x1, with the input's channels.
    Stats in Statistics {
        /// The image.
        input: Image,
    }
    ports ["mean", "deviation", "min", "max"]
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower<Results> {
    let input = whole::listable(cx, &input)?;
    let measures = whole::measures(cx, &input);
    let ports = INFO.ports.iter().map(|&name| (name.to_owned(), Data::Image(measures.port(name, cx))));
    Ok(Results::new(Data::List(measures.list), ports.collect()))
}

const NODE: &str = r#"Stats(input: "a")"#;
const SAMPLES: &[&str] = &[NODE];
const CASES: &[Case] = &[
    Case::new("the_mean_is_a_value", NODE, &["I16: -6,1 2,2"], "F32: -2,1.5").of_output("out.mean"),
    Case::new("the_least_is_a_value", NODE, &["I32: -16777219 7"], "F32: -16777220").of_output("out.min"),
    Case::new("a_value_may_be_denormal", NODE, &["F32: 1e-44 -1e-44"], "F32: 1e-44").of_output("out.deviation"),
    Case::new("a_value_may_be_infinite", NODE, &["F32: 1 -inf"], "F32: -inf").of_output("out.mean"),
    Case::new("the_deviation_is_the_populations", NODE, &["U8: 2 4 4 4; 5 5 7 9"], "list: 0 2 9 5 2 8 8"),
    Case::new("each_channel_alone", NODE, &["I16: -6,0 2,0"], "list: 0 -6 2 -2 4 2 2; 1 0 0 0 0 2 0"),
    Case::new(
        "an_offset_loses_nothing",
        NODE,
        &["F32: -8000001 -8000002"],
        "list: 0 -8000002 -8000001 -8000001.5 0.5 2 2",
    ),
    Case::new(
        "wide_integers_are_exact",
        NODE,
        &["U32: 4294967295 4294967293"],
        "list: 0 4294967293 4294967295 4294967294 1 2 2",
    ),
    Case::new("nan_spreads", NODE, &["F32: 1 NaN -0.0"], "list: 0 NaN NaN NaN NaN 3 2"),
    Case::new("infinity_has_no_deviation", NODE, &["F16: 1 inf"], "list: 0 1 inf inf NaN 2 2"),
    Case::new(
        "blocks_of_rows_combine",
        NODE,
        &["F32: 1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;1;-9;-9;-9;-9"],
        "list: 0 -9 1 -1 4 20 20",
    ),
];
