//! The measures of a connected set of pixels.

use crate::{
    Column,
    ColumnType::{F64, Int},
};

/// What is summed over the pixels of a component.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Blob {
    /// The least column and row.
    pub least: [u32; 2],
    /// The greatest column and row.
    pub greatest: [u32; 2],
    /// The number of pixels.
    pub area: u32,
    /// The sums of the columns and of the rows.
    pub sums: [u64; 2],
}

impl Blob {
    /// The fields of [`Blob::item`].
    pub const COLUMNS: &[Column] = &[
        Column::new("x", Int),
        Column::new("y", Int),
        Column::new("width", Int),
        Column::new("height", Int),
        Column::new("area", Int),
        Column::new("cx", F64),
        Column::new("cy", F64),
    ];

    /// The pixels `start..end` of row `y`.
    #[inline]
    pub fn of_run(start: u32, end: u32, y: u32) -> Self {
        let len = u64::from(end - start);
        Self {
            least: [start, y],
            greatest: [end - 1, y],
            area: end - start,
            sums: [u64::from(start + end - 1) * len / 2, u64::from(y) * len],
        }
    }

    /// Takes in other pixels.
    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        for axis in 0..2 {
            self.least[axis] = self.least[axis].min(other.least[axis]);
            self.greatest[axis] = self.greatest[axis].max(other.greatest[axis]);
            self.sums[axis] += other.sums[axis];
        }
        self.area += other.area;
    }

    /// Its box, area and centroid.
    pub fn item(&self) -> [f64; 7] {
        let [x, y] = self.least.map(f64::from);
        let [right, bottom] = self.greatest.map(f64::from);
        let area = f64::from(self.area);
        let [cx, cy] = self.sums.map(|sum| sum as f64 / area);
        [x, y, right - x + 1.0, bottom - y + 1.0, area, cx, cy]
    }
}
