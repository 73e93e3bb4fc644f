use pixgraph_ir::Extent;

use super::prelude::*;
use crate::stages::linear::Separable;

operator! {
    /// Blurs by `1 4 6 4 1` and keeps every second pixel, as OpenCV's `pyrDown` does. Halves round up.
    PyrDown in Geometry {
        /// The image.
        input: Image,
    } with {
        /// What lies outside.
        border: Border = "Reflect101",
    }
}

fn lower(Fields { input, border }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    let extent = Extent::new(input.extent.width.div_ceil(2), input.extent.height.div_ceil(2));
    let (weights, element) = (&[1, 4, 6, 4, 1], input.element);
    let planes = input.planes.iter().map(|&plane| {
        let sum = Separable { x: weights, y: weights, step: 2 }.apply(cx, plane, border.of(element));
        cx.stage_as(extent, element, |e| {
            if element.is_float() { sum.value(e) * (1.0 / 256.0) } else { (sum.value(e) + 128) >> 8 }
        })
    });
    Ok(Image { planes: planes.collect(), extent, element })
}

const SAMPLES: &[&str] = &[r#"PyrDown(input: "a")"#, r#"PyrDown(input: "a", border: Constant(50))"#];
const CASES: &[Case] = &[Case::new("an_impulse", SAMPLES[0], &["U8: 0 0 160 0 0"], "U8: 20 60 20")];
