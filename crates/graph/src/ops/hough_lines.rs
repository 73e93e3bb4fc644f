use std::f64::consts::PI;

use pixgraph_ir::{
    self as ir, Collective, Extent, ListId, Scalar, Source, Table,
    collective::{PointKeys, Selection},
};

use super::prelude::*;
use crate::{
    field::Positive,
    stages::{columns::Columns, objects, warp},
};

operator! {
    /// Lists the straight lines through many pixels of a mask, most first, as OpenCV's `HoughLines` does.
    ///
    /// A line is where `x cos(theta) + y sin(theta) = rho`, with `theta` in radians, and its `score` is its pixels. So that `Draw`
    /// shows it, it also has two points beyond the image: `x`, `y` and `to_x`, `to_y`.
    HoughLines in Features {
        /// A mask of any type, such as that of `Canny`.
        input: Image,
        /// A line has more pixels than this.
        threshold: FloatOrValue,
    } with {
        /// The step of `rho`, in pixels.
        step: Positive = "1",
        /// How many directions are tried in half a turn.
        angles: Count = "180",
        /// Keeps only the best so many.
        limit: Count,
    }
}

fn lower(Fields { input, threshold, step, angles, limit }: Fields, cx: &mut Context) -> Lower<ListId> {
    let (mask, reach) = (objects::mask(cx, &input)?, (input.extent.width + input.extent.height) as f64);
    let bins = (((2.0 * reach + 1.0) / step).round_ties_even() as usize).max(1);
    if bins > 1 << 21 {
        Err(Problem::wrong_size(format_args!(
            "{} pixels in steps of {step} need too many bins; raise `step`",
            input.extent
        )))?;
    }
    let (extent, row) = (cx.extent(bins, angles)?, cx.extent(angles.saturating_mul(2), 1)?);
    cx.reserve(row.width)?;
    // OpenCV adds up the angle in F32.
    let (turn, rate) = ((PI / angles as f64) as f32, f64::from(1.0 / step as f32));
    let thetas = std::iter::successors(Some(0.0), |theta| Some(theta + turn))
        .take(angles)
        .map(|theta: f32| libm::sincos(theta.into()));
    let pairs = cx
        .tables
        .push(Table::floats(thetas.flat_map(|(sin, cos)| [(cos * rate) as f32, (sin * rate) as f32]).collect()));
    let pairs = cx.add_plane(Extent::new(row.width, 1), Element::F32, Source::Table(pairs));
    let votes = cx.collective(extent, Element::U32, Collective::Votes([mask, pairs]));
    let threshold = threshold.setting(cx, "threshold")?;
    let peaks = cx.stage_as(extent, Element::U32, |e| {
        let [own, left, above, right, below] = [(0, 0), (-1, 0), (0, -1), (1, 0), (0, 1)]
            .map(|(dx, dy)| e.read_near(votes, dx, dy, ir::Border::Constant(Scalar::Int(0))));
        (own.to_float().greater(threshold) & own.greater(left.max(above)) & own.at_least(right.max(below)))
            .select(own, 0)
    });
    let peaks = cx.add_list(
        PointKeys::columns(Element::U32),
        Collective::Points(peaks, Selection { limit, ..Selection::default() }),
    );

    let mut columns = Columns::of(cx, peaks);
    let ([bin, angle, score], pairs) = (columns.named(["x", "y", "score"])?, columns.plane(pairs));
    let [middle, step, turn, reach] =
        [((bins - 1) / 2) as f64, step, turn.into(), reach].map(|number| columns.number(number));
    Ok(columns.finish_named(cx, &["rho", "theta", "score", "x", "y", "to_x", "to_y"], false, |e| {
        let (rho, pair) = ((e.uniform(bin) - middle) * step, [warp::whole(e.uniform(angle) * 2.0), e.constant(0)]);
        let [cos, sin] = [0, 1].map(|n| e.gather(pairs, pair, [n, 0], ir::Border::Replicate) * step);
        let ends =
            [e.uniform(reach), -e.uniform(reach)].map(|way| [rho.fma(cos, -(way * sin)), rho.fma(sin, way * cos)]);
        [&[rho, e.uniform(angle) * turn, e.uniform(score)][..], &ends[0], &ends[1]].concat()
    })?)
}

const SAMPLES: &[&str] = &[r#"HoughLines(input: "a", threshold: 5, step: 1.5, angles: 12, limit: 20)"#];
const CASES: &[Case] = &[Case::new(
    "a_row_and_a_column",
    r#"HoughLines(input: "a", threshold: 2, angles: 2)"#,
    &["U8: 0 0 1 0; 1 1 1 1; 0 0 1 0"],
    "list: 1 1.5707964 4 -7 1 7 1; 2 0 3 2 7 2 -7",
)
.within(1e-5)];
