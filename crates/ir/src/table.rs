//! Numbers that the host computes once for each size, and every back end reads.

use crate::{Range, Scalar, Type};

/// A row of integers or floats.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// Integers.
    Ints(Vec<i32>),
    /// Floats.
    Floats(Vec<f32>),
}

impl Numbers {
    /// How many there are.
    pub fn len(&self) -> usize {
        match self {
            Self::Ints(values) => values.len(),
            Self::Floats(values) => values.len(),
        }
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number at a position.
    pub fn get(&self, index: usize) -> Scalar {
        match self {
            Self::Ints(values) => Scalar::Int(values[index].into()),
            Self::Floats(values) => Scalar::Float(values[index]),
        }
    }

    /// The numbers of a table that is known to hold integers.
    #[inline]
    pub fn ints(&self) -> &[i32] {
        match self {
            Self::Ints(values) => values,
            Self::Floats(_) => panic!("index tables hold integers"),
        }
    }
}

/// Indices, weights or a look-up table.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The numbers.
    pub values: Numbers,
    /// Their type. It shapes the kernel, so its range is declared, and not taken from the values.
    pub ty: Type,
    /// For a [step](Table::step), where it rises.
    pub step: Option<usize>,
}

impl Table {
    /// Integers that lie in `range` at every image size.
    pub fn ints(values: Vec<i32>, range: Range) -> Self {
        debug_assert!(
            values
                .iter()
                .all(|&v| range.contains(Range::point(v.into())))
        );
        let (values, ty) = (Numbers::Ints(values), Type::Int(range));
        Self {
            values,
            ty,
            step: None,
        }
    }

    /// Coordinates for a [`Map::Table`](crate::Map::Table). They never decrease.
    pub fn indices(values: Vec<i32>) -> Self {
        debug_assert!(values.is_sorted(), "index tables are monotone");
        Self::ints(values, Range::of(crate::Element::I32))
    }

    /// 0 before position `first`, and 255 from there on. A `Select` on it along the rows stacks two planes.
    pub fn step(len: usize, first: usize) -> Self {
        let values = (0..len).map(|at| if at < first { 0 } else { 255 });
        Self {
            step: Some(first),
            ..Self::ints(values.collect(), Range::new(0, 255))
        }
    }

    /// Floats.
    pub fn floats(values: Vec<f32>) -> Self {
        let (values, ty) = (Numbers::Floats(values), Type::Float);
        Self {
            values,
            ty,
            step: None,
        }
    }
}

/// The weights of a [`Taps`](crate::Taps) instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct TapTable {
    /// Taps for each position. Positions that need fewer pad theirs with zeros.
    pub count: usize,
    /// `count` weights for position 0, then for position 1, and so on.
    pub weights: Numbers,
    /// For integer weights, at every image size: `min` bounds the sum of one position's negative
    /// weights, and `max` the sum of its positive ones. 255 times either fits I32.
    pub gain: Range,
}
