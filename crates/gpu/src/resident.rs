//! The memory of tensors and lists that stay on the device between calls.

use std::{ops::Range, sync::Arc};

use pixgraph_ir::DeviceBytes;
use pixgraph_scheduler::DeviceError;

use crate::{
    Api, Gpu,
    driver::Allocation,
    fault::{Fault, Result},
    memory::{Buffer, User},
    session::Session,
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

/// Each `queue` here is the handle of a caller's queue.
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
        resident(self, Buffer::lent(memory))
    }

    /// Makes the later commands of a queue come after the bytes have been written. Once dropped, they are not
    /// reused before those commands have ended.
    pub fn hand_over(bytes: &DeviceBytes, queue: usize) -> Result<(), DeviceError> {
        Self::of(bytes).work(|session| {
            let (user, queue) = (User::of_caller(queue), session.context.borrow_queue(queue)?);
            buffer_of(bytes, session)?.admit(&*queue, &user)
        })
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
