//! A vector that gives its memory back to the budget when it is dropped.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use super::{Budget, Reused, Stop};

/// A vector that counts against a [`Budget`] for as long as it lives.
pub struct Temporary<T> {
    items: Reused<T>,
    budget: Arc<Budget>,
}

impl<T: Copy> Temporary<T> {
    /// An empty one.
    pub fn new(budget: &Arc<Budget>) -> Self {
        let (items, budget) = (Reused::default(), budget.clone());
        Self { items, budget }
    }

    /// `len` copies of a value.
    pub fn filled(len: usize, value: T, budget: &Arc<Budget>) -> Result<Self, Stop> {
        let mut filled = Self::new(budget);
        filled.items.resize(len, value, budget).map(|()| filled)
    }

    /// All of these items.
    pub fn collect(items: impl IntoIterator<Item = T>, budget: &Arc<Budget>) -> Result<Self, Stop> {
        let (mut all, mut items) = (Self::new(budget), items.into_iter());
        all.items.reserve(items.size_hint().0, budget)?;
        items.try_for_each(|item| all.push(item)).map(|()| all)
    }

    /// Adds an item. A loop of these can be interrupted.
    pub fn push(&mut self, item: T) -> Result<(), Stop> {
        self.budget.check_at(self.items.len(), 16)?;
        self.items.push(item, &self.budget)
    }
}

impl<T> Deref for Temporary<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Temporary<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Drop for Temporary<T> {
    fn drop(&mut self) {
        self.budget.release(self.items.paid_bytes());
    }
}
