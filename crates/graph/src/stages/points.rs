//! Lists of points, from an image or from each level of a pyramid.

use pixgraph_ir::{
    Axis, Collective, ListId, MAX_SIDE, PlaneId,
    collective::{Grid, Level, PointKeys, Selection},
};

use super::whole::require_countable;
use crate::{
    Problem,
    emit::{Context, Image},
    field::Levels,
};

/// The rules for the fields of these names.
pub(crate) fn selection(
    min_distance: f64,
    cell: usize,
    per_cell: Option<usize>,
    limit: Option<usize>,
) -> Result<Selection, Problem> {
    if min_distance < 0.0 {
        return Err(Problem::wrong("`min_distance`", min_distance, "0 or more"));
    }
    let grid = per_cell.map(|per_cell| Grid {
        cell: cell.min(MAX_SIDE),
        per_cell,
    });
    Ok(Selection {
        min_distance,
        grid,
        limit,
    })
}

/// The points of the plane that `scores` makes of each level.
pub(crate) fn search(
    cx: &mut Context,
    input: &Levels,
    selection: Selection,
    scores: impl Fn(&mut Context, &Image) -> Result<PlaneId, Problem>,
) -> Result<ListId, Problem> {
    let mut points_of = |image: &Image| {
        require_countable(image.extent)?;
        let first = cx.planes.len();
        let plane = scores(cx, image)?;
        let plane = cx.zero_undefined(first, &[plane])?[0];
        cx.reserve(0)?;
        let element = cx.planes[plane].element;
        Ok((
            cx.add_list(
                PointKeys::columns(element),
                Collective::Points(plane, selection),
            ),
            element,
        ))
    };
    let images = match input {
        Levels::Image(image) => return Ok(points_of(image)?.0),
        Levels::Pyramid(images) => images,
    };
    let lists: Vec<_> = images
        .iter()
        .map(points_of)
        .collect::<Result<_, Problem>>()?;
    let level = |(image, &(points, _)): (&Image, &(ListId, _))| Level {
        points,
        ratio: Axis::BOTH
            .map(|axis| images[0].extent.along(axis) as f64 / image.extent.along(axis) as f64),
    };
    let (levels, limit) = (
        images.iter().zip(&lists).map(level).collect(),
        selection.limit,
    );
    Ok(cx.add_list(
        Level::columns(lists[0].1),
        Collective::JoinLevels { levels, limit },
    ))
}
