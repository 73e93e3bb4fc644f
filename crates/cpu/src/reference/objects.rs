//! The meaning of the collectives on objects: distances, watersheds and regions.

use std::{collections::BTreeMap, sync::Arc};

use pixgraph_ir::{
    Budget, Extent, Stop, Temporary,
    collective::{NEIGHBOURS, Region, SampleOrder},
};

use super::grid::{Grid, PIXEL_WORK, numbers, places};

pub(super) fn distances(mask: &Grid, budget: &Arc<Budget>) -> Result<Temporary<u64>, Stop> {
    let extent = mask.extent;
    let mut squares = Temporary::collect(
        numbers(mask).map(|it| if it == 0.0 { 0 } else { u64::from(u32::MAX) }),
        budget,
    )?;
    // A squared distance is one along the columns, and one along the rows.
    for (axis, len, stride) in [(1, extent.height, extent.width), (0, extent.width, 1)] {
        let before = Temporary::collect(squares.iter().copied(), budget)?;
        for (i, place) in places(extent).enumerate() {
            budget.check_at(i, PIXEL_WORK)?;
            let mut gap = 1;
            while gap < len && ((gap * gap) as u64) < squares[i] {
                let sides = [
                    (place[axis] >= gap).then(|| i - gap * stride),
                    (place[axis] + gap < len).then(|| i + gap * stride),
                ];
                for other in sides.into_iter().flatten() {
                    squares[i] = squares[i].min(before[other] + (gap * gap) as u64);
                }
                gap += 1;
            }
        }
    }
    Ok(squares)
}

fn neighbours(
    i: usize,
    Extent { width, height }: Extent,
    diagonal: bool,
) -> impl Iterator<Item = usize> {
    let offsets = NEIGHBOURS.iter().take(if diagonal { 8 } else { 4 });
    offsets.filter_map(move |&[dx, dy]| {
        let [x, y] = [
            (i % width).wrapping_add_signed(dx as isize),
            (i / width).wrapping_add_signed(dy as isize),
        ];
        (x < width && y < height).then(|| y * width + x)
    })
}

/// Dijkstra's search.
pub(super) fn watershed(
    [relief, markers]: [&Grid; 2],
    diagonal: bool,
    budget: &Arc<Budget>,
) -> Result<Temporary<u64>, Stop> {
    let levels = Temporary::collect(numbers(relief).map(|it| it as u32), budget)?;
    let markers = Temporary::collect(numbers(markers).map(|it| it as u64), budget)?;
    let (mut costs, mut labels) = (
        Temporary::filled(levels.len(), None, budget)?,
        Temporary::filled(levels.len(), 0, budget)?,
    );
    let starts = (0..levels.len()).filter(|&i| markers[i] != 0);
    let mut waiting = std::collections::BTreeSet::from_iter(starts.map(|i| ((levels[i], 0), i)));
    while let Some((cost @ (level, steps), i)) = waiting.pop_first() {
        budget.check_at(i, PIXEL_WORK)?;
        if costs[i].is_some() || levels[i] == u32::MAX {
            continue;
        }
        let reached =
            neighbours(i, relief.extent, diagonal).filter(|&other| costs[other].is_some());
        labels[i] = match markers[i] {
            0 => {
                labels[reached
                    .min_by_key(|&other| costs[other])
                    .expect("a path leads here")]
            }
            own => own,
        };
        costs[i] = Some(cost);
        for next in neighbours(i, relief.extent, diagonal) {
            waiting.insert((
                if levels[next] > level {
                    (levels[next], 0)
                } else {
                    (level, steps + 1)
                },
                next,
            ));
        }
    }
    Ok(labels)
}

pub(super) fn regions(
    planes: &[&Grid],
    budget: &Budget,
) -> Result<impl Iterator<Item = [f64; 14]>, Stop> {
    let mut all = BTreeMap::<u32, Region>::new();
    for (i, ([x, y], label)) in places(planes[0].extent)
        .zip(numbers(planes[0]))
        .enumerate()
        .filter(|(_, (_, label))| *label != 0.0)
    {
        budget.check_at(i, PIXEL_WORK)?;
        let mut pixel = Region::of_run(x as u32, x as u32 + 1, y as u32);
        if let [_, samples, terms] = planes {
            let [sample, term] = [samples, terms]
                .map(|grid| SampleOrder::of(grid.element).number_of(grid.get(x, y)));
            (pixel.range, pixel.sum) = ([sample; 2], term.into());
        }
        all.entry(label as u32)
            .and_modify(|region| region.absorb(&pixel))
            .or_insert(pixel);
    }
    let elements = planes
        .get(2)
        .map(|terms| [planes[1].element, terms.element]);
    Ok(all
        .into_iter()
        .map(move |(label, region)| region.item(label, elements)))
}
