//! Memory on the device, and the queues that may still be using it.

use std::{
    ops::Deref,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, ThreadId},
};

use super::idle::Idle;
use crate::{
    driver::{Allocation, Claim, Event, Queue},
    fault::Result,
    lock,
};

/// CUDA's handle for the calling thread's own stream.
const STREAM_OF_THREAD: usize = 2;

/// The queue whose unfinished commands may use a buffer.
#[derive(Clone, Default)]
pub(crate) enum User {
    #[default]
    Nobody,
    /// The queue of one run, with whether that run has ended.
    Run(Arc<AtomicBool>),
    /// A caller's queue. Nothing tells when its work has ended, and it may be gone by then.
    Caller(usize, Option<ThreadId>),
    /// Several queues. Only those of callers may still be at work.
    Callers,
}

impl User {
    pub fn of_caller(handle: usize) -> Self {
        Self::Caller(
            handle,
            (handle == STREAM_OF_THREAD).then(|| thread::current().id()),
        )
    }

    pub fn is_caller(&self) -> bool {
        matches!(self, Self::Caller(..) | Self::Callers)
    }

    /// Whether all of its commands come before any that `next` is given from now on.
    pub fn precedes(&self, next: &Self) -> bool {
        match (self, next) {
            (Self::Nobody, _) => true,
            (Self::Run(own), Self::Run(other)) if Arc::ptr_eq(own, other) => true,
            (Self::Run(has_ended), _) => has_ended.load(Ordering::Acquire),
            (Self::Caller(a, a_thread), Self::Caller(b, b_thread)) => {
                (a, a_thread) == (b, b_thread)
            }
            _ => false,
        }
    }
}

/// A pool's idle memory, each allocation with the queue that used it last.
pub(super) type Shelf = Arc<Mutex<Idle<(Allocation, User)>>>;

/// Memory that goes back to its pool, or to the caller who lent it, with its last clone.
#[derive(Clone)]
pub(crate) struct Buffer(Arc<Loan>);

struct Loan {
    memory: Option<Allocation>,
    /// With none, it is a caller's.
    pool: Option<(Shelf, &'static Claim)>,
    usage: Mutex<Usage>,
}

#[derive(Default)]
struct Usage {
    user: User,
    /// The queue that wrote it last and the end of that work, unless the host has waited for it.
    written: Option<(User, Arc<dyn Event>)>,
}

impl Buffer {
    pub(super) fn new(
        memory: Allocation,
        pool: Option<(Shelf, &'static Claim)>,
        user: User,
    ) -> Self {
        let (memory, usage) = (
            Some(memory),
            Mutex::new(Usage {
                user,
                written: None,
            }),
        );
        Self(Arc::new(Loan {
            memory,
            pool,
            usage,
        }))
    }

    /// Memory of the caller's, which belongs to no pool.
    pub fn lent(memory: Allocation) -> Self {
        Self::new(memory, None, User::Nobody)
    }

    pub fn is_lent(&self) -> bool {
        self.0.pool.is_none()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// Makes the later commands of a queue come after the last write.
    ///
    /// A caller's queue becomes one of its users. A run that waits must keep the buffer until it has.
    pub fn admit(&self, queue: &dyn Queue, user: &User) -> Result<()> {
        let mut usage = lock(&self.0.usage);
        if user.is_caller() {
            usage.user = if usage.user.precedes(user) {
                user.clone()
            } else {
                User::Callers
            };
        }
        match &usage.written {
            Some((writer, event)) if !writer.precedes(user) => queue.follow(&**event),
            _ => Ok(()),
        }
    }

    /// Notes that a caller's queue writes it, up to this event.
    pub fn set_written(&self, user: &User, event: Arc<dyn Event>) {
        lock(&self.0.usage).written = Some((user.clone(), event));
    }
}

impl Deref for Buffer {
    type Target = Allocation;

    fn deref(&self) -> &Allocation {
        (self.0.memory.as_ref()).expect("only dropping takes the memory")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // In a forked child, the lock may belong to a thread that is not there.
        if let Some((shelf, claim)) = &self.pool
            && claim.is_ours()
            && let Some(memory) = self.memory.take()
        {
            let user = lock(&self.usage).user.clone();
            lock(shelf).give(memory.len, Some((memory, user)));
        }
    }
}
