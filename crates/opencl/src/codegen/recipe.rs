//! How the arguments and the work groups of a kernel follow from the sizes and values of a plan.

use pixgraph_ir::{Element, PlaneId, Scalar};
use pixgraph_scheduler::Plan;

use super::{Dialect, grid::Tiling, signature::Quantity};
use crate::{constants::Constants, driver::Kernel, layout::Layout};

/// What a template keeps of a kernel, beside its text.
pub(crate) struct Recipe {
    /// A plane of each buffer that the kernel takes.
    pub planes: Vec<PlaneId>,
    /// How many of the words are arguments of the kernel for one plan. It finds the rest in the constants.
    pub most_arguments: usize,
    pub(super) words: Vec<Quantity>,
    pub(super) tiling: Tiling,
    /// The planes that it gathers from.
    pub(super) gathered: Vec<PlaneId>,
}

/// A recipe, worked out for one plan.
pub(crate) struct Launch {
    /// Those that are places in the constants are still 0.
    words: Vec<u32>,
    /// The columns and rows of work items.
    items: [usize; 2],
    /// Whether it gathers from an image, and not only from rows of numbers.
    warps: bool,
}

impl Recipe {
    pub fn bind(&self, plan: &Plan) -> Launch {
        let (program, frame) = (plan.program(), self.tiling.frame(plan));
        let value = |&quantity| match quantity {
            Quantity::Frame(measure) => frame.measure(measure) as u32,
            Quantity::Length(plane, axis) => program.planes[plane].extent.along(axis) as u32,
            Quantity::Pitch(buffer) => Layout::of(plan, self.planes[buffer]).pitch as u32,
            Quantity::Uniform(id, half) => {
                (Scalar::bits(program.uniforms[id].value, Element::F32) >> (32 * half)) as u32
            }
            Quantity::TapCount(taps) => program.taps[taps].count as u32,
            Quantity::Zero | Quantity::Table(_) | Quantity::Weights(_) => 0,
        };
        let is_image = |&plane: &PlaneId| program.planes[plane].extent.height > 1;
        Launch {
            words: self.words.iter().map(value).collect(),
            items: frame.items,
            warps: self.gathered.iter().any(is_image),
        }
    }

    /// The words of a launch of `plan`. The tables that they point to are added to `constants`.
    pub fn link<'a>(
        &self,
        launch: &Launch,
        plan: &'a Plan,
        constants: &mut Constants<'a>,
    ) -> impl Iterator<Item = u32> {
        let words = self.words.iter().zip(&launch.words);
        words.map(move |(&quantity, &word)| match quantity {
            Quantity::Table(id) => constants.numbers(&plan.program().tables[id].values) as u32,
            Quantity::Weights(id) => constants.numbers(&plan.program().taps[id].weights) as u32,
            _ => word,
        })
    }
}

impl Launch {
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
