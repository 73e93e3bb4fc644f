//! The host's part in making lists. The pictures of a batch are shared among threads.

use std::{
    mem,
    sync::{Mutex, OnceLock},
};

use pixgraph_ir::{List, collective::Selector};
use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::lock;

/// Fewer items are done in the time that a thread takes to wake.
const LEAST_ITEMS_PER_THREAD: usize = 4096;

/// It lends its memory to one run at a time. For a dense image, fresh memory would take longer than the work.
pub(crate) struct Host {
    threads: usize,
    /// All but the calling thread. They start when they are first needed, if the system allows.
    helpers: OnceLock<Option<ThreadPool>>,
    shares: Mutex<Vec<Share>>,
    keys: Mutex<Vec<u64>>,
}

/// The memory of one thread. It is aligned so that no two threads write to one cache line.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    selector: Selector,
    list: List,
}

impl Host {
    pub fn new(threads: usize) -> Self {
        Self {
            threads,
            helpers: OnceLock::new(),
            shares: Mutex::default(),
            keys: Mutex::default(),
        }
    }

    /// Lends room for the keys of points.
    pub fn with_keys<T>(&self, work: impl FnOnce(&mut Vec<u64>) -> T) -> T {
        lend(&self.keys, work)
    }

    /// Adds `pictures` pictures to an empty list, each with `add`. Together they look at about so many `items`.
    pub fn fill(
        &self,
        list: &mut List,
        pictures: usize,
        items: usize,
        add: impl Fn(usize, &mut Selector, &mut List) + Sync,
    ) {
        let wanted = (items / LEAST_ITEMS_PER_THREAD).min(pictures.min(self.threads));
        let helpers = (wanted > 1).then(|| self.helpers()).flatten();
        let count = helpers.map_or(1, |_| wanted);
        let work = |number: usize, selector: &mut Selector, list: &mut List| {
            (pictures * number / count..pictures * (number + 1) / count)
                .for_each(|picture| add(picture, selector, list));
        };
        lend(&self.shares, |shares| {
            shares.resize_with(shares.len().max(count), Share::default);
            let (own, others) = shares[..count].split_at_mut(1);
            let Some(helpers) = helpers else {
                return work(0, &mut own[0].selector, list);
            };
            helpers.in_place_scope(|scope| {
                for (number, share) in (1..).zip(&mut *others) {
                    share.list.copy_from(list);
                    scope.spawn(move |_| work(number, &mut share.selector, &mut share.list));
                }
                work(0, &mut own[0].selector, list);
            });
            others.iter().for_each(|share| list.append(&share.list));
        });
    }

    fn helpers(&self) -> Option<&ThreadPool> {
        // A worker of the caller's own pool would start other runs while it waits, under the locks of this one.
        if rayon_core::current_thread_index().is_some() {
            return None;
        }
        let start = || {
            let builder = ThreadPoolBuilder::new().num_threads(self.threads - 1);
            let name = |number| format!("pixgraph-lists-{number}");
            builder.thread_name(name).build().ok()
        };
        self.helpers.get_or_init(start).as_ref()
    }
}

/// While one run has what is kept, another gets an empty one.
fn lend<Room: Default, T>(kept: &Mutex<Room>, work: impl FnOnce(&mut Room) -> T) -> T {
    let mut room = mem::take(&mut *lock(kept));
    let result = work(&mut room);
    *lock(kept) = room;
    result
}

#[cfg(test)]
mod tests {
    use std::{collections::HashSet, thread};

    use pixgraph_ir::{Element, collective::PointKeys};

    use super::*;

    #[test]
    fn pictures_keep_their_order_on_no_more_threads_than_were_allowed() {
        for threads in [1, 2, 5] {
            let host = Host::new(threads);
            for (pictures, items) in [(13, 1 << 20), (3, 1 << 20), (1, 1 << 20), (13, 100)] {
                let add = |picture: usize, list: &mut List| {
                    list.start_picture();
                    (0..picture % 4).for_each(|n| list.push(&[picture as f64, n as f64, 1.0]));
                };
                let (mut expected, used) = (List::default(), Mutex::new(HashSet::new()));
                expected.reset(PointKeys::columns(Element::U8));
                let mut found = expected.clone();
                (0..pictures).for_each(|picture| add(picture, &mut expected));
                host.fill(&mut found, pictures, items, |picture, _, list| {
                    lock(&used).insert(thread::current().id());
                    add(picture, list);
                });
                assert_eq!(found, expected);
                let (used, is_shared) = (lock(&used).len(), pictures > 1 && items > 100);
                assert!(used <= threads && (used > 1) == (is_shared && threads > 1));
            }
        }
    }

    #[test]
    fn a_worker_of_another_pool_works_alone() {
        let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(pool.install(|| Host::new(4).helpers().is_none()));
    }
}
