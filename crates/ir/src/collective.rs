//! The computations that are not per-element. Each back end has its own code for each of them.

use crate::{List, ListId, PlaneId};

/// A computation over whole planes or lists. It treats each batch item alone, and gives either one
/// plane or one list. The planes that it reads are stored.
#[derive(Clone, Debug, PartialEq)]
pub enum Collective {
    /// Counts of each value of a U8 or U16 plane: a U32 row, long enough for the plane's range.
    Histogram(PlaneId),
    /// From a histogram of 256 bins, the U8 row that equalises it.
    EqualizeTable(PlaneId),
    /// From a histogram of 256 bins, Otsu's level as one U8.
    OtsuLevel(PlaneId),
    /// Sums of all pixels above and to the left, with a leading row and column of zeros.
    Integral(PlaneId),
    /// From a U8 plane of 0, 1 (weak) and 2 (strong): 255 on the 8-connected sets that hold a 2.
    Hysteresis(PlaneId),
    /// A U8 mask with 255 where the items of a list are drawn.
    Mark(ListId, Marker),
    /// A list of one item for each plane: its least, greatest and mean value, deviation and count.
    Stats(Vec<PlaneId>),
    /// A list of the non-zero pixels, by score, then row, then column.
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

impl Collective {
    /// The planes that it reads.
    pub fn planes(&self) -> &[PlaneId] {
        match self {
            Self::Histogram(plane)
            | Self::EqualizeTable(plane)
            | Self::OtsuLevel(plane)
            | Self::Integral(plane)
            | Self::Hysteresis(plane)
            | Self::Points(plane, _)
            | Self::Components { plane, .. } => std::slice::from_ref(plane),
            Self::Stats(planes) => planes,
            Self::Mark(..) | Self::JoinLevels { .. } | Self::Literal(_) => &[],
        }
    }

    /// The planes that it reads.
    pub fn planes_mut(&mut self) -> &mut [PlaneId] {
        match self {
            Self::Histogram(plane)
            | Self::EqualizeTable(plane)
            | Self::OtsuLevel(plane)
            | Self::Integral(plane)
            | Self::Hysteresis(plane)
            | Self::Points(plane, _)
            | Self::Components { plane, .. } => std::slice::from_mut(plane),
            Self::Stats(planes) => planes,
            Self::Mark(..) | Self::JoinLevels { .. } | Self::Literal(_) => &mut [],
        }
    }

    /// The lists that it reads.
    pub fn lists(&self) -> Vec<ListId> {
        match self {
            Self::Mark(list, _) => vec![*list],
            Self::JoinLevels { levels, .. } => levels.iter().map(|level| level.points).collect(),
            _ => Vec::new(),
        }
    }

    /// A word for plans and profiles.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Histogram(_) => "histogram",
            Self::EqualizeTable(_) => "equalize_table",
            Self::OtsuLevel(_) => "otsu_level",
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

/// Which points to keep. The rules apply in the order of the fields, best point first.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Selection {
    /// Drop a point that is strictly nearer than this to one that is kept.
    pub min_distance: f64,
    /// Keep the best few in each cell.
    pub grid: Option<Grid>,
    /// Keep only the best so many.
    pub limit: Option<usize>,
}

/// Square cells, from the top left corner.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// The side of a cell in pixels.
    pub cell: usize,
    /// How many points a cell keeps.
    pub per_cell: usize,
}

/// The points of one level of a pyramid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    /// The points, in the level's own pixels.
    pub points: ListId,
    /// The width and the height of level 0 over those of this level.
    pub ratio: [f64; 2],
}

/// How the items of a list are drawn: boxes as outlines, points as rings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marker {
    /// The width of a line in pixels.
    pub thickness: u32,
    /// The radius of a point's ring in pixels.
    pub radius: u32,
}
