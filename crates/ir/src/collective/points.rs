//! A point as one number, so that putting points in order is sorting numbers.

use crate::{Column, ColumnType, Element, Extent, Scalar};

/// Turns the bits of samples of up to 32 bits into unsigned numbers in the same order.
#[derive(Clone, Copy, Debug)]
pub struct SampleOrder {
    element: Element,
    /// The sign bit, if the type has one.
    pub sign: u32,
}

impl SampleOrder {
    /// The order of F32, or of an integer type.
    #[inline]
    pub fn of(element: Element) -> Self {
        assert!(
            element.size() <= 4 && element != Element::F16,
            "{element} has no order of 32 bits"
        );
        let sign = u32::from(element.is_signed()) << (8 * element.size() - 1);
        Self { element, sign }
    }

    /// The number for a sample. A NaN lies beyond the infinity of its sign.
    #[inline]
    pub fn number(self, bits: u32) -> u32 {
        // All bits of a negative float are turned, with no branch.
        let of_floats = u32::from(self.element == Element::F32).wrapping_neg();
        bits ^ (self.sign | ((bits.cast_signed() >> 31).cast_unsigned() & of_floats))
    }

    /// The sample for a number.
    #[inline]
    pub fn value(self, number: u32) -> f64 {
        match self.element {
            Element::F32 if number & self.sign == 0 => f32::from_bits(!number).into(),
            Element::F32 => f32::from_bits(number ^ self.sign).into(),
            _ => f64::from(number) - f64::from(self.sign),
        }
    }

    /// The number for a sample.
    pub fn number_of(self, sample: Scalar) -> u32 {
        self.number(sample.bits(self.element) as u32 & (u32::MAX >> (32 - 8 * self.element.size())))
    }
}

/// The keys of the points of one plane. A better point has a lower key: the inverted
/// [number](SampleOrder) of its score in the high half, and its row and column in the low half.
#[derive(Clone, Copy, Debug)]
pub struct PointKeys {
    /// The size of the plane.
    pub extent: Extent,
    /// The order of its samples.
    pub order: SampleOrder,
    /// How many bits the column takes.
    pub column_bits: u32,
}

const fn columns(score: ColumnType) -> [Column; 3] {
    [
        Column::new("x", ColumnType::Int),
        Column::new("y", ColumnType::Int),
        Column::new("score", score),
    ]
}

impl PointKeys {
    /// Above the key of any point.
    pub const NONE: u64 = u64::MAX;

    /// The fields of a point, for scores of this type.
    pub fn columns(score: Element) -> &'static [Column] {
        if score.is_float() {
            const { &columns(ColumnType::F32) }
        } else {
            const { &columns(ColumnType::Int) }
        }
    }

    /// The keys for a plane of at most [`MAX_AREA`](super::MAX_AREA) pixels.
    pub fn new(extent: Extent, element: Element) -> Self {
        let column_bits = extent.width.next_power_of_two().ilog2();
        Self {
            extent,
            order: SampleOrder::of(element),
            column_bits,
        }
    }

    /// Whether a sample is above or below zero.
    #[inline]
    pub fn is_point(&self, bits: u32) -> bool {
        match self.order.element {
            Element::F32 => f32::from_bits(bits).abs() > 0.0,
            _ => bits != 0,
        }
    }

    /// The key of a sample.
    #[inline]
    pub fn key(&self, bits: u32, x: usize, y: usize) -> u64 {
        (u64::from(!self.order.number(bits)) << 32) | ((y << self.column_bits) | x) as u64
    }

    /// The [number](SampleOrder::number) of a key's score.
    #[inline]
    pub fn score_number(key: u64) -> u32 {
        !(key >> 32) as u32
    }

    /// The column and the row of a key.
    #[inline]
    pub fn place(&self, key: u64) -> [u32; 2] {
        [
            key as u32 & ((1 << self.column_bits) - 1),
            key as u32 >> self.column_bits,
        ]
    }

    /// The column, row and score of a key.
    #[inline]
    pub fn item(&self, key: u64) -> [f64; 3] {
        let [x, y] = self.place(key).map(f64::from);
        [x, y, self.order.value(Self::score_number(key))]
    }
}
