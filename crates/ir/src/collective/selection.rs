//! Puts points in order, and chooses among them.

use std::mem;

use super::PointKeys;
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
    /// For each cell, a count, or the start of a chain in `kept`.
    cells: Vec<u32>,
    /// The place of each point that is kept, and the next in its cell, counted from 1.
    kept: Vec<([u32; 2], u32)>,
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
        if selection.spaces_out() {
            // A grid may yet drop some of those that are kept here.
            let enough = selection.grid.map_or(limit, |_| usize::MAX);
            self.space_out(keys, selection.min_distance, enough);
        }
        if let Some(grid) = selection.grid {
            self.share_out(keys, grid);
        }
        list.start_picture();
        self.points
            .drain(..)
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

    fn clear_cells(&mut self, cells: Extent) {
        self.cells.clear();
        self.cells.resize(cells.area(), 0);
    }

    /// Kept points are chained in cells at least as wide as the distance, so few need a look.
    fn space_out(&mut self, keys: &PointKeys, distance: f64, enough: usize) {
        let reach = (distance.ceil() as usize).min(crate::MAX_SIDE);
        let cell = reach.max(8).next_power_of_two();
        let (cells, shift) = (Grid { cell, per_cell: 0 }.cells(keys.extent), cell.ilog2());
        self.clear_cells(cells);
        let (heads, kept) = (&mut self.cells, &mut self.kept);
        kept.clear();
        self.points.retain(|&key| {
            if kept.len() == enough {
                return false;
            }
            let place @ [x, y] = keys.place(key);
            let around = |at: u32, len: usize| {
                (at as usize).saturating_sub(reach) >> shift
                    ..(((at as usize + reach) >> shift) + 1).min(len)
            };
            for row in around(y, cells.height) {
                for mut link in
                    around(x, cells.width).map(|column| heads[row * cells.width + column])
                {
                    while link > 0 {
                        let ([other_x, other_y], next) = kept[link as usize - 1];
                        let [dx, dy] = [x.abs_diff(other_x), y.abs_diff(other_y)].map(f64::from);
                        if dx * dx + dy * dy < distance * distance {
                            return false;
                        }
                        link = next;
                    }
                }
            }
            let head = &mut heads[(y >> shift) as usize * cells.width + (x >> shift) as usize];
            kept.push((place, *head));
            *head = kept.len() as u32;
            true
        });
    }

    fn share_out(&mut self, keys: &PointKeys, grid: Grid) {
        let cells = grid.cells(keys.extent);
        self.clear_cells(cells);
        self.points.retain(|&key| {
            let [column, row] = keys.place(key).map(|at| (at / grid.cell as u32) as usize);
            let count = &mut self.cells[row * cells.width + column];
            *count += 1;
            *count as usize <= grid.per_cell
        });
    }
}
