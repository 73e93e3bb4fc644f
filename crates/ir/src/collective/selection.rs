//! Puts points in order, and chooses among them.

use std::mem;

use super::{PointKeys, spacing::Spacing};
use crate::{Extent, List};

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
    /// The side of a cell in pixels, at most [`MAX_SIDE`](crate::MAX_SIDE).
    pub cell: usize,
    /// How many points a cell keeps.
    pub per_cell: usize,
}

impl Grid {
    /// The number of cells along each axis.
    pub fn cells(self, extent: Extent) -> Extent {
        Extent::new(
            extent.width.div_ceil(self.cell),
            extent.height.div_ceil(self.cell),
        )
    }
}

impl Selection {
    /// No two pixels are nearer than 1.
    fn spaces_out(&self) -> bool {
        self.min_distance > 1.0
    }

    /// The grid, if a back end may apply it while it looks for points, with a slot for each that a cell
    /// keeps. Then it is the first rule, and the slots are few.
    pub fn early_grid(&self) -> Option<Grid> {
        let few = |grid: &Grid| grid.per_cell <= 32 && grid.per_cell * 16 / grid.cell <= grid.cell;
        self.grid.filter(|grid| !self.spaces_out() && few(grid))
    }

    /// The rules that are left after the grid.
    pub fn without_grid(&self) -> Self {
        Self {
            grid: None,
            ..*self
        }
    }
}

/// Applies a [`Selection`], in memory that it keeps.
#[derive(Default)]
pub struct Selector {
    /// The keys of the points of one picture, in any order.
    pub points: Vec<u64>,
    spare: Vec<u64>,
    spacing: Spacing,
    /// How many points each cell has kept.
    counts: Vec<u32>,
}

impl Selector {
    /// Adds one picture to `list`, with those of [`Selector::points`] that are chosen, and forgets them all.
    pub fn finish(&mut self, keys: &PointKeys, selection: &Selection, list: &mut List) {
        let limit = selection.limit.unwrap_or(usize::MAX);
        if limit < self.points.len() && !selection.spaces_out() && selection.grid.is_none() {
            self.points.select_nth_unstable(limit);
            self.points.truncate(limit);
        }
        self.sort();
        let spaces_out = selection.spaces_out() && self.points.len() > 1;
        if spaces_out {
            self.spacing.reset(keys.extent, selection.min_distance);
        }
        let grid = selection.grid.map(|grid| (grid, grid.cells(keys.extent)));
        self.counts.clear();
        self.counts
            .resize(grid.map_or(0, |(_, cells)| cells.area()), 0);
        let mut has_room = |place: [u32; 2]| {
            grid.is_none_or(|(grid, cells)| {
                let [column, row] = place.map(|at| (at / grid.cell as u32) as usize);
                let count = &mut self.counts[row * cells.width + column];
                *count += 1;
                *count as usize <= grid.per_cell
            })
        };
        list.start_picture();
        (self.points.drain(..))
            .filter(|&key| !spaces_out || self.spacing.admits(keys.place(key)))
            .filter(|&key| has_room(keys.place(key)))
            .take(limit)
            .for_each(|key| list.push(&keys.item(key)));
    }

    /// A radix sort on the bytes in which keys differ. Points that come in raster order need only
    /// their scores sorted.
    fn sort(&mut self) {
        if self.points.len() < 128 {
            return self.points.sort_unstable();
        }
        let mut varying = self
            .points
            .iter()
            .fold(0, |bits, key| bits | (key ^ self.points[0]));
        if self.points.is_sorted_by_key(|&key| key as u32) {
            varying &= u64::MAX << 32;
        }
        self.spare.resize(self.points.len(), 0);
        for shift in (0..64)
            .step_by(8)
            .filter(|shift| (varying >> shift) as u8 != 0)
        {
            let digit = |key: u64| usize::from((key >> shift) as u8);
            let mut next = [0u32; 256];
            self.points.iter().for_each(|&key| next[digit(key)] += 1);
            next.iter_mut()
                .fold(0, |start, count| start + mem::replace(count, start));
            for &key in &self.points {
                self.spare[next[digit(key)] as usize] = key;
                next[digit(key)] += 1;
            }
            mem::swap(&mut self.points, &mut self.spare);
        }
    }
}
