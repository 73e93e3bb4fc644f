use std::collections::BTreeMap;

use pixgraph_ir::{self as ir, Axis, PlaneId, UniformId};

use super::prelude::*;
use crate::{
    emit::read_value,
    formula::{Formula, Leaf},
};

operator! {
    /// A formula of your own, computed in F32 at each pixel. It fuses like any other node.
    ///
    /// `a` is the pixel of the input of that name, and `a[dx, dy]` the one at an offset. `x` and `y` are
    /// the pixel's column and row, `width` and `height` are the image's, and `$name` is a parameter. An input of
    /// one of those names keeps it. Named steps may come first: `d = a - b; d * d`.
    ///
    /// From the loosest to the tightest, the operators are `||`, `&&`, `< <= > >= == !=`, `+ -`, `* / %` and the
    /// prefixes `- !`. A comparison gives 1 or 0, and any number but 0 is true. `%` has the sign of its divisor, as
    /// NumPy's has, and equals that while the quotient is under 2^24.
    ///
    /// Those round once, and so do `min`, `max`, `abs`, `sqrt`, `floor`, `round` (half to even), `int` (towards zero, within 32 bits),
    /// `clamp(value, low, high)` and `select(condition, yes, no)`. The other functions are fixed formulas, with the
    /// same result on every device. The relative error of `exp`, `log`, `log2`, `tanh` and `atan2(y, x)` is under
    /// 3e-7, and that of `pow(a, b)` under `3e-7 + 1e-7 |b|`. `sin` and `cos` are within 2e-7 up to 10^6 radians.
    Expr in Arithmetic {
        /// The images, of one size and any types. One with a single channel serves every channel, and one of 1x1
        /// every pixel.
        inputs: NamedImages,
        /// Such as `"abs(a[1,0] - a[-1,0]) * $gain"`.
        formula: Formula,
    } with {
        /// The type of the result, to which it is rounded and saturated.
        dtype: Element = "F32",
        /// What an offset sees outside the image.
        border: Border = "Replicate",
    }
}

/// Where a leaf of the formula comes from.
enum Source {
    Param(UniformId),
    Position(Axis),
    Pixel(Vec<PlaneId>, [i32; 2], ir::Border),
    Value(Vec<PlaneId>),
}

fn lower(Fields { inputs, formula, dtype, border }: Fields, cx: &mut Context) -> Lower {
    let (first_name, first) = inputs.iter().find(|(_, image)| !image.is_value()).unwrap_or(&inputs[0]);
    let channels = inputs.iter().map(|(_, image)| image.planes.len()).max().unwrap_or(1);
    let by_name: BTreeMap<&str, &Image> = inputs.iter().map(|(name, image)| (&**name, image)).collect();
    let mut sources = Vec::new();
    for leaf in &formula.leaves {
        sources.push(match leaf {
            Leaf::Param(value) => Source::Param(cx.float(*value)),
            Leaf::Name { name, offset, start } => match (by_name.get(&**name), &**name, *offset) {
                (Some(image), ..) if image.is_value() && !first.is_value() => {
                    Source::Value(image.repeated_for(channels, name)?)
                }
                (Some(image), _, offset) => {
                    let offset = offset.unwrap_or([0, 0]);
                    let border = if offset == [0, 0] { ir::Border::Inside } else { border.of(image.element) };
                    Source::Pixel(image.repeated_for(channels, name)?, offset, border)
                }
                (None, "x", None) => Source::Position(Axis::X),
                (None, "y", None) => Source::Position(Axis::Y),
                (None, "width", None) => Source::Param(cx.float(first.extent.width as f64)),
                (None, "height", None) => Source::Param(cx.float(first.extent.height as f64)),
                _ => Err(formula.mistake(*start, Problem::unknown("input", name, by_name.keys().copied())))?,
            },
        });
    }
    for (name, image) in inputs.iter().filter(|(_, image)| !image.is_value()) {
        first.require_size_of(image, [first_name, name])?;
    }
    let planes = (0..channels).map(|channel| {
        cx.stage_as(first.extent, dtype, |e| {
            formula.value(e, |leaf| match &sources[leaf] {
                Source::Param(uniform) => e.uniform(*uniform),
                Source::Position(axis) => e.position(*axis),
                Source::Pixel(planes, [dx, dy], border) => e.read_near(planes[channel], *dx, *dy, *border),
                Source::Value(planes) => read_value(e, planes[channel]),
            })
        })
    });
    Ok(Image { planes: planes.collect(), extent: first.extent, element: dtype })
}

const SAMPLES: &[&str] = &[
    r#"Expr(inputs: {"p": "a"}, formula: "abs(p[1,0] - p[-1,0]) * 1.5", dtype: U8)"#,
    r#"Expr(inputs: {"p": "a", "q": "b"}, formula: "select(p > q && x != 2, sqrt(p), q / 3 - y)")"#,
    r#"Expr(inputs: {"p": "a"}, formula: "clamp(floor(p[2,-3] * 0.7), 5, 90) + !p", border: Wrap, dtype: I16)"#,
    r#"Expr(inputs: {"p": "a"}, formula: "min(p[0,1], -p, 40) + (p >= 7)", border: Undefined, dtype: F16)"#,
    r#"Expr(inputs: {"p": "a", "q": "b"}, formula: "u = p / 255; pow(u, 2.2) + exp(-u) * log(q) - log2(p)")"#,
    r#"Expr(inputs: {"p": "a", "q": "b"}, formula: "sin(p) * cos(x / width) + atan2(p, q - 9) + tanh(q / 90)")"#,
    r#"Expr(inputs: {"p": "a"}, formula: "round(p / 2) % -7.5 + height + 9 * log2(p + 1)", dtype: I64)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "steps_and_sides",
        r#"Expr(inputs: {"p": "a", "height": "a"}, formula: "d = p - width; d = d * d; d + height")"#,
        &["U8: 1 5"],
        "F32: 2 14",
    ),
    Case::new(
        "a_value_serves_every_pixel",
        r#"Expr(inputs: {"m": "a", "p": "b"}, formula: "p % m + round(p / 2) * 10")"#,
        &["F32: 3", "I8: -1 5 7"],
        "F32: 2 22 41",
    ),
    Case::new(
        "precedence",
        r#"Expr(inputs: {"p": "a"}, formula: "1 + 2 * -p - 8 / 2 / 2 + (p > 1 + 1 || !p)")"#,
        &["U8: 0 2 3"],
        "F32: 0 -5 -6",
    ),
    Case::new(
        "offsets_see_the_border",
        r#"Expr(inputs: {"p": "a"}, formula: "p[1,0] - p[-1, 0]", dtype: I8)"#,
        &["U8: 10 30 250"],
        "I8: 20 127 127",
    ),
    Case::new(
        "positions",
        r#"Expr(inputs: {"p": "a"}, formula: "x + 10 * y", dtype: U8)"#,
        &["U8: 0 0; 0 0"],
        "U8: 0 1; 10 11",
    ),
    Case::new(
        "one_channel_serves_all",
        r#"Expr(inputs: {"m": "a", "p": "b"}, formula: "select(m, max(p, 2, m), clamp(p, 0, 1.5))")"#,
        &["U8: 0 3", "F32: 1,2 1,9"],
        "F32: 1,1.5 3,9",
    ),
];
