//! The computations that are not per-element.
//!
//! A back end does the part that touches pixels. These modules define the little that is left, such as the order
//! of items. The CPU calls them, and the GPU's kernels in `kernels/` follow them step by step.

mod blob;
mod histogram;
mod join;
mod marker;
mod points;
mod selection;
mod spacing;
mod stats;

pub use blob::Blob;
pub use histogram::{bin_of_rank, equalize_table, otsu_level};
pub use join::{Level, MAX_LEVELS, join_levels};
pub use marker::Marker;
pub use points::{PointKeys, SampleOrder};
pub use selection::{Grid, Selection, Selector};
pub use stats::BlockSums;

use std::hash::{Hash, Hasher};

use crate::{List, ListId, PlaneId};

/// The most pixels of a plane that a collective reads. Counts, labels and places then fit 32 bits.
pub const MAX_AREA: usize = 1 << 31;

/// A computation over whole planes or lists. It treats each batch item alone, and gives either one
/// plane or one list. The planes that it reads are stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Collective {
    /// Counts of each value of a U8 or U16 plane: a U32 row that is longer than any value.
    Histogram(PlaneId),
    /// From a histogram of 256 bins, the U8 row that equalises it.
    EqualizeTable(PlaneId),
    /// From a histogram of 256 or 65,536 bins, Otsu's level as one U8 or U16.
    OtsuLevel(PlaneId),
    /// From a histogram and a rank, counted from 0, two U32: the bin that holds the sample of that rank, and
    /// its rank within the bin. The rank is the second sample of the second plane, so one result can ask for the next.
    Rank([PlaneId; 2]),
    /// One number of a list, as one F32. Every picture has the item.
    Field {
        /// The list.
        list: ListId,
        /// The item's position among those of a picture.
        item: usize,
        /// The position of the column.
        column: usize,
    },
    /// For a U8 or U16 plane, the sums of all pixels above and to the left, after a row and a column of
    /// zeros. They are U32 or U64, and do not overflow.
    Integral(PlaneId),
    /// From a U8 plane of 0, 1 (weak) and 2 (strong): 255 on the 8-connected sets that hold a 2.
    Hysteresis(PlaneId),
    /// A U8 mask with 255 where the items of a list are drawn.
    Mark(ListId, Marker),
    /// A list of one item for each plane, of F32 or of integers of up to 32 bits. See [`BlockSums`].
    Stats(Vec<PlaneId>),
    /// A list of the pixels above or below zero, by score, then row, then column. The plane holds F32,
    /// or integers of up to 32 bits.
    Points(PlaneId, Selection),
    /// A list of the connected sets of non-zero pixels of a U8 plane, by their first pixel.
    Components {
        /// The mask.
        plane: PlaneId,
        /// Whether pixels that touch at a corner are connected.
        diagonal: bool,
        /// The fewest pixels of a set that is listed.
        min_area: u64,
    },
    /// The points of each level of a pyramid as one list, in the coordinates of level 0.
    JoinLevels {
        /// The levels, largest first.
        levels: Vec<Level>,
        /// Keep only the best so many.
        limit: Option<usize>,
    },
    /// A list that is known before the run. Every batch item gets the items of its first.
    Literal(List),
}

/// Of the parameters, it takes those in which many collectives on the same sources can differ.
impl Hash for Collective {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name(), self.planes(), self.lists()).hash(state);
        match self {
            Self::Mark(_, marker) => (marker.thickness, marker.radius).hash(state),
            Self::Points(_, selection) => {
                let grid = selection.grid.map(|grid| (grid.cell, grid.per_cell));
                // The sum makes one value of the two zeros, which are equal.
                (
                    (selection.min_distance + 0.0).to_bits(),
                    grid,
                    selection.limit,
                )
                    .hash(state);
            }
            Self::Components { min_area, .. } => min_area.hash(state),
            Self::JoinLevels { limit, .. } => limit.hash(state),
            Self::Field { item, column, .. } => (item, column).hash(state),
            Self::Histogram(_)
            | Self::Rank(_)
            | Self::EqualizeTable(_)
            | Self::OtsuLevel(_)
            | Self::Integral(_)
            | Self::Hysteresis(_)
            | Self::Stats(_)
            | Self::Literal(_) => {}
        }
    }
}

/// A NaN among the parameters would only keep twins from being merged.
impl Eq for Collective {}

macro_rules! planes_of {
    ($collective:expr, $one:path, $none:expr) => {
        match $collective {
            Collective::Histogram(plane)
            | Collective::EqualizeTable(plane)
            | Collective::OtsuLevel(plane)
            | Collective::Integral(plane)
            | Collective::Hysteresis(plane)
            | Collective::Points(plane, _)
            | Collective::Components { plane, .. } => $one(plane),
            Collective::Stats(planes) => planes,
            Collective::Rank(planes) => planes,
            Collective::Mark(..)
            | Collective::Field { .. }
            | Collective::JoinLevels { .. }
            | Collective::Literal(_) => $none,
        }
    };
}

impl Collective {
    /// The planes that it reads.
    pub fn planes(&self) -> &[PlaneId] {
        planes_of!(self, std::slice::from_ref, &[])
    }

    /// The planes that it reads.
    pub fn planes_mut(&mut self) -> &mut [PlaneId] {
        planes_of!(self, std::slice::from_mut, &mut [])
    }

    /// The lists that it reads.
    pub fn lists(&self) -> Vec<ListId> {
        match self {
            Self::Mark(list, _) | Self::Field { list, .. } => vec![*list],
            Self::JoinLevels { levels, .. } => levels.iter().map(|level| level.points).collect(),
            _ => Vec::new(),
        }
    }

    /// The lists that it reads.
    pub fn lists_mut(&mut self) -> Vec<&mut ListId> {
        match self {
            Self::Mark(list, _) | Self::Field { list, .. } => vec![list],
            Self::JoinLevels { levels, .. } => levels.iter_mut().map(|l| &mut l.points).collect(),
            _ => Vec::new(),
        }
    }

    /// A word for plans and profiles.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Histogram(_) => "histogram",
            Self::EqualizeTable(_) => "equalize_table",
            Self::OtsuLevel(_) => "otsu_level",
            Self::Rank(_) => "rank",
            Self::Field { .. } => "field",
            Self::Integral(_) => "integral",
            Self::Hysteresis(_) => "hysteresis",
            Self::Mark(..) => "mark",
            Self::Stats(_) => "stats",
            Self::Points(..) => "points",
            Self::Components { .. } => "components",
            Self::JoinLevels { .. } => "join_levels",
            Self::Literal(_) => "literal",
        }
    }
}
