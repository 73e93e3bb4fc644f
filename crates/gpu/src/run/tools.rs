//! What hand-written kernels have to work with.

use std::{ops::Deref, sync::Arc};

use bytemuck::Pod;
use pixgraph_ir::{Budget, Extent};

use super::Run;
use crate::{
    driver::{Grid, Kernel, KernelArg, Rows},
    fault::{Fault, Result},
    kernel_cache::KernelFile,
    layout::Layout,
    memory::Buffer,
};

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

/// A buffer that a run's budget is charged for, until it is dropped.
pub(crate) struct Temporary {
    buffer: Buffer,
    budget: Option<Arc<Budget>>,
}

impl Temporary {
    /// One that an earlier run has paid for.
    pub fn free_of_charge(buffer: Buffer) -> Self {
        Self {
            buffer,
            budget: None,
        }
    }
}

impl Deref for Temporary {
    type Target = Buffer;

    fn deref(&self) -> &Buffer {
        &self.buffer
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        self.budget
            .iter()
            .for_each(|budget| budget.release(self.buffer.len));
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

    /// [`Run::buffer`], within the run's budget.
    pub fn temporary(&self, bytes: usize) -> Result<Temporary> {
        // A buffer that is too large for the device is refused by the pool.
        let (cost, budget) = (
            self.session.pool.cost_of(bytes).unwrap_or(0),
            self.budget.clone(),
        );
        budget.take(cost)?;
        let buffer = self.buffer(bytes).inspect_err(|_| budget.release(cost))?;
        Ok(Temporary {
            buffer,
            budget: Some(budget),
        })
    }

    /// [`Run::temporary`], filled with zeros.
    pub fn zeros(&self, bytes: usize) -> Result<Temporary> {
        let buffer = self.temporary(bytes)?;
        self.queue().fill(&buffer, 0).map(|()| buffer)
    }

    /// Waits for all earlier work, and fills `values` from the byte `start` of a buffer on.
    pub fn read<T: Pod>(&self, buffer: &Buffer, start: usize, values: &mut [T]) -> Result<()> {
        let bytes = bytemuck::cast_slice_mut(values);
        self.queued_items.set(0);
        self.queue()
            .read(buffer, Rows::bytes(start..start + bytes.len()), bytes)
    }
}
