//! Which random numbers a pipeline's runs get.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use pixgraph_graph::DrawKey;

/// A seed, an epoch, and the index of the next item.
#[derive(Debug, Default)]
pub(crate) struct Counter {
    seed: u64,
    epoch: u64,
    next: AtomicU64,
}

impl Counter {
    pub fn new(DrawKey { seed, epoch, index }: DrawKey) -> Self {
        Self {
            seed,
            epoch,
            next: index.into(),
        }
    }

    /// The key of the next item. It moves on by `count` items, so 0 only looks.
    pub fn take(&self, count: usize) -> DrawKey {
        let index = self.next.fetch_add(count as u64, Relaxed);
        DrawKey {
            seed: self.seed,
            epoch: self.epoch,
            index,
        }
    }
}

/// The key of the item that comes so many after `first`.
pub(crate) fn later(first: DrawKey, items: u64) -> DrawKey {
    DrawKey {
        index: first.index.wrapping_add(items),
        ..first
    }
}

/// The keys of so many items in a row.
pub(crate) fn consecutive(first: DrawKey, count: usize) -> Vec<DrawKey> {
    (0..count as u64).map(|item| later(first, item)).collect()
}
