//! The meaning of each collective, in the plainest code.

use std::sync::Arc;

use pixgraph_ir::{
    Border, Budget, Collective, Element, Extent, IdVec, List, ListDef, Plane, Scalar, Stop,
    Temporary,
    collective::{
        BlockSums, Candidate, Marker, Projection, SampleOrder, bin_of_rank, equalize_table,
        otsu_level,
    },
};

use super::{
    components,
    grid::{Grid, ITERATION_WORK, numbers, places},
    objects, points,
    round::RoundPicture,
    windows,
};

pub(super) fn plane(
    collective: &Collective,
    result: &Plane,
    picture: &RoundPicture<'_>,
) -> Result<Grid, Stop> {
    let budget = picture.budget;
    let counts = |plane| -> Vec<u32> { numbers(picture.plane(plane)).map(|n| n as u32).collect() };
    let values: Temporary<u64> = match *collective {
        Collective::Histogram(plane) => {
            let mut counts = Temporary::filled(result.extent.width, 0, budget)?;
            for (i, value) in numbers(picture.plane(plane)).enumerate() {
                budget.check_at(i, ITERATION_WORK)?;
                counts[value as usize] += 1;
            }
            counts
        }
        Collective::EqualizeTable(plane, rule) => {
            Temporary::collect(equalize_table(&counts(plane), rule).map(u64::from), budget)?
        }
        Collective::OtsuLevel(plane) => {
            Temporary::filled(1, otsu_level(&counts(plane)).into(), budget)?
        }
        Collective::Rank([plane, wanted]) => Temporary::collect(
            bin_of_rank(&counts(plane), counts(wanted)[1]).map(u64::from),
            budget,
        )?,
        Collective::Field { list, item, column } => {
            let value = picture.list(list).field(0, item, column);
            return Grid::from_fn(result, budget, |_, _| Scalar::Float(value));
        }
        Collective::Fields(list) => {
            let item = picture.item(list);
            return Grid::from_fn(result, budget, |x, _| Scalar::Float(item[x] as f32));
        }
        Collective::FrameNumber(_) => Temporary::filled(1, picture.frame_number() as u64, budget)?,
        Collective::Project(plane, projection) => {
            return Grid::from_fn(result, budget, |x, y| {
                let samples = picture.round.planes[plane]
                    .iter()
                    .map(|grid| grid.get(x, y));
                samples
                    .reduce(|a, b| project(projection, a, b))
                    .expect("a batch has a picture")
            });
        }
        Collective::Label { plane, diagonal } => {
            components::labels(picture.plane(plane), diagonal, budget)?
        }
        Collective::Distance(plane) => objects::distances(picture.plane(plane), budget)?,
        Collective::Watershed { planes, diagonal } => {
            objects::watershed(planes.map(|it| picture.plane(it)), diagonal, budget)?
        }
        Collective::TileTables(plane, tiles) => {
            windows::tile_tables(picture.plane(plane), tiles, result.extent, budget)?
        }
        Collective::Median(plane) => {
            return Grid::from_fn(result, budget, |x, y| {
                windows::median(picture.plane(plane), result.extent, [x, y])
            });
        }
        Collective::Correlate(planes) => {
            return Grid::from_fn(result, budget, |x, y| {
                windows::correlation(planes.map(|it| picture.plane(it)), [x, y])
            });
        }
        Collective::Votes(planes) => {
            windows::votes(planes.map(|it| picture.plane(it)), result.extent, budget)?
        }
        Collective::Length(list) => {
            Temporary::filled(1, picture.list(list).items().len() as u64, budget)?
        }
        Collective::Integral(plane) => integral(picture.plane(plane), budget)?,
        Collective::Hysteresis(plane) => components::hysteresis(picture.plane(plane), budget)?,
        Collective::Mark(list, marker) => mark(picture.list(list), marker, result.extent, budget)?,
        _ => unreachable!("`{}` gives a list", collective.name()),
    };
    Grid::from_fn(result, budget, |x, y| {
        Scalar::Int(values[y * result.extent.width + x].into())
    })
}

pub(super) fn list(definition: &ListDef, picture: &RoundPicture<'_>) -> Result<List, Stop> {
    let (budget, mut list) = (picture.budget, List::default());
    list.reset(definition.columns);
    match &definition.source {
        Collective::Rows(rows) => {
            let grid = picture.plane(rows.plane);
            return rows
                .read(|x, y| grid.get(x, y), grid.extent.height, &mut list, budget)
                .map(|()| list);
        }
        Collective::Compute(formulas) => {
            let sample =
                |plane, [x, y]: [i64; 2]| picture.plane(plane).get_or(x, y, Border::Replicate);
            return formulas
                .apply(
                    picture.list(formulas.list).items(),
                    sample,
                    &mut IdVec::default(),
                    &mut list,
                    budget,
                )
                .map(|()| list);
        }
        _ => list.try_start_picture(0, budget)?,
    }
    let mut push = |item: &[f64]| list.try_push(item, budget);
    match &definition.source {
        Collective::Literal(items) => items.items_of(0).try_for_each(push),
        &Collective::Previous(state) => {
            let round = picture.round;
            round.earlier.lists[state][round.first + picture.number]
                .items()
                .try_for_each(push)
        }
        Collective::Regions(planes) => {
            let planes = Vec::from_iter(planes.iter().map(|&plane| picture.plane(plane)));
            objects::regions(&planes, budget)?
                .try_for_each(|item| push(&item[..definition.columns.len()]))
        }
        Collective::Survey(survey) => {
            let planes = Vec::from_iter(survey.planes.iter().map(|&plane| picture.plane(plane)));
            let other = picture.list(survey.other.unwrap_or(survey.list));
            picture.list(survey.list).items().try_for_each(|given| {
                budget.check()?;
                let (mut item, width) = (given.to_vec(), definition.columns.len());
                item.resize(width, 0.0);
                survey.finding.fill(
                    &mut item,
                    [given.len(), width],
                    &planes,
                    (other.values_of(0), other.columns().len()),
                );
                push(&item)
            })
        }
        Collective::Concat(lists, limit) => {
            let all = lists.iter().flat_map(|&list| picture.list(list).items());
            all.take(limit.unwrap_or(usize::MAX)).try_for_each(push)
        }
        &Collective::Keep(from, limit) => {
            let kept = picture
                .list(from)
                .items()
                .filter(|item| item[item.len() - 1] != 0.0);
            kept.take(limit.unwrap_or(usize::MAX))
                .try_for_each(|item| push(&item[..item.len() - 1]))
        }
        &Collective::Suppress(from, limit) => {
            let kept = points::suppress(picture.list(from), limit.unwrap_or(usize::MAX), budget)?;
            kept.iter()
                .try_for_each(|item| push(&item[..item.len() - Candidate::COLUMNS]))
        }
        Collective::ChannelPoints {
            planes,
            each,
            limit,
        } => {
            let mut all = Temporary::new(budget);
            for (channel, &plane) in planes.iter().enumerate() {
                let points = points::select(picture.plane(plane), each, budget)?;
                let mut best = points.iter().take(each.limit.unwrap_or(usize::MAX));
                best.try_for_each(|&[x, y, score]| all.push([x, y, score, channel as f64]))?;
            }
            all.sort_by(|a, b| b[2].total_cmp(&a[2]));
            all.iter()
                .take(limit.unwrap_or(usize::MAX))
                .try_for_each(|point| push(point))
        }
        Collective::Stats(planes) => (planes.iter().enumerate())
            .try_for_each(|(channel, &plane)| push(&stats(channel, picture.plane(plane), budget)?)),
        Collective::Points(plane, selection) => {
            let points = points::select(picture.plane(*plane), selection, budget)?;
            let mut best = points.iter().take(selection.limit.unwrap_or(usize::MAX));
            best.try_for_each(|point| push(point))
        }
        &Collective::Components {
            plane,
            diagonal,
            min_area,
        } => {
            components::each_connected_set(picture.plane(plane), diagonal, budget, |set| {
                match set.len() as u64 >= min_area {
                    true => push(&components::measure(set)),
                    false => Ok(()),
                }
            })
        }
        Collective::JoinLevels { levels, limit } => {
            let points = points::join(levels, picture)?;
            let mut best = points.iter().take(limit.unwrap_or(usize::MAX));
            best.try_for_each(|point| push(point))
        }
        other => unreachable!("`{}` gives a plane", other.name()),
    }?;
    Ok(list)
}

fn project(projection: Projection, so_far: Scalar, next: Scalar) -> Scalar {
    match (projection, so_far, next) {
        (Projection::Sum, Scalar::Int(a), Scalar::Int(b)) => Scalar::Int(a + b),
        (Projection::Sum, ..) => Scalar::Float(so_far.float() + next.float()),
        _ if next.to_f64().is_nan() => next,
        (Projection::Max, ..) if next.to_f64() > so_far.to_f64() => next,
        (Projection::Min, ..) if next.to_f64() < so_far.to_f64() => next,
        _ => so_far,
    }
}

fn integral(grid: &Grid, budget: &Arc<Budget>) -> Result<Temporary<u64>, Stop> {
    let width = grid.extent.width + 1;
    let mut sums = Temporary::filled(width * (grid.extent.height + 1), 0, budget)?;
    for (i, [x, y]) in places(grid.extent).enumerate() {
        budget.check_at(i, ITERATION_WORK)?;
        let corner = y * width + x;
        sums[corner + width + 1] =
            grid.get(x, y).to_f64() as u64 + sums[corner + 1] + sums[corner + width] - sums[corner];
    }
    Ok(sums)
}

fn mark(
    list: &List,
    marker: Marker,
    extent: Extent,
    budget: &Arc<Budget>,
) -> Result<Temporary<u64>, Stop> {
    let (radius, line) = (i64::from(marker.radius), i64::from(marker.thickness));
    let mut mask = Temporary::filled(extent.area(), 0, budget)?;
    if list.column_index("to_x").is_some() {
        marker.rectangles(list, 0, extent, budget, |rect| {
            let pixels = rect.y.iter().flat_map(|y| {
                rect.x
                    .iter()
                    .map(move |x| y as usize * extent.width + x as usize)
            });
            pixels.for_each(|pixel| mask[pixel] = 255);
            Ok(())
        })?;
        return Ok(mask);
    }
    let mut paint = |x: i64, y: i64| {
        if (0..extent.width as i64).contains(&x) && (0..extent.height as i64).contains(&y) {
            mask[y as usize * extent.width + x as usize] = 255;
        }
    };
    for item in list.items() {
        budget.check()?;
        let [x, y, width, height] =
            [0, 1, 2, 3].map(|n| item.get(n).map_or(0, |v| v.round_ties_even() as i64));
        if list.column_index("width").is_some() {
            let inside =
                |start: i64, len: i64, whole: usize| (-start).max(0)..len.min(whole as i64 - start);
            let rows = inside(y, height, extent.height);
            for [dx, dy] in
                rows.flat_map(|dy| inside(x, width, extent.width).map(move |dx| [dx, dy]))
            {
                if dx.min(dy).min(width - 1 - dx).min(height - 1 - dy) < line {
                    paint(x + dx, y + dy);
                }
            }
            continue;
        }
        let side = 2 * radius as usize + 1;
        for [dx, dy] in places(Extent::new(side, side)).map(|at| at.map(|n| n as i64 - radius)) {
            let distance = ((dx * dx + dy * dy) as f64).sqrt().round() as i64;
            if distance <= radius && distance > radius - line {
                paint(x + dx, y + dy);
            }
        }
    }
    Ok(mask)
}

fn stats(channel: usize, grid: &Grid, budget: &Arc<Budget>) -> Result<[f64; 7], Stop> {
    let order = SampleOrder::of(grid.element);
    let samples = Temporary::collect(places(grid.extent).map(|[x, y]| grid.get(x, y)), budget)?;
    let blocks = samples
        .chunks(BlockSums::ROWS * grid.extent.width)
        .take_while(|_| budget.check().is_ok())
        .map(|block| {
            let numbers = || block.iter().map(|&sample| order.number_of(sample));
            let range = [
                numbers().fold(u32::MAX, u32::min),
                numbers().fold(0, u32::max),
            ];
            let term = |&sample: &Scalar| match sample {
                Scalar::Int(_) => i64::from(order.number_of(sample)),
                Scalar::Float(value) => {
                    let magnitude = BlockSums::term(
                        sample.bits(Element::F32) as u32,
                        BlockSums::top_exponent(range),
                    );
                    i64::from(magnitude) * if value.is_sign_negative() { -1 } else { 1 }
                }
            };
            BlockSums {
                range,
                nonzero: block.iter().filter(|sample| sample.to_f64() != 0.0).count() as u32,
                sum: block.iter().map(term).sum(),
                squares: block
                    .iter()
                    .map(|sample| i128::from(term(sample)).pow(2) as u128)
                    .sum(),
            }
        });
    let item = BlockSums::item(blocks, channel, grid.element, grid.extent);
    budget.check().map(|()| item)
}
