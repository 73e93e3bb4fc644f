//! The meaning of the collectives that select points and boxes.

use std::{cmp::Ordering, sync::Arc};

use pixgraph_ir::{
    Budget, List, Stop, Temporary,
    collective::{Candidate, Level, Selection},
};

use super::{
    grid::{Grid, ITERATION_WORK, PIXEL_WORK, places},
    round::RoundPicture,
};

/// All that the rules before the limit keep.
pub(super) fn select(
    grid: &Grid,
    selection: &Selection,
    budget: &Arc<Budget>,
) -> Result<Temporary<[f64; 3]>, Stop> {
    let pixels = places(grid.extent).map(|[x, y]| [x as f64, y as f64, grid.get(x, y).to_f64()]);
    let mut candidates = Temporary::new(budget);
    for (i, pixel) in pixels.enumerate() {
        budget.check_at(i, ITERATION_WORK)?;
        if pixel[2].abs() > 0.0 {
            candidates.push(pixel)?;
        }
    }
    put_in_order(&mut candidates, budget)?;
    let mut points = Temporary::new(budget);
    for (i, &point) in candidates.iter().enumerate() {
        budget.check_at(i, PIXEL_WORK)?;
        let square = |n: f64| n * n;
        let is_near = |kept: &[f64; 3]| {
            square(kept[0] - point[0]) + square(kept[1] - point[1]) < square(selection.min_distance)
        };
        if selection.min_distance <= 0.0 || !points.iter().any(is_near) {
            points.push(point)?;
        }
    }
    let Some(rule) = selection.grid else {
        return Ok(points);
    };
    let cells = rule.cells(grid.extent);
    let mut counts = Temporary::filled(cells.area(), 0, budget)?;
    let has_room = |point: &[f64; 3]| {
        let [column, row] = [0, 1].map(|axis| point[axis] as usize / rule.cell);
        counts[row * cells.width + column] += 1;
        counts[row * cells.width + column] <= rule.per_cell
    };
    Temporary::collect(points.iter().copied().filter(has_room), budget)
}

pub(super) fn join(
    levels: &[Level],
    picture: &RoundPicture<'_>,
) -> Result<Temporary<[f64; 6]>, Stop> {
    let mut points = Temporary::new(picture.budget);
    for (number, level) in levels.iter().enumerate() {
        for point in picture.list(level.points).items() {
            let [x, y] = level.full_size([point[0], point[1]]).map(f64::from);
            points.push([x, y, point[2], number as f64, point[0], point[1]])?;
        }
    }
    put_in_order(&mut points, picture.budget).map(|()| points)
}

/// By score, highest first, then by row, then by column, then by level if there is one.
fn order<const N: usize>(a: &[f64; N], b: &[f64; N]) -> Ordering {
    let rising = [1, 0, 3].into_iter().filter(|&column| column < N);
    rising.fold(b[2].total_cmp(&a[2]), |so_far, column| {
        so_far.then(a[column].total_cmp(&b[column]))
    })
}

/// Sorts in place, and a half at a time, so that a long sort can be interrupted.
fn put_in_order<const N: usize>(points: &mut [[f64; N]], budget: &Budget) -> Result<(), Stop> {
    if points.len() < 1 << 16 {
        points.sort_unstable_by(order);
        return budget.check();
    }
    let (before, _, after) = points.select_nth_unstable_by(points.len() / 2, order);
    budget.check()?;
    put_in_order(before, budget)?;
    put_in_order(after, budget)
}

pub(super) fn suppress<'a>(
    boxes: &'a List,
    limit: usize,
    budget: &Arc<Budget>,
) -> Result<Temporary<&'a [f64]>, Stop> {
    let (mut all, mut kept) = (
        Temporary::collect(boxes.items(), budget)?,
        Temporary::<&[f64]>::new(budget),
    );
    all.sort_by(|a, b| {
        let [a, b] = [a, b].map(|item| Candidate::of(item).score);
        b.partial_cmp(&a).unwrap_or(a.is_nan().cmp(&b.is_nan()))
    });
    for (i, &item) in all.iter().enumerate() {
        budget.check_at(i, PIXEL_WORK)?;
        let own = Candidate::of(item);
        if kept.len() < limit
            && !kept
                .iter()
                .any(|better| own.yields_to(Candidate::of(better).edges_and_class()))
        {
            kept.push(item)?;
        }
    }
    Ok(kept)
}
