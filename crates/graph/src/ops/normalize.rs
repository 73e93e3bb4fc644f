use super::prelude::*;

operator! {
    /// `(input * scale - mean) / std` in F32, for the input of a network.
    Normalize in Arithmetic {
        /// The image.
        input: Image,
        /// One number for each channel, or one for all.
        mean: Floats,
        /// One number for each channel, or one for all. None may be 0.
        std: Floats,
    } with {
        /// The factor that comes first: 0.00392156862745098 takes U8 to 0..1.
        scale: Float = "1",
    }
}

fn lower(Fields { input, mean, std, scale }: Fields, cx: &mut Context) -> Lower {
    if std.iter().any(|&deviation| deviation as f32 == 0.0) {
        Err(Problem::wrong("`std`", format_args!("{std:?}"), "free of zeros"))?;
    }
    let (mean, std) = (input.per_channel(&mean, "mean")?, input.per_channel(&std, "std")?);
    let scale = cx.float(scale);
    let planes = input.planes.iter().enumerate().map(|(channel, &plane)| {
        let (mean, std) = (cx.float(mean[channel]), cx.float(std[channel]));
        cx.stage(input.extent, |e| (e.read(plane).to_float() * scale - mean) / std)
    });
    Ok(Image { planes: planes.collect(), extent: input.extent, element: Element::F32 })
}

const SAMPLES: &[&str] = &[
    r#"Normalize(input: "a", mean: [0.45], std: [0.225], scale: 0.004)"#,
    r#"Normalize(input: "a", mean: [120, 110, 100], std: [58, 57, 56])"#,
];
const CASES: &[Case] = &[Case::new(
    "each_channel_has_its_own",
    r#"Normalize(input: "a", mean: [1, 3], std: [2, 4], scale: 0.5)"#,
    &["U8: 2,2 10,30"],
    "F32: 0,-0.5 2,3",
)];
