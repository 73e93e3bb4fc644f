//! What a collective has to work with: hand-written kernels, temporary buffers, and the host's threads.

use std::sync::Arc;

use bytemuck::Pod;
use pixgraph_ir::{Extent, Reused, Temporary};

use super::Run;
use crate::{
    driver::{Grid, Kernel, KernelArg, Rows},
    fault::{Fault, Result},
    host::{Batch, Host},
    kernel_cache::KernelFile,
    layout::Layout,
    pool::Buffer,
};

/// A plane in a device buffer.
#[derive(Clone)]
pub(crate) struct DevicePlane {
    pub buffer: Buffer,
    /// Where the first row of the first picture starts: a multiple of 16.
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
}

impl Run {
    /// The number of pictures that are being computed. It may be less than the program's batch.
    pub fn batch(&self) -> usize {
        self.pictures
    }

    /// The threads and the memory that finish lists, and this run's claim on them.
    pub fn host(&self) -> (Arc<Host>, Batch) {
        let (pictures, most_threads) = (self.batch(), self.most_threads);
        (
            self.session.host.clone(),
            Batch {
                pictures,
                most_threads,
            },
        )
    }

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
        let can = &session.context.capabilities;
        if !can.has_atomics && file.source.contains("atomic_") {
            return Err(Fault::Refused("atomic functions".to_owned()));
        }
        let kernel = session
            .kernels
            .written(&session.context, file, defines, name)?;
        match (kernel.local_memory_bytes, can.local_memory_bytes) {
            (needed, there) if needed > there => Err(Fault::Refused(format!(
                "{needed} bytes of local memory where there are {there}"
            ))),
            _ => Ok(kernel),
        }
    }

    /// Starts `groups` work groups of `group_items` each, after all earlier work.
    pub fn launch(
        &self,
        kernel: &Kernel,
        groups: [usize; 3],
        group_items: [usize; 3],
        args: &[Arg<'_>],
    ) -> Result<()> {
        let mut flat = Vec::new();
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
            }
        }
        let grid = Grid::new(groups, group_items);
        if grid.items() > 0 {
            self.enqueue(kernel, grid, flat)?;
        }
        self.note_launch(grid)
    }

    /// A buffer of at least `bytes`, with any contents. It is kept until the last step has ended.
    pub fn temporary(&mut self, bytes: usize) -> Result<Buffer> {
        let session = &self.session;
        // A buffer that is too large for the device is refused by the pool.
        self.budget.take(session.pool.cost_of(bytes).unwrap_or(0))?;
        let buffer = self.buffer(bytes)?;
        self.temporaries.push(buffer.clone());
        Ok(buffer)
    }

    /// Sets every word of a buffer, after all earlier work.
    pub fn fill(&self, buffer: &Buffer, word: u32) -> Result<()> {
        self.queue.fill(buffer, word)
    }

    /// A temporary buffer that starts with these values.
    pub fn temporary_with<T: Pod>(&mut self, values: &[T]) -> Result<Buffer> {
        let bytes = bytemuck::cast_slice::<T, u8>(values);
        let buffer = self.temporary(bytes.len())?;
        if !bytes.is_empty() {
            self.queue.write(&buffer, Rows::flat(bytes.len()), bytes)?;
        }
        Ok(buffer)
    }

    /// Waits for all earlier work, and gives the first `count` values of a buffer.
    pub fn read<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Temporary<T>> {
        self.read_from(buffer, 0, count)
    }

    /// The same, from the byte `start` on.
    pub fn read_from<T: Pod>(
        &self,
        buffer: &Buffer,
        start: usize,
        count: usize,
    ) -> Result<Temporary<T>> {
        let mut values = Temporary::filled(count, T::zeroed(), &self.budget)?;
        self.read_bytes(buffer, start, bytemuck::cast_slice_mut(&mut values))
            .map(|()| values)
    }

    /// [`Run::read`], in place of what `values` holds.
    pub fn read_into<T: Pod>(
        &self,
        buffer: &Buffer,
        count: usize,
        values: &mut Reused<T>,
    ) -> Result<()> {
        values.resize(count, T::zeroed(), &self.budget)?;
        self.read_bytes(buffer, 0, bytemuck::cast_slice_mut(values))
    }

    fn read_bytes(&self, buffer: &Buffer, start: usize, bytes: &mut [u8]) -> Result<()> {
        if !bytes.is_empty() {
            self.queue
                .read(buffer, Rows::bytes(start..start + bytes.len()), bytes)?;
            self.queued_items.set(0);
        }
        Ok(())
    }
}
