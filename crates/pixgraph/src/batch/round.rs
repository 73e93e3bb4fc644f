//! Binds the items of a batch, a limited number at a time.

use std::{
    ops::Range,
    sync::{Mutex, OnceLock},
    time::Duration,
};

use foldhash::HashMap;
use pixgraph_ir::Budget;

use super::Items;
use crate::{Error, backends::Opened, lock, prepared::Prepared};

/// Bounds the memory of a round's jobs, and the time between two looks for an interrupt.
const MOST_ITEMS: usize = 8192;
/// A GPU needs many items to fill it. So many bindings take some tens of megabytes.
const MOST_BINDINGS: usize = 1024;
/// On the CPU a binding should still be in the cache when it runs. So many keep the threads evenly busy.
const BINDINGS_PER_THREAD: usize = 16;
/// The most that the JPEG files of a round may decode to, unless it is just one item. That is some tens of photographs.
const MOST_DECODED_BYTES: u64 = 1 << 30;

/// Consecutive items that are ready to run. Those with the same sizes and parameters share a binding.
pub(super) struct Round<'c> {
    items: &'c Items<'c>,
    pub range: Range<usize>,
    /// For each item of the range, its position in `bindings`.
    binding_of: Vec<usize>,
    bindings: Vec<Prepared>,
}

impl<'c> Round<'c> {
    /// Binds as many items from `start` on as a round holds. An error is that of the first bad item.
    pub fn bind(
        items: &'c Items<'c>,
        start: usize,
        opened: &Opened,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let most_bindings = match opened.is_gpu() {
            true => MOST_BINDINGS,
            false => MOST_BINDINGS.min(BINDINGS_PER_THREAD * items.pipeline.thread_count()),
        };
        // For each binding, the first item that needs it.
        let (mut firsts, mut binding_of) = (Vec::new(), Vec::new());
        let mut by_hash = HashMap::<u64, usize>::default();
        let (mut refusal, mut decoded_bytes) = (None, 0);
        // Their codes, blocks and samples need room too.
        let most_decoded_bytes = MOST_DECODED_BYTES.min(items.pipeline.max_memory_bytes() / 8);
        for item in (start..items.count).take(MOST_ITEMS) {
            decoded_bytes += items.bytes_to_decode(item) as u64;
            if decoded_bytes > most_decoded_bytes && item > start {
                break;
            }
            if let Err(error) = items.admit(item) {
                refusal = Some(error.of_item(item));
                break;
            }
            let serves = |&binding: &usize| items.are_alike(firsts[binding], item);
            if let Some(binding) = binding_of.last().copied().filter(serves) {
                binding_of.push(binding);
                continue;
            }
            let hash = items.hash(item);
            match by_hash.get(&hash).copied().filter(serves) {
                Some(binding) => binding_of.push(binding),
                None if firsts.len() == most_bindings => break,
                None => {
                    by_hash.insert(hash, firsts.len());
                    binding_of.push(firsts.len());
                    firsts.push(item);
                }
            }
        }
        // An item before the refused one may be bad too.
        let bindings = bind_each(items, &firsts, opened, budget)?;
        refusal.map_or(Ok(()), Err)?;
        Ok(Self {
            items,
            range: start..start + binding_of.len(),
            binding_of,
            bindings,
        })
    }

    pub fn prepared(&self, item: usize) -> &Prepared {
        &self.bindings[self.binding_of[item - self.range.start]]
    }

    /// Each binding once.
    pub fn bindings(&self) -> &[Prepared] {
        &self.bindings
    }

    /// The part of its making that went into new templates.
    pub fn plan_time(&self) -> Duration {
        self.bindings.iter().map(|it| it.plan_time).sum()
    }
}

/// Freeing a binding takes a good part of the time of making it, so threads share that too. The work is shared out
/// as it was for making them, since a thread that frees another's memory waits for the allocator's locks.
impl Drop for Round<'_> {
    fn drop(&mut self) {
        let bindings = self.bindings.drain(..).map(|it| Mutex::new(Some(it)));
        let bindings: Vec<_> = bindings.collect();
        let free = |n: usize| drop(lock(&bindings[n]).take());
        (self.items.pipeline.host()).for_each(bindings.len(), &Budget::default(), &free);
    }
}

/// A binding for each of `firsts`, made on the pipeline's threads.
fn bind_each(
    items: &Items<'_>,
    firsts: &[usize],
    opened: &Opened,
    budget: &Budget,
) -> Result<Vec<Prepared>, Error> {
    let results: Vec<_> = firsts.iter().map(|_| OnceLock::new()).collect();
    let compiling = Mutex::new(());
    items.pipeline.until_failure(firsts.len(), budget, &|n| {
        let item = firsts[n];
        let result = match budget.check() {
            Ok(()) => items
                .pipeline
                .planner()
                .prepare_item(&items.signature(item), opened, &compiling)
                .map_err(|error| error.of_item(item)),
            Err(stop) => Err(Error::stopped(stop)),
        };
        results[n].get_or_init(|| result).is_ok()
    });
    let results = results.into_iter().map(OnceLock::into_inner);
    results
        .map(|result| result.expect("all up to the first failure were tried"))
        .collect()
}
