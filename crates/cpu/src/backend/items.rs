//! Shares the items of a batch among threads.
//!
//! A thread takes whole items, which repeats no halo and needs no waiting between steps. Only an item that
//! is too large for an even share is cut into tiles.

use std::sync::{
    Mutex,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use pixgraph_ir::Budget;
use pixgraph_scheduler::{Item, ItemError};

use crate::pool::{self, Pool};

/// An item goes to one thread if each thread's share is at least this many times as large.
const ITEMS_PER_SHARE: usize = 4;

/// Of the items that fail, it reports the first.
pub(super) fn run(items: &mut [Item<'_, '_, '_>], pool: &Pool) -> Result<(), ItemError> {
    let Some(first) = items.first() else {
        return Ok(());
    };
    let budget: Budget = first.budget.renewed();
    let threads = if first.most_threads > 1 {
        pool.threads()
    } else {
        1
    };
    let (first_failed, failure) = (AtomicUsize::new(usize::MAX), Mutex::new(Ok(())));
    let run = |position: usize, item: &mut Item<'_, '_, '_>| {
        // An interrupt may be visible to the calling thread only, so all look at the budget that it checks.
        if position > first_failed.load(Relaxed) || budget.check().is_err() {
            return;
        }
        if let Err(error) = item.run() {
            let mut failure = failure.lock().expect("nothing panics under this lock");
            if position < first_failed.fetch_min(position, Relaxed) {
                let position = Some(position);
                *failure = Err(ItemError { position, error });
            }
        }
    };
    let most_pixels = match threads {
        1 => 0,
        _ => items.iter().map(pixels).sum::<usize>() / (threads * ITEMS_PER_SHARE),
    };
    let numbered = items.iter_mut().enumerate();
    let (small, large): (Vec<_>, Vec<_>) =
        numbered.partition(|(_, item)| threads > 1 && pixels(item) <= most_pixels);
    pool::for_each_item(
        Some(pool),
        &budget,
        small.into_iter(),
        |(position, item)| {
            let _floats = crate::FloatMode::standard();
            item.most_threads = 1;
            run(position, item);
        },
    );
    (large.into_iter()).for_each(|(position, item)| run(position, item));
    failure
        .into_inner()
        .expect("nothing panics under this lock")?;
    budget.check().map_err(|cause| ItemError {
        position: None,
        error: pixgraph_scheduler::DeviceError::stopped("cpu", cause),
    })
}

/// The pixels that an item computes and reads, as a measure of its work.
fn pixels(item: &Item<'_, '_, '_>) -> usize {
    let plan = item.executable.plan();
    let each = plan
        .program()
        .planes
        .ids()
        .map(|plane| plan.needed(plane).area());
    each.sum::<usize>() * plan.program().batch
}
