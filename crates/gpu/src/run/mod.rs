//! One run on the device, of a plan or of a batch of items: its queue, its budget and its timings.

mod kernels;
mod slices;
mod temporary;
mod timings;

use std::{
    cell::{Cell, RefCell},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bytemuck::Pod;
use pixgraph_ir::{Budget, DeviceBytes};

use crate::{
    driver::{Event, Queue, Rows},
    fault::Result,
    memory::{Buffer, User},
    resident::buffer_of,
    session::Session,
};
pub(crate) use kernels::{Arg, DevicePlane, GROUP_ITEMS, Kernels, Work, kernel_file};
pub(crate) use temporary::Temporary;
pub(crate) use timings::Began;
use timings::Row;

/// The third axis of a launch is the picture, and some drivers allow no more.
pub(crate) const MAX_PICTURES: usize = 65_535;

/// What a caller asks of a run.
pub(crate) struct Terms {
    pub timed: bool,
    pub budget: Budget,
    /// The host's threads that transfers may use.
    pub most_threads: usize,
    /// See [`Residence::queue`](pixgraph_scheduler::Residence::queue).
    pub queue: Option<usize>,
}

impl Terms {
    /// The default ones, but on a caller's queue if there is one.
    pub fn on(queue: Option<usize>) -> Self {
        Self {
            queue,
            ..Self::default()
        }
    }
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            timed: false,
            budget: Budget::default(),
            most_threads: usize::MAX,
            queue: None,
        }
    }
}

/// The commands of one call, on a queue of ours or of the caller's.
///
/// On a queue of ours, dropping the run waits for the device. A buffer that it uses, but did not get from
/// [`Run::buffer`], must therefore outlive it.
pub(crate) struct Run {
    queue: Option<Box<dyn Queue>>,
    user: User,
    pub session: Arc<Session>,
    pub most_threads: usize,
    pub budget: Arc<Budget>,
    /// The work items that were launched since the last wait.
    queued_items: Cell<usize>,
    /// On a caller's queue: the caller's buffers that it has used since [`Run::finish`].
    lent: RefCell<Vec<Buffer>>,
    /// On a caller's queue: the buffers that it has written since then, and that other runs will use.
    written: RefCell<Vec<Buffer>>,
    /// The rows of a timed run.
    rows: Vec<Row>,
    is_timed: bool,
}

impl Run {
    pub fn new(session: &Arc<Session>, terms: Terms) -> Result<Self> {
        session.in_flight.trim()?;
        let borrowed = terms
            .queue
            .map(|handle| session.context.borrow_queue(handle));
        let (queue, user) = match (borrowed.transpose()?, terms.queue) {
            (Some(queue), Some(handle)) if !terms.timed => (queue, User::of_caller(handle)),
            (callers, _) => {
                // Only a queue of ours is sure to keep times.
                callers.map_or(Ok(()), |queue| queue.finish())?;
                let has_ended = Arc::new(AtomicBool::new(false));
                (session.take_queue(terms.timed)?, User::Run(has_ended))
            }
        };
        Ok(Self {
            queue: Some(queue),
            user,
            session: session.clone(),
            most_threads: terms.most_threads,
            budget: Arc::new(terms.budget),
            queued_items: Cell::new(0),
            lent: RefCell::default(),
            written: RefCell::default(),
            rows: Vec::new(),
            is_timed: terms.timed,
        })
    }

    pub fn queue(&self) -> &dyn Queue {
        self.queue
            .as_deref()
            .expect("only dropping takes the queue")
    }

    /// Whether the queue is a caller's, which the run should not wait for.
    pub fn is_guest(&self) -> bool {
        self.user.is_caller()
    }

    /// A buffer of at least `bytes`, with any contents. It may be dropped as soon as its commands are queued.
    pub fn buffer(&self, bytes: usize) -> Result<Buffer> {
        (self.session.pool).take(bytes, &*self.session.context, &self.user)
    }

    /// Lets later commands use a buffer that came from elsewhere.
    pub fn admit(&self, buffer: &Buffer) -> Result<()> {
        let mut lent = self.lent.borrow_mut();
        if self.is_guest()
            && buffer.is_lent()
            && !lent.last().is_some_and(|last| last.is_same(buffer))
        {
            lent.push(buffer.clone());
        }
        buffer.admit(self.queue(), &self.user)
    }

    /// Notes that it writes a buffer which other runs will use.
    pub fn publish(&self, buffer: &Buffer) {
        let mut written = self.written.borrow_mut();
        if self.is_guest() && !written.last().is_some_and(|last| last.is_same(buffer)) {
            written.push(buffer.clone());
        }
    }

    /// The buffer of an input on the device.
    pub fn reads<'a>(&self, bytes: &'a DeviceBytes) -> Result<&'a Buffer> {
        let buffer = buffer_of(bytes, &self.session)?;
        self.admit(buffer).map(|()| buffer)
    }

    /// The buffer of an output on the device.
    pub fn writes<'a>(&self, bytes: &'a DeviceBytes) -> Result<&'a Buffer> {
        self.reads(bytes).inspect(|buffer| self.publish(buffer))
    }

    /// Waits for all earlier work, and fills `values` from the byte `start` of a buffer on.
    pub fn read<T: Pod>(&self, buffer: &Buffer, start: usize, values: &mut [T]) -> Result<()> {
        let bytes = bytemuck::cast_slice_mut(values);
        self.queued_items.set(0);
        self.queue()
            .read(buffer, Rows::bytes(start..start + bytes.len()), bytes)
    }

    /// Makes what it has written so far safe for other runs to use. On its own queue it waits, and on a caller's
    /// it leaves an event.
    pub fn finish(&self) -> Result<()> {
        if !self.is_guest() {
            return tracing::info_span!("wait").in_scope(|| self.wait());
        }
        if self.lent.borrow().is_empty() && self.written.borrow().is_empty() {
            return Ok(());
        }
        let event: Arc<dyn Event> = self.queue().mark()?.into();
        for buffer in self.written.take() {
            buffer.set_written(&self.user, event.clone());
        }
        self.session.in_flight.add(event, 0, self.lent.take());
        Ok(())
    }
}

impl Drop for Run {
    fn drop(&mut self) {
        if !self.session.info.connector.claim().is_ours() {
            return;
        }
        match (self.finish(), &self.user, self.queue.take()) {
            (Err(_), ..) => self.session.mark_lost(),
            (Ok(()), User::Run(has_ended), Some(queue)) => {
                has_ended.store(true, Ordering::Release);
                self.session.give_queue(queue, self.is_timed);
            }
            _ => {}
        }
    }
}
