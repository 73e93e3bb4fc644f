use pixgraph_ir::{
    self as ir, Collective, Column, ColumnType, Extent, ListId, PlaneId,
    collective::{Finding, Selection, Survey},
};

use super::{Interpolation, Ties, prelude::*};
use crate::{
    emit::Setting,
    field::{Levels, Sides},
    formula::math,
    stages::{
        columns::Columns,
        fast, fixed_point,
        interior::Interior,
        linear::Separable,
        orb_pairs::PAIRS,
        peaks, points,
        resample::Resample,
        survey::{self, WORDS},
    },
};

operator! {
    /// Lists ORB features, by the steps of OpenCV's `ORB` and with its 256 tests, so that vocabularies made with that work.
    ///
    /// Each level of a pyramid gives its share of FAST corners, best first by Harris's response. An item has `x` and `y` at full size, that
    /// `score`, `level`, and `angle` in degrees clockwise. Its descriptor is `d0` to `d7`: as little-endian U32, they are OpenCV's 32 bytes.
    Orb in Features {
        /// A grey image. Any type but U8 is scaled, so that its greatest value is 255.
        input: Image,
    } with {
        /// The most features.
        limit: Count = "500",
        /// The levels of the pyramid, up to 16.
        levels: Count = "8",
        /// How many times smaller each level is than the one before.
        factor: Float = "1.2",
        /// That of `FastCorners`.
        threshold: NaturalOrValue = "20",
        /// No feature is nearer than this to the edge of its level.
        margin: Natural = "31",
    }
}

const PAIR: &[Column] = &[Column::new("", ColumnType::F32); 4];

fn lower(Fields { input, limit, levels, factor, threshold, margin }: Fields, cx: &mut Context) -> Lower<ListId> {
    if levels > 16 {
        Err(Problem::wrong("`levels`", levels, "at most 16"))?;
    }
    if factor <= 1.0 {
        Err(Problem::wrong("`factor`", factor, "above 1"))?;
    }
    let mut image = in_bytes(cx, &input)?;
    let pairs = cx.literal_list(PAIR, PAIRS.iter().map(|pair| pair.map(f64::from)));

    // The shares fall with the sides, and the last level takes what is left.
    let shrinks = Vec::from_iter((0..levels as i32).map(|level| libm::pow(factor, -f64::from(level))));
    let (total, mut left, mut all) = (shrinks.iter().sum::<f64>(), limit, None);
    for (level, &shrink) in shrinks.iter().enumerate() {
        if level > 0 {
            let extent = Sides::Factor(shrink).of(input.extent, cx)?;
            image = Resample::standard(Interpolation::Bilinear, false, false).apply(cx, &image, extent)?;
        }
        let share = if level + 1 == levels {
            left
        } else {
            ((limit as f64 * shrink / total).round_ties_even() as usize).min(left)
        };
        if share == 0 {
            continue;
        }
        left -= share;
        let corners = best_corners(cx, &image, &threshold, margin, share)?;
        let features = described(cx, image.planes[0], corners, pairs)?;
        let own = at_full_size(cx, features, level, [input.extent, image.extent])?;
        let columns = cx.lists[own].columns;
        all = Some(all.map_or(own, |all| cx.add_list(columns, Collective::Concat([all, own], None))));
    }
    Ok(all.expect("some level has a share"))
}

fn in_bytes(cx: &mut Context, input: &Image) -> Result<Image, Problem> {
    let plane = input.only_plane()?;
    if input.element == Element::U8 {
        return Ok(input.clone());
    }
    let peak = fixed_point::peak(cx, &[plane]);
    let scale = Setting::Plane(cx.stage(Extent::new(1, 1), |e| e.constant(255.0) / e.constant(peak).max(1e-30)));
    Ok(Image {
        planes: vec![fixed_point::scaled(cx, plane, scale, Element::U8)],
        extent: input.extent,
        element: Element::U8,
    })
}

/// Of twice as many FAST corners, the best by Harris's response over 7 x 7.
fn best_corners(
    cx: &mut Context,
    image: &Image,
    threshold: &Amount<usize>,
    margin: usize,
    count: usize,
) -> Result<ListId, Problem> {
    let selection = Selection { limit: Some(count.saturating_mul(2)), ..Selection::default() };
    let corners = points::search(cx, &Levels::Image(image.clone()), selection, |cx, image| {
        let scores = fast::score(cx, image, threshold)?;
        let (peaks, interior) =
            (peaks::suppress(cx, scores, 3, Ties::Drop, None), Interior::new(cx, image.extent, margin));
        Ok(cx.stage_as(image.extent, Element::U8, |e| e.read(peaks) & interior.mask(e)))
    })?;
    let names = ["__xx", "__xy", "__yy", "__x", "__y"];
    let surveyed = survey::at_places(cx, (corners, ["x", "y"]), image.planes.clone(), Finding::Gradients(3), &names)?;
    let mut columns = Columns::tidying(cx, surveyed);
    let sums = columns.named(["__xx", "__xy", "__yy"])?;
    let scored = columns.finish_named(cx, &["score"], true, |e| {
        let [xx, xy, yy] = sums.map(|sum| e.uniform(sum) * (4.0f32 * 7.0 * 255.0).powi(-2));
        vec![((xx + yy) * (xx + yy)).fma(-0.04, xx * yy - xy * xy)]
    })?;
    // Boxes with no area suppress nothing, so this only sorts.
    let mut columns = Columns::of(cx, scored);
    let [score] = columns.named(["score"])?;
    let candidates = columns.finish_unnamed(cx, true, |e| {
        (0..7).map(|n| if n == 4 { e.uniform(score) } else { e.constant(0.0) }).collect()
    })?;
    let columns = cx.lists[scored].columns;
    Ok(cx.add_list(columns, Collective::Suppress(candidates, Some(count))))
}

/// Each corner with the way to the centroid of its disc, and the tests on the blurred plane, turned that way.
fn described(cx: &mut Context, plane: PlaneId, corners: ListId, pairs: ListId) -> Result<ListId, Problem> {
    let oriented = survey::at_places(cx, (corners, ["x", "y"]), vec![plane], Finding::Centroid, &["__x", "__y"])?;
    let mut columns = Columns::of(cx, oriented);
    let operands = columns.named(["x", "y", "__x", "__y"])?;
    let list = columns.finish_unnamed(cx, true, |e| {
        let [x, y, dx, dy] = operands.map(|it| e.uniform(it));
        let length = dx.fma(dx, dy * dy).sqrt();
        vec![x, y, length.greater(0.0).select(dx / length, 1.0), length.greater(0.0).select(dy / length, 0.0)]
    })?;
    // A Gaussian of 7 with a sigma of 2.
    let weights = &[9, 17, 24, 28, 24, 17, 9];
    let (extent, sum) = (
        cx.planes[plane].extent,
        Separable { x: weights, y: weights, step: 1 }.apply(cx, plane, ir::Border::Reflect101),
    );
    let planes = vec![cx.stage_as(extent, Element::U8, |e| (sum.value(e) + (1 << 13)) >> 14)];
    let words = WORDS.map(|word| format!("__{word}"));
    survey::add(
        cx,
        Survey { list, other: Some(pairs), planes, finding: Finding::Comparisons },
        &words.each_ref().map(String::as_str),
        ColumnType::Int,
    )
}

fn at_full_size(cx: &mut Context, features: ListId, level: usize, [full, own]: [Extent; 2]) -> Result<ListId, Problem> {
    let (mut columns, words) = (Columns::tidying(cx, features), WORDS.map(|word| format!("__{word}")));
    let (place, [dx, dy], words) = (
        columns.named(["x", "y"])?,
        columns.named(["__x", "__y"])?,
        columns.named(words.each_ref().map(String::as_str))?,
    );
    let (ratios, level) = (
        ir::Axis::BOTH.map(|axis| columns.number(full.along(axis) as f64 / own.along(axis) as f64)),
        columns.number(level as f64),
    );
    columns.finish_named(cx, &[&["x", "y", "level", "angle"][..], &WORDS].concat(), true, |e| {
        let place = [0, 1].map(|n| (e.uniform(place[n]) + 0.5).fma(ratios[n], -0.5));
        let angle = math::atan2(e, e.uniform(dy), e.uniform(dx)) * (180.0 / std::f32::consts::PI);
        let rest = [e.uniform(level).convert(Element::I32), angle.less(0.0).select(angle + 360.0, angle)];
        place.into_iter().chain(rest).chain(words.map(|word| e.uniform(word))).collect()
    })
}

const SAMPLES: &[&str] = &[r#"Orb(input: "a", limit: 24, levels: 2, margin: 2)"#];
const CASES: &[Case] = &[Case::new(
    "a_dot_is_a_feature_that_points_along_the_rows",
    r#""all": Orb(input: "a", levels: 1, margin: 3), "out": Compute(items: "all", formula: "x = x; y = y; l = level; t = floor(angle / 45 + 0.5) % 8", keep: false)"#,
    &["U8: 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 200 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0; 0 0 0 0 0 0 0"],
    "list: 3 3 0 0",
)];
