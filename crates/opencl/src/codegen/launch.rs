//! The part of a kernel that depends on sizes: its arguments and its work groups.

use pixgraph_ir::PlaneId;

use super::{Dialect, Group};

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
    /// The number of work groups along each axis, and the size of one.
    pub fn grid(&self, max_group_items: usize, pictures: usize) -> ([usize; 3], [usize; 3]) {
        let width = self.group_items[0].min(max_group_items);
        let height = self.group_items[1].min(max_group_items / width);
        let groups = [
            self.items[0].div_ceil(width),
            self.items[1].div_ceil(height),
            pictures,
        ];
        (groups, [width, height, 1])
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
