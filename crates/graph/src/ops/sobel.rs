use pixgraph_ir as ir;

use super::{Axis, prelude::*};
use crate::stages::linear;

operator! {
    /// Sobel's derivative. On integers of up to 16 bits it is exact, and then saturated.
    Sobel in Filters {
        /// The image.
        input: Image,
    } with {
        /// The direction of the derivative.
        axis: Axis = "X",
        /// The side of the filter: 3, 5 or 7. 1 is `-1 0 1` with no smoothing.
        size: Window = "3",
        /// The type of the result. If left out, 8 bits give I16, 16 bits give I32, and all else F32.
        dtype: Element,
        /// What lies outside.
        border: Border = "Reflect101",
    }
}

fn lower(Fields { input, axis, size, dtype, border }: Fields, cx: &mut Context) -> Lower {
    if size > 7 {
        Err(Problem::wrong("`size`", size, "1, 3, 5 or 7"))?;
    }
    let element = dtype.unwrap_or(match input.element {
        Element::U8 | Element::I8 => Element::I16,
        Element::U16 | Element::I16 => Element::I32,
        _ => Element::F32,
    });
    let filter = linear::sobel(if axis == Axis::X { ir::Axis::X } else { ir::Axis::Y }, size);
    let planes = input.planes.iter().map(|&plane| {
        let gradient = filter.apply(cx, plane, border.of(input.element));
        cx.stage_as(input.extent, element, |e| gradient.value(e))
    });
    Ok(Image { planes: planes.collect(), extent: input.extent, element })
}

const SAMPLES: &[&str] = &[
    r#"Sobel(input: "a")"#,
    r#"Sobel(input: "a", axis: Y, size: 5, border: Constant(30))"#,
    r#"Sobel(input: "a", size: 7, border: Constant(250))"#,
    r#"Sobel(input: "a", axis: Y, size: 1, dtype: F32, border: Undefined)"#,
];
const CASES: &[Case] = &[
    Case::new("a_ramp", SAMPLES[0], &["U8: 0 10 20 5"], "I16: 0 80 -20 0"),
    Case::new("downwards", r#"Sobel(input: "a", axis: Y, border: Replicate)"#, &["F32: 1; 3"], "F32: 8; 8"),
    Case::new("saturates", r#"Sobel(input: "a", size: 7, border: Replicate)"#, &["U8: 255 0"], "I16: -32768 -32768"),
];
