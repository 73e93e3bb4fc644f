//! Launches the hand-written kernels of one file.

use pixgraph_ir::Element;

use super::{Arg, Run};
use crate::{driver::Grid, fault::Result, kernel_cache::KernelFile};

/// The [`KernelFile`] of one file of `kernels/`, after those that it needs.
macro_rules! kernel_file {
    ($name:literal $(after $($before:literal),+)?) => {
        &$crate::kernel_cache::KernelFile {
            name: $name,
            source: concat!(
                $($(include_str!(concat!("../../kernels/", $before)),)+)?
                include_str!(concat!("../../kernels/", $name)),
            ),
        }
    };
}
pub(crate) use kernel_file;

/// Enough to hide the latency of memory. A device may allow fewer.
pub(crate) const GROUP_ITEMS: usize = 256;

/// A file, and the definitions that it is built with.
pub(crate) struct Kernels {
    pub file: &'static KernelFile,
    pub defines: String,
}

/// How much of a kernel is launched. The first number is that of the pictures, which each get the same.
pub(crate) enum Work {
    /// At least so many work items.
    Items(usize, usize),
    /// So many groups, each of at most so many items.
    Groups(usize, usize, usize),
}

impl Kernels {
    /// A file that needs no definitions.
    pub const fn plain(file: &'static KernelFile) -> Self {
        let defines = String::new();
        Self { file, defines }
    }

    /// A file that is told whether its numbers are F32.
    pub fn of_kind(file: &'static KernelFile, is_float: bool) -> Self {
        let defines = format!("#define FLOAT {}", u8::from(is_float));
        Self { file, defines }
    }

    /// A file that loads samples of this type through `chunks.cl`.
    pub fn reading(file: &'static KernelFile, element: Element) -> Self {
        let mut kernels = Self::of_kind(file, element == Element::F32);
        kernels.defines += &format!("\n#define SIZE {}", element.size());
        kernels
    }

    /// The arguments come in runs, since one list or plane takes several.
    pub fn launch(
        &self,
        run: &Run,
        name: &'static str,
        work: Work,
        args: &[&[Arg<'_>]],
    ) -> Result<()> {
        let kernel = run.kernel(self.file, &self.defines, name)?;
        let most = GROUP_ITEMS.min(kernel.max_group_items);
        let (pictures, groups, items) = match work {
            Work::Items(pictures, items) => (pictures, items.div_ceil(most), most),
            Work::Groups(pictures, groups, items) => (pictures, groups, items.min(most)),
        };
        let grid = Grid::new([groups, 1, pictures], [items, 1, 1]);
        run.launch(&kernel, grid, &args.concat())
    }
}
