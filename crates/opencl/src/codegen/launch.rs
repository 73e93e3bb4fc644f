//! The part of a kernel that depends on sizes: its arguments and its work groups.

use pixgraph_ir::PlaneId;

use super::{Dialect, Group};
use crate::driver::{Grid, Kernel};

pub(crate) struct Launch {
    /// A plane of each buffer that the kernel takes.
    pub planes: Vec<PlaneId>,
    /// The arguments that follow the buffers.
    pub words: Vec<u32>,
    /// The columns and rows of work items.
    pub(super) items: [usize; 2],
    pub(super) group_items: [usize; 2],
}

impl Launch {
    /// Its work groups for so many pictures, of a size that the kernel allows.
    pub fn grid(&self, kernel: &Kernel, pictures: usize) -> Grid {
        let width = self.group_items[0].min(kernel.max_group_items);
        let height = self.group_items[1]
            .min(kernel.max_group_items / width)
            .min(kernel.max_group_rows);
        let groups = [
            self.items[0].div_ceil(width),
            self.items[1].div_ceil(height),
            pictures,
        ];
        Grid::new(groups, [width, height, 1])
    }
}

/// The columns and rows of a work group.
pub(super) fn group_items(group: &Group<'_>, dialect: &Dialect, columns: usize) -> [usize; 2] {
    if dialect.is_for_cpu {
        // Such a driver turns a work group into a vectorised loop, which is slow to build, and which
        // makes PoCL 3.1 abort on some border tests.
        [1, 1]
    } else if group.warps() {
        // A square of pixels reads a square, however it is turned.
        [8, 16]
    } else if columns >= 96 {
        // Whole rows of a warp suit the memory best, unless many of its items would be idle.
        [32, 4]
    } else {
        [16, 8]
    }
}
