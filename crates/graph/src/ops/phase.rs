use std::f32::consts::{FRAC_PI_2, PI, TAU};

use super::prelude::*;

operator! {
    /// The angle of the vector `(x, y)`, as F32 from 0 to a full turn. A vector of zeros gives 0.
    ///
    /// It is a fixed polynomial, within 1e-6 radians of the true angle.
    Phase in Arithmetic {
        /// The first component, such as a gradient along x.
        x: Image,
        /// The second, of the same type and shape.
        y: Image,
    } with {
        /// Gives degrees, and not radians.
        degrees: bool = "false",
    }
}

/// `atan(t) / t` in powers of `t^2` on 0..1, highest first (Abramowitz and Stegun, 4.4.49).
const ARCTANGENT: [f64; 9] = [
    0.0028662257,
    -0.0161657367,
    0.0429096138,
    -0.0752896400,
    0.1065626393,
    -0.1420889944,
    0.1999355085,
    -0.3333314528,
    1.0,
];

fn lower(Fields { x, y, degrees }: Fields, cx: &mut Context) -> Lower {
    Ok(cx.zip_by_channel([&x, &y], ["x", "y"], Element::F32, |e, _, x, y| {
        let (x, y) = (x.to_float(), y.to_float());
        let steep = y.abs().greater(x.abs());
        let (short, long) = (steep.select(x.abs(), y.abs()), steep.select(y.abs(), x.abs()));
        let slope = short / long.equal(0.0).select(1.0, long);
        let terms = ARCTANGENT.map(|term| e.constant(term as f32));
        let angle = terms[1..].iter().fold(terms[0], |sum, &term| sum.fma(slope * slope, term)) * slope;
        let mirrors = [(steep, FRAC_PI_2), (x.less(0.0), PI), (y.less(0.0), TAU)];
        let angle = (mirrors.into_iter())
            .fold(angle, |angle, (mirrored, about)| mirrored.select(e.constant(about) - angle, angle));
        if degrees { angle * 1.0_f32.to_degrees() } else { angle }
    })?)
}

const SAMPLES: &[&str] = &[r#"Phase(x: "a", y: "b")"#];
const CASES: &[Case] = &[Case::new(
    "the_compass",
    r#"Phase(x: "a", y: "b", degrees: true)"#,
    &["I16: 0 5 5 0 -5 -5 0 4", "I16: 0 0 5 5 5 0 -5 -3"],
    "F32: 0 0 45 90 135 180 270 323.1301",
)
.within(1e-4)];
