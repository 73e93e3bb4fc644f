//! How the arguments and the work groups of a kernel follow from the sizes and values of a plan.

use pixgraph_ir::{Element, PlaneId, Scalar};
use pixgraph_scheduler::Plan;

use super::{grid::Tiling, signature::Quantity};
use crate::{Dialect, constants::Constants, driver::Kernel, layout::Layout};

/// What a template keeps of a kernel, beside its text.
pub(crate) struct Recipe {
    /// A plane of each buffer that the kernel takes.
    pub planes: Vec<PlaneId>,
    /// Whether it reads planes of a coarser batch axis, and so needs the owners of its pictures.
    pub takes_owners: bool,
    /// How many of the words are arguments of the kernel for one plan. It finds the rest in the constants.
    pub(super) most_arguments: usize,
    pub(super) words: Vec<Quantity>,
    pub(super) tiling: Tiling,
    /// The planes that it gathers from.
    pub(super) gathered: Vec<PlaneId>,
}

/// A recipe, worked out for one plan.
pub(crate) struct Launch {
    pub words: Vec<u32>,
    /// If not all words can be arguments: how many are, and where the rest start in the constants.
    surplus: Option<(usize, u32)>,
    /// The columns and rows of work items.
    items: [usize; 2],
    /// Whether it gathers from an image, and not only from rows of numbers.
    warps: bool,
}

impl Recipe {
    pub fn bind(&self, plan: &Plan, constants: &mut Constants) -> Launch {
        let (program, frame) = (plan.program(), self.tiling.frame(plan));
        let value = |&quantity| match quantity {
            Quantity::Frame(measure) => frame.measure(measure) as u32,
            Quantity::Length(plane, axis) => program.planes[plane].extent.along(axis) as u32,
            Quantity::Pitch(buffer) => Layout::of(plan, self.planes[buffer]).pitch as u32,
            Quantity::Uniform(id, half) => {
                (Scalar::bits(program.uniforms[id].value, Element::F32) >> (32 * half)) as u32
            }
            Quantity::TapCount(taps) => program.taps[taps].count as u32,
            Quantity::Table(table) => constants.tables[table] as u32,
            Quantity::Weights(taps) => constants.taps[taps] as u32,
            Quantity::Zero => 0,
        };
        let words: Vec<_> = self.words.iter().map(value).collect();
        let surplus = words
            .get(self.most_arguments..)
            .filter(|rest| !rest.is_empty());
        let is_image = |&plane: &PlaneId| program.planes[plane].extent.height > 1;
        Launch {
            surplus: surplus.map(|rest| (self.most_arguments, constants.add(rest) as u32)),
            words,
            items: frame.items,
            warps: self.gathered.iter().any(is_image),
        }
    }
}

impl Launch {
    /// The arguments that follow the buffers, in the kernel for one plan.
    pub fn arguments(&self) -> impl Iterator<Item = u32> + Clone {
        let (count, surplus) = self.surplus.unzip();
        let words = &self.words[..count.unwrap_or(self.words.len())];
        words.iter().copied().chain(surplus)
    }

    /// The columns and rows of work groups of this shape that cover one picture.
    pub fn groups(&self, shape: [usize; 2]) -> [usize; 2] {
        [0, 1].map(|axis| self.items[axis].div_ceil(shape[axis]))
    }

    /// The columns and rows of work items in a work group that suits it, and that the kernel allows.
    pub fn group_shape(&self, kernel: &Kernel, dialect: &Dialect) -> [usize; 2] {
        let [width, height] = if dialect.is_for_cpu {
            // Such a driver turns a work group into a vectorised loop, which is slow to build, and which
            // makes PoCL 3.1 abort on some border tests.
            [1, 1]
        } else if self.warps {
            // A square of pixels reads a square, however it is turned.
            [8, 16]
        } else if self.items[0] >= 96 {
            // Whole rows of a warp suit the memory best, unless many of its items would be idle.
            [32, 4]
        } else {
            [16, 8]
        };
        let width = width.min(kernel.max_group_items);
        let most_rows = (kernel.max_group_items / width).min(kernel.max_group_rows);
        [width, height.min(most_rows)]
    }
}
