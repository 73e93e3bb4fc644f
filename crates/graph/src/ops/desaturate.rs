use super::prelude::*;
use crate::stages::enhance;

operator! {
    /// Makes an image grey and keeps its channels, as torchvision's `RandomGrayscale` does.
    Desaturate in Tone {
        /// Grey or RGB, in U8.
        input: Image,
    } with {
        /// With 0, the item skips this node.
        when: When,
    }
}

fn lower(Fields { input, when }: Fields, cx: &mut Context) -> Lower {
    enhance::require_photo(&input)?;
    optional::step(cx, when, &input, |cx| Ok(input.with_planes(vec![enhance::luma(cx, &input); input.planes.len()])))
}

const SAMPLES: &[&str] = &[r#"Desaturate(input: "a")"#];
const CASES: &[Case] = &[Case::new("primaries", SAMPLES[0], &["U8: 255,0,0 0,255,0"], "U8: 76,76,76 150,150,150")];
