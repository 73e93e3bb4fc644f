//! The record of how a geometric node moves pixels, from which `Follow` moves lists and masks likewise.

use pixgraph_ir::{Border, Extent};

use super::Setting;

/// One move, from an image of one size to another.
#[derive(Clone, Debug)]
pub(crate) struct Motion {
    pub from: Extent,
    pub to: Extent,
    pub way: Way,
}

#[derive(Clone, Debug)]
pub(crate) enum Way {
    Scale(Mapping),
    /// The result starts at this column and row of the input.
    Shift([i64; 2], Border),
    /// Whether the columns, and the rows, are reversed.
    Mirror([bool; 2]),
    Warp(Transform, Border),
    /// As `Scale` between centres and as `Warp`, but with Pillow's choice where a place lies between two pixels.
    PillowResize,
    PillowAffine([[f64; 3]; 2], Border),
}

/// Where an output pixel lies in the input.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mapping {
    Center,
    TopLeft,
    Corners,
}

/// A number of a matrix.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Entry {
    Known(f64),
    Computed(Setting),
}

/// A map between the centres of an input's pixels and those of a result.
#[derive(Clone, Debug)]
pub(crate) struct Transform {
    pub entries: Box<[[Entry; 3]; 3]>,
    /// Whether the last row is 0, 0, 1.
    pub is_affine: bool,
    /// Whether the entries take the result to the input.
    pub is_backward: bool,
}

impl Transform {
    /// From two or three rows.
    pub fn new(rows: &[[Entry; 3]], is_backward: bool) -> Self {
        let last = [0.0, 0.0, 1.0].map(Entry::Known);
        let entries = Box::new([rows[0], rows[1], *rows.get(2).unwrap_or(&last)]);
        Self {
            entries,
            is_affine: rows.len() == 2,
            is_backward,
        }
    }

    /// From two rows that take the input to the result.
    pub fn affine(rows: [[f64; 3]; 2]) -> Self {
        Self::new(&rows.map(|row| row.map(Entry::Known)), false)
    }

    /// The map from the result to the input.
    pub fn reversed(self) -> Self {
        Self {
            is_backward: !self.is_backward,
            ..self
        }
    }
}
