use pixgraph_ir::{self as ir};

use super::prelude::*;
use crate::stages::{
    drawn::{self, POSITIVE},
    interior::Interior,
    noise, shift,
};

operator! {
    /// Fills a box of random place, size and shape, as torchvision's `RandomErasing` does.
    ///
    /// The port `box` is a list of that box. It is empty if ten draws give none that fits, or if the node is skipped.
    Erase in Random {
        /// The image.
        input: Image,
    } with {
        /// The least and the greatest share of the input's area.
        scale: Floats = "[0.02, 0.33]",
        /// The same for the height over the width.
        ratio: Floats = "[0.3, 3.3]",
        /// One number for each channel, or one for all.
        value: Floats = "0",
        /// The standard deviation of normal noise around that. torchvision's `"random"` is 1.
        sigma: Float = "0",
        /// With 0, the item skips this node.
        when: When,
    }
    ports ["box"]
}

fn lower(Fields { input, scale, ratio, value, sigma, when }: Fields, cx: &mut Context) -> Lower<Results> {
    let ranges = [drawn::ends("scale", &scale, None, 0.0..=1.0)?, drawn::ends("ratio", &ratio, None, POSITIVE)?];
    if sigma < 0.0 {
        Err(Problem::wrong("`sigma`", sigma, "from 0"))?;
    }
    let (values, mut generator) = (input.per_channel(&value, "value")?, cx.generator());
    let sides = [input.extent.height, input.extent.width];
    let found = (when != Some(false)).then(|| drawn::box_within(&mut generator, sides, ranges, 1));
    let taken = found.flatten().map(|[y, x, height, width]| [x, y, width, height]);
    let image = optional::step(cx, when.map(|_| taken.is_some()), &input, |cx| {
        let Some(taken @ [x, y, width, height]) = taken else {
            return Ok(input.clone());
        };
        let hole = Interior::of_spans(cx, input.extent, [x..x + width, y..y + height]);
        let patch = (sigma > 0.0).then(|| {
            let (extent, sigma) = (drawn::extent_of(taken), cx.float(sigma));
            let planes = values.iter().map(|&value| {
                let (noise, value) = (noise::normal(cx, extent, &mut generator), cx.float(value));
                cx.stage_as(extent, input.element, |e| e.read(noise).fma(sigma, value))
            });
            let patch = Image { planes: planes.collect(), extent, element: input.element };
            optional::mark_seam(cx, &patch);
            shift::view(cx, &patch, [x, y].map(|at| -(at as i64)), input.extent, ir::Border::Replicate)
        });
        let values = Vec::from_iter(values.iter().map(|&value| cx.sample(value, input.element)));
        Ok(cx.map_by_channel(&input, input.element, |e, c, plane| {
            let fill = patch.as_ref().map_or(e.uniform(values[c]), |patch| e.read(patch.planes[c]));
            hole.mask(e).greater(0).select(fill, e.read(plane))
        }))
    })?;
    Ok(drawn::with_box(cx, image, taken))
}

const SAMPLES: &[&str] = &[r#"Erase(input: "a", value: 7)"#, r#"Erase(input: "a", value: 100, sigma: 30)"#];
const CASES: &[Case] = &[
    Case::new(
        "a_quarter_is_filled",
        r#""hole": Erase(input: "a", scale: [0.25, 0.25], ratio: [1, 1], value: 8), "out": Stats(input: "hole")"#,
        &["U8: 0 0 0 0; 0 0 0 0; 0 0 0 0; 0 0 0 0"],
        "F32: 2",
    )
    .of_output("out.mean"),
    Case::new("it_never_fills_a_whole_side", SAMPLES[0], &["U8: 1 2 3"], "list:").of_output("out.box"),
];
