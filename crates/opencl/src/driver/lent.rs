//! The buffers and queues that a caller lends.

use std::{ptr, sync::Arc};

use cl3::{
    command_queue::{
        CL_QUEUE_CONTEXT, CL_QUEUE_PROPERTIES, get_command_queue_info, retain_command_queue,
    },
    context::{CL_CONTEXT_DEVICES, get_context_info, retain_context},
    memory::retain_mem_object,
};
use opencl3::{
    command_queue::{CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue},
    context,
    error_codes::ClError,
    memory::{Buffer, ClMem},
};
use pixgraph_gpu::{
    DeviceBuffer,
    driver::{Allocation, Fault, Result},
    lock,
};

use super::{Connector, Context, Owned, memory::allocation};

fn refused(what: &'static str) -> impl Fn(ClError) -> Fault {
    move |error| Fault::Refused(format!("the {what} that was lent is not valid ({error})"))
}

/// The context of a buffer that a caller has lent.
pub(crate) struct LentContext(Arc<Owned<context::Context>>);

/// Retains a caller's buffer, and its context.
pub(crate) fn retain_buffer(lent: DeviceBuffer) -> Result<(Allocation, LentContext)> {
    let handle = ptr::with_exposed_provenance_mut(lent.into_parts().0);
    let retained = || {
        // SAFETY: the caller of `DeviceBuffer::opencl` vouched for the handle.
        unsafe { retain_mem_object(handle)? };
        let buffer = Buffer::<u8>::new(handle);
        let context = buffer.context()?;
        let device = get_context_info(context, CL_CONTEXT_DEVICES)?.to_vec_intptr()[0];
        // SAFETY: a buffer keeps its context alive.
        unsafe { retain_context(context)? };
        let devices = [ptr::with_exposed_provenance_mut(device as usize)];
        let owned = Owned::new(context::Context::new(context, &devices));
        buffer.size().map(|len| {
            (
                allocation(context, buffer, len),
                LentContext(Arc::new(owned)),
            )
        })
    };
    retained().map_err(refused("buffer"))
}

impl Connector {
    /// The way to its device in a caller's context, if that is the first device there.
    pub fn within(self, LentContext(context): &LentContext) -> Option<Self> {
        (self.device.id() == context.default_device()).then(|| Self {
            context: Some(context.clone()),
            ..self
        })
    }
}

impl Context {
    pub(super) fn retain_queue(&self, handle: usize) -> Result<Arc<Owned<CommandQueue>>> {
        let (queue, mut known) = (
            ptr::with_exposed_provenance_mut(handle),
            lock(&self.borrowed_queues),
        );
        if let Some(known) = known.iter().find(|known| known.get() == queue) {
            return Ok(known.clone());
        }
        let invalid = |code| refused("queue")(ClError(code));
        let ask = |name| get_command_queue_info(queue, name).map_err(invalid);
        let is_in_order =
            ask(CL_QUEUE_PROPERTIES)?.to_ulong() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        if ask(CL_QUEUE_CONTEXT)?.to_ptr() as usize != self.handle.get().addr() || !is_in_order {
            let cause = "the queue that was lent must run in order, and be in the context of the call's tensors";
            return Err(Fault::Refused(cause.to_owned()));
        }
        // SAFETY: the caller of `DeviceQueue::opencl` vouched for the handle.
        unsafe { retain_command_queue(queue).map_err(invalid)? };
        let retained = Arc::new(Owned::new(CommandQueue::new(queue, 3)));
        known.push(retained.clone());
        Ok(retained)
    }
}
