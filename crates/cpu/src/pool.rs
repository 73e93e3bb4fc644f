//! A lasting pool of threads that share out numbered pieces of work, such as tiles.
//!
//! A run can take a few microseconds, so workers spin for a moment before they sleep, and the caller
//! works too and never waits for one to wake. General pools allocate for each job, or make it wait.
#![allow(unsafe_code)] // workers borrow a job from the caller's stack

use std::{
    hint, mem,
    panic::{self, AssertUnwindSafe},
    process, ptr,
    sync::{
        Arc, Mutex, OnceLock,
        atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize, Ordering::*},
    },
    thread::{self, JoinHandle, Thread},
    time::{Duration, Instant},
};

use crossbeam_utils::{Backoff, CachePadded};
use pixgraph_ir::{Budget, ForkSafeMutex};

/// Longer than the gap between the steps of a run, and about the cost of a few wake-ups.
const SPIN: Duration = Duration::from_micros(100);
/// While the caller is still at work on a job, a worker spins for up to this long before [`SPIN`] starts to count.
/// Where waking is slow, the first workers would otherwise be asleep again before the last wake up.
const PATIENCE: Duration = Duration::from_micros(400);
/// After this long, a waiting worker offers its core, which a thread with work may need.
const YIELD_AFTER: Duration = Duration::from_micros(10);
/// How many workers one thread wakes. Each wake-up can cost it ten microseconds.
const FAN_OUT: usize = 4;

pub(crate) struct Pool {
    threads: usize,
    /// Held for the length of a job. Workers start with the first job that wants them.
    crew: ForkSafeMutex<Option<Crew>>,
}

struct Crew {
    process: u32,
    shared: Arc<Shared>,
    workers: Vec<JoinHandle<()>>,
    taken: Vec<CachePadded<AtomicU64>>,
}

#[derive(Default)]
struct Shared {
    /// Counts the jobs, so that a worker sees that there is a new one.
    epoch: CachePadded<AtomicUsize>,
    job: AtomicPtr<Job<'static>>,
    /// The workers that may be looking at `job`.
    busy: CachePadded<AtomicUsize>,
    quit: AtomicBool,
    /// The workers, in the order of their numbers.
    threads: OnceLock<Vec<Thread>>,
}

/// Does a piece. The flag says that the last piece which this thread did is the one just before.
pub(crate) type Work<'a> = dyn Fn(usize, bool) + Sync + 'a;

/// A number of pieces. Each word of [`Job::taken`] holds two.
type Count = u32;

struct Job<'a> {
    work: &'a Work<'a>,
    pieces: usize,
    /// For each thread, how many pieces have been taken from the front of its share, and from the back.
    taken: &'a [CachePadded<AtomicU64>],
    panic: Mutex<Option<Box<dyn std::any::Any + Send>>>,
}

impl Job<'_> {
    /// Whoever comes first to a share does its pieces in order. All others take theirs from the back.
    fn share(&self, thread: usize) -> impl Iterator<Item = usize> {
        let threads = self.taken.len();
        let [start, end] = [thread, thread + 1].map(|n| (self.pieces * n).div_ceil(threads));
        let counts = |taken: u64| (taken as Count as usize, (taken >> Count::BITS) as usize);
        let mut leads = false;
        std::iter::from_fn(move || {
            let taken = self.taken[thread].fetch_update(Relaxed, Relaxed, |taken| {
                let (front, back) = counts(taken);
                let step = if leads || front == 0 {
                    1
                } else {
                    1 << Count::BITS
                };
                (start + front + back < end).then_some(taken + step)
            });
            let (front, back) = counts(taken.ok()?);
            leads |= front == 0;
            Some(if leads { start + front } else { end - 1 - back })
        })
    }

    /// A thread starts on its own share, which is the same in every run and so may still be in its cache.
    /// Then it helps with those of the others.
    fn help(&self, own: usize) {
        let all = || {
            let mut next = None;
            for thread in (own..self.taken.len()).chain(0..own) {
                for piece in self.share(thread) {
                    (self.work)(piece, next.replace(piece + 1) == Some(piece));
                }
            }
        };
        if let Err(cause) = panic::catch_unwind(AssertUnwindSafe(all)) {
            self.note_panic(cause);
        }
    }

    fn note_panic(&self, cause: Box<dyn std::any::Any + Send>) {
        if let Ok(mut slot) = self.panic.lock() {
            *slot = Some(cause);
        }
    }
}

impl Pool {
    pub(crate) fn new(threads: usize) -> Self {
        let (threads, crew) = (threads.max(1), ForkSafeMutex::new(None));
        Self { threads, crew }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
    }

    /// Calls `work` once for each number below `pieces`. If another caller has the workers, the cores
    /// are busy anyway, and this one works alone.
    ///
    /// While the caller waits for the last pieces it goes on checking `budget`, since an interrupt may be
    /// visible to that thread only.
    pub(crate) fn for_each(&self, pieces: usize, budget: &Budget, work: &Work<'_>) {
        let wanted = (2..=Count::MAX as usize).contains(&pieces) && self.threads > 1;
        let Some(mut crew) = wanted.then(|| self.crew.try_lock()).flatten() else {
            return alone(pieces, work);
        };
        if crew.as_ref().is_some_and(Crew::is_orphaned) {
            *crew = None;
        }
        let hands = crew.get_or_insert_with(|| Crew::start(self.threads - 1));
        let taken = &hands.taken[..pieces.min(self.threads)];
        taken.iter().for_each(|count| count.store(0, Relaxed));
        let job = Job {
            work,
            pieces,
            taken,
            panic: Mutex::new(None),
        };
        hands.share(&job, budget);
        let panicked = job.panic.into_inner();
        drop(crew);
        if let Ok(Some(cause)) = panicked {
            panic::resume_unwind(cause);
        }
    }
}

/// Does every piece on this thread.
pub(crate) fn alone(pieces: usize, work: &Work<'_>) {
    (0..pieces).for_each(|piece| work(piece, piece > 0));
}

/// Calls `work` on each item, on the pool's threads if there is a pool. The items may borrow apart
/// parts of one buffer.
pub(crate) fn for_each_item<I>(
    pool: Option<&Pool>,
    budget: &Budget,
    items: I,
    work: impl Fn(I::Item) + Sync,
) where
    I: ExactSizeIterator + Send,
{
    let Some(pool) = pool else {
        return items.for_each(work);
    };
    let (count, items) = (items.len(), Mutex::new(items));
    pool.for_each(count, budget, &|_, _| {
        let item = items.lock().ok().and_then(|mut items| items.next());
        item.into_iter().for_each(&work);
    });
}

impl Crew {
    fn start(workers: usize) -> Self {
        let shared = Arc::<Shared>::default();
        let taken = (0..=workers).map(|_| CachePadded::default()).collect();
        // Where the system refuses a thread, the others do its share.
        let workers = (0..workers).map_while(|number| {
            let shared = Arc::clone(&shared);
            let builder = thread::Builder::new().name(format!("pixgraph-{number}"));
            builder.spawn(move || shared.serve(number + 1)).ok()
        });
        let workers: Vec<_> = workers.collect();
        let threads = workers.iter().map(|worker| worker.thread().clone());
        shared.threads.get_or_init(|| threads.collect());
        Self {
            process: process::id(),
            workers,
            shared,
            taken,
        }
    }

    /// A forked child has its parent's pool, but none of its threads.
    fn is_orphaned(&self) -> bool {
        self.process != process::id()
    }

    fn share(&self, job: &Job<'_>, budget: &Budget) {
        let shared = &*self.shared;
        shared
            .job
            .store(ptr::from_ref(job).cast_mut().cast(), SeqCst);
        shared.epoch.fetch_add(1, SeqCst);
        shared.wake_helpers_of(0, job);
        job.help(0);
        shared.job.store(ptr::null_mut(), SeqCst);
        let backoff = Backoff::new();
        while shared.busy.load(SeqCst) != 0 {
            backoff.snooze();
            if backoff.is_completed() {
                // The workers see the outcome in the budget. Unwinding from here would free their job.
                let checked = panic::catch_unwind(AssertUnwindSafe(|| budget.check()));
                checked
                    .err()
                    .into_iter()
                    .for_each(|cause| job.note_panic(cause));
            }
        }
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        let workers = mem::take(&mut self.workers);
        if self.is_orphaned() {
            return mem::forget(workers);
        }
        self.shared.quit.store(true, SeqCst);
        self.shared.epoch.fetch_add(1, SeqCst);
        for worker in workers {
            worker.thread().unpark();
            // A worker catches the panics of its jobs, so there is nothing to pass on.
            let _ = worker.join();
        }
    }
}

impl Shared {
    fn serve(&self, thread: usize) {
        let _floats = crate::FloatMode::standard();
        let mut seen = 0;
        while !self.quit.load(SeqCst) {
            seen = self.wait_for_epoch_after(seen);
            self.busy.fetch_add(1, SeqCst);
            // SAFETY: `share` clears the pointer and then waits until `busy` is 0 before its job ends.
            // `busy` was raised before this load, so a job that is seen here outlives the call.
            if let Some(job) = unsafe { self.job.load(SeqCst).as_ref() } {
                self.wake_helpers_of(thread, job);
                job.help(thread % job.taken.len());
            }
            self.busy.fetch_sub(1, SeqCst);
        }
    }

    /// Threads wake each other as a tree, with the caller at its root, until each share has one.
    fn wake_helpers_of(&self, thread: usize, job: &Job<'_>) {
        let wanted = self
            .threads
            .get()
            .into_iter()
            .flatten()
            .take(job.taken.len() - 1);
        (wanted.skip(thread * FAN_OUT).take(FAN_OUT)).for_each(Thread::unpark);
    }

    fn wait_for_epoch_after(&self, seen: usize) -> usize {
        let done = Instant::now();
        let mut idle_since = done;
        loop {
            for _ in 0..32 {
                match self.epoch.load(Acquire) {
                    epoch if epoch == seen => hint::spin_loop(),
                    epoch => return epoch,
                }
            }
            let now = Instant::now();
            if now - done < PATIENCE && !self.job.load(Relaxed).is_null() {
                idle_since = now;
            } else if now - idle_since > SPIN {
                thread::park();
            }
            if now - done > YIELD_AFTER {
                thread::yield_now();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_piece_is_done_once_whoever_calls() {
        let pool = Pool::new(3);
        let call = || {
            for _ in 0..200 {
                let done: [AtomicUsize; 17] = Default::default();
                pool.for_each(done.len(), &Budget::default(), &|i, _| {
                    _ = done[i].fetch_add(1, Relaxed)
                });
                assert!(done.iter().all(|count| count.load(Relaxed) == 1));
            }
        };
        thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(call))));
    }

    #[test]
    fn a_piece_follows_only_where_its_thread_has_just_done_the_one_before() {
        let pool = Pool::new(3);
        for _ in 0..200 {
            let last = Mutex::new(std::collections::HashMap::new());
            pool.for_each(40, &Budget::default(), &|piece, follows| {
                let before = last.lock().unwrap().insert(thread::current().id(), piece);
                assert_eq!(follows, before.is_some_and(|before| before + 1 == piece));
                thread::yield_now();
            });
        }
    }

    #[test]
    fn a_second_thread_takes_from_the_back_of_a_share() {
        let job = Job {
            work: &|_, _| {},
            pieces: 5,
            taken: &[CachePadded::default()],
            panic: Mutex::default(),
        };
        let mut threads = [job.share(0), job.share(0)];
        let taken = [0, 1, 0, 1, 1, 0, 1].map(|thread| threads[thread].next());
        assert_eq!(
            taken,
            [Some(0), Some(4), Some(1), Some(3), Some(2), None, None]
        );
    }

    #[test]
    fn a_panic_reaches_the_caller_and_the_pool_lives_on() {
        let pool = Pool::new(2);
        let failing = || pool.for_each(8, &Budget::default(), &|i, _| assert_ne!(i, 5));
        assert!(panic::catch_unwind(AssertUnwindSafe(failing)).is_err());
        let sum = AtomicUsize::new(0);
        pool.for_each(8, &Budget::default(), &|i, _| _ = sum.fetch_add(i, Relaxed));
        assert_eq!(sum.into_inner(), 28);
    }
}
