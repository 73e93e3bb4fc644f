//! A vector that is kept from run to run, and that each run pays for.

use std::{
    fmt,
    ops::{Deref, DerefMut},
};

use super::{Budget, Stop};

/// The least by which a vector grows when it is full.
const LEAST_SPARE_ITEMS: usize = 64;

/// A vector that grows only within a [`Budget`], and returns an error where the system has no memory.
///
/// Each run is charged as if the vector began empty. So a warm run allocates nothing, and yet meets the limit
/// just where a first run would.
pub struct Reused<T> {
    items: Vec<T>,
    /// The budget that was last charged.
    payer: u64,
    /// How many items it has paid for. There is room for at least so many.
    paid_items: usize,
}

impl<T> Default for Reused<T> {
    fn default() -> Self {
        Vec::new().into()
    }
}

impl<T> From<Vec<T>> for Reused<T> {
    fn from(items: Vec<T>) -> Self {
        Self {
            items,
            payer: 0,
            paid_items: 0,
        }
    }
}

impl<T> Reused<T> {
    /// Makes room for so many more items.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize, budget: &Budget) -> Result<(), Stop> {
        self.make_room(self.items.len().saturating_add(more), budget)
    }

    #[inline(always)]
    fn make_room(&mut self, len: usize, budget: &Budget) -> Result<(), Stop> {
        match self.payer == budget.id && len <= self.paid_items {
            true => Ok(()),
            false => self.grow(len, budget),
        }
    }

    #[cold]
    fn grow(&mut self, len: usize, budget: &Budget) -> Result<(), Stop> {
        if self.payer != budget.id {
            (self.payer, self.paid_items) = (budget.id, 0);
        }
        let bytes = |items: usize| items.saturating_mul(size_of::<T>());
        budget.take(bytes(len - self.paid_items))?;
        // Spare room counts against the limit too, so it is a quarter where `Vec` would double, and less
        // when the limit is near. The first request gets none, since it is often the only one.
        let spare = match self.paid_items {
            0 => 0,
            _ => (len / 4)
                .max(LEAST_SPARE_ITEMS)
                .min(budget.free_bytes() / 2 / bytes(1)),
        };
        let room = len + budget.take(bytes(spare)).map_or(0, |()| spare);
        if self
            .items
            .try_reserve_exact(room.saturating_sub(self.items.len()))
            .is_err()
        {
            budget.release(bytes(room - self.paid_items));
            return Err(Stop::NoMemory(bytes(room) as u64));
        }
        self.paid_items = room;
        Ok(())
    }

    /// Adds an item.
    #[inline(always)]
    pub fn push(&mut self, item: T, budget: &Budget) -> Result<(), Stop> {
        self.reserve(1, budget).map(|()| self.items.push(item))
    }

    /// Adds items.
    #[inline(always)]
    pub fn extend(
        &mut self,
        items: impl ExactSizeIterator<Item = T>,
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.reserve(items.len(), budget)
            .map(|()| self.items.extend(items))
    }

    /// Removes the last item.
    #[inline(always)]
    pub fn pop(&mut self) -> Option<T> {
        self.items.pop()
    }

    /// Removes every item.
    pub fn clear(&mut self) {
        self.items.clear();
    }

    /// Keeps only the first `len` items.
    pub fn truncate(&mut self, len: usize) {
        self.items.truncate(len);
    }

    /// Keeps only the items for which `keep` holds.
    pub fn retain(&mut self, keep: impl FnMut(&T) -> bool) {
        self.items.retain(keep);
    }

    /// The vector itself, for what belongs to no run.
    pub(crate) fn unbudgeted(&mut self) -> &mut Vec<T> {
        &mut self.items
    }

    pub(crate) fn paid_bytes(&self) -> usize {
        self.paid_items * size_of::<T>()
    }
}

impl<T: Copy> Reused<T> {
    /// Adds items.
    #[inline(always)]
    pub fn extend_from_slice(&mut self, items: &[T], budget: &Budget) -> Result<(), Stop> {
        self.reserve(items.len(), budget)
            .map(|()| self.items.extend_from_slice(items))
    }

    /// Cuts it to `len` items, or fills it up with `value`.
    pub fn resize(&mut self, len: usize, value: T, budget: &Budget) -> Result<(), Stop> {
        self.make_room(len, budget)?;
        self.items.truncate(len);
        // Fresh memory takes about a second for each gigabyte, so the run can be interrupted meanwhile.
        while len - self.items.len() > 1 << 20 {
            self.items.resize(self.items.len() + (1 << 20), value);
            budget.check()?;
        }
        self.items.resize(len, value);
        Ok(())
    }
}

impl<T> Deref for Reused<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Reused<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T: Clone> Clone for Reused<T> {
    fn clone(&self) -> Self {
        self.items.clone().into()
    }
}

impl<T: fmt::Debug> fmt::Debug for Reused<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.items.fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_fills_its_budget_exactly_whatever_an_earlier_run_left() {
        let mut items = Reused::<u64>::default();
        for limit_items in [1000, 50_000, 1000] {
            let budget = Budget::new(8 * limit_items, 0, None);
            items.clear();
            let pushed = (0..).take_while(|&n| items.push(n, &budget).is_ok());
            assert_eq!(pushed.count() as u64, limit_items);
        }
        assert_eq!(items.items.capacity(), 50_000);
    }

    #[test]
    fn what_no_system_can_give_is_an_error() {
        let reserved = Reused::<u64>::default().reserve(1 << 59, &Budget::default());
        assert_eq!(reserved, Err(Stop::NoMemory(1 << 62)));
    }
}
