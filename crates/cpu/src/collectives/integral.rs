//! Sums of rectangles. A band starts from the sums of the columns above it, which a first pass finds.

use std::{mem, ops::AddAssign};

use pixgraph_ir::{Element, Reused, Sample, Stop};

use super::bands::{Canvas, PerBand, Workers};
use crate::{Isa, memory::Picture, routines::add_running_sums};

/// For each band, the sum of each column down to the current row.
#[derive(Default)]
pub(super) struct Integrator(PerBand<Reused<u64>>);

impl Integrator {
    pub fn sum(
        &mut self,
        rows: Picture<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        match (rows.element, canvas.element) {
            (Element::U8, Element::U32) => self.sum_as::<u8, u32>(rows, workers, canvas),
            (Element::U8, _) => self.sum_as::<u8, u64>(rows, workers, canvas),
            (_, Element::U32) => self.sum_as::<u16, u32>(rows, workers, canvas),
            _ => self.sum_as::<u16, u64>(rows, workers, canvas),
        }
    }

    fn sum_as<T: Sample, S: Sample + From<T> + AddAssign>(
        &mut self,
        rows: Picture<'_>,
        workers: Workers<'_>,
        canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        let budget = workers.budget;
        let (bands, width) = (workers.bands(rows.extent, 1), rows.extent.width);
        let states = bands.states(&mut self.0);
        for columns in &mut *states {
            columns.clear();
            columns.resize(width, 0, budget)?;
        }
        workers.try_each(
            bands.iter().zip(&mut states[1..]),
            #[inline(always)]
            |(above, columns)| {
                for y in above {
                    budget.check_at(y, width)?;
                    add_row::<T, S>(bytemuck::cast_slice_mut(columns), rows.row(y));
                }
                Ok(())
            },
        )?;
        for band in 2..states.len() {
            let above = mem::take(&mut *states[band - 1]);
            add_row::<S, S>(
                bytemuck::cast_slice_mut(&mut states[band]),
                &bytemuck::cast_slice(&above)[..width],
            );
            *states[band - 1] = above;
        }
        let (first, rest) = canvas.bytes.split_at_mut(canvas.pitch);
        first[..(width + 1) * size_of::<S>()].fill(0);
        let parts = bands
            .iter()
            .zip(states)
            .zip(rest.chunks_mut(bands.rows * canvas.pitch));
        workers.try_each(
            parts,
            #[inline(always)]
            |((band, columns), bytes)| {
                let columns: &mut [S] = &mut bytemuck::cast_slice_mut(columns)[..width];
                for (y, sums) in band.zip(bytes.chunks_mut(canvas.pitch)) {
                    budget.check_at(y, width)?;
                    let sums = &mut bytemuck::cast_slice_mut(sums)[..=width];
                    sums[0] = S::zeroed();
                    next_row::<T, S>(workers.isa, rows.row(y), columns, &mut sums[1..]);
                }
                Ok(())
            },
        )
    }
}

#[inline(always)]
fn add_row<T: Copy, S: From<T> + AddAssign>(columns: &mut [S], row: &[T]) {
    columns
        .iter_mut()
        .zip(row)
        .for_each(|(sum, &value)| *sum += value.into());
}

/// Adds a row to the sums of the columns, and writes the running sums of those.
#[inline(always)]
fn next_row<T: Sample, S: Sample + From<T> + AddAssign>(
    isa: Isa,
    row: &[T],
    columns: &mut [S],
    sums: &mut [S],
) {
    let done = match size_of::<S>() {
        4 => add_running_sums(
            isa,
            row,
            bytemuck::cast_slice_mut(columns),
            bytemuck::cast_slice_mut(sums),
        ),
        _ => 0,
    };
    add_row(&mut columns[done..], &row[done..]);
    let mut so_far = sums[..done].last().copied().unwrap_or(S::zeroed());
    for (sum, &column) in sums[done..].iter_mut().zip(&columns[done..]) {
        so_far += column;
        *sum = so_far;
    }
}
