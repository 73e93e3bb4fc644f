//! The host's threads, which share the packing of transfers.

use std::{mem, sync::OnceLock, thread};

use rayon_core::{ThreadPool, ThreadPoolBuilder};

use crate::driver::Claim;

/// More threads do not copy memory any faster.
const MOST_THREADS: usize = 16;

pub(crate) struct Host {
    /// All but the calling thread. They start when they are first needed, if the system allows.
    helpers: OnceLock<Option<ThreadPool>>,
    claim: &'static Claim,
}

impl Host {
    pub fn new(claim: &'static Claim) -> Self {
        let helpers = OnceLock::new();
        Self { helpers, claim }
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
            let name = |number| format!("pixgraph-gpu-{number}");
            builder.thread_name(name).build().ok()
        };
        self.helpers.get_or_init(start).as_ref()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        // A forked child has none of the helpers, and would wait for any lock that one of them held.
        if !self.claim.is_ours() {
            mem::forget(self.helpers.take());
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::Api;

    static CLAIM: Claim = Claim::new(Api::OpenCl);

    #[test]
    fn every_task_is_done_on_no_more_threads_than_were_allowed() {
        for threads in [1, 2, 5] {
            let mut tasks = [None; 13];
            let note = |task: &mut Option<_>| *task = Some(thread::current().id());
            Host::new(&CLAIM).for_each(&mut tasks, threads, note);
            let used: HashSet<_> = tasks.iter().map(|task| task.unwrap()).collect();
            assert!(used.len() <= threads && (used.len() > 1) == (threads > 1));
        }
    }

    #[test]
    fn a_worker_of_another_pool_works_alone() {
        let pool = ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        assert!(pool.install(|| Host::new(&CLAIM).helpers().is_none()));
    }
}
