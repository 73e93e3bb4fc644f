//! Device buffers that are used again and again, within a budget.
//!
//! Drivers allocate lazily, and some abort when they run out, so the budget is kept here.

use std::{
    collections::VecDeque,
    ops::Deref,
    sync::{Arc, Mutex},
};

use crate::{
    driver::{self, Context, DeviceMemory, Queue},
    fault::{Fault, Result},
    lock,
};

/// A kernel may load, and not use, a word past the end of the last row.
const SLACK_BYTES: usize = 4;

/// Idle allocations, oldest first. Those that the work no longer asks for are freed.
pub(crate) struct Idle<T> {
    items: VecDeque<(usize, T)>,
    idle_bytes: usize,
    lent_bytes: usize,
    most_lent_bytes: usize,
}

impl<T> Default for Idle<T> {
    fn default() -> Self {
        Self {
            items: VecDeque::new(),
            idle_bytes: 0,
            lent_bytes: 0,
            most_lent_bytes: 0,
        }
    }
}

impl<T> Idle<T> {
    /// Sizes are rounded up by at most an eighth, so that similar pictures share allocations.
    pub fn size_class(bytes: usize) -> usize {
        let grain = (1 << bytes.max(1).ilog2() >> 3).max(256);
        bytes
            .max(1)
            .checked_next_multiple_of(grain)
            .unwrap_or(usize::MAX)
    }

    /// Books `bytes` as lent. It gives an idle allocation of that size, or frees enough for a new one.
    pub fn take(&mut self, bytes: usize, budget: usize) -> Option<T> {
        self.lent_bytes += bytes;
        self.most_lent_bytes = self.most_lent_bytes.max(self.lent_bytes);
        if let Some(position) = self.items.iter().rposition(|&(size, _)| size == bytes) {
            self.idle_bytes -= bytes;
            return self.items.remove(position).map(|(_, item)| item);
        }
        // Twice the peak lets a few kinds of work take turns, and keeps memory level for any mix.
        self.shrink_to(budget.min(self.most_lent_bytes.saturating_mul(2)));
        None
    }

    /// Ends a loan. There is no item if its allocation failed.
    pub fn give(&mut self, bytes: usize, item: Option<T>) {
        self.lent_bytes -= bytes;
        if let Some(item) = item {
            self.idle_bytes += bytes;
            self.items.push_back((bytes, item));
        }
    }

    fn shrink_to(&mut self, total_bytes: usize) {
        while self.lent_bytes + self.idle_bytes > total_bytes
            && let Some((size, _)) = self.items.pop_front()
        {
            self.idle_bytes -= size;
        }
    }
}

/// The buffers of one context.
pub(crate) struct Pool {
    idle: Arc<Mutex<Idle<DeviceMemory>>>,
    pub budget_bytes: usize,
    max_buffer_bytes: usize,
}

impl Pool {
    pub fn new(budget_bytes: usize, max_buffer_bytes: usize) -> Self {
        let (idle, max_buffer_bytes) = (Arc::default(), max_buffer_bytes / 4 * 4);
        Self {
            idle,
            budget_bytes,
            max_buffer_bytes,
        }
    }

    /// What a buffer of `bytes` takes of the budget, if the device allows one so large.
    pub fn cost_of(&self, bytes: usize) -> Option<usize> {
        let bytes = bytes.saturating_add(SLACK_BYTES);
        let class = Idle::<DeviceMemory>::size_class(bytes).min(self.max_buffer_bytes);
        (bytes <= class).then_some(class)
    }

    /// A buffer of at least `bytes`, with any contents.
    pub fn take(&self, bytes: usize, context: &Context, queue: &Queue) -> Result<Buffer> {
        let len = self.cost_of(bytes).ok_or_else(|| {
            let most = self.max_buffer_bytes;
            Fault::Memory(format!(
                "a buffer of {bytes} bytes is needed, and its largest is {most}"
            ))
        })?;
        let mut idle = lock(&self.idle);
        let (lent, budget) = (idle.lent_bytes, self.budget_bytes);
        if len > budget - lent {
            return Err(Fault::Memory(format!(
                "{len} more bytes are needed, with {lent} of its {budget} in use"
            )));
        }
        let memory = idle.take(len, budget);
        drop(idle);
        let mut loan = Loan {
            memory,
            len,
            idle: self.idle.clone(),
        };
        if loan.memory.is_none() {
            // Other programs may hold memory that the budget counts on.
            let memory = allocate(len, context, queue).or_else(|_| {
                lock(&self.idle).shrink_to(0);
                allocate(len, context, queue)
            });
            loan.memory = Some(memory?);
        }
        Ok(Buffer(Arc::new(loan)))
    }

    /// The bytes that are allocated, whether lent or idle.
    pub fn held_bytes(&self) -> usize {
        let idle = lock(&self.idle);
        idle.lent_bytes + idle.idle_bytes
    }
}

/// Filling makes the driver allocate now, and gives defined values to padding that wide loads touch.
fn allocate(len: usize, context: &Context, queue: &Queue) -> Result<DeviceMemory> {
    let memory = DeviceMemory::new(context, len)?;
    queue.fill(&memory, 0)?;
    queue.finish()?;
    Ok(memory)
}

/// A buffer that goes back to its pool with its last clone. No unfinished command may use it by then.
#[derive(Clone)]
pub(crate) struct Buffer(Arc<Loan>);

struct Loan {
    memory: Option<DeviceMemory>,
    len: usize,
    idle: Arc<Mutex<Idle<DeviceMemory>>>,
}

impl Deref for Buffer {
    type Target = DeviceMemory;

    fn deref(&self) -> &DeviceMemory {
        self.0
            .memory
            .as_ref()
            .expect("only a whole loan becomes a buffer")
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        // In a forked child, the lock may belong to a thread that is not there.
        if driver::check_process().is_ok() {
            lock(&self.idle).give(self.len, self.memory.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ever_new_sizes_keep_memory_level() {
        let mut idle = Idle::default();
        for bytes in 1000..2000 {
            assert_eq!(idle.take(bytes, usize::MAX), None);
            idle.give(bytes, Some(()));
            assert!(idle.idle_bytes <= 2 * bytes);
        }
        assert_eq!(idle.take(1999, usize::MAX), Some(()));
    }
}
