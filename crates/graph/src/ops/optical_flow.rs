use pixgraph_ir::{
    self as ir, ListId, PlaneId,
    collective::{Finding, Flow},
};

use super::prelude::*;
use crate::stages::{columns::Columns, linear::halved, survey};

operator! {
    /// Follows points from one picture to the next by the method of Lucas and Kanade, as OpenCV's `calcOpticalFlowPyrLK` does.
    ///
    /// It gives the same items at their new `x` and `y`, with the old ones as `from_x` and `from_y`. `found` is 0 for a point that
    /// has left the picture or has too little texture, and else 1. `error` is the mean difference of its two windows.
    OpticalFlow in Lists {
        /// The grey picture in which the points lie.
        before: Image,
        /// The next, of the same type and size.
        after: Image,
        /// The points.
        items: Items,
    } with {
        /// The side of the window, from 3 to 45.
        window: Window = "21",
        /// The levels of the pyramid, up to 8. That is 1 more than OpenCV's `maxLevel`. None is smaller than the window.
        levels: Count = "4",
        /// The most steps on each level, up to 100.
        iterations: Count = "30",
        /// A step of at most this length is the last.
        epsilon: Float = "0.01",
        /// OpenCV's `minEigThreshold`, for a picture whose white is the greatest integer of its type, or 1 in floats.
        min_eigenvalue: Float = "0.0001",
        /// Follows each point back too. It is found only if it then comes within so many pixels of its start.
        check: Float,
    }
}

fn lower(fields: Fields, cx: &mut Context) -> Lower<ListId> {
    let Fields { before, after, items, window, levels, iterations, epsilon, min_eigenvalue, check } = fields;
    before.require_like(&after, ["before", "after"])?;
    for (field, number, range) in [
        ("`window`", window, 3..=Flow::MOST_WINDOW),
        ("`levels`", levels, 1..=Flow::MOST_LEVELS),
        ("`iterations`", iterations, 1..=100),
    ] {
        if !range.contains(&number) {
            Err(Problem::wrong(field, number, format_args!("from {} to {}", range.start(), range.end())))?;
        }
    }
    let white = before.white();
    // OpenCV's threshold is for each pixel of the window, and for gradients in 32 levels of 255.
    let least_eigenvalue = (min_eigenvalue * (32.0 * window as f64 * white / 255.0).powi(2)) as f32;
    let flow = Finding::Flow(Flow {
        window,
        iterations: iterations as u32,
        least_step: (epsilon * epsilon) as f32,
        least_eigenvalue,
    });
    let [before, after] = [pyramid(cx, &before, levels, window)?, pyramid(cx, &after, levels, window)?];
    let pairs = |first: &[PlaneId], second: &[PlaneId]| first.iter().zip(second).flat_map(|(&a, &b)| [a, b]).collect();

    let (there, back) = (["__x", "__y", "__found", "__error"], ["__back_x", "__back_y", "__back", "__back_error"]);
    let mut list = survey::at_places(cx, (items, ["x", "y"]), pairs(&before, &after), flow, &there)?;
    if check.is_some() {
        list = survey::at_places(cx, (list, ["__x", "__y"]), pairs(&after, &before), flow, &back)?;
    }
    let mut columns = Columns::tidying(cx, list);
    let ([from_x, from_y], [x, y, found, error]) = (columns.named(["x", "y"])?, columns.named(there)?);
    let check = check.map(|most| columns.named(back).map(|back| (back, columns.number(most)))).transpose()?;
    Ok(columns.finish_named(cx, &["x", "y", "found", "error", "from_x", "from_y"], true, |e| {
        let mut is_found = e.uniform(found).greater(0.0);
        if let Some(([back_x, back_y, is_back, _], most)) = check {
            let (dx, dy) = (e.uniform(back_x) - from_x, e.uniform(back_y) - from_y);
            is_found = is_found & e.uniform(is_back).greater(0.0) & dx.fma(dx, dy * dy).sqrt().at_most(most);
        }
        vec![
            e.uniform(x),
            e.uniform(y),
            is_found.select(1, 0),
            e.uniform(error),
            e.uniform(from_x) + 0.0,
            e.uniform(from_y) + 0.0,
        ]
    })?)
}

fn pyramid(cx: &mut Context, image: &Image, levels: usize, window: usize) -> Result<Vec<PlaneId>, Problem> {
    let mut planes = vec![survey::plane(cx, image)?];
    let mut level = cx.image_of(planes[0]);
    while planes.len() < levels && level.extent.width.min(level.extent.height).div_ceil(2) > window {
        level = halved(cx, &level, ir::Border::Reflect101);
        planes.push(level.planes[0]);
    }
    Ok(planes)
}

const SAMPLES: &[&str] =
    &[r#"OpticalFlow(before: "a", after: "c", items: "b", window: 5, levels: 2, iterations: 6, check: 2)"#];
const CASES: &[Case] = &[Case::new(
    "a_hill_moves_right_and_a_lost_point_is_marked",
    r#"OpticalFlow(before: "a", after: "b", items: "c", window: 3, epsilon: 0.0001, check: 0.1)"#,
    &[
        "U8: 0 0 10 0 0 0 0; 0 40 80 40 0 0 0; 10 80 160 80 10 0 0; 0 40 80 40 0 0 0; 0 0 10 0 0 0 0",
        "U8: 0 0 0 10 0 0 0; 0 0 40 80 40 0 0; 0 10 80 160 80 10 0; 0 0 40 80 40 0 0; 0 0 0 10 0 0 0",
        "x y id: 2 2 7; 50 2 8",
    ],
    "list: 3 2 7 1 0 2 2; 50 2 8 0 0 50 2",
)
.within(0.3)];
