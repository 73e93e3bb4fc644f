//! The accounts of a pool, and its allocations that are not in use.

use std::collections::VecDeque;

/// Sizes are rounded up by at most an eighth, so that similar pictures share allocations.
pub(super) fn size_class(bytes: usize) -> usize {
    let grain = (1 << bytes.max(1).ilog2() >> 3).max(256);
    (bytes.max(1).checked_next_multiple_of(grain)).unwrap_or(usize::MAX)
}

/// Idle allocations with their sizes, oldest first.
pub(super) struct Idle<T> {
    pub items: VecDeque<(usize, T)>,
    idle_bytes: usize,
    pub lent_bytes: usize,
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
    /// Begins a loan of `bytes`.
    pub fn lend(&mut self, bytes: usize) {
        self.lent_bytes += bytes;
        self.most_lent_bytes = self.most_lent_bytes.max(self.lent_bytes);
    }

    /// Takes the newest allocation of this size that suits a loan.
    pub fn take(&mut self, bytes: usize, suits: impl Fn(&T) -> bool) -> Option<T> {
        let position =
            (self.items.iter()).rposition(|(size, item)| *size == bytes && suits(item))?;
        self.idle_bytes -= bytes;
        self.items.remove(position).map(|(_, item)| item)
    }

    /// Ends a loan. There is no item if its allocation failed.
    pub fn give(&mut self, bytes: usize, item: Option<T>) {
        self.lent_bytes -= bytes;
        if let Some(item) = item {
            self.put(bytes, item);
        }
    }

    /// Adds an allocation that is no loan.
    pub fn put(&mut self, bytes: usize, item: T) {
        self.idle_bytes += bytes;
        self.items.push_back((bytes, item));
    }

    pub fn held_bytes(&self) -> usize {
        self.lent_bytes + self.idle_bytes
    }

    /// The most that it should hold. Twice the peak lets a few kinds of work take turns, and keeps memory level
    /// for any mix.
    pub fn allowance(&self) -> usize {
        self.most_lent_bytes.saturating_mul(2)
    }

    /// Takes out the oldest allocations, until it holds no more than this or none is idle. Freeing them may wait for
    /// the device, so it is best done with no lock held.
    pub fn shrink_to(&mut self, bytes: usize) -> Vec<T> {
        let mut evicted = Vec::new();
        while self.held_bytes() > bytes
            && let Some((size, item)) = self.items.pop_front()
        {
            self.idle_bytes -= size;
            evicted.push(item);
        }
        evicted
    }

    /// Takes out all that is idle, and forgets the peak.
    pub fn clear(&mut self) -> Vec<T> {
        self.most_lent_bytes = self.lent_bytes;
        self.shrink_to(0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ever_new_sizes_keep_memory_level() {
        let mut idle = Idle::default();
        for bytes in 1000..2000 {
            idle.lend(bytes);
            assert_eq!(idle.take(bytes, |()| true), None);
            idle.shrink_to(idle.allowance());
            idle.give(bytes, Some(()));
            assert!(idle.held_bytes() <= 2 * bytes);
        }
        assert_eq!(idle.take(1999, |()| true), Some(()));
    }
}
