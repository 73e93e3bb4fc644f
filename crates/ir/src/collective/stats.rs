//! The statistics of a plane, from sums of integers.
//!
//! Sums of integers do not depend on their order, so each back end adds as it likes. Floats become
//! integers of 32 bits, on the scale of the largest in their block of rows.

use super::SampleOrder;
use crate::{
    Column,
    ColumnType::{self, F32, F64, Int},
    Element, Extent,
};

/// What a back end sums over [`BlockSums::ROWS`] rows of a plane.
///
/// The *term* of an integer is its [number](SampleOrder), and that of a float is [`BlockSums::term`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockSums {
    /// The least and the greatest [number](SampleOrder).
    pub range: [u32; 2],
    /// How many samples are not 0.
    pub nonzero: u32,
    /// The sum of the terms.
    pub sum: i64,
    /// The sum of their squares.
    pub squares: u128,
}

const fn columns(sample: ColumnType) -> [Column; 7] {
    [
        Column::new("channel", Int),
        Column::new("min", sample),
        Column::new("max", sample),
        Column::new("mean", F64),
        Column::new("deviation", F64),
        Column::new("count", Int),
        Column::new("nonzero", Int),
    ]
}

impl BlockSums {
    /// The rows of a block. The last may have fewer.
    pub const ROWS: usize = 16;

    /// The fields of [`BlockSums::item`], for samples of this type.
    pub fn columns(sample: Element) -> &'static [Column] {
        if sample.is_float() {
            const { &columns(F32) }
        } else {
            const { &columns(Int) }
        }
    }

    /// The largest biased exponent of floats with this range of numbers.
    pub fn top_exponent(range: [u32; 2]) -> u32 {
        let [low, high] = range
            .map(|number| exponent((SampleOrder::of(Element::F32).value(number) as f32).to_bits()));
        low.max(high)
    }

    /// The magnitude of a float's term, which has the float's sign.
    #[inline(always)]
    pub fn term(bits: u32, top_exponent: u32) -> u32 {
        let leading = u32::from(bits & 0x7f80_0000 != 0) << 31;
        let shift = top_exponent.wrapping_sub(exponent(bits));
        ((bits << 9 >> 1) | leading).checked_shr(shift).unwrap_or(0)
    }

    /// The item for a plane with these blocks, from top to bottom.
    pub fn item(
        blocks: impl Iterator<Item = Self>,
        channel: usize,
        element: Element,
        extent: Extent,
    ) -> [f64; 7] {
        let order = SampleOrder::of(element);
        let (mut range, mut nonzero, mut all) = ([u32::MAX, 0], 0, Spread::default());
        for (block, top) in blocks.zip((0..extent.height).step_by(Self::ROWS)) {
            range = [range[0].min(block.range[0]), range[1].max(block.range[1])];
            nonzero += block.nonzero;
            all.absorb(block.spread(extent.width * Self::ROWS.min(extent.height - top), element));
        }
        let [min, max] = range.map(|number| order.value(number));
        let [min, max, mean, deviation] = match min + max {
            _ if min.is_nan() || max.is_nan() => [f64::NAN; 4],
            beyond if !beyond.is_finite() => [min, max, beyond, f64::NAN],
            _ => [
                min,
                max,
                all.sum / all.count,
                (all.scatter / all.count).sqrt(),
            ],
        };
        [
            channel as f64,
            min,
            max,
            mean,
            deviation,
            all.count,
            nonzero.into(),
        ]
    }

    fn spread(&self, count: usize, element: Element) -> Spread {
        let (unit, bias) = match element {
            // The term of 1 is 2^31 at its own exponent, 127. A double's exponent is biased by 1023.
            Element::F32 => (
                f64::from_bits(u64::from(Self::top_exponent(self.range) + 1023 - 158) << 52),
                0,
            ),
            _ => (1.0, i64::from(SampleOrder::of(element).sign)),
        };
        let scatter = count as u128 * self.squares - u128::from(self.sum.unsigned_abs()).pow(2);
        Spread {
            count: count as f64,
            sum: (self.sum - bias * count as i64) as f64 * unit,
            scatter: scatter as f64 / count as f64 * unit * unit,
        }
    }
}

/// Denormals have the scale of the least normal float.
#[inline(always)]
fn exponent(bits: u32) -> u32 {
    (bits << 1 >> 24).max(1)
}

#[derive(Default)]
struct Spread {
    count: f64,
    sum: f64,
    /// The sum of the squared distances from the mean.
    scatter: f64,
}

impl Spread {
    fn absorb(&mut self, other: Self) {
        if self.count > 0.0 {
            let gap = other.sum / other.count - self.sum / self.count;
            self.scatter += gap * gap * self.count * other.count / (self.count + other.count);
        }
        self.count += other.count;
        self.sum += other.sum;
        self.scatter += other.scatter;
    }
}
