//! The meaning of the collectives on connected sets of pixels.

use std::sync::Arc;

use pixgraph_ir::{Budget, Extent, Scalar, Stop, Temporary, collective::NEIGHBOURS};

use super::grid::{Grid, ITERATION_WORK, numbers, places};

type Pixel = [usize; 2];

/// Visits the connected sets of non-zero pixels, by their first pixel.
pub(super) fn each_connected_set(
    grid: &Grid,
    diagonal: bool,
    budget: &Arc<Budget>,
    mut visit: impl FnMut(&[Pixel]) -> Result<(), Stop>,
) -> Result<(), Stop> {
    let Extent { width, height } = grid.extent;
    let mut unseen = Temporary::collect(numbers(grid).map(|value| value != 0.0), budget)?;
    let mut take =
        |[x, y]: Pixel| x < width && y < height && std::mem::take(&mut unseen[y * width + x]);
    for (i, first) in places(grid.extent).enumerate() {
        budget.check_at(i, ITERATION_WORK)?;
        if !take(first) {
            continue;
        }
        let (mut set, mut visited) = (Temporary::filled(1, first, budget)?, 0);
        while let Some(&[x, y]) = set.get(visited) {
            for &[dx, dy] in NEIGHBOURS.iter().take(if diagonal { 8 } else { 4 }) {
                let neighbour = [
                    x.wrapping_add_signed(dx as isize),
                    y.wrapping_add_signed(dy as isize),
                ];
                if take(neighbour) {
                    set.push(neighbour)?;
                }
            }
            visited += 1;
        }
        visit(&set)?;
    }
    Ok(())
}

pub(super) fn hysteresis(grid: &Grid, budget: &Arc<Budget>) -> Result<Temporary<u64>, Stop> {
    let mut edges = Temporary::filled(grid.extent.area(), 0, budget)?;
    each_connected_set(grid, true, budget, |set| {
        if set.iter().any(|&[x, y]| grid.get(x, y) == Scalar::Int(2)) {
            set.iter()
                .for_each(|&[x, y]| edges[y * grid.extent.width + x] = 255);
        }
        Ok(())
    })?;
    Ok(edges)
}

pub(super) fn labels(
    grid: &Grid,
    diagonal: bool,
    budget: &Arc<Budget>,
) -> Result<Temporary<u64>, Stop> {
    let (mut labels, mut count) = (Temporary::filled(grid.extent.area(), 0, budget)?, 0);
    each_connected_set(grid, diagonal, budget, |set| {
        count += 1;
        set.iter()
            .for_each(|&[x, y]| labels[y * grid.extent.width + x] = count);
        Ok(())
    })?;
    Ok(labels)
}

pub(super) fn measure(set: &[Pixel]) -> [f64; 7] {
    let area = set.len() as f64;
    let [(x, width, cx), (y, height, cy)] = [0, 1].map(|axis| {
        let along = || set.iter().map(|place| place[axis] as u64);
        let (least, greatest) = (along().fold(u64::MAX, u64::min), along().fold(0, u64::max));
        (
            least as f64,
            (greatest - least + 1) as f64,
            along().sum::<u64>() as f64 / area,
        )
    });
    [x, y, width, height, area, cx, cy]
}
