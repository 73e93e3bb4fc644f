//! The ways in which a stage reads an earlier plane.

use crate::{Axis, Element, PlaneId, Scalar, Span, TableId, TapsId, UniformId, ValueId};

/// What a read sees outside its plane. It belongs to the read, not to the plane.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Border<Fill = Scalar> {
    /// Nothing: whoever built the read promises that it stays inside.
    Inside,
    /// One value, of the plane's own element type.
    Constant(Fill),
    /// `aaa|abc`
    Replicate,
    /// `cba|abc`
    Reflect,
    /// `dcb|abcd`
    Reflect101,
    /// `abc|abc`
    Wrap,
    /// Reads as zero. Lowering also zeroes each result of a node that needed such a value.
    Undefined,
}

/// A border within an instruction. Its constant is a uniform, so that one kernel serves every value.
pub type ReadBorder = Border<UniformId>;

impl<Fill: Copy> Border<Fill> {
    /// The same border, with its constant in another form.
    pub fn map<Other>(self, convert: impl FnOnce(Fill) -> Other) -> Border<Other> {
        match self {
            Self::Inside => Border::Inside,
            Self::Constant(fill) => Border::Constant(convert(fill)),
            Self::Replicate => Border::Replicate,
            Self::Reflect => Border::Reflect,
            Self::Reflect101 => Border::Reflect101,
            Self::Wrap => Border::Wrap,
            Self::Undefined => Border::Undefined,
        }
    }

    /// Whether one value lies all around the plane.
    pub fn is_filled(self) -> bool {
        matches!(self, Self::Constant(_) | Self::Undefined)
    }

    /// The coordinate in `0..len` that stands for `at`, or `None` where [`Border::fill`] does.
    #[inline(always)]
    pub fn resolve(self, at: i64, len: usize) -> Option<usize> {
        match (at as u64) < len as u64 {
            true => Some(at as usize),
            false => self.resolve_outside(at, len as i64),
        }
    }

    fn resolve_outside(self, at: i64, len: i64) -> Option<usize> {
        let inside = match self {
            Self::Constant(_) | Self::Undefined => return None,
            Self::Inside | Self::Replicate => at.clamp(0, len - 1),
            Self::Wrap => at.rem_euclid(len),
            // The first mirror image needs no division.
            Self::Reflect101 if (1 - len..2 * len - 1).contains(&at) => {
                at.abs().min(2 * len - 2 - at)
            }
            Self::Reflect => {
                let phase = at.rem_euclid(2 * len);
                phase.min(2 * len - 1 - phase)
            }
            Self::Reflect101 => {
                let period = (2 * len - 2).max(1);
                let phase = at.rem_euclid(period);
                phase.min(period - phase)
            }
        };
        Some(inside as usize)
    }

    /// The part of `0..len` that reads of `span` touch.
    #[inline]
    pub fn resolve_span(self, span: Span, len: usize) -> Span {
        let (whole, n) = (Span::of(len), len as i64);
        if whole.contains(span) {
            return span;
        }
        let before = span.intersect(Span::new(span.start, 0));
        let after = span.intersect(Span::new(n, span.end));
        let mut touched = span.intersect(whole);
        for outside in [before, after] {
            // Every border repeats within two lengths.
            for at in outside.iter().take(2 * len) {
                if let Some(inside) = self.resolve(at, len) {
                    touched = touched.union(Span::new(inside as i64, inside as i64 + 1));
                }
            }
        }
        touched
    }
}

impl Border {
    /// The value seen outside, for the borders that have only one.
    pub fn fill(self, element: Element) -> Option<Scalar> {
        match self {
            Self::Constant(value) => Some(value),
            Self::Undefined => Some(Scalar::nearest(0.0, element)),
            _ => None,
        }
    }
}

/// How a coordinate `p` of a stage maps to one of the plane that it reads. Every map is monotone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Map {
    /// `floor(p * times / over)`. Both numbers are part of the kernel. `times` may be 0.
    Scaled {
        /// The numerator.
        times: u32,
        /// The denominator.
        over: u32,
    },
    /// `origin + p`, or `origin - p`, with the origin given at run time.
    Shifted {
        /// Where coordinate 0 lands.
        origin: UniformId,
        /// Whether coordinates run backwards.
        reversed: bool,
    },
    /// `table[p]`, from a table of integers that never decrease.
    Table(TableId),
}

impl Map {
    /// `p` itself.
    pub const SAME: Self = Self::Scaled { times: 1, over: 1 };
}

/// A [`Map`], and a fixed offset that is added after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Index {
    /// The map.
    pub map: Map,
    /// The offset, which is part of the kernel.
    pub offset: i32,
}

impl Index {
    /// `p` itself.
    pub const SAME: Self = Self::near(0);

    /// `p + offset`
    pub const fn near(offset: i32) -> Self {
        Self::scaled(1, 1, offset)
    }

    /// `floor(p * times / over) + offset`
    pub const fn scaled(times: u32, over: u32, offset: i32) -> Self {
        let map = Map::Scaled { times, over };
        Self { map, offset }
    }
}

impl From<Map> for Index {
    fn from(map: Map) -> Self {
        Self { map, offset: 0 }
    }
}

/// One element of a plane, at a place that is known before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Read {
    /// The plane.
    pub plane: PlaneId,
    /// The column, from the stage's column.
    pub x: Index,
    /// The row, from the stage's row.
    pub y: Index,
    /// What lies outside.
    pub border: ReadBorder,
}

impl Read {
    /// The index along an axis.
    pub fn along(&self, axis: Axis) -> Index {
        match axis {
            Axis::X => self.x,
            Axis::Y => self.y,
        }
    }

    /// Whether each pixel reads the pixel at its own coordinates.
    pub fn is_pointwise(&self) -> bool {
        self.x == Index::SAME && self.y == Index::SAME
    }
}

/// A weighted sum of neighbouring elements along one axis, with weights that vary by position.
///
/// The sum starts from 0 and runs in tap order. A tap of weight 0 is left out, so that it cannot turn
/// an infinity into NaN. Integer weights take a U8 plane and give an exact sum. Float weights take the
/// element as F32, and round the product and the sum apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Taps {
    /// The first tap. Along `axis` its map is a table; along the other axis it is [`Map::SAME`].
    pub first: Read,
    /// The direction in which further taps follow.
    pub axis: Axis,
    /// The number of taps and their weights, both given at run time.
    pub weights: TapsId,
}

/// One element of a plane, at a place that the stage computes. The plane is always stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Gather {
    /// The plane.
    pub plane: PlaneId,
    /// The column and the row: integers within 2^30 of zero.
    pub at: [ValueId; 2],
    /// Added to the column and the row, so that neighbouring gathers share their coordinates.
    pub offset: [i32; 2],
    /// What lies outside.
    pub border: ReadBorder,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn borders_repeat_as_drawn() {
        let row = |border: Border| -> String {
            let letter = |at| border.resolve(at, 3).map_or('.', |i| b"abc"[i] as char);
            (-5..8).map(letter).collect()
        };
        assert_eq!(row(Border::Replicate), "aaaaaabcccccc");
        assert_eq!(row(Border::Reflect), "bccbaabccbaab");
        assert_eq!(row(Border::Reflect101), "babcbabcbabcb");
        assert_eq!(row(Border::Wrap), "bcabcabcabcab");
        assert_eq!(row(Border::Undefined), ".....abc.....");
        assert_eq!(ReadBorder::Reflect101.resolve(-3, 1), Some(0));
    }

    #[test]
    fn a_reflected_span_reaches_inwards() {
        let touched = ReadBorder::Reflect101.resolve_span(Span::new(-3, 1), 10);
        assert_eq!(touched, Span::new(0, 4));
    }
}
