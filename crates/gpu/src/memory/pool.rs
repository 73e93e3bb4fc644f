//! Device buffers that are used again and again, within a budget.
//!
//! Drivers allocate lazily, and some abort when they run out, so the budget is kept here.

use std::{iter, sync::MutexGuard};

use super::{
    buffer::{Buffer, Shelf, User},
    idle::{Idle, size_class},
};
use crate::{
    driver::{Allocation, Claim, Context, Queue},
    fault::{Fault, Result},
    lock,
};

/// The allowance grows with the queues that are at work, up to so many. Further ones wait for each other's buffers.
const MOST_QUEUES: usize = 16;
/// To take a buffer back from a caller's queue, the host must wait for the device. Below this many bytes, the pool
/// grows instead.
const LEAST_WAITED_BYTES: usize = 16 << 20;
/// Once callers' queues tie up so many idle buffers of one size, a run on a queue of ours waits for them and does not
/// allocate another. Such a run, as a loader's, waits for the device anyway.
const MOST_TIED_BUFFERS: usize = 8;

/// The buffers of one context.
pub(crate) struct Pool {
    shelf: Shelf,
    /// It clears new buffers.
    queue: Box<dyn Queue>,
    claim: &'static Claim,
    pub budget_bytes: usize,
    max_buffer_bytes: usize,
}

impl Pool {
    pub fn new(
        context: &dyn Context,
        claim: &'static Claim,
        budget_bytes: usize,
        max_buffer_bytes: usize,
    ) -> Result<Self> {
        Ok(Self {
            shelf: Shelf::default(),
            queue: context.new_queue(false)?,
            claim,
            budget_bytes,
            max_buffer_bytes: max_buffer_bytes / 4 * 4,
        })
    }

    /// What a buffer of `bytes` takes of the budget, if the device allows one so large.
    pub fn cost_of(&self, bytes: usize) -> Option<usize> {
        let class = size_class(bytes).min(self.max_buffer_bytes);
        (bytes <= class).then_some(class)
    }

    /// The next power of two, if the device allows a buffer so large. Batches of unlike items never have the same
    /// size twice, and reuse their buffers only if they round up this far.
    pub fn round_up(&self, bytes: usize) -> Option<usize> {
        (bytes.checked_next_power_of_two()).filter(|&rounded| self.cost_of(rounded).is_some())
    }

    /// A buffer of at least `bytes`, with any contents, which `user` may drop before its commands have ended.
    pub fn take(&self, bytes: usize, context: &dyn Context, user: &User) -> Result<Buffer> {
        let len = self.cost_of(bytes).ok_or_else(|| {
            let most = self.max_buffer_bytes;
            Fault::Memory(format!(
                "a buffer of {bytes} bytes is needed, and its largest is {most}"
            ))
        })?;
        let mut idle = lock(&self.shelf);
        let (lent, budget) = (idle.lent_bytes, self.budget_bytes);
        if len > budget - lent {
            return Err(Fault::Memory(format!(
                "{len} more bytes are needed, with {lent} of its {budget} in use"
            )));
        }
        idle.lend(len);
        let memory = match idle.take(len, |(_, last)| last.precedes(user)) {
            Some((memory, _)) => {
                drop(idle);
                Ok(memory)
            }
            None => self.obtain(idle, len, context, user),
        };
        let memory = memory.inspect_err(|_| lock(&self.shelf).give(len, None))?;
        Ok(Buffer::new(
            memory,
            Some((self.shelf.clone(), self.claim)),
            user.clone(),
        ))
    }

    /// Finds memory for a loan that is already in the accounts, when `user` can take no idle buffer at once.
    ///
    /// Within its allowance, the pool allocates. Past it, the pool waits for callers' queues if they tie up a buffer of
    /// this size, and else frees its oldest buffers before it allocates.
    fn obtain(
        &self,
        mut idle: MutexGuard<'_, Idle<(Allocation, User)>>,
        len: usize,
        context: &dyn Context,
        user: &User,
    ) -> Result<Allocation> {
        let allowance = allowance(&idle, user).min(self.budget_bytes);
        let tied = (idle.items.iter())
            .filter(|(size, (_, last))| *size == len && last.is_caller())
            .count();
        let has_many =
            !user.is_caller() && tied >= MOST_TIED_BUFFERS && tied * len >= LEAST_WAITED_BYTES;
        let is_over = has_many || idle.held_bytes() > allowance;
        let of_callers = iter::from_fn(|| idle.take(len, |(_, last)| is_over && last.is_caller()));
        let mut awaited: Vec<_> = of_callers.map(|(memory, _)| memory).collect();
        if let Some(memory) = awaited.pop() {
            drop(idle);
            context.finish_borrowed_queues()?;
            let mut idle = lock(&self.shelf);
            for other in awaited {
                idle.put(len, (other, User::Nobody));
            }
            return Ok(memory);
        }
        let evicted = idle.shrink_to(allowance);
        drop((idle, evicted));
        self.allocate(len, context)
    }

    fn allocate(&self, len: usize, context: &dyn Context) -> Result<Allocation> {
        // Filling makes the driver allocate now, and gives defined values to padding that wide loads touch.
        let filled = || {
            let memory = context.allocate(len)?;
            self.queue.clear(&memory)?;
            self.queue.finish().map(|()| memory)
        };
        // Other programs may hold memory that the budget counts on.
        filled().or_else(|_| {
            let evicted = lock(&self.shelf).shrink_to(0);
            drop(evicted);
            filled()
        })
    }

    /// The bytes that are allocated, whether lent or idle.
    pub fn held_bytes(&self) -> usize {
        lock(&self.shelf).held_bytes()
    }

    /// Frees every idle buffer.
    pub fn clear(&self) {
        let _evicted = lock(&self.shelf).clear();
    }
}

/// The most that a pool should hold, where each queue that is at work has a share.
fn allowance(idle: &Idle<(Allocation, User)>, user: &User) -> usize {
    let mut queues = vec![user];
    for (_, (_, last)) in &idle.items {
        // One wait frees every buffer that several queues have used, so all such buffers get one share.
        let has_share = |known: &&User| {
            last.precedes(known) || matches!((last, known), (User::Callers, User::Callers))
        };
        if queues.len() < MOST_QUEUES && !queues.iter().any(has_share) {
            queues.push(last);
        }
    }
    let least = match queues.iter().any(|queue| queue.is_caller()) {
        true => LEAST_WAITED_BYTES,
        false => 0,
    };
    idle.allowance().saturating_mul(queues.len()).max(least)
}
