//! Launches the kernels of one file, and makes room for results whose number they count first.

use std::ops::Range;

use pixgraph_ir::{Element, Temporary};

use crate::{
    fault::Result,
    kernel_cache::KernelFile,
    pool::Buffer,
    run::{Arg, DevicePlane, Run},
};

/// The [`KernelFile`] of one file of `kernels/`, after those that it needs.
macro_rules! kernel_file {
    ($name:literal $(after $before:literal)?) => {
        &$crate::kernel_cache::KernelFile {
            name: $name,
            source: concat!($(include_str!(concat!("../../kernels/", $before)),)? include_str!(concat!("../../kernels/", $name))),
        }
    };
}
pub(super) use kernel_file;

/// Enough to hide the latency of memory. A device may allow fewer.
const GROUP_ITEMS: usize = 256;

/// A file, and the definitions that it is built with.
pub(super) struct Kernels {
    pub file: &'static KernelFile,
    pub defines: String,
}

/// How much of a kernel is launched.
pub(super) enum Work {
    /// At least so many work items for each picture.
    Items(usize),
    /// So many groups for each picture, each of at most so many items.
    Groups(usize, usize),
    /// The same, for the whole batch together.
    GroupsInAll(usize, usize),
}

impl Kernels {
    /// A file that loads `plane` through `chunks.cl`.
    pub fn reading(file: &'static KernelFile, plane: &DevicePlane) -> Self {
        let element = plane.layout.element;
        let (size, float) = (element.size(), u8::from(element == Element::F32));
        Self {
            file,
            defines: format!("#define SIZE {size}\n#define FLOAT {float}"),
        }
    }

    pub fn launch(
        &self,
        run: &Run,
        name: &'static str,
        work: Work,
        args: &[Arg<'_>],
    ) -> Result<()> {
        let kernel = run.kernel(self.file, &self.defines, name)?;
        let most = GROUP_ITEMS.min(kernel.max_group_items);
        let (groups, items, pictures) = match work {
            Work::Items(items) => (items.div_ceil(most), most, run.batch()),
            Work::Groups(groups, items) => (groups, items.min(most), run.batch()),
            Work::GroupsInAll(groups, items) => (groups, items.min(most), 1),
        };
        run.launch(&kernel, [groups, 1, pictures], [items, 1, 1], args)
    }
}

/// How many loads of 16 bytes cover one picture.
pub(super) fn chunks(plane: &DevicePlane) -> usize {
    (plane.extent.width * plane.layout.element.size()).div_ceil(16) * plane.extent.height
}

/// A count of 0 for each picture.
pub(super) fn counters(run: &mut Run) -> Result<Buffer> {
    let counts = run.temporary(4 * run.batch())?;
    run.fill(&counts, 0).map(|()| counts)
}

/// Where the items of each picture start among those of the batch, and where the last end.
pub(super) struct Starts(Temporary<u64>);

impl Starts {
    /// Waits for the counts.
    pub fn read(run: &Run, counts: &Buffer) -> Result<Self> {
        let mut starts = Temporary::filled(run.batch() + 1, 0, &run.budget)?;
        for (picture, &count) in run.read::<u32>(counts, run.batch())?.iter().enumerate() {
            starts[picture + 1] = starts[picture] + u64::from(count);
        }
        Ok(Self(starts))
    }

    pub fn upload(&self, run: &mut Run) -> Result<Buffer> {
        run.temporary_with(&self.0)
    }

    pub fn total(&self) -> usize {
        self.0[self.0.len() - 1] as usize
    }

    /// The items of one picture.
    pub fn of(&self, picture: usize) -> Range<usize> {
        self.0[picture] as usize..self.0[picture + 1] as usize
    }
}
