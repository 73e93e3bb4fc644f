//! What a collective has to work with: hand-written kernels, temporary buffers, and lists.

use std::sync::Arc;

use bytemuck::Pod;
use pixgraph_ir::{Extent, IdVec, List, ListId};

use super::Run;
use crate::{
    driver::{Kernel, KernelArg, Rows},
    fault::Result,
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
        self.pictures.len()
    }

    /// The lists that earlier steps made, each with [`Run::batch`] pictures.
    pub fn lists(&self) -> &IdVec<ListId, List> {
        &self.lists
    }

    /// The threads and the memory that finish lists, and this run's claim on them.
    pub fn host(&self) -> (Arc<Host>, Batch) {
        let (pictures, most_threads) = (self.batch(), self.most_threads);
        (
            self.prepared.session.host.clone(),
            Batch {
                pictures,
                most_threads,
            },
        )
    }

    /// A kernel of a file, built after the prelude and `defines`, which must not depend on any size.
    pub fn kernel(
        &self,
        file: &KernelFile,
        defines: &str,
        name: &'static str,
    ) -> Result<Arc<Kernel>> {
        let session = &self.prepared.session;
        session
            .kernels
            .written(&session.context, file, defines, name)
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
        match groups.contains(&0) {
            true => Ok(()),
            false => self
                .queue
                .launch(kernel, groups, group_items, flat)
                .map(drop),
        }
    }

    /// A buffer of at least `bytes`, with any contents. It is kept until the last step has ended.
    pub fn temporary(&mut self, bytes: usize) -> Result<Buffer> {
        let session = &self.prepared.session;
        let buffer = session.pool.take(bytes, &session.context, &self.queue)?;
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
    pub fn read<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        let mut values = Vec::new();
        self.read_into(buffer, count, &mut values)?;
        Ok(values)
    }

    /// The same, in place of what `values` holds.
    pub fn read_into<T: Pod>(
        &self,
        buffer: &Buffer,
        count: usize,
        values: &mut Vec<T>,
    ) -> Result<()> {
        values.resize(count, T::zeroed());
        let bytes = bytemuck::cast_slice_mut::<T, u8>(values);
        if !bytes.is_empty() {
            self.queue.read(buffer, Rows::flat(bytes.len()), bytes)?;
        }
        Ok(())
    }
}
