//! Launches the hand-written kernels of one file.

use std::sync::Arc;

use pixgraph_ir::{Element, Extent};

use super::Run;
use crate::{
    driver::{Grid, Kernel, KernelArg},
    fault::{Fault, Result},
    kernel_cache::KernelFile,
    layout::Layout,
    memory::Buffer,
};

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

/// A plane in a device buffer.
#[derive(Clone)]
pub(crate) struct DevicePlane {
    pub buffer: Buffer,
    /// Where the first row of the first picture starts. Its address is a multiple of 16.
    pub start: usize,
    /// The bytes from one picture to the next, or 0 if all share one.
    pub picture_bytes: usize,
    pub layout: Layout,
    pub extent: Extent,
}

/// An argument of a hand-written kernel.
#[derive(Clone, Copy)]
pub(crate) enum Arg<'a> {
    /// The parameters that `PLANE(name)` declares.
    Plane(&'a DevicePlane),
    /// A `global` pointer.
    Buffer(&'a Buffer),
    /// A `uint`, or the bits of an `int` or a `float`.
    U32(u32),
    /// A `ulong`, or the bits of a `long` or a double.
    U64(u64),
}

impl Arg<'_> {
    /// A `uint` for a count or a limit. One that is too large becomes the greatest.
    pub fn word(number: usize) -> Self {
        Self::U32(number.try_into().unwrap_or(u32::MAX))
    }
}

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

impl Run {
    /// A kernel of a file, built after the prelude and `defines`, which must not depend on any size.
    ///
    /// A refusal names only what the device lacks. The caller adds the nodes.
    pub fn kernel(
        &self,
        file: &KernelFile,
        defines: &str,
        name: &'static str,
    ) -> Result<Arc<Kernel>> {
        let session = &self.session;
        let can = &session.info.capabilities;
        if !can.has_atomics && file.source.contains("atomic_") {
            return Err(Fault::Refused("atomic functions".to_owned()));
        }
        let kernel = (session.kernels).written(&*session.context, file, defines, name)?;
        match (kernel.local_memory_bytes, can.local_memory_bytes) {
            (needed, there) if needed > there => Err(Fault::Refused(format!(
                "{needed} bytes of local memory where there are {there}"
            ))),
            _ => Ok(kernel),
        }
    }

    /// Starts a hand-written kernel, after all earlier work.
    pub fn launch(&self, kernel: &Kernel, grid: Grid, args: &[Arg<'_>]) -> Result<()> {
        let mut flat = Vec::with_capacity(args.len() + 12);
        for arg in args {
            match *arg {
                Arg::Plane(plane) => {
                    let (layout, extent) = (&plane.layout, plane.extent);
                    let long = [plane.start + layout.channel_bytes, plane.picture_bytes];
                    let short = [
                        layout.pitch,
                        layout.pixel_bytes,
                        extent.width,
                        extent.height,
                    ];
                    flat.push(KernelArg::Memory(&plane.buffer));
                    flat.extend(long.map(|n| KernelArg::Bits64(n as u64)));
                    flat.extend(short.map(|n| KernelArg::Bits32(n as u32)));
                }
                Arg::Buffer(buffer) => flat.push(KernelArg::Memory(buffer)),
                Arg::U32(bits) => flat.push(KernelArg::Bits32(bits)),
                Arg::U64(bits) => flat.push(KernelArg::Bits64(bits)),
            }
        }
        if grid.items() > 0 {
            self.enqueue(kernel, grid, flat)?;
        }
        self.note_launch(grid)
    }
}
