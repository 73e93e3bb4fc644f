use pixgraph_ir::ListId;

use super::{Ties, prelude::*};
use crate::stages::{harris::Harris, interior::Interior, peaks, points};

operator! {
    /// Lists the corners at which `HarrisResponse` is above `threshold`, and no less than at any neighbour.
    ///
    /// The outermost rows and columns give none, as in OpenCV's `goodFeaturesToTrack`. The items and their
    /// order are as in `Points`.
    HarrisCorners in Features {
        /// A grey image, or a pyramid of one.
        input: Levels,
    } with {
        /// The side of the window of sums.
        block: Count = "3",
        /// The side of the Sobel filter: 3, 5 or 7.
        gradient: Count = "3",
        /// How much an edge counts against a corner.
        k: FloatOrValue = "0.04",
        /// The greatest response that is no corner, on the scale of `HarrisResponse`.
        threshold: FloatOrValue = "0.0001",
        /// Drops a corner that is nearer than this to a better one that is kept.
        min_distance: Float = "0",
        /// As in `HarrisResponse`.
        border: Border = "Reflect101",
        /// Keeps only the best so many.
        limit: Count,
        /// Keeps only the best so many in each cell.
        per_cell: Count,
        /// The side of a cell in pixels.
        cell: Count = "32",
    }
}

fn lower(fields: Fields, cx: &mut Context) -> Lower<ListId> {
    let Fields { input, block, gradient, k, threshold, min_distance, border, limit, per_cell, cell } = fields;
    let harris = Harris { block, gradient, k: Some(k.setting(cx, "k")?) }.check(cx)?;
    let selection = points::selection(min_distance, cell, per_cell, limit)?;
    let threshold = threshold.setting(cx, "threshold")?;
    Ok(points::search(cx, &input, selection, |cx, image| {
        let response = harris.response(cx, image.only_plane()?, border.of(image.element));
        let peaks = peaks::suppress(cx, response, 3, Ties::Keep, None);
        let interior = Interior::new(cx, image.extent, 1);
        Ok(cx.stage(image.extent, |e| {
            let peak = e.read(peaks);
            (peak.greater(threshold) & interior.mask(e).greater(0)).select(peak, 0.0)
        }))
    })?)
}

const SAMPLES: &[&str] = &[
    r#"HarrisCorners(input: "a")"#,
    r#"HarrisCorners(input: "a", block: 2, gradient: 5, threshold: 0, min_distance: 4, border: Undefined)"#,
    r#"HarrisCorners(input: "a", per_cell: 2, cell: 16, limit: 5)"#,
];
const DOT: &str = "U8: 0 0 0 0 0; 0 0 0 0 0; 0 0 255 0 0; 0 0 0 0 0; 0 0 0 0 0";
// At the dot, A and C are 12 / 12^2 and B is 0, so the response is (1 - 4 k) / 144.
const CASES: &[Case] = &[
    Case::new("a_dot_is_a_corner", r#"HarrisCorners(input: "a")"#, &[DOT], "list: 2 2 0.00583333").within(1e-8),
    Case::new(
        "values_set_k_and_the_threshold",
        r#"HarrisCorners(input: "a", k: "b", threshold: "c")"#,
        &[DOT, "F32: 0", "F32: 0.006"],
        "list: 2 2 0.00694444",
    )
    .within(1e-8),
    Case::new("a_weak_one_is_dropped", r#"HarrisCorners(input: "a", threshold: 0.006)"#, &[DOT], "list:"),
];
