use pixgraph_ir::{self as ir, Extent};

use super::{Interpolation, Size, prelude::*};
use crate::stages::{
    drawn::{self, POSITIVE},
    pillow_warp,
    resample::Resample,
    shift,
};

operator! {
    /// A box of random place, size and shape, scaled to one size. It draws as torchvision does, and has Pillow's bytes.
    ///
    /// If ten draws give no box that fits, it takes the largest central one whose ratio is allowed. The port `box` is a list of
    /// the box that it took.
    RandomResizedCrop in Random {
        /// The image.
        input: Image,
        /// The size of the result.
        size: Size,
    } with {
        /// The least and the greatest share of the input's area.
        scale: Floats = "[0.08, 1]",
        /// The same for the width over the height.
        ratio: Floats = "[0.75, 1.3333]",
        /// Each filter but `Nearest` has `antialias`.
        interpolation: Interpolation = "Bilinear",
        /// With 0, the item draws nothing, and takes the central box.
        when: When,
    }
    ports ["box"]
}

fn lower(Fields { input, size, scale, ratio, interpolation, when }: Fields, cx: &mut Context) -> Lower<Results> {
    let (scale, ratio) =
        (drawn::ends("scale", &scale, None, 0.0..=f64::MAX)?, drawn::ends("ratio", &ratio, None, POSITIVE)?);
    let (to, sides) = (size.of(input.extent, cx)?, [input.extent.width, input.extent.height]);
    let found = (when != Some(false)).then(|| drawn::box_within(&mut cx.generator(), sides, [scale, ratio], 0));
    let taken @ [x, y, ..] = found.flatten().unwrap_or_else(|| central(input.extent, ratio));
    let part = shift::followed_view(cx, &input, [x as i64, y as i64], drawn::extent_of(taken), ir::Border::Inside);
    cx.note_motion(part.extent, to, Way::PillowResize);
    let image = match interpolation {
        Interpolation::Nearest => pillow_warp::resized(cx, &part, to),
        filter => Resample::standard(filter, true, false).apply(cx, &part, to),
    }?;
    // The kernels of a scaling differ with the box.
    optional::mark_seam(cx, &image);
    Ok(drawn::with_box(cx, image, Some(taken)))
}

fn central(Extent { width, height }: Extent, [narrowest, widest]: [f64; 2]) -> drawn::Box {
    let side = |len: f64| (len.round_ties_even() as usize).max(1);
    let [across, down] = match width as f64 / height as f64 {
        ratio if ratio < narrowest => [width, side(width as f64 / narrowest)],
        ratio if ratio > widest => [side(height as f64 * widest), height],
        _ => [width, height],
    };
    [(width - across) / 2, (height - down) / 2, across, down]
}

const SAMPLES: &[&str] = &[r#"RandomResizedCrop(input: "a", size: Exact(19, 11))"#];
const TOO_LARGE: &str = r#"RandomResizedCrop(input: "a", size: Exact(1, 1), scale: [2, 2], ratio: [1, 1])"#;
const WIDE: &[&str] = &["U8: 0 10 20 0 0; 0 30 40 0 0"];
const CASES: &[Case] = &[
    Case::new("with_no_fit_it_takes_the_centre", TOO_LARGE, WIDE, "U8: 25"),
    Case::new("its_port_has_the_box", TOO_LARGE, WIDE, "list: 1 0 2 2").of_output("out.box"),
    Case::new(
        "boxes_follow_it",
        r#""crop": RandomResizedCrop(input: "a", size: Exact(4, 6), ratio: [1, 1], when: 0), "out": Follow(items: "b", node: "crop")"#,
        &["U8: 0 0 0 0 0; 0 0 0 0 0", "x y width height: 2 1 1 1"],
        "list: 2 3 2 3",
    ),
];
