//! Where the interior and the edge of a group lie at one size, and the numbers that tell its kernel.

use pixgraph_ir::{Axis, Rect};

/// The most rows of work items that a warp covers.
const WARP_ROWS: usize = 4;

/// A number of a [`Frame`] that the kernel is given.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Measure {
    Left,
    Top,
    Bottom,
    Columns,
    EdgeRows,
    BandRows,
    Before(Axis),
    Inner(Axis),
    Sides,
    SidesInRow,
}

impl Measure {
    pub fn label(self) -> &'static str {
        match self {
            Self::Left => "left",
            Self::Top => "top",
            Self::Bottom => "bottom",
            Self::Columns => "columns",
            Self::EdgeRows => "edge_rows",
            Self::BandRows => "band_rows",
            Self::Before(_) => "before",
            Self::Inner(_) => "inner",
            Self::Sides => "sides",
            Self::SidesInRow => "in_row",
        }
    }
}

/// The blocks of a group at one size. They are counted in the columns and rows of edge blocks.
pub(super) struct Frame {
    /// The pixels that the group must compute, widened at their start to whole blocks.
    pub region: Rect,
    pub all: [usize; 2],
    /// Those to the left of the interior, and above it.
    pub before: [usize; 2],
    pub inner: [usize; 2],
    /// The columns and rows of work items.
    pub items: [usize; 2],
}

impl Frame {
    pub fn measure(&self, measure: Measure) -> usize {
        match measure {
            Measure::Left => self.region.x.start as usize,
            Measure::Top => self.region.y.start as usize,
            Measure::Bottom => self.region.y.end as usize,
            Measure::Columns => self.all[0],
            Measure::EdgeRows => self.edge_rows(),
            Measure::BandRows => self.band_rows(),
            Measure::Before(axis) => self.before[axis as usize],
            Measure::Inner(axis) => self.inner[axis as usize],
            Measure::Sides => self.side_columns().max(1),
            Measure::SidesInRow => self.sides_in_row(),
        }
    }

    fn band_rows(&self) -> usize {
        self.all[1] - self.inner[1]
    }

    fn side_columns(&self) -> usize {
        self.all[0] - self.inner[0]
    }

    /// How many rows of the sides one row of work items takes.
    fn sides_in_row(&self) -> usize {
        self.all[0].checked_div(self.side_columns()).unwrap_or(0)
    }

    /// The rows of work items that are for the edge. They come first, since they are the slowest.
    pub fn edge_rows(&self) -> usize {
        let sides = if self.side_columns() == 0 {
            0
        } else {
            self.inner[1].div_ceil(self.sides_in_row())
        };
        (self.band_rows() + sides).next_multiple_of(WARP_ROWS)
    }
}
