//! The host's threads. They share the pictures of a batch, to make lists and to pack transfers.

use std::{
    mem,
    sync::{Mutex, OnceLock},
    thread,
};

use pixgraph_ir::{Budget, List, Reused, Stop, collective::Selector};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::{driver::check_process, lock};

/// Fewer items are done in the time that a thread takes to wake.
const LEAST_ITEMS_PER_THREAD: usize = 4096;
/// One thread wakes the others and joins their lists, so more would gain little.
const MOST_THREADS: usize = 16;

/// It lends its memory to one run at a time. For a dense image, fresh memory would take longer than the work.
#[derive(Default)]
pub(crate) struct Host {
    /// All but the calling thread. They start when they are first needed, if the system allows.
    helpers: OnceLock<Option<ThreadPool>>,
    shares: Mutex<Vec<Share>>,
    keys: Mutex<Reused<u64>>,
}

/// The pictures of a run, and the threads that it may use.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub pictures: usize,
    pub most_threads: usize,
}

/// The memory of one thread. It is aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    selector: Selector,
    list: List,
}

impl Host {
    /// Lends room for the keys of points.
    pub fn with_keys<E>(
        &self,
        work: impl FnOnce(&mut Reused<u64>) -> Result<(), E>,
    ) -> Result<(), E> {
        lend(&self.keys, work)
    }

    /// Adds pictures to an empty list, each with `add`. Together they look at about so many `items`.
    pub fn fill(
        &self,
        list: &mut List,
        Batch {
            pictures,
            most_threads,
        }: Batch,
        items: usize,
        budget: &Budget,
        add: impl Fn(usize, &mut Selector, &mut List) -> Result<(), Stop> + Sync,
    ) -> Result<(), Stop> {
        let wanted = (items / LEAST_ITEMS_PER_THREAD).min(pictures.min(most_threads));
        let helpers = (wanted > 1).then(|| self.helpers()).flatten();
        let count = helpers.map_or(1, |pool| wanted.min(pool.current_num_threads() + 1));
        let work = |number: usize, selector: &mut Selector, list: &mut List| {
            (pictures * number / count..pictures * (number + 1) / count).try_for_each(|picture| {
                budget.check()?;
                selector.points.clear();
                add(picture, selector, list)
            })
        };
        lend(&self.shares, |shares| {
            shares.resize_with(shares.len().max(count), Share::default);
            let (own, others) = shares[..count].split_at_mut(1);
            let Some(helpers) = helpers else {
                return work(0, &mut own[0].selector, list);
            };
            let (failure, work) = (&OnceLock::new(), &work);
            helpers.in_place_scope(|scope| {
                for (number, share) in (1..).zip(&mut *others) {
                    share.list.reset_like(list);
                    scope.spawn(move |_| {
                        if let Err(stop) = work(number, &mut share.selector, &mut share.list) {
                            failure.get_or_init(|| stop);
                        }
                    });
                }
                work(0, &mut own[0].selector, list)
            })?;
            failure.get().copied().map_or(Ok(()), Err)?;
            others
                .iter()
                .try_for_each(|share| list.append(&share.list, budget))
        })
    }

    /// Calls `work` on each task, on at most so many threads.
    pub fn for_each<T: Send>(&self, tasks: &mut [T], threads: usize, work: impl Fn(&mut T) + Sync) {
        let wanted = threads.min(tasks.len());
        let Some(helpers) = (wanted > 1).then(|| self.helpers()).flatten() else {
            return tasks.iter_mut().for_each(work);
        };
        let each = tasks
            .len()
            .div_ceil(wanted.min(helpers.current_num_threads() + 1));
        let ((own, others), work) = (tasks.split_at_mut(each), &work);
        helpers.in_place_scope(|scope| {
            for share in others.chunks_mut(each) {
                scope.spawn(move |_| share.iter_mut().for_each(work));
            }
            own.iter_mut().for_each(work);
        });
    }

    fn helpers(&self) -> Option<&ThreadPool> {
        // A worker of the caller's own pool would start other runs while it waits, under the locks of this one.
        if rayon_core::current_thread_index().is_some() {
            return None;
        }
        let start = || {
            let cores = thread::available_parallelism().map_or(1, usize::from);
            let builder = ThreadPoolBuilder::new().num_threads(cores.clamp(2, MOST_THREADS) - 1);
            let name = |number| format!("pixgraph-opencl-{number}");
            builder.thread_name(name).build().ok()
        };
        self.helpers.get_or_init(start).as_ref()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // A forked child has none of the helpers, and would wait for any lock that one of them held.
        if check_process().is_err() {
            mem::forget(self.helpers.take());
        }
    }
}

/// While one run has what is kept, another gets an empty one. A run that fails may have taken all the memory that
/// there is, so it keeps none.
fn lend<Room: Default, E>(
    kept: &Mutex<Room>,
    work: impl FnOnce(&mut Room) -> Result<(), E>,
) -> Result<(), E> {
    let mut room = mem::take(&mut *lock(kept));
    work(&mut room).map(|()| *lock(kept) = room)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use pixgraph_ir::{Element, collective::PointKeys};

    use super::*;

    #[test]
    fn pictures_keep_their_order_on_no_more_threads_than_were_allowed() {
        let host = Host::default();
        for threads in [1, 2, 5] {
            for (pictures, items) in [(13, 1 << 20), (3, 1 << 20), (1, 1 << 20), (13, 100)] {
                let add = |picture: usize, list: &mut List| {
                    list.start_picture();
                    (0..picture % 4).for_each(|n| list.push(&[picture as f64, n as f64, 1.0]));
                };
                let (mut expected, used) = (List::default(), Mutex::new(HashSet::new()));
                expected.reset(PointKeys::columns(Element::U8));
                let mut found = expected.clone();
                (0..pictures).for_each(|picture| add(picture, &mut expected));
                let batch = Batch {
                    pictures,
                    most_threads: threads,
                };
                host.fill(
                    &mut found,
                    batch,
                    items,
                    &Budget::default(),
                    |picture, _, list| {
                        lock(&used).insert(thread::current().id());
                        add(picture, list);
                        Ok(())
                    },
                )
                .unwrap();
                assert_eq!(found, expected);
                let (used, is_shared) = (lock(&used).len(), pictures > 1 && items > 100);
                assert!(used <= threads && (used > 1) == (is_shared && threads > 1));
            }
        }
    }

    #[test]
    fn a_worker_of_another_pool_works_alone() {
        let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(pool.install(|| Host::default().helpers().is_none()));
    }
}
