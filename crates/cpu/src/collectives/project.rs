//! Joins the pictures of a plane into one.

use std::ops::Add;

use pixgraph_ir::{Element, PlaneId, Reused, Sample, Stop, collective::Projection};

use super::bands::{Canvas, Workers};
use crate::memory::{Memory, Picture};

pub(super) fn join(
    memory: &Memory<'_>,
    plane: PlaneId,
    projection: Projection,
    spare: &mut Reused<u64>,
    workers: Workers<'_>,
    mut canvas: Canvas<'_>,
) -> Result<(), Stop> {
    for picture in 0..memory.pictures_of(plane) {
        workers.budget.check()?;
        let rows = memory.rows(plane, picture, spare, workers.budget)?;
        #[expect(clippy::wildcard_enum_match_arm, reason = "no other type is projected")]
        let absorb = match rows.element {
            Element::U8 => absorb::<u8, i64>,
            Element::I8 => absorb::<i8, i64>,
            Element::U16 => absorb::<u16, i64>,
            Element::I16 => absorb::<i16, i64>,
            Element::U32 => absorb::<u32, i64>,
            Element::I32 => absorb::<i32, i64>,
            _ => absorb::<f32, f32>,
        };
        absorb(rows, (projection, picture == 0), workers, &mut canvas);
    }
    Ok(())
}

#[expect(clippy::eq_op, reason = "it finds a NaN in any type")]
fn absorb<T: Sample + PartialOrd, Sum: Sample + From<T> + Add<Output = Sum>>(
    rows: Picture<'_>,
    (projection, is_first): (Projection, bool),
    workers: Workers<'_>,
    canvas: &mut Canvas<'_>,
) {
    match (projection, is_first) {
        (Projection::Sum, true) => update(rows, workers, canvas, |_, next: T| Sum::from(next)),
        (Projection::Sum, false) => update(rows, workers, canvas, |sum: Sum, next: T| {
            sum + Sum::from(next)
        }),
        (_, true) => update(rows, workers, canvas, |_, next: T| next),
        (Projection::Max, _) => update(rows, workers, canvas, |best: T, next: T| {
            if (next > best) | (next != next) {
                next
            } else {
                best
            }
        }),
        (Projection::Min, _) => update(rows, workers, canvas, |best: T, next: T| {
            if (next < best) | (next != next) {
                next
            } else {
                best
            }
        }),
    }
}

/// Replaces each `total` of the canvas by `with(total, next)`, where `next` is the same element of `rows`.
fn update<T: Sample, Total: Sample>(
    rows: Picture<'_>,
    workers: Workers<'_>,
    canvas: &mut Canvas<'_>,
    with: impl Fn(Total, T) -> Total + Sync,
) {
    let (bands, pitch) = (workers.bands(rows.extent, 1), canvas.pitch);
    workers.each(
        bands
            .iter()
            .zip(canvas.bytes.chunks_mut(bands.rows * pitch)),
        #[inline(always)]
        |(band, bytes)| {
            for (y, totals) in band.zip(bytes.chunks_mut(pitch)) {
                for (total, &next) in bytemuck::cast_slice_mut::<u8, Total>(totals)
                    .iter_mut()
                    .zip(rows.row(y))
                {
                    *total = with(*total, next);
                }
            }
        },
    );
}
