//! Counts values, in tables of each band's own.

use std::ops::Range;

use pixgraph_ir::{
    Element, Extent, Scalar,
    collective::{Tiles, otsu_level},
};

use super::bands::{Canvas, PerBand, Workers};
use crate::memory::Picture;

/// Neighbouring pixels are often equal. With tables that take turns, one count need not wait for the last.
const TABLES: usize = 8;
/// An odd number of cache lines, so that the same bin of two tables does not look like one address.
const TABLE_LEN: usize = 256 + 16;

#[derive(Default)]
pub(super) struct HistogramCounter(PerBand<Vec<u32>>);

impl HistogramCounter {
    pub fn count(&mut self, rows: Picture<'_>, workers: Workers<'_>, canvas: Canvas<'_>) {
        let totals = &mut bytemuck::cast_slice_mut::<u8, u32>(canvas.bytes)[..canvas.extent.width];
        let (bands, bins) = (workers.bands(rows.extent, 1), totals.len());
        let states = bands.states(&mut self.0);
        workers.each(bands.iter().zip(&mut *states), |(band, counts)| {
            counts.clear();
            counts.resize(bins, 0);
            count_values(rows, 0..rows.extent.width, band, counts);
        });
        totals.fill(0);
        for counts in states {
            totals
                .iter_mut()
                .zip(&**counts)
                .for_each(|(total, count)| *total += count);
        }
    }
}

pub(super) fn write_tile_tables(
    rows: Picture<'_>,
    tiles: Tiles,
    workers: Workers<'_>,
    canvas: Canvas<'_>,
) {
    let Extent { width, height } = tiles.extent;
    let (across, bands) = (
        rows.extent.width / width,
        workers.bands(Extent::new(width * height, canvas.extent.height), 1),
    );
    workers.each(canvas.in_bands(bands), |(band, mut canvas)| {
        for (row, tile) in band.enumerate() {
            let (counts, left, lines) = (
                canvas.row::<u32>(row),
                tile % across * width,
                tile / across * height..(tile / across + 1) * height,
            );
            counts.fill(0);
            count_values(rows, left..left + width, lines, counts);
            tiles.equalize(counts);
        }
    });
}

pub(super) fn write_otsu_level(counts: Picture<'_>, canvas: Canvas<'_>) {
    Scalar::Int(otsu_level(counts.row(0)).into()).store(canvas.element, canvas.bytes);
}

/// Adds the values in a rectangle of a U8 or U16 picture to `counts`.
#[inline]
fn count_values(
    picture: Picture<'_>,
    columns: Range<usize>,
    rows: Range<usize>,
    counts: &mut [u32],
) {
    match picture.element {
        Element::U8 => count_bytes(rows.map(|y| &picture.bytes(y)[columns.clone()]), counts),
        _ => rows
            .flat_map(|y| &picture.row::<u16>(y)[columns.clone()])
            .for_each(|&value| counts[usize::from(value)] += 1),
    }
}

fn count_bytes<'a>(rows: impl Iterator<Item = &'a [u8]>, counts: &mut [u32]) {
    let mut tables = [[0u32; TABLE_LEN]; TABLES];
    for row in rows {
        let (whole, rest) = row.as_chunks::<TABLES>();
        for values in whole {
            tables
                .iter_mut()
                .zip(values)
                .for_each(|(table, &value)| table[usize::from(value)] += 1);
        }
        rest.iter()
            .for_each(|&value| tables[0][usize::from(value)] += 1);
    }
    for table in tables {
        counts
            .iter_mut()
            .zip(table)
            .for_each(|(count, part)| *count += part);
    }
}
