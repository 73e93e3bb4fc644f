//! A small cache that drops what was used longest ago.

use std::sync::Arc;

use pixgraph_ir::ForkSafeMutex;

/// Binding anew takes microseconds. With more entries, each would reuse memory that has left the cache.
const CAPACITY: usize = 8;

/// The newest entry is last, and is looked at first: most callers ask for it again and again.
pub(super) struct Cache<T>(ForkSafeMutex<Vec<Arc<T>>>);

impl<T> Cache<T> {
    pub fn new() -> Self {
        Self(ForkSafeMutex::default())
    }

    pub fn find(&self, matches: impl Fn(&T) -> bool) -> Option<Arc<T>> {
        let mut entries = self.0.lock();
        let position = entries.iter().rposition(|entry| matches(entry))?;
        entries[position..].rotate_left(1);
        entries.last().cloned()
    }

    pub fn insert(&self, entry: T) -> Arc<T> {
        let entry = Arc::new(entry);
        let mut entries = self.0.lock();
        let oldest = (entries.len() == CAPACITY).then(|| entries.remove(0));
        entries.push(entry.clone());
        // Freeing a plan may wait for its device, which other threads need not do too.
        drop(entries);
        drop(oldest);
        entry
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_cache_drops_the_entry_used_longest_ago() {
        let cache = Cache::new();
        (0..CAPACITY).for_each(|n| drop(cache.insert(n)));
        cache.find(|&n| n == 0);
        cache.insert(CAPACITY);
        let kept = |wanted| cache.find(|&n| n == wanted).is_some();
        assert_eq!([0, 1, 2, CAPACITY].map(kept), [true, false, true, true]);
    }
}
