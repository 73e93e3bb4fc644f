//! Exact distances: first along each column, and then the lower envelope of their parabolas along each row.

use pixgraph_ir::{Budget, Reused, Stop};

use super::{
    bands::{Canvas, PerBand, Workers},
    runs::{PixelRun, find_runs},
    vectors::widest,
};
use crate::memory::Picture;

/// The distance along a column that has no 0, and so more than any other.
const FAR: u32 = 1 << 16;

#[derive(Default)]
pub(super) struct DistanceTransform(PerBand<Envelope>);

#[derive(Default)]
struct Envelope {
    runs: Reused<PixelRun>,
    /// The column and the squared height of each parabola of the envelope.
    parabolas: Reused<[i64; 2]>,
}

impl DistanceTransform {
    pub fn measure(
        &mut self,
        mask: Picture<'_>,
        workers: Workers<'_>,
        mut canvas: Canvas<'_>,
    ) -> Result<(), Stop> {
        widest(
            workers.isa,
            #[inline(always)]
            || along_columns(mask, &mut canvas),
        );
        let (bands, width) = (workers.bands(mask.extent, 4), mask.extent.width);
        workers.try_each(
            canvas.in_bands(bands).zip(bands.states(&mut self.0)),
            |((band, mut canvas), state)| {
                state.parabolas.resize(width, [0; 2], workers.budget)?;
                for (row, y) in band.enumerate() {
                    state.along_row(mask.bytes(y), canvas.row(row), workers.budget)?;
                    workers.budget.check_at(y, 16 * width)?;
                }
                Ok(())
            },
        )
    }
}

#[inline(always)]
fn along_columns(mask: Picture<'_>, canvas: &mut Canvas<'_>) {
    for (gap, &pixel) in canvas.row::<u32>(0).iter_mut().zip(mask.bytes(0)) {
        *gap = if pixel == 0 { 0 } else { FAR };
    }
    for y in 1..mask.extent.height {
        let [above, own] = canvas.two_rows::<u32>(y - 1);
        for ((gap, &above), &pixel) in own.iter_mut().zip(&*above).zip(mask.bytes(y)) {
            *gap = if pixel == 0 { 0 } else { above + 1 };
        }
    }
    for y in (1..mask.extent.height).rev() {
        let [own, below] = canvas.two_rows::<u32>(y - 1);
        for (gap, &below) in own.iter_mut().zip(&*below) {
            *gap = (below + 1).min(*gap);
        }
    }
}

impl Envelope {
    /// Nothing beyond the zeros at the ends of a run is nearer than they are, so each run is done alone.
    fn along_row(&mut self, mask: &[u8], row: &mut [u32], budget: &Budget) -> Result<(), Stop> {
        find_runs(mask, &mut self.runs, budget)?;
        let parabolas = &mut *self.parabolas;
        for &PixelRun { start, end, .. } in &*self.runs {
            let mut len = 0;
            let first = start.saturating_sub(1) as usize;
            for (x, &gap) in (first..).zip(&row[first..row.len().min(end as usize + 1)]) {
                if gap >= FAR {
                    continue;
                }
                let new = [x as i64, i64::from(gap * gap)];
                while len >= 2 && is_hidden(parabolas[len - 2], parabolas[len - 1], new) {
                    len -= 1;
                }
                parabolas[len] = new;
                len += 1;
            }
            let mut envelope = &parabolas[..len];
            for x in start..end {
                let height = |[centre, base]: [i64; 2]| base + (centre - i64::from(x)).pow(2);
                while envelope.len() >= 2 && height(envelope[1]) <= height(envelope[0]) {
                    envelope = &envelope[1..];
                }
                row[x as usize] = envelope
                    .first()
                    .map_or(u32::MAX, |&nearest| height(nearest) as u32);
            }
        }
        Ok(())
    }
}

/// Whether the middle one of three parabolas is nowhere the lowest. This is Maurer's test, which needs no division.
#[inline(always)]
fn is_hidden(
    [left, at_left]: [i64; 2],
    [middle, at_middle]: [i64; 2],
    [right, at_right]: [i64; 2],
) -> bool {
    let (a, b) = (middle - left, right - middle);
    (a + b) * (at_middle - a * b) > b * at_left + a * at_right
}
