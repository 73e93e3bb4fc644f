//! Stages in the forms that the back end has shorter ways for, which chance alone would seldom make.

use fastrand::Rng;
use pixgraph_ir::{
    Axis, Border, Element, Extent, Index, Map, Numbers, PlaneId, Program, Range, Table, TapTable,
};

use super::{border, combine, look_up, map, pick, starts, taps};

/// A stage in one of these forms, of the newest plane.
pub fn any(rng: &mut Rng, program: &mut Program, planes: &[PlaneId]) -> PlaneId {
    let plane = planes[planes.len() - 1];
    let is_bytes = program.planes[plane].element == Element::U8;
    match rng.u8(..17) {
        0 if is_bytes => interpolate(rng, program, plane),
        15 | 16 if is_bytes => {
            let bytes = bytewise(rng, program, [plane, planes[0]]);
            interpolate(rng, program, bytes)
        }
        1 if is_bytes => looked_up(rng, program, plane),
        2 => turn(rng, program, plane),
        3 => crop(rng, program, plane),
        4 | 5 => halve(rng, program, plane),
        6 | 7 => warp(rng, program, plane),
        8 => separable(rng, program, plane),
        9 | 10 => weighed(rng, program, plane),
        12 => stack(rng, program, plane),
        11 if is_bytes => fixed_point(rng, program, plane),
        _ => moved(rng, program, plane),
    }
}

/// Work on each byte alone, before the result is resampled.
fn bytewise(rng: &mut Rng, program: &mut Program, [plane, other]: [PlaneId; 2]) -> PlaneId {
    let kind = |p: PlaneId| (program.planes[p].extent, program.planes[p].element);
    let (extent, has_twin) = (kind(plane).0, kind(other) == kind(plane));
    program.stage_as(extent, Element::U8, |e| {
        let mixed = e.read(if has_twin { other } else { plane }) ^ rng.i32(0..256);
        match rng.u8(..8) {
            0 => e.constant(rng.i32(0..256)),
            _ => combine(rng, e.read(plane), mixed).convert(Element::U8),
        }
    })
}

/// A product that is rounded, shifted and clamped to a byte. Some fit 16-bit lanes, and some go below 0.
fn fixed_point(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (extent, bits) = (program.planes[plane].extent, rng.u32(1..9));
    let most = pick(rng, &[3, 128, 257, 900]);
    let gain = rng.i32(1..=most);
    let centre = pick(rng, &[0, 0, 16, 128, 255]);
    program.stage_as(extent, Element::U8, |e| {
        let product = (e.read(plane) - centre) * gain;
        ((product + (1 << (bits - 1))) >> bits).convert(Element::U8)
    })
}

/// Choices by row, of which some change only a few times.
fn stack(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let extent = Extent::new(source.width, source.height + rng.usize(..9));
    let masks = [(); 2].map(|()| {
        let run = rng.usize(1..=extent.height);
        let values = (0..extent.height).map(|y| (y / run % 3) as i32);
        (program.tables).push(Table::ints(values.collect(), Range::new(0, 2)))
    });
    let border = border(rng, element);
    program.stage(extent, |e| {
        let first = e.read_near(plane, 0, 0, border);
        let chosen = masks.into_iter().fold(first, |above, mask| {
            let own = e.read_near(plane, 0, rng.i32(-4..2), border);
            let is_own = e.along(Axis::Y, mask).greater(rng.i32(0..2));
            is_own.select(own, above)
        });
        match rng.bool() {
            true => chosen,
            false => combine(rng, chosen, first),
        }
    })
}

/// Nothing but a read, so that the routine which fetches it can write the result.
fn moved(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let extent = Extent::new(rng.usize(1..=source.width + 40), source.height);
    let columns = Map::Table(starts(rng, program, extent.width, source.width));
    let columns = pick(rng, &[columns, Map::Scaled { times: 3, over: 2 }]);
    let rows = map(rng, program, extent.height, source.height);
    let [x, y] = [columns, rows].map(|map| Index {
        map,
        offset: rng.i32(-1..2),
    });
    let border = border(rng, element);
    program.stage_as(extent, element, |e| e.read_at(plane, x, y, border))
}

/// Nothing but a weighted sum.
fn weighed(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (extent, element) = (program.planes[plane].extent, program.planes[plane].element);
    let (axis, border) = (pick(rng, &Axis::BOTH), border(rng, element));
    let tables = taps(rng, program, plane, axis, extent.along(axis));
    program.stage(extent, |e| e.taps(plane, axis, tables, border))
}

/// Nothing but an entry of a table.
fn looked_up(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let table = look_up(rng, program);
    let (extent, element) = (program.planes[plane].extent, program.planes[table].element);
    program.stage_as(extent, element, |e| e.look_up(table, e.read(plane)))
}

/// Leaves only a part of what comes before it to be computed.
fn crop(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let source = program.planes[plane].extent;
    let [(left, width), (top, height)] = [source.width, source.height].map(|len| {
        let first = rng.usize(..=len / 3);
        (first as i32, len - first - rng.usize(..=len / 3))
    });
    program.stage(Extent::new(width, height), |e| {
        e.read_near(plane, left, top, Border::Inside)
    })
}

/// Squares of four pixels, as in halving an image.
fn halve(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let extent = Extent::new(source.width.div_ceil(2), source.height.div_ceil(2));
    let border = border(rng, element);
    program.stage(extent, |e| {
        let [a, b, c, d] = [0, 1, 2, 3].map(|n| {
            let [x, y] = [n % 2, n / 2].map(|offset| Index::scaled(2, 1, offset));
            e.read_at(plane, x, y, border)
        });
        match element == Element::U8 && rng.bool() {
            true => (a + b + c + d) >> 2,
            false => combine(rng, a.max(c), b.min(d)),
        }
    })
}

/// Two or four neighbours at coordinates that move little from pixel to pixel, so that windows serve.
fn warp(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (extent, element) = (program.planes[plane].extent, program.planes[plane].element);
    let border = border(rng, element);
    program.stage(extent, |e| {
        let (x, y) = (e.position(Axis::X), e.position(Axis::Y));
        let slope = rng.i32(-2..3) * pick(rng, &[1, 1, 9, 23]);
        let at = [(x * rng.i32(4..24)) >> 4, y + ((x * slope) >> 5)];
        let taps = (0..pick(rng, &[2, 4, 4])).map(|n| e.gather(plane, at, [n % 2, n / 2], border));
        taps.reduce(|a, b| combine(rng, a, b)).unwrap()
    })
}

/// Down the columns and then along the rows, so that a loop slides the first pass from vector to vector.
/// A number for each row gives it arithmetic to hoist as well.
fn separable(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (extent, border) = (program.planes[plane].extent, Border::Reflect101);
    let down = program.stage(extent, |e| {
        let taps = (-1..2).map(|dy| e.read_near(plane, 0, dy, border));
        taps.reduce(|a, b| combine(rng, a, b)).unwrap()
    });
    let radius = rng.i32(1..3);
    program.stage(extent, |e| {
        let taps = (-radius..=radius).map(|dx| e.read_near(down, dx, 0, border));
        let of_row = rng.bool().then(|| (e.position(Axis::Y) & 7) + 3);
        taps.chain(of_row)
            .reduce(|a, b| combine(rng, a, b))
            .unwrap()
    })
}

/// Two small taps along each row, and then two rows of those: the kind that a loop weighs itself.
pub fn interpolate(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let source = program.planes[plane].extent;
    let widths = [rng.usize(2..14), 5].map(|tenths| 1 + source.width * tenths / 10);
    let width = pick(rng, &[widths[0], widths[0], widths[1]]);
    let most_rows = pick(rng, &[source.height, source.height.div_ceil(3)]);
    let extent = Extent::new(width, rng.usize(1..=most_rows));
    // Coarse weights have no lower part.
    let grain = pick(rng, &[1, 1, 16, 256]);
    let first = rng.i32(-2..2) * i32::from(rng.bool());
    let columns = (0..extent.width).map(|x| first + (x * source.width / extent.width) as i32);
    let columns = program.tables.push(Table::indices(columns.collect()));
    let weights = (0..extent.width)
        .map(|_| rng.i32(0..=2048 / grain) * grain)
        .flat_map(|w| [w, 2048 - w]);
    let taps = program.taps.push(TapTable {
        count: 2,
        weights: Numbers::Ints(weights.collect()),
        gain: Range::new(0, 2048),
    });
    let borders = [Element::U8, Element::U16].map(|element| border(rng, element));
    let across = program.stage_as(
        Extent::new(extent.width, source.height),
        Element::U16,
        |e| e.taps(plane, Axis::X, (columns, taps), borders[0]) >> 4,
    );
    let map = Map::Table(starts(rng, program, extent.height, source.height));
    program.stage(extent, |e| {
        let [top, bottom] =
            [0, 1].map(|offset| e.read_at(across, Index::SAME, Index { map, offset }, borders[1]));
        combine(rng, top, bottom)
    })
}

/// A transposition, with either axis reversed.
pub fn turn(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let Extent { width, height } = program.planes[plane].extent;
    program.stage(Extent::new(height, width), |e| {
        let at = [(Axis::Y, width), (Axis::X, height)].map(|(axis, len)| match rng.bool() {
            true => e.constant(len as i32 - 1) - e.position(axis),
            false => e.position(axis),
        });
        e.gather(plane, at, [0, 0], Border::Inside)
    })
}

/// A small regular window with few borders: the kind of stage that is computed inside its reader.
pub fn filter(rng: &mut Rng, program: &mut Program, plane: PlaneId) -> PlaneId {
    let (source, element) = (program.planes[plane].extent, program.planes[plane].element);
    let rare = border(rng, element);
    let border = pick(rng, &[Border::Reflect101, Border::Reflect101, rare]);
    let [(across, times), (down, _)] =
        [(); 2].map(|()| (pick(rng, &[1, 1, 2, 3, 5, 8]), pick(rng, &[1, 1, 1, 2])));
    let extent = Extent::new(
        source.width.div_ceil(times as usize) + usize::from(rng.u8(..9) == 0),
        source.height,
    );
    let twin = program
        .planes
        .ids()
        .find(|&p| (program.planes[p].extent, program.planes[p].element) == (source, element));
    program.stage(extent, |e| {
        let at = |plane, n: i32| {
            let x = Index::scaled(times, 1, n % across - across / 2);
            e.read_at(plane, x, Index::near(n / across - down / 2), border)
        };
        let taps = (0..(across * down).min(9)).map(|n| at(plane, n));
        let taps = taps.chain(twin.filter(|_| across * down == 1).map(|twin| at(twin, 0)));
        taps.reduce(|a, b| combine(rng, a, b)).unwrap()
    })
}
