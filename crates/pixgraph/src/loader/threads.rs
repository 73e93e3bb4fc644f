//! The threads of an epoch. Several decode items, and others run each batch as soon as it is whole.

use std::{
    collections::VecDeque,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::{
    Item, Loader,
    decode::Decoded,
    run::{Finished, Slot},
};
use crate::{DeviceError, Error, lock};

/// Past so many decoded bytes, only the oldest batch goes on. Huge photographs would else fill the memory.
const MOST_BYTES_AHEAD: usize = 1 << 30;
/// The host binds one batch while a GPU works on another.
const GPU_RUNNERS: usize = 2;

/// Dropping it abandons the work, and waits for the files that are being read.
pub(super) struct Threads {
    shared: Arc<Shared>,
    handles: Vec<JoinHandle<()>>,
    /// They come in order. The owner bounds how many batches it has submitted and not taken.
    pub results: Receiver<Result<Finished, Error>>,
}

struct Shared {
    loader: Loader,
    work: Mutex<Work>,
    /// Each wakes the threads that may go on.
    can_decode: Condvar,
    can_run: Condvar,
    is_stopped: Arc<AtomicBool>,
}

#[derive(Default)]
struct Work {
    /// The items that no thread has begun.
    jobs: VecDeque<Job>,
    /// The batches that have not run, oldest first, and the number of that one.
    batches: VecDeque<Filling>,
    oldest: usize,
    decoded_bytes: usize,
}

struct Job {
    batch: usize,
    slot: usize,
    index: u64,
    item: Item,
}

#[derive(Default)]
struct Filling {
    /// The thread that runs it takes them.
    slots: Vec<Option<Slot>>,
    missing: usize,
    bytes: usize,
    /// It waits here until the batches before it have run too.
    result: Option<Result<Finished, Error>>,
}

impl Threads {
    pub fn start(loader: Loader) -> Result<Self, Error> {
        let ((sender, results), decoders) = (unbounded(), loader.pipeline.thread_count());
        let runners = if loader.pipeline.opened().is_gpu() {
            GPU_RUNNERS
        } else {
            1
        };
        let shared = Arc::new(Shared {
            loader,
            work: Mutex::default(),
            can_decode: Condvar::new(),
            can_run: Condvar::new(),
            is_stopped: Arc::default(),
        });
        let mut threads = Self {
            shared,
            handles: Vec::new(),
            results,
        };
        for n in 0..runners {
            let sender = sender.clone();
            threads.spawn(format!("loader run {n}"), move |shared| {
                shared.run_batches(&sender)
            })?;
        }
        (0..decoders)
            .try_for_each(|n| threads.spawn(format!("loader {n}"), Shared::decode_items))?;
        Ok(threads)
    }

    fn spawn(
        &mut self,
        name: String,
        work: impl FnOnce(&Shared) + Send + 'static,
    ) -> Result<(), Error> {
        /// A thread that panics takes the others with it, so that nobody waits for ever.
        struct Stopper(Arc<Shared>);
        impl Drop for Stopper {
            fn drop(&mut self) {
                self.0.stop();
            }
        }
        let stopper = Stopper(self.shared.clone());
        let handle = thread::Builder::new()
            .name(name)
            .spawn(move || work(&{ stopper }.0));
        self.handles
            .push(handle.map_err(|cause| DeviceError::out_of_memory("cpu", cause))?);
        Ok(())
    }

    pub fn submit(&self, items: Vec<(u64, Item)>) {
        let mut work = lock(&self.shared.work);
        let (batch, missing) = (work.oldest + work.batches.len(), items.len());
        let slots = items.iter().map(|_| None).collect();
        work.batches.push_back(Filling {
            slots,
            missing,
            ..Filling::default()
        });
        let jobs = items.into_iter().enumerate();
        work.jobs.extend(jobs.map(|(slot, (index, item))| Job {
            batch,
            slot,
            index,
            item,
        }));
        self.shared.can_decode.notify_all();
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.shared.stop();
        // A panic has been printed, and has reached whoever waited for a batch.
        self.handles.drain(..).for_each(|handle| _ = handle.join());
    }
}

impl Shared {
    fn stop(&self) {
        let _work = lock(&self.work);
        self.is_stopped.store(true, Relaxed);
        self.can_decode.notify_all();
        self.can_run.notify_all();
    }

    /// Gives nothing once it has been stopped.
    fn wait(
        &self,
        signal: &Condvar,
        is_ready: impl Fn(&Work) -> bool,
    ) -> Option<MutexGuard<'_, Work>> {
        let work = signal.wait_while(lock(&self.work), |work| {
            !self.is_stopped.load(Relaxed) && !is_ready(work)
        });
        (!self.is_stopped.load(Relaxed)).then(|| work.unwrap_or_else(PoisonError::into_inner))
    }

    fn decode_items(&self) {
        let has_job = |work: &Work| {
            (work.jobs.front()).is_some_and(|job| {
                job.batch == work.oldest || work.decoded_bytes < MOST_BYTES_AHEAD
            })
        };
        while let Some(job) =
            (self.wait(&self.can_decode, has_job)).and_then(|mut work| work.jobs.pop_front())
        {
            let decoded = self.loader.decode(job.index, &job.item, false);
            let (bytes, mut work) = (decoded.as_ref().map_or(0, Decoded::bytes), lock(&self.work));
            let position = job.batch - work.oldest;
            work.decoded_bytes += bytes;
            let batch = &mut work.batches[position];
            batch.slots[job.slot] = Some(Slot {
                index: job.index,
                item: job.item,
                decoded,
            });
            (batch.missing, batch.bytes) = (batch.missing - 1, batch.bytes + bytes);
            if batch.missing == 0 {
                self.can_run.notify_one();
            }
        }
    }

    fn run_batches(&self, results: &Sender<Result<Finished, Error>>) {
        let next = |work: &Work| {
            let position = work
                .batches
                .iter()
                .position(|batch| !batch.slots.is_empty())?;
            (work.batches[position].missing == 0).then_some(position)
        };
        while let Some(mut work) = self.wait(&self.can_run, |work| next(work).is_some()) {
            let position = next(&work).expect("it has waited for one");
            let (number, slots) = (
                work.oldest + position,
                std::mem::take(&mut work.batches[position].slots),
            );
            drop(work);
            // The next batch may be whole too.
            self.can_run.notify_one();
            let is_stopped = self.is_stopped.clone();
            let result = (self.loader).run(
                slots.into_iter().flatten().collect(),
                Arc::new(move || is_stopped.load(Relaxed)),
            );

            let mut work = lock(&self.work);
            let position = number - work.oldest;
            work.batches[position].result = Some(result);
            while let Some(result) = work
                .batches
                .front_mut()
                .and_then(|batch| batch.result.take())
            {
                work.decoded_bytes -= work.batches.pop_front().map_or(0, |batch| batch.bytes);
                work.oldest += 1;
                // Nobody waits for it if the epoch has been dropped.
                _ = results.send(result);
            }
            self.can_decode.notify_all();
        }
    }
}
