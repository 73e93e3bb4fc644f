use pixgraph_ir::Collective;

use super::prelude::*;
use crate::stages::{objects, whole};

operator! {
    /// Floods a relief from markers, as scikit-image's `watershed` does. Each pixel gets the U32 label of the flood that reaches it first.
    ///
    /// Floods rise together, and cross a plateau at one speed. A pixel takes the label of its neighbour that was reached first. Of
    /// several, the one above wins, then left, right, below, and the corners in raster order. So no device or thread count changes a label.
    Watershed in Objects {
        /// The relief, of up to 32 bits. To part objects that touch, give their `Distance` with its sign turned.
        input: Image,
        /// Labels, with 0 where there is no marker.
        markers: Image,
    } with {
        /// Only its pixels that are not 0 are flooded. The others, and any that no flood reaches, get 0.
        mask: Image,
        /// With 8, floods also go by corners.
        connectivity: Count = "4",
    }
}

fn lower(Fields { input, markers, mask, connectivity }: Fields, cx: &mut Context) -> Lower {
    let (input, diagonal) = (whole::listable(cx, &input)?, objects::is_diagonal(connectivity)?);
    input.require_size_of(&markers, ["input", "markers"])?;
    mask.iter().try_for_each(|mask| input.require_size_of(mask, ["input", "mask"]))?;
    let (plane, mask) = (input.only_plane()?, mask.map(|mask| objects::mask(cx, &mask)).transpose()?);
    let wall = i64::from(u32::MAX);
    let relief = cx.stage_as(input.extent, Element::U32, |e| {
        // The sum makes one level of the two zeros, and any NaN is the highest.
        let sample = e.read(plane);
        let level = match input.element.is_float() {
            true => sample.equal(sample).select(whole::key_of(sample + 0.0, input.element), wall),
            false => whole::key_of(sample, input.element),
        };
        mask.map_or(level.min(wall - 1), |mask| e.read(mask).equal(0).select(wall, level.min(wall - 1)))
    });
    let planes = [relief, objects::labels(cx, &markers, "markers")?];
    Ok(objects::numbers(cx, &input, Collective::Watershed { planes, diagonal }))
}

const NODE: &str = r#"Watershed(input: "a", markers: "b")"#;
const SAMPLES: &[&str] = &[r#"Watershed(input: "a", markers: "b", mask: "c", connectivity: 8)"#];
const CASES: &[Case] = &[
    Case::new("floods_meet_on_the_ridge", NODE, &["F32: 0 1 2 3 4 9 -5", "U8: 1 0 0 0 0 0 2"], "U32: 1 1 1 1 1 2 2"),
    Case::new("a_plateau_is_halved", NODE, &["U8: 5 5 5 5 5", "U16: 7 0 0 0 3"], "U32: 7 7 7 3 3"),
    Case::new(
        "a_pit_fills_from_its_lowest_rim",
        NODE,
        &["U8: 0 6 1 1 1 4 0", "U8: 1 0 0 0 0 0 2"],
        "U32: 1 1 2 2 2 2 2",
    ),
    Case::new("a_mask_stops_a_flood", SAMPLES[0], &["U8: 0 0 0 0", "U8: 1 0 2 0", "U8: 1 1 0 1"], "U32: 1 1 0 0"),
];
