use super::{Interpolation, prelude::*};
use crate::{field::Sides, stages::resample::Resample};

operator! {
    /// An image at ever smaller sizes, each scaled from the one before, as in ORB-SLAM.
    ///
    /// Level `n` has each side of the input over `factor^n`, rounded half to even and at least 1. It is
    /// the port `level0`, `level1` and so on. The corner operators take the whole pyramid.
    Pyramid in Geometry {
        /// The image, which is level 0.
        input: Image,
        /// How many levels there are, up to 64.
        levels: Count,
    } with {
        /// How much smaller each level is. It is above 1.
        factor: Float = "2",
        /// The filter, as in `Scale`.
        interpolation: Interpolation = "Bilinear",
        /// As in `Scale`.
        antialias: bool = "false",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
    ports ["level0", "level1"]
}

fn lower(
    Fields { input, levels: count, factor, interpolation, antialias, premultiply }: Fields,
    cx: &mut Context,
) -> Lower<Results> {
    if count > 64 {
        Err(Problem::wrong("`levels`", count, "at most 64"))?;
    }
    if factor <= 1.0 {
        Err(Problem::wrong("`factor`", factor, "above 1: with 2, each level is half the one before"))?;
    }
    let (full, mut shrink, mut levels) = (input.extent, 1.0, vec![input]);
    for above in 0..count - 1 {
        shrink *= factor;
        let extent = Sides::Factor(1.0 / shrink).of(full, cx)?;
        levels.push(Resample::standard(interpolation, antialias, premultiply).apply(cx, &levels[above], extent)?);
    }
    let port = |(n, level): (usize, &Image)| (format!("level{n}"), Data::Image(level.clone()));
    let ports = levels.iter().enumerate().map(port).collect();
    Ok(Results::new(Data::Pyramid(levels), ports))
}

const SAMPLES: &[&str] = &[r#"Pyramid(input: "a", levels: 3, factor: 1.2)"#];
const CASES: &[Case] = &[
    Case::new(
        "each_level_comes_from_the_one_before",
        r#"Pyramid(input: "a", levels: 3)"#,
        &["U8: 80 0 0 0; 0 0 0 0; 0 0 0 0; 0 0 0 80"],
        "U8: 10",
    )
    .of_output("out.level2"),
    Case::new(
        "premultiplied_stays_white",
        r#"Pyramid(input: "a", levels: 2, premultiply: true)"#,
        &["U8: 255,255 0,0"],
        "U8: 255,128",
    )
    .of_output("out.level1"),
];
