use super::prelude::*;

operator! {
    /// `(input * scale - mean) / std` in F32, for the input of a network.
    Normalize in Arithmetic {
        /// The image.
        input: Image,
        /// One number for each channel, or one for all.
        mean: FloatsOrValue,
        /// One number for each channel, or one for all. None may be 0; a computed 0 gives infinity or NaN.
        std: FloatsOrValue,
    } with {
        /// The factor that comes first: 0.00392156862745098 takes U8 to 0..1.
        scale: FloatOrValue = "1",
    }
}

fn lower(Fields { input, mean, std, scale }: Fields, cx: &mut Context) -> Lower {
    if let Amount::Known(std) = &std
        && std.iter().any(|&deviation| deviation as f32 == 0.0)
    {
        Err(Problem::wrong("`std`", format_args!("{std:?}"), "free of zeros"))?;
    }
    let (mean, std) = (mean.settings(cx, &input, "mean")?, std.settings(cx, &input, "std")?);
    let scale = scale.settings(cx, &input, "scale")?;
    Ok(cx.map_by_channel(&input, Element::F32, |e, c, plane| (e.read(plane).to_float() * scale[c] - mean[c]) / std[c]))
}

const SAMPLES: &[&str] = &[
    r#"Normalize(input: "a", mean: [0.45], std: [0.225], scale: 0.004)"#,
    r#"Normalize(input: "a", mean: [120, 110, 100], std: [58, 57, 56])"#,
];
const CASES: &[Case] = &[
    Case::new(
        "each_channel_has_its_own",
        r#"Normalize(input: "a", mean: [1, 3], std: [2, 4], scale: 0.5)"#,
        &["U8: 2,2 10,30"],
        "F32: 0,-0.5 2,3",
    ),
    Case::new(
        "by_its_own_statistics",
        r#""stats": Stats(input: "a"), "out": Normalize(input: "a", mean: "stats.mean", std: "stats.deviation")"#,
        &["U8: 2,7 10,7"],
        "F32: -1,NaN 1,NaN",
    ),
];
