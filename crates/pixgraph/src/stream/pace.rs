//! How many frames a stream holds and joins, which follows from the frames that it has seen.

use pixgraph_io::Pool;
use pixgraph_ir::AlignedBytes;

use crate::{
    Device, FrameView,
    backends::Opened,
    prepared::{Prepared, Slot},
};

/// A transfer of this size takes about ten times as long as a launch and its wait.
const BATCH_BYTES: usize = 8 << 20;
const MAX_BATCH: usize = 32;
/// Large frames go fewer at a time, so that those in flight hold about this much.
const WINDOW_BYTES: usize = 2 << 30;

pub(super) struct Pace {
    pub pool: Pool,
    /// The device whose memory the pool holds.
    device: Device,
    threads: usize,
    /// How many frames may be in flight.
    pub window: usize,
    /// How many frames may share a run.
    pub batch: usize,
    /// A batch that is used on any device.
    pub fixed_batch: Option<usize>,
    /// How many frames can compute at once.
    pub lanes: usize,
}

impl Pace {
    /// One frame at a time, until the first has shown its size and its device.
    pub fn new(opened: &Opened, threads: usize) -> Self {
        Self {
            pool: pool_of(opened),
            device: opened.device,
            threads,
            window: 1,
            batch: 1,
            fixed_batch: None,
            lanes: 1,
        }
    }

    pub fn widest_window(&self) -> usize {
        self.window_for(MAX_BATCH)
    }

    /// A batch for each thread to work on, one waiting for it, and a frame at either end.
    fn window_for(&self, batch: usize) -> usize {
        2 * self.threads * batch + 2
    }

    /// Sets the pace for frames like this one.
    pub fn learn(&mut self, prepared: &Prepared, inputs: &[FrameView<'_>]) {
        let (opened, bytes) = (&prepared.opened, frame_bytes(prepared, inputs));
        let (gpu, has_state) = (opened.is_gpu(), prepared.has_state());
        if gpu && self.device != opened.device {
            (self.pool, self.device) = (pool_of(opened), opened.device);
        }
        let batch = self
            .fixed_batch
            .unwrap_or(if gpu { BATCH_BYTES / bytes } else { 1 });
        self.batch = batch.clamp(1, if has_state { 1 } else { MAX_BATCH });
        self.window = (WINDOW_BYTES / bytes).clamp(2, self.window_for(self.batch));
        self.lanes = if gpu || has_state { 1 } else { self.threads };
    }
}

/// The inputs, intermediates and outputs of one frame. It is at least 1.
fn frame_bytes(prepared: &Prepared, inputs: &[FrameView<'_>]) -> usize {
    let planes = inputs.iter().flat_map(FrameView::planes);
    let planes = planes.map(|plane| (plane.element(), plane.shape()));
    let outputs = prepared.outputs.iter().filter_map(Slot::tensor_type);
    let sizes = planes
        .chain(outputs)
        .filter_map(|(element, shape)| shape.packed_bytes(element).ok());
    sizes
        .fold(prepared.plan().scratch_bytes(), usize::saturating_add)
        .max(1)
}

fn pool_of(opened: &Opened) -> Pool {
    let backend = opened.backend.clone();
    // Pinned memory runs out long before ordinary memory, which is only slower.
    Pool::new(move |len| {
        (backend.host_memory(len)).or_else(|_| Ok(Box::new(AlignedBytes::zeroed(len)?) as _))
    })
}
