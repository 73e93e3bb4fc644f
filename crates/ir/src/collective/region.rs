//! The measures of the pixels that share a label.

use super::{Blob, SampleOrder};
use crate::{
    Column,
    ColumnType::{self, F64, Int},
    Element,
};

/// What is summed over the pixels of one label. All of it is exact, so no order matters.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// The box, the area and the first moments.
    pub blob: Blob,
    /// The sums of `x x`, `x y` and `y y`.
    pub squares: [u64; 3],
    /// The least and the greatest [number](SampleOrder::number) of its samples.
    pub range: [u32; 2],
    /// The sum of the numbers of its terms.
    pub sum: u64,
}

impl Region {
    /// With longer sides, the squares could overflow.
    pub const MOST_SIDE: usize = 1 << 16;

    /// The columns of [`Region::item`], for samples of this type or for none.
    pub fn columns(samples: Option<Element>) -> &'static [Column] {
        let ty = if samples == Some(Element::F32) {
            ColumnType::F32
        } else {
            Int
        };
        let spread = ["var_x", "cov_xy", "var_y"].map(|name| Column::new(name, F64));
        let levels = samples.map(|_| {
            [
                Column::new("min", ty),
                Column::new("max", ty),
                Column::new("sum", Int),
            ]
        });
        let shape = [&[Column::new("label", Int)], Blob::COLUMNS, &spread].concat();
        Column::interned(&Vec::from_iter(
            shape.into_iter().chain(levels.into_iter().flatten()),
        ))
    }

    /// The pixels `start..end` of row `y`, with no samples yet.
    #[inline]
    pub fn of_run(start: u32, end: u32, y: u32) -> Self {
        let blob = Blob::of_run(start, end, y);
        let squares_below =
            |n: u32| u64::from(n.max(1) - 1) * u64::from(n) * u64::from(2 * n.max(1) - 1) / 6;
        let squares = [
            squares_below(end) - squares_below(start),
            blob.sums[0] * u64::from(y),
            blob.sums[1] * u64::from(y),
        ];
        Self {
            blob,
            squares,
            range: [u32::MAX, 0],
            sum: 0,
        }
    }

    /// Takes in other pixels.
    #[inline]
    pub fn absorb(&mut self, other: &Self) {
        self.blob.absorb(&other.blob);
        (0..3).for_each(|n| self.squares[n] += other.squares[n]);
        self.range = [
            self.range[0].min(other.range[0]),
            self.range[1].max(other.range[1]),
        ];
        self.sum += other.sum;
    }

    /// Its label, the item of its blob, and the covariance of its places. The last three fields count only if it is
    /// given the types of its samples and its terms.
    pub fn item(&self, label: u32, elements: Option<[Element; 2]>) -> [f64; 14] {
        let (count, least, sums) = (
            u64::from(self.blob.area),
            self.blob.least.map(u64::from),
            self.blob.sums,
        );
        // From the corner of the box, the numbers are small, and so the difference of two doubles loses little.
        let near = [0, 1].map(|axis| sums[axis] - count * least[axis]);
        let spread = [(0, 0, 0), (1, 0, 1), (2, 1, 1)].map(|(n, a, b)| {
            let products = self.squares[n] - least[a] * sums[b] - least[b] * near[a];
            let mean = |sum: u64| sum as f64 / count as f64;
            mean(products) - mean(near[a]) * mean(near[b])
        });
        let mut item = [f64::from(label); 14];
        item[1..8].copy_from_slice(&self.blob.item());
        item[8..11].copy_from_slice(&spread);
        if let Some([samples, terms]) = elements.map(|both| both.map(SampleOrder::of)) {
            let sum = self.sum as i64 + count as i64 * terms.value(0) as i64;
            item[11..].copy_from_slice(&[
                samples.value(self.range[0]),
                samples.value(self.range[1]),
                sum as f64,
            ]);
        }
        item
    }
}
