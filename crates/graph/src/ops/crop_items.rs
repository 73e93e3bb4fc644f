use pixgraph_ir::Axis;

use super::{Interpolation, Size, prelude::*};
use crate::stages::{columns::Columns, crops};

operator! {
    /// A batch with a picture for each box, which may be fractional or lie partly outside. An empty list gives an empty one.
    ///
    /// Column `i` of `W` samples the input at `x + (i + 0.5) width / W - 0.5`, and rows go likewise. So a box with no area
    /// repeats a point or a line, and a place that is NaN lies far to the left or above.
    ///
    /// Later nodes treat the crops as any batch, and may combine each with the images and values of its frame. The crops of
    /// a batch of frames are one batch, in the order of the frames and their items. The port `frame` is an I32 value: the
    /// position of each crop's frame.
    CropItems in Lists {
        /// The image.
        input: Image,
        /// The boxes.
        items: Items,
        /// The size of each crop.
        size: Size,
    } with {
        /// `Nearest`, `Bilinear` or `Bicubic`.
        interpolation: Interpolation = "Bilinear",
        /// What lies outside the input.
        border: Border = "Replicate",
    }
    ports ["frame"]
}

fn lower(Fields { input, items, size, interpolation, border }: Fields, cx: &mut Context) -> Lower<Results> {
    let (to, mut columns) = (size.of(input.extent, cx)?, Columns::of(cx, items));
    let (fields, lengths) =
        (columns.named(["x", "y", "width", "height"])?, Axis::BOTH.map(|axis| columns.number(to.along(axis) as f64)));
    let matrices = columns.finish_unnamed(cx, false, |e| {
        let steps = [0, 1].map(|n| e.uniform(fields[2 + n]) / lengths[n]);
        let (starts, zero) = ([0, 1].map(|n| steps[n].fma(0.5, e.uniform(fields[n]) - 0.5)), e.constant(0.0));
        vec![steps[0], zero, starts[0], zero, steps[1], starts[1]]
    })?;
    Ok(crops::sample_each(cx, &input, (matrices, to), interpolation, border.of(input.element))?)
}

const SAMPLES: &[&str] = &[
    r#"CropItems(input: "a", items: "b", size: Exact(7, 5))"#,
    r#"CropItems(input: "a", items: "b", size: Exact(16, 3), interpolation: Nearest, border: Constant(9))"#,
];
const NODE: &str = r#"CropItems(input: "a", items: "b", size: Exact(2, 1))"#;
const RAMP: &str = "U8: 0 40 80 120; 100 140 180 220";
const CASES: &[Case] = &[
    Case::new(
        "whole_fractional_and_outside",
        NODE,
        &[RAMP, "x y width height: 1 0 2 1; 0.5 0.5 2 1; 0 0 4 1; 3 1 4 9"],
        "U8: 40 80; 70 110; 20 100; 220 220",
    )
    .of_items(4),
    Case::new("no_area_and_nan", NODE, &[RAMP, "x y width height: 2 0.5 0 0; NaN 1 2 1"], "U8: 60 60; 100 100").of_items(2),
    Case::new(
        "a_crop_meets_a_value_of_its_frame",
        r#""all": Stats(input: "a"), "crops": CropItems(input: "a", items: "b", size: Exact(2, 1)), "own": Stats(input: "crops"),
           "out": Expr(inputs: {"p": "crops", "top": "all.max", "low": "own.min"}, formula: "top + p - low")"#,
        &[RAMP, "x y width height: 0 0 2 1; 0 1 4 1"],
        "F32: 220 260; 220 300",
    )
    .of_items(2),
    Case::new("one_frame_is_the_first", NODE, &[RAMP, "x y width height: 0 0 1 1; 0 0 1 1"], "I32: 0; 0").of_output("out.frame").of_items(2),
];
