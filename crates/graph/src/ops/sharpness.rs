use pixgraph_ir::{self as ir};

use super::prelude::*;
use crate::stages::{enhance, interior::Interior};

operator! {
    /// Sharpens or softens, as Pillow's `ImageEnhance.Sharpness` does. The outermost pixels stay as they are.
    Sharpness in Tone {
        /// The image, in U8.
        input: Image,
        /// 0 blurs it, 1 leaves it, and 2 sharpens it.
        factor: Float,
    } with {
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, factor, when }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8])?;
    optional::step(cx, when, &input, |cx| {
        let (factor, border) = (cx.float(factor), ir::Border::Replicate);
        let interior = Interior::new(cx, input.extent, 1);
        let columns = input.planes.iter().map(|&plane| {
            cx.stage(input.extent, |e| {
                e.read_near(plane, 0, -1, border) + e.read(plane) + e.read_near(plane, 0, 1, border)
            })
        });
        let columns = Vec::from_iter(columns);
        Ok(cx.map_by_channel(&input, Element::U8, |e, c, plane| {
            let [left, own, right] = [-1, 0, 1].map(|dx| e.read_near(columns[c], dx, 0, border));
            // The centre weighs 5 and the others 1. The product divides by 13 exactly.
            let smooth = ((left + own + right + e.read(plane) * 4 + 6) * 5042) >> 16;
            let smooth = interior.mask(e).greater(0).select(smooth, e.read(plane));
            enhance::blend(smooth.to_float(), e.read(plane).to_float(), factor)
        }))
    })
}

const SAMPLES: &[&str] = &[r#"Sharpness(input: "a", factor: 1.5)"#];
// The smooth centre is 5/13 of 130.
const CASES: &[Case] =
    &[Case::new("a_spot_grows", SAMPLES[0], &["U8: 0 0 0; 0 130 0; 0 0 0"], "U8: 0 0 0; 0 170 0; 0 0 0")];
