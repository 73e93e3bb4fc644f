//! How a stored picture is to be turned.

use crate::{Rect, Shape, Span};

/// The number that EXIF and TIFF give it. Any but 2 to 8 means upright.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation(pub u16);

impl Orientation {
    /// Whether stored rows become columns.
    pub fn is_transposed(self) -> bool {
        matches!(self.0, 5..=8)
    }

    /// Whether the stored columns, and the stored rows, are seen in reverse order.
    pub fn mirrors(self) -> [bool; 2] {
        [
            matches!(self.0, 2 | 3 | 7 | 8),
            matches!(self.0, 3 | 4 | 6 | 7),
        ]
    }

    /// The shape of a picture once it is upright.
    pub fn upright_shape(self, stored: Shape) -> Shape {
        match self.is_transposed() {
            true => Shape::new(stored.height(), stored.width(), stored.channels()),
            false => stored,
        }
    }

    /// Where a part of the upright picture lies in the stored one.
    pub fn stored_part(self, Rect { x, y }: Rect, stored: Shape) -> Rect {
        let spans = if self.is_transposed() { [y, x] } else { [x, y] };
        let along = |axis: usize, len: usize| match self.mirrors()[axis] {
            true => Span::new(len as i64 - spans[axis].end, len as i64 - spans[axis].start),
            false => spans[axis],
        };
        Rect {
            x: along(0, stored.width()),
            y: along(1, stored.height()),
        }
    }
}
