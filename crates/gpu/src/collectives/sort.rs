//! Sorts the keys of each picture of a batch.

use std::mem;

use super::{
    Collector,
    starts::{SORTING, Starts},
};
use crate::{
    fault::Result,
    run::{Arg, Temporary, Work},
};

/// The first pass ranks each key among so many neighbours, and later passes merge so many runs. Wider passes
/// search more, but are fewer: two sort 1,024 keys, and five sort four million.
const FIRST_WAYS: usize = 64;
const WAYS: usize = 16;

/// A key of 64 bits for each item.
pub(super) struct Keys {
    pub buffer: Temporary,
    pub starts: Starts,
}

impl Keys {
    /// The keys, and then their `STARTS`.
    pub fn args(&self) -> [Arg<'_>; 3] {
        let [starts, pictures] = self.starts.args();
        [Arg::Buffer(&self.buffer), starts, pictures]
    }
}

impl Collector<'_> {
    /// Room for the keys of these items.
    pub(super) fn keys(&self, starts: Starts) -> Result<Keys> {
        let buffer = self.run.temporary(8 * starts.capacity)?;
        Ok(Keys { buffer, starts })
    }

    pub(super) fn sort(&self, keys: &mut Keys) -> Result<()> {
        let Keys { buffer, starts } = keys;
        let (mut spare, mut run, mut ways) =
            (self.run.temporary(8 * starts.capacity)?, 1, FIRST_WAYS);
        while run < starts.longest {
            let both = [Arg::Buffer(buffer), Arg::Buffer(&spare)];
            let (work, pass) = (
                Work::Items(1, starts.capacity),
                [run, ways].map(|n| Arg::U32(n as u32)),
            );
            SORTING.launch(
                self.run,
                "merge_runs",
                work,
                &[&both, &starts.args(), &pass],
            )?;
            mem::swap(buffer, &mut spare);
            (run, ways) = (run * ways, WAYS);
        }
        Ok(())
    }

    /// The starts of a list of the sorted keys that are not `NONE`, with at most `limit` for each picture.
    pub(super) fn starts_of_kept(&self, keys: &Keys, limit: Option<usize>) -> Result<Starts> {
        let (counts, work) = (
            self.run.temporary(4 * self.pictures)?,
            Work::Items(1, self.pictures),
        );
        SORTING.launch(
            self.run,
            "count_keys",
            work,
            &[&keys.args(), &[Arg::Buffer(&counts)]],
        )?;
        let most = keys.starts.longest.min(limit.unwrap_or(usize::MAX));
        self.bounded_starts(&counts, most, keys.starts.capacity)
    }
}
