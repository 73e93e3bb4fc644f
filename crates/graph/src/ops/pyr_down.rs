use pixgraph_ir as ir;

use super::prelude::*;
use crate::{
    emit::Transform,
    stages::{alpha::premultiplied_if, linear::halved},
};

operator! {
    /// Blurs by `1 4 6 4 1` and keeps every second pixel, as OpenCV's `pyrDown` does. Halves round up.
    PyrDown in Geometry {
        /// The image.
        input: Image,
    } with {
        /// What lies outside.
        border: Border = "Reflect101",
        /// Weighs colours by alpha, as in `Scale`.
        premultiply: bool = "false",
    }
}

fn lower(Fields { input, border, premultiply }: Fields, cx: &mut Context) -> Lower {
    input.require_element(Image::EXACT_IN_F32)?;
    let halve = |cx: &mut Context, image: &Image, border| Ok(halved(cx, image, border));
    let result = premultiplied_if(premultiply, cx, &input, border.of(input.element), halve)?;
    let transform = Transform::affine([[0.5, 0.0, 0.0], [0.0, 0.5, 0.0]]);
    cx.note_motion(input.extent, result.extent, Way::Warp(transform, ir::Border::Replicate));
    Ok(result)
}

const SAMPLES: &[&str] = &[r#"PyrDown(input: "a")"#, r#"PyrDown(input: "a", border: Constant(50))"#];
const CASES: &[Case] = &[
    Case::new("an_impulse", SAMPLES[0], &["U8: 0 0 160 0 0"], "U8: 20 60 20"),
    Case::new(
        "premultiplied_stays_white",
        r#"PyrDown(input: "a", premultiply: true)"#,
        &["U8: 255,255 0,0"],
        "U8: 255,128",
    ),
];
