//! The computations that are not per-element.
//!
//! A back end does the part that touches pixels. These modules define the little that is left, such as the order
//! of items. The CPU calls them, and the GPU's kernels in `kernels/` follow them step by step.

mod blob;
mod boxes;
mod flow;
mod formulas;
mod histogram;
mod join;
mod marker;
mod patch;
mod points;
mod region;
mod rows;
mod selection;
mod spacing;
mod stats;
mod survey;
mod tiles;

pub use blob::Blob;
pub use boxes::Candidate;
pub use flow::Flow;
pub use formulas::{Formulas, Leaf, Origin};
pub use histogram::{Equalizer, bin_of_rank, equalize_table, otsu_level};
pub use join::{Level, join_levels};
pub use marker::Marker;
pub use patch::Samples;
pub use points::{PointKeys, SampleOrder};
pub use region::Region;
pub use rows::Rows;
pub use selection::{Grid, Selection, Selector};
pub use stats::BlockSums;
pub use survey::{Finding, Survey};
pub use tiles::Tiles;

use std::hash::{Hash, Hasher};

use crate::{List, ListId, PlaneId};

/// The most pixels of a plane that a collective reads. Counts, labels and places then fit 32 bits.
pub const MAX_AREA: usize = 1 << 31;

/// With a longer side, a squared distance might not fit 32 bits.
pub const MAX_DISTANCE_SIDE: usize = 46_340;

/// Up to this size, a transform in F64 gives a sum of products to within far less than a half.
pub const CORRELATION_BITS: u32 = 45;

/// The offsets of a pixel's neighbours. The first four share a side with it.
pub const NEIGHBOURS: [[i32; 2]; 8] = [
    [0, -1],
    [-1, 0],
    [1, 0],
    [0, 1],
    [-1, -1],
    [1, -1],
    [-1, 1],
    [1, 1],
];

/// A computation over whole planes or lists. All but `Project` treat each picture alone. It gives either one
/// plane or one list. The planes that it reads are stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Collective {
    /// Counts of each value of a U8 or U16 plane: a U32 row that is longer than any value.
    Histogram(PlaneId),
    /// From a histogram of 256 bins, the U8 row that equalises it.
    EqualizeTable(PlaneId, Equalizer),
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
    /// For a U8 plane, a U32 for each pixel: 0 if it is 0, and else the number of its connected set, from 1, by their first pixels.
    Label {
        /// The mask.
        plane: PlaneId,
        /// Whether pixels that touch at a corner are connected.
        diagonal: bool,
    },
    /// For a U8 plane with sides of at most [`MAX_DISTANCE_SIDE`], the squared distance to the nearest 0, as U32. With no 0,
    /// it is the greatest U32.
    Distance(PlaneId),
    /// Spreads U32 markers over a U32 relief, whose greatest value is a wall that nothing enters.
    ///
    /// A path starts at a marker. Its cost is the highest level on it, and then the steps since it first reached that.
    /// A marker keeps its label. Any other pixel takes that of its neighbour with the cheapest path, and of equals that of
    /// the first in [`NEIGHBOURS`]. With no path, it is 0.
    Watershed {
        /// The relief, and the markers.
        planes: [PlaneId; 2],
        /// Whether a path may go by corners.
        diagonal: bool,
    },
    /// For a U8 or U16 plane, a U32 row for each tile, in raster order, with the level that each value becomes.
    TileTables(PlaneId, Tiles),
    /// The median of each window that lies within a U8 plane. The sizes of that plane and of the result give the window's.
    Median(PlaneId),
    /// For each place at which the second I32 plane lies within the first, the F32 nearest to the exact sum of their
    /// products. No sum of the products' magnitudes is above 2^[`CORRELATION_BITS`].
    Correlate([PlaneId; 2]),
    /// From a U8 mask, and a row of F32 that holds pairs `a`, `b`: a U32 row for each pair. A pixel that is not 0 counts in the
    /// column `x a + y b`, rounded, from the middle column or the one to the left of the middle.
    Votes([PlaneId; 2]),
    /// The number of a list's items, as one U32.
    Length(ListId),
    /// A U8 mask with 255 where the items of a list are drawn.
    Mark(ListId, Marker),
    /// One picture from all those of a plane, in their order. It holds integers of up to 32 bits, or F32.
    Project(PlaneId, Projection),
    /// For each item of a list whose columns are F32, a picture of one row that holds its fields.
    Fields(ListId),
    /// For each item of a list, one I32: the position of its frame in the caller's batch.
    FrameNumber(ListId),
    /// A list of one item for each plane, of F32 or of integers of up to 32 bits. See [`BlockSums`].
    Stats(Vec<PlaneId>),
    /// A list of the pixels above or below zero, by score, then row, then column. The plane holds F32,
    /// or integers of up to 32 bits.
    Points(PlaneId, Selection),
    /// The [points](Collective::Points) of several planes, with a last column for their position among those. They
    /// go by score, and then by that position.
    ChannelPoints {
        /// They have one size and type.
        planes: Vec<PlaneId>,
        /// The rules for each plane.
        each: Selection,
        /// Keep only the best so many of all.
        limit: Option<usize>,
    },
    /// A list of the connected sets of non-zero pixels of a U8 plane, by their first pixel.
    Components {
        /// The mask.
        plane: PlaneId,
        /// Whether pixels that touch at a corner are connected.
        diagonal: bool,
        /// The fewest pixels of a set that is listed.
        min_area: u64,
    },
    /// A list with a [`Region`] for each value but 0 of a U32 plane, lowest first. Two more planes may follow, of up to 32
    /// bits: the samples, whose range is found, and the terms, which are integers that are summed.
    Regions(Vec<PlaneId>),
    /// The points of each level of a pyramid as one list, in the coordinates of level 0.
    JoinLevels {
        /// The levels, largest first.
        levels: Vec<Level>,
        /// Keep only the best so many.
        limit: Option<usize>,
    },
    /// A list that is known before the run. Every batch item gets the items of its first.
    Literal(List),
    /// A list that the run is given.
    Rows(Rows),
    /// The list that the run before left, by its position in [`Program::list_states`](crate::Program::list_states).
    Previous(usize),
    /// The same items with other columns.
    Compute(Box<Formulas>),
    /// The same items with more columns.
    Survey(Box<Survey>),
    /// The items of two lists with the same columns, one after the other. At most so many of each picture are kept.
    Concat([ListId; 2], Option<usize>),
    /// The items whose last column, an F32, is not 0, without that column. At most so many of each picture are kept.
    Keep(ListId, Option<usize>),
    /// The items that no better one suppresses, best first, without the columns of their [`Candidate`]. Of equal
    /// scores the earlier is the better. At most so many of each picture are kept.
    Suppress(ListId, Option<usize>),
}

/// How [`Collective::Project`] joins the elements at one place. A NaN among them gives NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Projection {
    /// The first of the greatest.
    Max,
    /// The first of the least.
    Min,
    /// Their sum, as I64 or F32.
    Sum,
}

/// Hashes the sources, and only those settings that a graph is likely to vary on one source. Equality tests the rest.
impl Hash for Collective {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.name(), self.planes(), self.lists()).hash(state);
        match self {
            Self::Mark(_, marker) => (marker.thickness, marker.radius).hash(state),
            Self::Points(_, selection) => {
                let grid = selection.grid.map(|grid| (grid.cell, grid.per_cell));
                // Adding 0 turns -0.0 into 0.0. The two are equal, and so must hash alike.
                (
                    (selection.min_distance + 0.0).to_bits(),
                    grid,
                    selection.limit,
                )
                    .hash(state);
            }
            Self::Components { min_area, .. } => min_area.hash(state),
            Self::JoinLevels { limit, .. }
            | Self::ChannelPoints { limit, .. }
            | Self::Keep(_, limit)
            | Self::Concat(_, limit)
            | Self::Suppress(_, limit) => limit.hash(state),
            Self::Compute(formulas) => (&formulas.body, &formulas.leaves).hash(state),
            Self::Previous(position) => position.hash(state),
            Self::Field { item, column, .. } => (item, column).hash(state),
            Self::TileTables(_, tiles) => tiles.clip.hash(state),
            Self::Histogram(_)
            | Self::Label { .. }
            | Self::Distance(_)
            | Self::Watershed { .. }
            | Self::Median(_)
            | Self::Correlate(_)
            | Self::Votes(_)
            | Self::Length(_)
            | Self::Regions(_)
            | Self::Survey(_)
            | Self::Rank(_)
            | Self::EqualizeTable(..)
            | Self::OtsuLevel(_)
            | Self::Integral(_)
            | Self::Hysteresis(_)
            | Self::Stats(_)
            | Self::Project(..)
            | Self::Fields(_)
            | Self::FrameNumber(_)
            | Self::Rows(_)
            | Self::Literal(_) => {}
        }
    }
}

/// A NaN among the parameters would only keep twins from being merged.
impl Eq for Collective {}

macro_rules! planes_of {
    ($collective:expr, $one:path, $($borrow:tt)+) => {
        match $collective {
            Collective::Histogram(plane)
            | Collective::EqualizeTable(plane, _)
            | Collective::OtsuLevel(plane)
            | Collective::Integral(plane)
            | Collective::Hysteresis(plane)
            | Collective::Label { plane, .. }
            | Collective::Distance(plane)
            | Collective::TileTables(plane, _)
            | Collective::Median(plane)
            | Collective::Project(plane, _)
            | Collective::Points(plane, _)
            | Collective::Rows(Rows { plane, .. })
            | Collective::Components { plane, .. } => $one(plane),
            Collective::Stats(planes) | Collective::ChannelPoints { planes, .. } => planes,
            Collective::Regions(planes) => planes,
            Collective::Rank(planes)
            | Collective::Watershed { planes, .. }
            | Collective::Correlate(planes)
            | Collective::Votes(planes) => planes,
            Collective::Survey(survey) => $($borrow)+ survey.planes,
            Collective::Compute(formulas) => $($borrow)+ formulas.planes,
            Collective::Mark(..)
            | Collective::Field { .. }
            | Collective::Fields(_)
            | Collective::FrameNumber(_)
            | Collective::JoinLevels { .. }
            | Collective::Literal(_)
            | Collective::Previous(_)
            | Collective::Length(_)
            | Collective::Concat(..)
            | Collective::Keep(..)
            | Collective::Suppress(..) => $($borrow)+ [],
        }
    };
}

macro_rules! lists_of {
    ($collective:expr, $iter:ident, $($borrow:tt)+) => {
        match $collective {
            Collective::Mark(list, _)
            | Collective::Field { list, .. }
            | Collective::Fields(list)
            | Collective::FrameNumber(list)
            | Collective::Length(list)
            | Collective::Keep(list, _)
            | Collective::Suppress(list, _) => vec![list],
            Collective::Compute(formulas) => vec![$($borrow)+ formulas.list],
            Collective::Concat(lists, _) => lists.$iter().collect(),
            Collective::Survey(survey) => [$($borrow)+ survey.list].into_iter().chain(survey.other.$iter()).collect(),
            Collective::JoinLevels { levels, .. } => levels.$iter().map(|level| $($borrow)+ level.points).collect(),
            _ => Vec::new(),
        }
    };
}

impl Collective {
    /// The planes that it reads.
    pub fn planes(&self) -> &[PlaneId] {
        planes_of!(self, std::slice::from_ref, &)
    }

    /// The planes that it reads.
    pub fn planes_mut(&mut self) -> &mut [PlaneId] {
        planes_of!(self, std::slice::from_mut, &mut)
    }

    /// The lists that it reads.
    pub fn lists(&self) -> Vec<ListId> {
        lists_of!(self, iter, &).into_iter().copied().collect()
    }

    /// The lists that it reads.
    pub fn lists_mut(&mut self) -> Vec<&mut ListId> {
        lists_of!(self, iter_mut, &mut)
    }

    /// A word for plans and profiles.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Histogram(_) => "histogram",
            Self::EqualizeTable(..) => "equalize_table",
            Self::OtsuLevel(_) => "otsu_level",
            Self::Rank(_) => "rank",
            Self::Field { .. } => "field",
            Self::Integral(_) => "integral",
            Self::Hysteresis(_) => "hysteresis",
            Self::Label { .. } => "label",
            Self::Distance(_) => "distance",
            Self::Watershed { .. } => "watershed",
            Self::TileTables(..) => "tile_tables",
            Self::Median(_) => "median",
            Self::Correlate(_) => "correlate",
            Self::Votes(_) => "votes",
            Self::Length(_) => "length",
            Self::Regions(_) => "regions",
            Self::Survey(survey) => survey.finding.name(),
            Self::Concat(..) => "concat",
            Self::Mark(..) => "mark",
            Self::Stats(_) => "stats",
            Self::Points(..) | Self::ChannelPoints { .. } => "points",
            Self::Components { .. } => "components",
            Self::JoinLevels { .. } => "join_levels",
            Self::Literal(_) => "literal",
            Self::Project(..) => "project",
            Self::Fields(_) => "fields",
            Self::FrameNumber(_) => "frame_number",
            Self::Rows(_) => "rows",
            Self::Previous(_) => "previous",
            Self::Compute(_) => "compute",
            Self::Keep(..) => "keep",
            Self::Suppress(..) => "suppress",
        }
    }
}
