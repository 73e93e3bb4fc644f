use pixgraph_ir::{self as ir, Axis, Extent, Index};

use super::prelude::*;
use crate::{emit::Transform, stages::linear::times};

operator! {
    /// Doubles each side, and blurs by `1 4 6 4 1`, as OpenCV's `pyrUp` does. Halves round up.
    PyrUp in Geometry {
        /// The image.
        input: Image,
    }
}

fn lower(Fields { input }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    let (to, is_float) = (cx.extent(2 * input.extent.width, 2 * input.extent.height)?, input.element.is_float());
    let odd = Axis::BOTH.map(|axis| cx.mask(to.along(axis), |at| at % 2 == 1));
    let planes = input.planes.iter().map(|&plane| {
        let wide = cx.stage(Extent::new(to.width, input.extent.height), |e| {
            doubled(
                |offset, border| e.read_at(plane, Index::scaled(1, 2, offset), Index::SAME, border),
                e.along(Axis::X, odd[0]),
            )
        });
        cx.stage_as(to, input.element, |e| {
            let sum = doubled(
                |offset, border| e.read_at(wide, Index::SAME, Index::scaled(1, 2, offset), border),
                e.along(Axis::Y, odd[1]),
            );
            if is_float { sum * (1.0 / 64.0) } else { (sum + 32) >> 6 }
        })
    });
    let planes = planes.collect();
    cx.note_motion(
        input.extent,
        to,
        Way::Warp(Transform::affine([[2.0, 0.0, 0.0], [0.0, 2.0, 0.0]]), ir::Border::Replicate),
    );
    Ok(Image { planes, extent: to, element: input.element })
}

/// Eight times the result along one axis. The doubled image is mirrored, which past the far end repeats the last sample.
fn doubled<'e>(at: impl Fn(i32, ir::Border) -> ir::Value<'e>, is_odd: ir::Value<'e>) -> ir::Value<'e> {
    let (before, own, after) =
        (at(-1, ir::Border::Reflect101), at(0, ir::Border::Inside), at(1, ir::Border::Replicate));
    is_odd.greater(0).select(times(own + after, 4), before + times(own, 6) + after)
}

const SAMPLES: &[&str] = &[r#"PyrUp(input: "a")"#];
const CASES: &[Case] =
    &[Case::new("an_impulse", SAMPLES[0], &["U8: 0 80 0"], "U8: 20 40 60 40 10 0; 20 40 60 40 10 0")];
