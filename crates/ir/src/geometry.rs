//! Sizes and regions of planes.

use std::{fmt, ops};

/// The longest side of a plane. Every coordinate is then exact in F32.
pub const MAX_SIDE: usize = 1 << 24;

/// A direction in a plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Axis {
    /// Along a row.
    X,
    /// Down a column.
    Y,
}

impl Axis {
    /// `X`, then `Y`.
    pub const BOTH: [Self; 2] = [Self::X, Self::Y];
}

/// The size of a plane. Neither side is 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extent {
    /// Columns.
    pub width: usize,
    /// Rows.
    pub height: usize,
}

impl Extent {
    /// A size from its sides.
    #[inline]
    pub const fn new(width: usize, height: usize) -> Self {
        Self { width, height }
    }

    /// The length along an axis.
    #[inline]
    pub fn along(self, axis: Axis) -> usize {
        match axis {
            Axis::X => self.width,
            Axis::Y => self.height,
        }
    }

    /// The number of pixels.
    #[inline]
    pub fn area(self) -> usize {
        self.width * self.height
    }

    /// The region that covers the plane.
    #[inline]
    pub fn rect(self) -> Rect {
        Rect {
            x: Span::of(self.width),
            y: Span::of(self.height),
        }
    }
}

impl fmt::Display for Extent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}x{}", self.width, self.height)
    }
}

/// The coordinates from `start` up to, and not including, `end`. They may lie outside a plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Span {
    /// The first coordinate.
    pub start: i64,
    /// One past the last.
    pub end: i64,
}

impl Span {
    /// The coordinates `start..end`.
    #[inline]
    pub const fn new(start: i64, end: i64) -> Self {
        Self { start, end }
    }

    /// The coordinates `0..len`.
    #[inline]
    pub const fn of(len: usize) -> Self {
        Self::new(0, len as i64)
    }

    /// The number of coordinates.
    #[inline]
    pub fn len(self) -> usize {
        (self.end - self.start).max(0) as usize
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    /// The smallest span that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.start.min(other.start), self.end.max(other.end)),
        }
    }

    /// The coordinates in both.
    #[inline]
    pub fn intersect(self, other: Self) -> Self {
        Self::new(self.start.max(other.start), self.end.min(other.end))
    }

    /// Whether every coordinate of `other` lies in this span.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        other.is_empty() || (self.start <= other.start && other.end <= self.end)
    }

    /// The coordinates, in order.
    #[inline]
    pub fn iter(self) -> ops::Range<i64> {
        self.start..self.end
    }
}

/// A region of a plane.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    /// Its columns.
    pub x: Span,
    /// Its rows.
    pub y: Span,
}

impl Rect {
    /// Its coordinates along an axis.
    #[inline]
    pub fn along(self, axis: Axis) -> Span {
        match axis {
            Axis::X => self.x,
            Axis::Y => self.y,
        }
    }

    /// The number of its pixels.
    #[inline]
    pub fn area(self) -> usize {
        self.x.len() * self.y.len()
    }

    /// Whether it holds no pixel.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.x.is_empty() || self.y.is_empty()
    }

    /// The smallest region that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self {
                x: self.x.union(other.x),
                y: self.y.union(other.y),
            },
        }
    }
}

impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { x, y } = self;
        write!(f, "{}x{} at ({}, {})", x.len(), y.len(), x.start, y.start)
    }
}
