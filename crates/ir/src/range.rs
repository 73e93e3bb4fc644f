//! The interval of values that an integer can take.

use std::fmt;

use crate::Element;

/// The integers from `min` to `max`, both included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    /// The lowest value.
    pub min: i128,
    /// The highest value.
    pub max: i128,
}

impl Range {
    /// The integers from `min` to `max`.
    pub const fn new(min: i128, max: i128) -> Self {
        Self { min, max }
    }

    /// One value.
    pub const fn point(value: i128) -> Self {
        Self::new(value, value)
    }

    /// Every value of an integer type.
    #[inline]
    pub const fn of(element: Element) -> Self {
        assert!(!element.is_float(), "floats have no integer range");
        let count = 1 << (8 * element.size());
        if element.is_signed() {
            Self::new(-count / 2, count / 2 - 1)
        } else {
            Self::new(0, count - 1)
        }
    }

    /// The smallest range that holds both.
    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self::new(self.min.min(other.min), self.max.max(other.max))
    }

    /// Whether every value of `other` lies in this range.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        self.min <= other.min && other.max <= self.max
    }

    /// Whether `element` is an integer type that holds every value.
    #[inline]
    pub fn fits(self, element: Element) -> bool {
        !element.is_float() && Self::of(element).contains(self)
    }

    /// The narrowest integer type that holds every value, unsigned where both would do.
    #[inline]
    pub fn narrowest(self) -> Option<Element> {
        Element::ALL.iter().copied().find(|&e| self.fits(e))
    }

    /// The value of this range nearest to `value`.
    pub fn clamp(self, value: i128) -> i128 {
        value.clamp(self.min, self.max)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..={}", self.min, self.max)
    }
}
