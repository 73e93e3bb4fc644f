//! The memory of tensors and lists that stay on the device between calls.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::{DeviceBytes, Element, Shape, View, ViewMut};
use pixgraph_scheduler::DeviceError;

use super::{Buffer, User};
use crate::{
    Api, Gpu,
    driver::{Allocation, Rows},
    fault::{Fault, Result},
    layout::Layout,
    run::{Run, Terms},
    session::Session,
    transfer::{self, Paired},
};

/// What a [`DeviceBytes`] holds. It keeps its back end alive, and so may outlive any pipeline.
struct Resident {
    buffer: Buffer,
    gpu: Arc<Gpu>,
}

fn resident_of(bytes: &DeviceBytes) -> &Resident {
    (bytes.memory.downcast_ref()).expect("only this back end makes device memory")
}

/// All of a buffer, for a caller to keep.
pub(crate) fn resident(gpu: &Gpu, buffer: Buffer) -> DeviceBytes {
    DeviceBytes {
        len: buffer.len,
        address: if gpu.info().api == Api::Cuda {
            buffer.handle
        } else {
            0
        },
        memory: Box::new(Resident {
            buffer,
            gpu: gpu.shared(),
        }),
    }
}

/// The buffer of some bytes, if a session can use it.
pub(crate) fn buffer_of<'a>(bytes: &'a DeviceBytes, session: &Session) -> Result<&'a Buffer> {
    let buffer = &resident_of(bytes).buffer;
    match buffer.context == session.context.handle() {
        true => Ok(buffer),
        false => Err(Fault::Refused(
            "a tensor of this call is in another context than the rest, or was made before the device \
             failed; upload it again"
                .to_owned(),
        )),
    }
}

/// Where a `queue` is taken, it is a caller's handle. With none, the host waits.
impl Gpu {
    /// The back end that some bytes belong to.
    pub fn of(bytes: &DeviceBytes) -> &Self {
        &resident_of(bytes).gpu
    }

    /// Whether two places have a byte in common. OpenCL's sub-buffers count as apart from their parents.
    pub fn overlap(places: [(&DeviceBytes, Range<usize>); 2]) -> bool {
        let [(a_base, a), (b_base, b)] = places.map(|(bytes, span)| {
            let base = resident_of(bytes).buffer.handle - bytes.address;
            (base, bytes.address + span.start..bytes.address + span.end)
        });
        a_base == b_base && a.start.max(b.start) < a.end.min(b.end)
    }

    /// At least `len` bytes with any contents, for a run on `queue` to write.
    pub fn allocate(&self, len: usize, queue: Option<usize>) -> Result<DeviceBytes, DeviceError> {
        let user = queue.map_or(User::Nobody, User::of_caller);
        let buffer = self.work(|session| session.pool.take(len, &*session.context, &user))?;
        Ok(resident(self, buffer))
    }

    /// Memory of the caller's, in this back end's context.
    pub fn adopt(&self, memory: Allocation) -> DeviceBytes {
        resident(self, Buffer::new(memory, None, User::Nobody))
    }

    /// A copy of some bytes of the host.
    pub fn upload(&self, host: &[u8]) -> Result<DeviceBytes, DeviceError> {
        let buffer = self.work(|session| {
            let run = Run::new(session, Terms::default())?;
            let buffer = run.buffer(host.len())?;
            if !host.is_empty() {
                run.queue()
                    .write(&buffer, Rows::bytes(0..host.len()), host)?;
            }
            Ok(buffer)
        })?;
        Ok(resident(self, buffer))
    }

    /// Fills `host` with the bytes from `start` on, once they have been written.
    pub fn download(bytes: &DeviceBytes, start: usize, host: &mut [u8]) -> Result<(), DeviceError> {
        if host.is_empty() {
            return Ok(());
        }
        Self::of(bytes).work(|session| {
            let run = Run::new(session, Terms::default())?;
            let (buffer, rows) = (run.reads(bytes)?, Rows::bytes(start..start + host.len()));
            run.queue().read(buffer, rows, host)
        })
    }

    /// Makes the later commands of a queue come after the bytes have been written. Once dropped, they are not
    /// reused before those commands have ended.
    pub fn hand_over(bytes: &DeviceBytes, queue: usize) -> Result<(), DeviceError> {
        Self::of(bytes).work(|session| {
            let (user, queue) = (User::of_caller(queue), session.context.borrow_queue(queue)?);
            buffer_of(bytes, session)?.admit(&*queue, &user)
        })
    }

    /// The pictures of some batches of one size and type, as one packed batch of this shape.
    pub fn concatenate(
        &self,
        parts: &[View<'_>],
        shape: Shape,
        queue: Option<usize>,
    ) -> Result<DeviceBytes, DeviceError> {
        let (element, layout) = (parts[0].element(), Layout::of_input(&parts[0]));
        self.work(|session| {
            let run = Run::new(
                session,
                Terms {
                    queue,
                    ..Terms::default()
                },
            )?;
            let (padded, mut start) = (
                run.buffer(layout.picture_bytes().saturating_mul(shape.batch()))?,
                0,
            );
            let mut placed = Vec::new();
            for &view in parts.iter().filter(|view| view.shape().batch() > 0) {
                placed.push(Paired {
                    view,
                    start,
                    layout,
                });
                start += layout.picture_bytes() * view.shape().batch();
            }
            transfer::upload(&run, &padded, placed)?;
            self.packed(&run, &padded, layout, (element, shape))
        })
    }

    /// The padded rows of a buffer of a run, as a packed tensor for its caller to keep.
    pub(crate) fn packed(
        &self,
        run: &Run,
        padded: &Buffer,
        layout: Layout,
        (element, shape): (Element, Shape),
    ) -> Result<DeviceBytes> {
        let is_packed = layout.pitch == layout.row_bytes
            && (shape.is_planar() || layout.rows == shape.height());
        if is_packed || shape.batch() == 0 {
            run.publish(padded);
            return Ok(resident(self, padded.clone()));
        }
        let bytes = resident(self, run.buffer(shape.packed_bytes(element)?)?);
        let view = ViewMut::of_device(View::on_device(
            &bytes,
            element,
            shape,
            0,
            shape.packed_strides(element),
        )?);
        transfer::download(
            run,
            padded,
            vec![Paired {
                view,
                start: 0,
                layout,
            }],
        )?;
        Ok(bytes)
    }

    /// The driver's handle of some bytes.
    pub fn handle_of(bytes: &DeviceBytes) -> usize {
        resident_of(bytes).buffer.handle
    }

    /// Waits for all that a caller's queue has been given.
    pub fn finish(&self, queue: usize) -> Result<(), DeviceError> {
        self.work(|session| session.context.borrow_queue(queue)?.finish())
    }
}
