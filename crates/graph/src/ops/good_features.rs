use pixgraph_ir::{self as ir, ListId, collective::Finding};

use super::{Ties, prelude::*};
use crate::{
    emit::Setting,
    field::Levels,
    stages::{columns::Columns, harris::Harris, interior::Interior, objects, peaks, points, survey, whole},
};

operator! {
    /// Lists the corners of Shi and Tomasi, as OpenCV's `goodFeaturesToTrack` does. The items and their order are as in `Points`.
    ///
    /// The `score` is the lesser eigenvalue of the gradients, on the scale of `cornerMinEigenVal`.
    GoodFeatures in Features {
        /// A grey image.
        input: Image,
    } with {
        /// Keeps only the best so many.
        limit: Count,
        /// A corner's score must be above this share of the best one's.
        quality: FloatOrValue = "0.01",
        /// Drops a corner that is nearer than this to a better one that is kept.
        min_distance: Float = "0",
        /// Only its pixels that are not 0 count.
        mask: Image,
        /// The side of the window of sums.
        block: Count = "3",
        /// Moves each corner to where the edges within 5 pixels meet, unless that is over 3 pixels away. `x` and `y` are then F32.
        subpixel: bool = "false",
    }
}

fn lower(
    Fields { input, limit, quality, min_distance, mask, block, subpixel }: Fields,
    cx: &mut Context,
) -> Lower<ListId> {
    whole::require_countable(input.extent)?;
    mask.iter().try_for_each(|mask| input.require_size_of(mask, ["input", "mask"]))?;
    let (mask, quality) = (mask.map(|mask| objects::mask(cx, &mask)).transpose()?, quality.setting(cx, "quality")?);
    let response =
        Harris { block, gradient: 3, k: None }.check(cx)?.response(cx, input.only_plane()?, ir::Border::Reflect101);
    let (peaks, interior) = (peaks::suppress(cx, response, 3, Ties::Keep, None), Interior::new(cx, input.extent, 1));
    let (extent, element) = (input.extent, Element::F32);
    let peaks = cx.stage(extent, |e| {
        let counts = e.read(peaks).greater(0.0);
        mask.map_or(counts, |mask| counts & e.read(mask).greater(0)).select(e.read(peaks), 0.0)
    });
    let best = whole::measures(cx, &Image { planes: vec![peaks], extent, element }).port("max", cx).planes[0];
    let selection = points::selection(min_distance, 32, None, limit)?;
    let corners = points::search(cx, &Levels::Image(input.clone()), selection, |cx, _| {
        Ok(cx.stage(extent, |e| {
            let is_good = e.read(peaks).greater(e.constant(Setting::Plane(best)) * quality);
            (is_good & interior.mask(e).greater(0)).select(e.read(peaks), 0.0)
        }))
    })?;
    Ok(if subpixel { refined(cx, &input, corners)? } else { corners })
}

/// Förstner's estimate: the point that is nearest to the lines along all the edges of a window.
fn refined(cx: &mut Context, input: &Image, corners: ListId) -> Result<ListId, Problem> {
    let (names, planes) = (["__xx", "__xy", "__yy", "__x", "__y"], vec![survey::plane(cx, input)?]);
    let surveyed = survey::at_places(cx, (corners, ["x", "y"]), planes, Finding::Gradients(5), &names)?;
    let mut columns = Columns::tidying(cx, surveyed);
    let (place, sums) = (columns.named(["x", "y"])?, columns.named(names)?);
    columns.finish_named(cx, &["x", "y"], true, |e| {
        let [xx, xy, yy, x, y] = sums.map(|sum| e.uniform(sum) / (e.uniform(sums[0]) + sums[2]));
        let step = [yy * x - xy * y, xx * y - xy * x].map(|it| it / (xx * yy - xy * xy));
        let is_near = step[0].fma(step[0], step[1] * step[1]).at_most(9.0);
        [0, 1].map(|n| is_near.select(step[n], 0.0) + place[n]).into()
    })
}

const SAMPLES: &[&str] = &[r#"GoodFeatures(input: "a", limit: 30, min_distance: 3, mask: "b", subpixel: true)"#];
const DOTS: &str =
    "U8: 0 0 0 0 0 0 0 0 0 0; 0 0 0 0 0 0 0 0 0 0; 0 0 255 0 0 0 0 51 0 0; 0 0 0 0 0 0 0 0 0 0; 0 0 0 0 0 0 0 0 0 0";
// At a white dot, both eigenvalues are 12 / 12^2. One a fifth as bright has a twenty-fifth of that.
const CASES: &[Case] = &[
    Case::new(
        "dots_are_corners",
        r#"GoodFeatures(input: "a", min_distance: 4)"#,
        &[DOTS],
        "list: 2 2 0.0833333; 7 2 0.00333333",
    )
    .within(1e-7),
    Case::new(
        "quality_drops_the_weak",
        r#"GoodFeatures(input: "a", quality: 0.05, min_distance: 4)"#,
        &[DOTS],
        "list: 2 2 0.0833333",
    )
    .within(1e-7),
];
