use pixgraph_ir::{self as ir, Collective, Emit, Extent, PlaneId, Range, Scalar, Value};

use super::prelude::*;
use crate::{
    emit::Setting,
    stages::{linear::gradients, whole},
};

operator! {
    /// Canny's edges of a U8 image, as a mask with the bytes of OpenCV's `Canny`.
    ///
    /// It keeps each chain of ridges of the 3x3 Sobel gradient above `low` that has one above `high`.
    /// In a colour image, each pixel takes the channel that changes most. It does not blur first.
    Canny in Features {
        /// The image.
        input: Image,
        /// A gradient must be above this to continue an edge.
        low: FloatOrValue,
        /// A gradient must be above this to start an edge. If it is under `low`, the two are swapped.
        high: FloatOrValue,
    } with {
        /// Measures a gradient by its length, and not as `|dx| + |dy|`.
        l2: bool = "false",
    }
}

/// tan(22.5°) times 2^16, from OpenCV's 15 bits.
const TANGENT: i32 = 2 * 13573;

fn lower(Fields { input, low, high, l2 }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8])?;
    whole::require_countable(input.extent)?;
    let extent = input.extent;
    let [dx, dy] = steepest_gradient(cx, &input, l2);
    let strength = cx.stage(extent, |e| magnitude(e, [dx, dy], l2));
    let range = Range::new(0, cx.planes[strength].ty.range().map_or(0, |range| range.max));
    let levels = levels(cx, [low, high], l2, range)?;
    let classes = cx.stage_as(extent, Element::U8, |e| {
        let own = e.read(strength);
        let [low, high] = levels.map(|level| e.constant(level));
        let is_ridge = own.greater(rival(e, strength, [dx, dy]).max(low));
        is_ridge.select(own.greater(high).select(2, 1), 0)
    });
    let edges = cx.collective(extent, Element::U8, Collective::Hysteresis(classes));
    Ok(input.with_planes([edges]))
}

/// The lower and the higher level, as whole numbers in the range of the strength. A computed NaN counts as 0.
fn levels(cx: &mut Context, [low, high]: [Amount<f64>; 2], l2: bool, range: Range) -> Result<[Setting; 2], Problem> {
    if let Some((low, high)) = low.known().zip(high.known()) {
        return Ok([low.min(high), low.max(high)].map(|level| {
            let level = if l2 { level.max(0.0).powi(2) } else { level };
            Setting::Uniform(cx.int_uniform(range.clamp(level.floor() as i128), range))
        }));
    }
    let both = [low.setting(cx, "low")?, high.setting(cx, "high")?];
    Ok([false, true].map(|is_high| {
        Setting::Sample(cx.stage(Extent::new(1, 1), |e| {
            let [a, b] = both.map(|level| e.constant(level).max(0.0));
            let level = if is_high { a.max(b) } else { a.min(b) };
            (if l2 { level * level } else { level }).floor().convert(Element::U32).min(range.max)
        }))
    }))
}

fn magnitude(e: &Emit, gradient: [PlaneId; 2], l2: bool) -> Value<'_> {
    let [x, y] = gradient.map(|plane| e.read(plane).abs());
    if l2 { x * x + y * y } else { x + y }
}

/// At each pixel, the gradient of the first channel in which it is largest.
fn steepest_gradient(cx: &mut Context, image: &Image, l2: bool) -> [PlaneId; 2] {
    let mut steepest = gradients(cx, image.planes[0], 3, ir::Border::Replicate);
    for &plane in &image.planes[1..] {
        let next = gradients(cx, plane, 3, ir::Border::Replicate);
        steepest = [0, 1].map(|axis| {
            cx.stage(image.extent, |e| {
                let is_steeper = magnitude(e, next, l2).greater(magnitude(e, steepest, l2));
                is_steeper.select(e.read(next[axis]), e.read(steepest[axis]))
            })
        });
    }
    steepest
}

/// What the strength of a ridge must be above: that of its two neighbours along the gradient.
fn rival(e: &Emit, strength: PlaneId, gradient: [PlaneId; 2]) -> Value<'_> {
    let at = |dx, dy| e.read_near(strength, dx, dy, ir::Border::Constant(Scalar::Int(0)));
    let [dx, dy] = gradient.map(|plane| e.read(plane));
    // Rounding down keeps this in 16 bits, and changes neither test: the product is whole only where
    // `dx` is 0, and there the first test differs only on a flat pixel, which is no ridge.
    let slope = (dx.abs() * TANGENT) >> 16;
    // Along an axis, a ridge may equal the neighbour after it.
    let (across, down) = (at(-1, 0).max(at(1, 0) - 1), at(0, -1).max(at(0, 1) - 1));
    let diagonal = (dx ^ dy).less(0).select(at(1, -1).max(at(-1, 1)), at(-1, -1).max(at(1, 1)));
    let steep = dy.abs().greater(slope + (dx.abs() << 1)).select(down, diagonal);
    dy.abs().greater(slope).select(steep, across)
}

const SAMPLES: &[&str] =
    &[r#"Canny(input: "a", low: 100, high: 700)"#, r#"Canny(input: "a", low: 500.5, high: 60, l2: true)"#];
/// Along its edge, the step shrinks from 60 to 30.
const FADING: &[&str] = &["U8: 0 0 60 60; 0 0 60 60; 0 0 45 45; 0 0 30 30; 0 0 30 30"];
const LEVEL_AS_VALUE: &[&str] = &[FADING[0], "F32: 260.5"];
const CASES: &[Case] = &[
    Case::new(
        "a_level_may_be_a_value",
        r#"Canny(input: "a", low: "b", high: 100)"#,
        LEVEL_AS_VALUE,
        "U8: 0 255 0 0; 0 0 255 0; 0 0 255 255; 0 0 255 0; 0 255 0 0",
    ),
    Case::new("a_step_gives_one_line", r#"Canny(input: "a", low: 10, high: 39)"#, &["U8: 0 0 10 10"], "U8: 0 255 0 0"),
    Case::new(
        "the_level_itself_fails",
        r#"Canny(input: "a", low: 10, high: 40)"#,
        &["U8: 0; 0; 10; 10"],
        "U8: 0; 0; 0; 0",
    ),
    Case::new(
        "a_weak_edge_joins_a_strong_one",
        r#"Canny(input: "a", low: 100, high: 260)"#,
        FADING,
        "U8: 0 255 0 0; 0 0 255 0; 0 0 255 255; 0 0 255 0; 0 255 0 0",
    ),
    Case::new(
        "colour_takes_the_steepest_channel",
        r#"Canny(input: "a", low: 50, high: 50, l2: true)"#,
        &["U8: 0,9,0 0,9,0 10,9,0 10,9,20 10,9,20"],
        "U8: 0 0 255 0 0",
    ),
];
