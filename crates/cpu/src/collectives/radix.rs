//! Sorts pixels by a key of 32 bits, in time that grows with their number.

use std::mem;

use pixgraph_ir::{Budget, Reused, Stop};

#[derive(Default)]
pub(super) struct Sorter {
    /// Each has its key in the high half, and its pixel in the low.
    pub entries: Reused<u64>,
    spare: Reused<u64>,
}

impl Sorter {
    /// Entries with equal keys may come in any order.
    pub fn sort(&mut self, budget: &Budget) -> Result<(), Stop> {
        if self.entries.len() < 400 {
            self.entries.sort_unstable();
            return Ok(());
        }
        let first = self.entries.first().copied().unwrap_or(0);
        let varying = self
            .entries
            .iter()
            .fold(0, |bits, entry| bits | (entry ^ first));
        self.spare.resize(self.entries.len(), 0, budget)?;
        for shift in [32, 43, 54]
            .into_iter()
            .filter(|shift| varying >> shift & 0x7ff != 0)
        {
            budget.check()?;
            let (digit, mut starts) = (
                |entry: u64| (entry >> shift & 0x7ff) as usize,
                [0u32; 0x800],
            );
            self.entries
                .iter()
                .for_each(|&entry| starts[digit(entry)] += 1);
            starts
                .iter_mut()
                .fold(0, |sum, start| sum + mem::replace(start, sum));
            let to = &mut *self.spare;
            for &entry in &*self.entries {
                to[starts[digit(entry)] as usize] = entry;
                starts[digit(entry)] += 1;
            }
            mem::swap(&mut self.entries, &mut self.spare);
        }
        Ok(())
    }
}
