//! The meaning of the collectives on large windows, on tiles and on lines.

use std::sync::Arc;

use pixgraph_ir::{Budget, Extent, Scalar, Stop, Temporary, collective::Tiles};

use super::grid::{Grid, PIXEL_WORK, numbers, places};

pub(super) fn tile_tables(
    grid: &Grid,
    tiles: Tiles,
    result: Extent,
    budget: &Arc<Budget>,
) -> Result<Temporary<u64>, Stop> {
    let mut counts = Temporary::filled(result.area(), 0, budget)?;
    for (i, ([x, y], value)) in places(grid.extent).zip(numbers(grid)).enumerate() {
        budget.check_at(i, PIXEL_WORK)?;
        let tile = y / tiles.extent.height * (grid.extent.width / tiles.extent.width)
            + x / tiles.extent.width;
        counts[tile * result.width + value as usize] += 1;
    }
    counts
        .chunks_mut(result.width)
        .for_each(|table| tiles.equalize(table));
    Temporary::collect(counts.iter().map(|&level| level.into()), budget)
}

pub(super) fn median(grid: &Grid, result: Extent, [x, y]: [usize; 2]) -> Scalar {
    let window = Extent::new(
        grid.extent.width - result.width + 1,
        grid.extent.height - result.height + 1,
    );
    let mut samples =
        Vec::from_iter(places(window).map(|[dx, dy]| grid.get(x + dx, y + dy).to_f64() as u8));
    Scalar::Int((*samples.select_nth_unstable(window.area() / 2).1).into())
}

pub(super) fn correlation([image, kernel]: [&Grid; 2], [x, y]: [usize; 2]) -> Scalar {
    let products = places(kernel.extent)
        .map(|[dx, dy]| image.get(x + dx, y + dy).to_f64() * kernel.get(dx, dy).to_f64());
    Scalar::Float(products.fold(0.0, |sum, product| sum + product) as f32)
}

pub(super) fn votes(
    [mask, pairs]: [&Grid; 2],
    result: Extent,
    budget: &Arc<Budget>,
) -> Result<Temporary<u64>, Stop> {
    let mut counts = Temporary::filled(result.area(), 0, budget)?;
    for ([x, y], _) in places(mask.extent)
        .zip(numbers(mask))
        .filter(|&(_, value)| value != 0.0)
    {
        budget.check()?;
        for (n, row) in counts.chunks_mut(result.width).enumerate() {
            let place =
                x as f32 * pairs.get(2 * n, 0).float() + y as f32 * pairs.get(2 * n + 1, 0).float();
            if let Some(count) = row.get_mut(
                ((result.width - 1) / 2).wrapping_add_signed(place.round_ties_even() as isize),
            ) {
                *count += 1;
            }
        }
    }
    Ok(counts)
}
