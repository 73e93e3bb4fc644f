//! The pixels around a place, as F32.

use crate::{Border, Extent};

/// The most columns and rows of a patch.
pub(super) const SIDE: usize = 48;
/// A row has room to spare, so that a loop over [`SIDE`] columns can read their neighbours.
pub(super) type Row = [f32; 64];

/// One picture of a plane of U8, U16 or F32.
pub trait Samples {
    /// Its size.
    fn extent(&self) -> Extent;

    /// Fills `to` from a place on, all within one row.
    fn copy(&self, x: usize, y: usize, to: &mut [f32]);
}

#[repr(align(64))]
pub(super) struct Patch(pub [Row; SIDE]);

impl Patch {
    pub fn new() -> Self {
        Self([[0.0; 64]; SIDE])
    }

    /// Takes a square by its top left corner, with a `Reflect101` border. It is at most `LANES` wide, and the columns
    /// from its side on may hold anything.
    #[inline(always)]
    pub fn load<const LANES: usize>(
        &mut self,
        from: &impl Samples,
        [left, top]: [i64; 2],
        side: usize,
    ) {
        let Extent { width, height } = from.extent();
        let inside = |at: i64, len: usize| match usize::try_from(at) {
            Ok(at) if at < len => at,
            _ => <Border>::Reflect101.resolve(at, len).unwrap_or(0),
        };
        let is_within = left >= 0 && left as usize + LANES <= width;
        for (y, row) in (top..).zip(&mut self.0[..side]) {
            let y = inside(y, height);
            if is_within {
                from.copy(left as usize, y, &mut row[..LANES]);
                continue;
            }
            for (x, sample) in (left..).zip(&mut row[..side]) {
                from.copy(inside(x, width), y, std::slice::from_mut(sample));
            }
        }
    }

    /// Takes the square around the pixel that is nearest to a place. NaN stands for 0.
    #[inline(always)]
    pub fn load_around<const LANES: usize>(
        &mut self,
        from: &impl Samples,
        [x, y]: [f32; 2],
        radius: usize,
    ) {
        let start = |at: f32, len: usize| {
            (at.round_ties_even() as i64).clamp(0, len as i64 - 1) - radius as i64
        };
        let Extent { width, height } = from.extent();
        self.load::<LANES>(from, [start(x, width), start(y, height)], 2 * radius + 1);
    }
}
