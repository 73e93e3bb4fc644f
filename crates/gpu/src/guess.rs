//! Guesses the length of a list from the runs before, so that a run need not wait for it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// What recent runs found of one list. Each number is at least half of what it was, so a long list is forgotten slowly.
#[derive(Default)]
pub(crate) struct Guess {
    /// The mean items of a picture, plus 1. It is 0 until a run has found the list.
    mean: AtomicUsize,
    /// The most items of one picture.
    longest: AtomicUsize,
}

impl Guess {
    /// Notes that so many pictures had `all` items together, and one of them `longest`.
    pub fn learn(&self, [all, longest]: [usize; 2], pictures: usize) {
        for (known, found) in [(&self.mean, all / pictures + 1), (&self.longest, longest)] {
            known.store(found.max(known.load(Relaxed) / 2), Relaxed);
        }
    }

    /// Ample room for the items of all pictures, and for those of one. Both are powers of two, so that later runs
    /// find their buffers in the pool.
    pub fn room(&self, pictures: usize) -> Option<[usize; 2]> {
        let [mean, longest] = [&self.mean, &self.longest].map(|known| known.load(Relaxed));
        let spare = |items: usize| (items + items / 2 + 32).next_power_of_two();
        (mean > 0).then(|| [spare(mean * pictures), spare(longest)])
    }
}
