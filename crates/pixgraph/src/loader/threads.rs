//! The threads of an epoch. Several decode items, and one runs each batch as soon as it is whole.

use std::{
    collections::VecDeque,
    path::PathBuf,
    sync::{
        Arc, Condvar, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, Ordering::Relaxed},
    },
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, unbounded};

use super::{Item, Loader, decode::Decoded};
use crate::{DeviceError, Error, Outputs, lock};

/// Past so many decoded bytes, only the oldest batch goes on. Huge photographs would else fill the memory.
const MOST_BYTES_AHEAD: usize = 1 << 30;

/// A batch that has run.
pub(super) struct Finished {
    pub outputs: Outputs,
    pub indices: Vec<u64>,
    pub skipped: Vec<u64>,
}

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
    slots: Vec<Option<Slot>>,
    missing: usize,
    bytes: usize,
}

struct Slot {
    index: u64,
    path: Option<PathBuf>,
    decoded: Result<Decoded, Error>,
}

impl Threads {
    pub fn start(loader: Loader) -> Result<Self, Error> {
        let ((sender, results), decoders) = (unbounded(), loader.pipeline.thread_count());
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
        threads.spawn("loader".to_owned(), move |shared| {
            shared.run_batches(&sender)
        })?;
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
            bytes: 0,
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
            let (index, path) = (job.index, job.item.path());
            let decoded = self.loader.decode(index, &job.item);
            let (bytes, mut work) = (decoded.as_ref().map_or(0, Decoded::bytes), lock(&self.work));
            let position = job.batch - work.oldest;
            work.decoded_bytes += bytes;
            let batch = &mut work.batches[position];
            batch.slots[job.slot] = Some(Slot {
                index,
                path,
                decoded,
            });
            (batch.missing, batch.bytes) = (batch.missing - 1, batch.bytes + bytes);
            if batch.missing == 0 {
                self.can_run.notify_one();
            }
        }
    }

    fn run_batches(&self, results: &Sender<Result<Finished, Error>>) {
        let is_whole = |work: &Work| work.batches.front().is_some_and(|batch| batch.missing == 0);
        while let Some(batch) = (self.wait(&self.can_run, is_whole))
            .map(|mut work| std::mem::take(&mut work.batches[0]))
        {
            let result = self.run(batch.slots.into_iter().flatten());
            let mut work = lock(&self.work);
            work.batches.pop_front();
            (work.oldest, work.decoded_bytes) = (work.oldest + 1, work.decoded_bytes - batch.bytes);
            self.can_decode.notify_all();
            drop(work);
            // Nobody waits for it if the epoch has been dropped.
            _ = results.send(result);
        }
    }

    fn run(&self, slots: impl Iterator<Item = Slot>) -> Result<Finished, Error> {
        let blame = |index, path, cause| Error::Loader {
            index,
            path,
            cause: Box::new(cause),
        };
        let (mut items, mut indices, mut paths, mut skipped) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for Slot {
            index,
            path,
            decoded,
        } in slots
        {
            match decoded {
                Ok(decoded) => {
                    items.push(decoded);
                    indices.push(index);
                    paths.push(path);
                }
                Err(Error::File(cause)) if self.loader.skip_broken => {
                    tracing::warn!("skipped item {index} of the data: {cause}");
                    skipped.push(index);
                }
                Err(cause @ Error::File(_)) => return Err(blame(index, None, cause)),
                Err(cause) => return Err(blame(index, path, cause)),
            }
        }
        let (graph, mut call) = (self.loader.pipeline.graph(), self.loader.call());
        for (at, (name, _)) in graph.inputs().enumerate() {
            call.input_each(name, items.iter().map(|item| item.frames[at].view()));
        }
        for (at, (name, _)) in graph.param_values().enumerate() {
            call.param_each(name, items.iter().map(|item| item.params[at].clone()));
        }
        let (keys, is_stopped) = (
            indices.iter().map(|&index| self.loader.key(index)),
            self.is_stopped.clone(),
        );
        call.of_loader(keys.collect(), self.loader.keeps_tensors);
        let outputs = call
            .interrupt_when(Arc::new(move || is_stopped.load(Relaxed)))
            .run();
        let outputs = outputs.map_err(|error| match error {
            Error::Item { position, cause } => {
                blame(indices[position], paths[position].take(), *cause)
            }
            other => other,
        })?;
        Ok(Finished {
            outputs,
            indices,
            skipped,
        })
    }
}
