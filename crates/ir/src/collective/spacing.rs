//! Keeps points apart.

use crate::{Budget, Extent, Reused, Stop};

/// The pixels that are too near to a point that is kept, as a bit for each.
///
/// Discs whose centres lie apart overlap only a few deep, so all of them together take time in step
/// with the picture's area, whatever the distance.
#[derive(Default)]
pub(super) struct Spacing {
    width: usize,
    height: usize,
    /// In raster order, with no padding.
    covered: Reused<u64>,
    /// For each row of a disc from its centre outwards, how far it reaches to each side.
    reaches: Reused<usize>,
}

impl Spacing {
    /// Begins a picture with no points.
    pub fn reset(&mut self, extent: Extent, distance: f64, budget: &Budget) -> Result<(), Stop> {
        (self.width, self.height) = (extent.width, extent.height);
        self.covered.clear();
        self.covered.resize(extent.area().div_ceil(64), 0, budget)?;
        self.reaches.clear();
        let is_near = |dx: usize, dy: usize| {
            let [dx, dy] = [dx as f64, dy as f64];
            dx * dx + dy * dy < distance * distance
        };
        let mut reach = (distance as usize).min(extent.width);
        for dy in (0..extent.height).take_while(|&dy| is_near(0, dy)) {
            while !is_near(reach, dy) {
                reach -= 1;
            }
            self.reaches.push(reach, budget)?;
        }
        Ok(())
    }

    /// Keeps the point at this column and row, unless it is too near to an earlier one.
    #[inline]
    pub fn admits(&mut self, place: [u32; 2]) -> bool {
        let [x, y] = place.map(|at| at as usize);
        let bit = y * self.width + x;
        let is_free = self.covered[bit / 64] >> (bit % 64) & 1 == 0;
        if is_free {
            self.cover_disc(x, y);
        }
        is_free
    }

    fn cover_disc(&mut self, x: usize, y: usize) {
        let (width, rows) = (self.width, self.reaches.len());
        for row in (y + 1).saturating_sub(rows)..(y + rows).min(self.height) {
            let reach = self.reaches[row.abs_diff(y)];
            let first = row * width + x.saturating_sub(reach);
            let last = row * width + (x + reach).min(width - 1);
            let mut bits = u64::MAX << (first % 64);
            for word in &mut self.covered[first / 64..last / 64] {
                *word |= bits;
                bits = u64::MAX;
            }
            self.covered[last / 64] |= bits & u64::MAX >> (63 - last % 64);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_point_is_admitted_unless_a_kept_one_is_strictly_nearer_than_the_distance() {
        let mut spacing = Spacing::default();
        for (width, height) in [(1, 40), (40, 1), (7, 9), (64, 11), (211, 37)] {
            for distance in [1.2, 2f64.sqrt(), 2.0, 2.5, 5.0, 33.0, 70.0, 1e9, 1e300] {
                spacing
                    .reset(Extent::new(width, height), distance, &Budget::default())
                    .unwrap();
                let mut kept: Vec<[f64; 2]> = Vec::new();
                // A step that shares no factor with the area visits each pixel once.
                for i in (0..width * height).map(|i| (i * 1009 + 17) % (width * height)) {
                    let place = [i % width, i / width].map(|at| at as u32);
                    let [x, y] = place.map(f64::from);
                    let apart =
                        |[u, v]: &[f64; 2]| (x - u).powi(2) + (y - v).powi(2) >= distance.powi(2);
                    let expected = kept.iter().all(apart);
                    kept.extend(expected.then_some([x, y]));
                    assert_eq!(
                        spacing.admits(place),
                        expected,
                        "{place:?} of {width}x{height}, at {distance}"
                    );
                }
            }
        }
    }
}
