use pixgraph_ir::{
    self as ir, Axis, Collective, Emit, Extent, Index, ListId, PlaneId, Value,
    collective::{PointKeys, Selection},
};

use super::prelude::*;
use crate::stages::{arg_max::first_greatest, columns::Columns, warp, whole};

operator! {
    /// Reads a detector's raw tensor, as boxes with `x`, `y`, `width`, `height`, `score` and `class`, best first.
    ///
    /// Each candidate takes its first best class, and is listed if that scores above the threshold. Of equal scores,
    /// the earlier candidate comes first. A score that is NaN never counts, but a box may hold one.
    Detections in Lists {
        /// The tensor, as one channel. Declare `planar: true` for an array of (1, rows, columns).
        input: Image,
        /// The score that a box must exceed.
        threshold: FloatOrValue,
    } with {
        /// How the tensor is laid out.
        layout: DetectorLayout = "YoloV8",
        /// Keeps only the best so many.
        limit: Count,
    }
}

choice! {
    /// The raw tensor of a detector.
    DetectorLayout {
        /// A column for each candidate, with the rows `cx, cy, w, h` and a score for each class. YOLO11 has it too.
        YoloV8,
        /// A row for each candidate: `cx, cy, w, h`, its objectness, and a score for each class. It multiplies those two.
        YoloV5,
    }
}

/// More than any detector has, and fewer than the candidates of a tensor that lies the other way round.
const MOST_CLASSES: usize = 5000;

fn lower(Fields { input, threshold, layout, limit }: Fields, cx: &mut Context) -> Lower<ListId> {
    if input.planes.len() > 1 {
        Err(Problem::wrong_channels(format_args!(
            "the input has {} channels, but a detector's tensor has 1; give a batch as (N, 1, rows, columns)",
            input.planes.len()
        )))?;
    }
    whole::require_countable(input.extent)?;
    let (raw, first_class) = match layout {
        DetectorLayout::YoloV8 => (input.planes[0], 4),
        DetectorLayout::YoloV5 => (transposed(cx, &input), 5),
    };
    let Extent { width: candidates, height: fields } = cx.planes[raw].extent;
    let classes = fields.saturating_sub(first_class);
    if !(1..=MOST_CLASSES).contains(&classes) {
        Err(Problem::wrong_size(format_args!(
            "the input is {}, which as {layout:?} has {classes} classes, but must have 1 to {MOST_CLASSES}; is `layout` right?",
            input.extent
        )))?;
    }
    let extent = Extent::new(candidates, 1);
    let [score, class] = first_greatest(cx, (extent, Element::F32), classes, |e, class| match layout {
        DetectorLayout::YoloV8 => row(e, raw, first_class + class),
        DetectorLayout::YoloV5 => row(e, raw, first_class + class) * row(e, raw, 4),
    })?;
    // `Points` skips zeros, so it gets a number that is never 0 and has the order of the scores.
    let threshold = threshold.setting(cx, "threshold")?;
    let ranks = cx.stage_as(extent, Element::U32, |e| {
        let score = e.read(score) + 0.0;
        score.greater(threshold).select(score.bits() ^ score.at_least(0.0).select(1i64 << 31, (1i64 << 32) - 1), 0)
    });
    let best = Collective::Points(ranks, Selection { limit, ..Selection::default() });
    let best = cx.add_list(PointKeys::columns(Element::U32), best);

    let mut columns = Columns::of(cx, best);
    let ([candidate], [raw, score, class]) =
        (columns.named(["x"])?, [raw, score, class].map(|plane| columns.plane(plane)));
    Ok(columns.finish_named(cx, &["x", "y", "width", "height", "score", "class"], false, |e| {
        let own = |plane, row| {
            e.gather(plane, [warp::whole(e.uniform(candidate)), e.constant(0)], [0, row], ir::Border::Replicate)
        };
        let [cx, cy, width, height] = [0, 1, 2, 3].map(|row| own(raw, row));
        vec![cx - width * 0.5, cy - height * 0.5, width, height, own(score, 0), own(class, 0).convert(Element::I32)]
    })?)
}

fn row(e: &Emit, plane: PlaneId, row: usize) -> Value<'_> {
    e.read_at(plane, Index::SAME, Index::scaled(0, 1, row as i32), ir::Border::Inside).to_float()
}

fn transposed(cx: &mut Context, image: &Image) -> PlaneId {
    cx.stage_as(Extent::new(image.extent.height, image.extent.width), image.element, |e| {
        e.gather(image.planes[0], [e.position(Axis::Y), e.position(Axis::X)], [0, 0], ir::Border::Inside)
    })
}

const SAMPLES: &[&str] = &[
    r#"Detections(input: "a", threshold: 0.25)"#,
    r#"Detections(input: "a", threshold: 90, layout: YoloV5, limit: 9)"#,
];
const CASES: &[Case] = &[
    Case::new(
        "best_first_with_its_first_best_class",
        SAMPLES[0],
        &["F32: 10 20 30 40; 5 6 7 8; 4 2 6 8; 2 2 2 2; 0.5 0.25 0.75 0.125; 0.5 0.125 NaN 0.5"],
        "list: 27 6 6 2 0.75 0; 8 4 4 2 0.5 0; 36 7 8 2 0.5 1",
    ),
    Case::new(
        "logits_may_be_zero_or_less",
        r#"Detections(input: "a", threshold: -2)"#,
        &["F32: 1 2 3 4; 0 0 0 0; 0 0 0 0; 0 0 0 NaN; -1 -0.0 -2 0"],
        "list: 2 0 0 0 -0.0 0; 4 NaN 0 NaN 0 0; 1 0 0 0 -1 0",
    ),
    Case::new(
        "objectness_weighs_the_classes",
        r#"Detections(input: "a", threshold: 0.25, layout: YoloV5)"#,
        &["F16: 10 5 4 2 0.5 0.25 0.75; 20 5 4 2 0.25 1 1"],
        "list: 8 4 4 2 0.375 1",
    ),
];
