//! Puts points in order, and chooses among them.

use std::mem;

use super::{PointKeys, spacing::Spacing};
use crate::{Budget, Extent, List, Reused, Stop};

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
    /// Whether its distance drops any point. No two pixels are nearer than 1.
    pub fn spaces_out(&self) -> bool {
        self.min_distance > 1.0
    }

    /// The grid, if a back end may apply it while it looks for points, with a slot for each that a cell
    /// keeps. Then it is the first rule, and the slots are few.
    pub fn early_grid(&self) -> Option<Grid> {
        let few = |grid: &Grid| grid.per_cell <= 32 && grid.per_cell * 16 / grid.cell <= grid.cell;
        self.grid.filter(|grid| !self.spaces_out() && few(grid))
    }

    /// Whether a point can be dropped for where it lies: by the distance, or by the grid.
    pub fn goes_by_place(&self) -> bool {
        self.spaces_out() || self.grid.is_some()
    }

    /// The limit, if it is the only rule. Then a point that so many others beat can be dropped at once.
    pub fn lone_limit(&self) -> Option<usize> {
        self.limit.filter(|_| !self.goes_by_place())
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
    pub points: Reused<u64>,
    spare: Reused<u64>,
    spacing: Spacing,
    /// How many points each cell has kept.
    counts: Reused<u32>,
}

impl Selector {
    /// Adds one picture to `list`, with those of [`Selector::points`] that are chosen.
    pub fn finish(
        &mut self,
        keys: &PointKeys,
        selection: &Selection,
        list: &mut List,
        budget: &Budget,
    ) -> Result<(), Stop> {
        let limit = selection.limit.unwrap_or(usize::MAX);
        if limit < self.points.len() && selection.lone_limit().is_some() {
            self.points.select_nth_unstable(limit);
            self.points.truncate(limit);
        }
        self.sort(budget)?;
        let spaces_out = selection.spaces_out() && self.points.len() > 1;
        if spaces_out {
            self.spacing
                .reset(keys.extent, selection.min_distance, budget)?;
        }
        let grid = selection.grid.map(|grid| (grid, grid.cells(keys.extent)));
        self.counts.clear();
        self.counts
            .resize(grid.map_or(0, |(_, cells)| cells.area()), 0, budget)?;
        let mut has_room = |place: [u32; 2]| {
            grid.is_none_or(|(grid, cells)| {
                let [column, row] = place.map(|at| (at / grid.cell as u32) as usize);
                let count = &mut self.counts[row * cells.width + column];
                *count += 1;
                *count as usize <= grid.per_cell
            })
        };
        let keeps_all = !spaces_out && grid.is_none();
        list.try_start_picture(if keeps_all { self.points.len() } else { 0 }, budget)?;
        let mut left = limit;
        for (number, &key) in self.points.iter().enumerate() {
            if left == 0 {
                break;
            }
            budget.check_at(number, 64)?;
            if (!spaces_out || self.spacing.admits(keys.place(key))) && has_room(keys.place(key)) {
                list.try_push(&keys.item(key), budget)?;
                left -= 1;
            }
        }
        Ok(())
    }

    /// A radix sort on the bytes in which keys differ. Points that come in raster order need only
    /// their scores sorted.
    pub fn sort(&mut self, budget: &Budget) -> Result<(), Stop> {
        if self.points.len() < 128 {
            self.points.sort_unstable();
            return Ok(());
        }
        let mut varying = self
            .points
            .iter()
            .fold(0, |bits, key| bits | (key ^ self.points[0]));
        if self.points.is_sorted_by_key(|&key| key as u32) {
            varying &= u64::MAX << 32;
        }
        self.spare.resize(self.points.len(), 0, budget)?;
        for shift in (0..64)
            .step_by(8)
            .filter(|shift| (varying >> shift) as u8 != 0)
        {
            let digit = |key: u64| usize::from((key >> shift) as u8);
            let mut next = [0u32; 256];
            self.points.iter().for_each(|&key| next[digit(key)] += 1);
            next.iter_mut()
                .fold(0, |start, count| start + mem::replace(count, start));
            for some in self.points.chunks(1 << 16) {
                budget.check()?;
                for &key in some {
                    self.spare[next[digit(key)] as usize] = key;
                    next[digit(key)] += 1;
                }
            }
            mem::swap(&mut self.points, &mut self.spare);
        }
        Ok(())
    }
}
