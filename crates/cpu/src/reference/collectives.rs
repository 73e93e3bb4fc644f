//! The meaning of each collective, in the plainest code.

use std::collections::HashMap;

use pixgraph_ir::{
    Collective, Element, Extent, List, ListDef, Plane, Scalar,
    collective::{BlockSums, Level, Marker, SampleOrder, Selection, equalize_table, otsu_level},
};

use super::{Grid, Picture};

type Item = Vec<f64>;

pub(super) fn plane(collective: &Collective, result: &Plane, picture: &Picture<'_>) -> Grid {
    let counts = |plane| -> Vec<u32> {
        numbers(picture.plane(plane))
            .iter()
            .map(|&n| n as u32)
            .collect()
    };
    let values: Vec<u64> = match *collective {
        Collective::Histogram(plane) => {
            let mut counts = vec![0; result.extent.width];
            numbers(picture.plane(plane))
                .iter()
                .for_each(|&value| counts[value as usize] += 1);
            counts
        }
        Collective::EqualizeTable(plane) => equalize_table(&counts(plane)).map(u64::from).into(),
        Collective::OtsuLevel(plane) => vec![otsu_level(&counts(plane)).into()],
        Collective::Integral(plane) => integral(picture.plane(plane)),
        Collective::Hysteresis(plane) => hysteresis(picture.plane(plane)),
        Collective::Mark(list, marker) => mark(&picture.lists[list], marker, result.extent),
        _ => unreachable!("`{}` gives a list", collective.name()),
    };
    Grid::from_fn(result, |x, y| {
        Scalar::Int(values[y * result.extent.width + x].into())
    })
}

pub(super) fn list(definition: &ListDef, picture: &Picture<'_>) -> List {
    let items: Vec<Item> = match &definition.source {
        Collective::Literal(items) => return items.clone(),
        Collective::Stats(planes) => (planes.iter().enumerate())
            .map(|(channel, &plane)| stats(channel, picture.plane(plane)))
            .collect(),
        Collective::Points(plane, selection) => points(picture.plane(*plane), selection),
        &Collective::Components {
            plane,
            diagonal,
            min_area,
        } => {
            let sets = connected_sets(picture.plane(plane), diagonal);
            sets.iter()
                .filter(|set| set.len() as u64 >= min_area)
                .map(|set| measure(set))
                .collect()
        }
        Collective::JoinLevels { levels, limit } => join(levels, *limit, picture),
        other => unreachable!("`{}` gives a plane", other.name()),
    };
    let mut list = List::default();
    list.reset(definition.columns);
    list.start_picture();
    items.iter().for_each(|item| list.push(item));
    list
}

fn places(extent: Extent) -> impl Iterator<Item = [usize; 2]> {
    (0..extent.area()).map(move |i| [i % extent.width, i / extent.width])
}

fn numbers(grid: &Grid) -> Vec<f64> {
    places(grid.extent)
        .map(|[x, y]| grid.get(x, y).to_f64())
        .collect()
}

fn integral(grid: &Grid) -> Vec<u64> {
    let width = grid.extent.width + 1;
    let mut sums = vec![0; width * (grid.extent.height + 1)];
    for [x, y] in places(grid.extent) {
        let corner = y * width + x;
        sums[corner + width + 1] =
            grid.get(x, y).to_f64() as u64 + sums[corner + 1] + sums[corner + width] - sums[corner];
    }
    sums
}

/// The connected sets of non-zero pixels, by their first pixel.
fn connected_sets(grid: &Grid, diagonal: bool) -> Vec<Vec<[usize; 2]>> {
    let Extent { width, height } = grid.extent;
    let mut unseen: Vec<bool> = numbers(grid).iter().map(|&value| value != 0.0).collect();
    let mut take =
        |[x, y]: [usize; 2]| x < width && y < height && std::mem::take(&mut unseen[y * width + x]);
    let steps = [
        (-1, 0),
        (1, 0),
        (0, -1),
        (0, 1),
        (-1, -1),
        (1, -1),
        (-1, 1),
        (1, 1),
    ];
    let mut sets = Vec::new();
    for first in places(grid.extent) {
        let mut set = Vec::new();
        let mut to_visit = vec![first];
        while let Some([x, y]) = to_visit.pop() {
            if take([x, y]) {
                set.push([x, y]);
                let steps = steps.iter().take(if diagonal { 8 } else { 4 });
                to_visit.extend(
                    steps.map(|&(dx, dy)| [x.wrapping_add_signed(dx), y.wrapping_add_signed(dy)]),
                );
            }
        }
        sets.extend((!set.is_empty()).then_some(set));
    }
    sets
}

fn hysteresis(grid: &Grid) -> Vec<u64> {
    let mut edges = vec![0; grid.extent.area()];
    for set in connected_sets(grid, true) {
        if set.iter().any(|&[x, y]| grid.get(x, y) == Scalar::Int(2)) {
            set.iter()
                .for_each(|&[x, y]| edges[y * grid.extent.width + x] = 255);
        }
    }
    edges
}

fn measure(set: &[[usize; 2]]) -> Item {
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
    vec![x, y, width, height, area, cx, cy]
}

fn mark(list: &List, marker: Marker, extent: Extent) -> Vec<u64> {
    let (radius, line) = (i64::from(marker.radius), i64::from(marker.thickness));
    let mut mask = vec![0; extent.area()];
    let mut paint = |x: i64, y: i64| {
        if (0..extent.width as i64).contains(&x) && (0..extent.height as i64).contains(&y) {
            mask[y as usize * extent.width + x as usize] = 255;
        }
    };
    for item in list.items() {
        let [x, y, width, height] =
            [0, 1, 2, 3].map(|n| item.get(n).map_or(0, |v| v.round_ties_even() as i64));
        if list.column_index("width").is_some() {
            for [dx, dy] in
                places(Extent::new(width as usize, height as usize)).map(|at| at.map(|n| n as i64))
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
    mask
}

fn stats(channel: usize, grid: &Grid) -> Item {
    let order = SampleOrder::of(grid.element);
    let samples: Vec<Scalar> = places(grid.extent).map(|[x, y]| grid.get(x, y)).collect();
    let blocks = samples
        .chunks(BlockSums::ROWS * grid.extent.width)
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
    BlockSums::item(blocks, channel, grid.element, grid.extent).into()
}

/// By score, highest first, then by row, then by column. Equal points keep their order.
fn put_in_order(points: &mut [Item]) {
    points.sort_by(|a, b| {
        (b[2].total_cmp(&a[2]))
            .then(a[1].total_cmp(&b[1]))
            .then(a[0].total_cmp(&b[0]))
    });
}

fn points(grid: &Grid, selection: &Selection) -> Vec<Item> {
    let pixels = places(grid.extent).map(|[x, y]| [x as f64, y as f64, grid.get(x, y).to_f64()]);
    let mut candidates: Vec<Item> = pixels
        .filter(|point| point[2].abs() > 0.0)
        .map(Item::from)
        .collect();
    put_in_order(&mut candidates);
    let mut points: Vec<Item> = Vec::new();
    for point in candidates {
        let square = |n: f64| n * n;
        let is_near = |kept: &Item| {
            square(kept[0] - point[0]) + square(kept[1] - point[1]) < square(selection.min_distance)
        };
        if selection.min_distance <= 0.0 || !points.iter().any(is_near) {
            points.push(point);
        }
    }
    if let Some(grid) = selection.grid {
        let mut counts = HashMap::new();
        points.retain(|point| {
            let count = counts
                .entry([0, 1].map(|axis| point[axis] as usize / grid.cell))
                .or_insert(0);
            *count += 1;
            *count <= grid.per_cell
        });
    }
    points.truncate(selection.limit.unwrap_or(usize::MAX));
    points
}

fn join(levels: &[Level], limit: Option<usize>, picture: &Picture<'_>) -> Vec<Item> {
    let mut points = Vec::new();
    for (number, level) in levels.iter().enumerate() {
        for point in picture.lists[level.points].items() {
            let [x, y] = level.full_size([point[0], point[1]]).map(f64::from);
            points.push(vec![x, y, point[2], number as f64, point[0], point[1]]);
        }
    }
    put_in_order(&mut points);
    points.truncate(limit.unwrap_or(usize::MAX));
    points
}
