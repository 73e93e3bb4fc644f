use pixgraph_ir::{
    self as ir, Axis, Collective, Emit, Extent, PlaneId, Range, Table, TableId, Value, collective::Tiles,
};

use super::prelude::*;
use crate::stages::{shift, whole};

operator! {
    /// Equalises each tile of a grid, with a limit on its contrast, and blends neighbouring tiles, as OpenCV's `CLAHE` does.
    Clahe in Statistics {
        /// U8, U16, or floats from 0 to 1, which are equalised as U16.
        input: Image,
    } with {
        /// A bin keeps at most so many times the mean count. With 0, there is no limit.
        clip: Float = "40",
        /// How many there are along each side, up to 64.
        tiles: Count = "8",
    }
}

fn lower(Fields { input, clip, tiles: count }: Fields, cx: &mut Context) -> Lower {
    input.require_element(&[Element::U8, Element::U16, Element::F16, Element::F32])?;
    if count > 64 {
        Err(Problem::wrong("`tiles`", count, "at most 64"))?;
    }
    if clip < 0.0 {
        Err(Problem::wrong("`clip`", clip, "0 or more"))?;
    }
    let is_float = input.element.is_float();
    let levels =
        if is_float { cx.map(&input, Element::U16, |e, plane| e.read(plane) * 65535.0) } else { input.clone() };
    // If either side does not divide, both grow.
    let (Extent { width, height }, bins) = (input.extent, 1 << (8 * levels.element.size()));
    let more = usize::from(width % count + height % count > 0);
    let tile = Extent::new(width / count + more, height / count + more);
    let padded = cx.extent(tile.width * count, tile.height * count)?;
    whole::require_countable(padded)?;
    let padded =
        if more == 0 { levels.clone() } else { shift::view(cx, &levels, [0, 0], padded, ir::Border::Reflect101) };
    let clip = if clip == 0.0 { u32::MAX } else { ((clip * tile.area() as f64 / bins as f64) as u32).max(1) };

    let grid = Grid::new(cx, input.extent, tile, count);
    let planes = levels.planes.iter().zip(&padded.planes).map(|(&plane, &padded)| {
        let tables = Collective::TileTables(padded, Tiles { extent: tile, clip });
        let tables = cx.collective(Extent::new(bins, count * count), Element::U32, tables);
        let bytes = (bins == 256).then(|| grid.four_in_a_word(cx, tables));
        cx.stage_as(input.extent, input.element, |e| {
            let (level, cell) = (e.read(plane), e.along(Axis::X, grid.cells[0]) + e.along(Axis::Y, grid.cells[1]));
            let corners = [0, 1, 2, 3].map(|n| match bytes {
                Some(bytes) => e.gather(bytes, [level, cell], [0, 0], ir::Border::Inside) >> (8 * n as u32) & 255,
                None => entry(
                    e,
                    tables,
                    level,
                    e.along(Axis::X, grid.tiles[0][n % 2]) + e.along(Axis::Y, grid.tiles[1][n / 2]),
                ),
            });
            let [a, b, c, d] = corners.map(Value::to_float);
            let result = grid.blend(e, Axis::Y, [grid.blend(e, Axis::X, [a, b]), grid.blend(e, Axis::X, [c, d])]);
            if is_float { result / 65535.0 } else { result }
        })
    });
    Ok(input.with_planes(planes.collect::<Vec<_>>()))
}

fn entry<'e>(e: &'e Emit, tables: PlaneId, level: Value<'e>, tile: Value<'e>) -> Value<'e> {
    e.gather(tables, [level, tile], [0, 0], ir::Border::Inside).min(0xffff)
}

/// Tables for each column and each row. A *cell* lies between the centres of four tiles. The numbers of a column and of a
/// row add up to that of their cell or tile.
struct Grid {
    count: usize,
    cells: [TableId; 2],
    /// The tile before, and the one after.
    tiles: [[TableId; 2]; 2],
    /// The weight of the one after.
    shares: [TableId; 2],
}

fn numbers(cx: &mut Context, values: impl Iterator<Item = usize>) -> TableId {
    cx.tables.push(Table::ints(values.map(|value| value as i32).collect(), Range::new(0, 65 * 65)))
}

impl Grid {
    fn new(cx: &mut Context, extent: Extent, tile: Extent, count: usize) -> Self {
        let places = Axis::BOTH.map(|axis| {
            let rate = 1.0 / tile.along(axis) as f32;
            (0..extent.along(axis)).map(move |at| at as f32 * rate - 0.5)
        });
        let cells = |n: usize| places[n].clone().map(|place| ((place.floor() + 1.0) as usize).min(count));
        Self {
            count,
            cells: [(0, 1), (1, count + 1)].map(|(n, step)| numbers(cx, cells(n).map(|cell| cell * step))),
            tiles: [(0, 1), (1, count)].map(|(n, step)| {
                [0, 1].map(|side| numbers(cx, cells(n).map(|cell| tile_of(cell, side, count) * step)))
            }),
            shares: places
                .map(|places| cx.tables.push(Table::floats(places.map(|place| place - place.floor()).collect()))),
        }
    }

    /// A row for each cell, with the entries of its four tiles as the bytes of a word. So a pixel needs one gather.
    fn four_in_a_word(&self, cx: &mut Context, tables: PlaneId) -> PlaneId {
        let (count, side) = (self.count, self.count + 1);
        let corner = |n: usize| {
            (0..side * side)
                .map(move |cell| tile_of(cell / side, n / 2, count) * count + tile_of(cell % side, n % 2, count))
        };
        let corners = [0, 1, 2, 3].map(|n| numbers(cx, corner(n)));
        cx.stage_as(Extent::new(256, side * side), Element::U32, |e| {
            let byte = |n: usize| {
                entry(e, tables, e.position(Axis::X), e.along(Axis::Y, corners[n])).min(255) << (8 * n as u32)
            };
            byte(0) | byte(1) | byte(2) | byte(3)
        })
    }

    fn blend<'e>(&self, e: &'e Emit, axis: Axis, [before, after]: [Value<'e>; 2]) -> Value<'e> {
        let share = e.along(axis, self.shares[axis as usize]);
        before * (e.constant(1.0) - share) + after * share
    }
}

fn tile_of(cell: usize, side: usize, count: usize) -> usize {
    (cell + side).clamp(1, count) - 1
}

const SAMPLES: &[&str] = &[r#"Clahe(input: "a", clip: 3, tiles: 2)"#];
const CASES: &[Case] = &[
    Case::new(
        "one_tile_is_its_running_count",
        r#"Clahe(input: "a", clip: 0, tiles: 1)"#,
        &["U8: 7 9 9 200 3"],
        "U8: 102 204 204 255 51",
    ),
    // The bin keeps 1 of 4, and the other 3 go to the bins 0, 85 and 170.
    Case::new(
        "what_is_clipped_is_spread",
        r#"Clahe(input: "a", clip: 1, tiles: 1)"#,
        &["U8: 100 100 100 100"],
        "U8: 191 191 191 191",
    ),
];
