//! The threads of a stream. Each loads a frame, runs it and finishes it, while its samples are in cache.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    thread::{self, JoinHandle},
};

use crossbeam_channel::{Receiver, Sender, bounded};
use pixgraph_io::Pool;
use pixgraph_ir::Interrupt;

use super::{
    batch,
    loaded::{Index, Loaded},
    order::Ticket,
    runner::{Fixed, Runner},
};
use crate::{DeviceError, Error, Frame, Outputs, Pipeline, Profile, lock};

type Load = dyn FnOnce(&Pool) -> Result<Vec<Frame>, Error> + Send;
type Finish = dyn FnOnce(Result<Outputs, Error>) + Send;

/// What is done before and after the run of one frame.
pub struct Task {
    /// Gives its open inputs, in the graph's order.
    pub load: Box<Load>,
    /// Takes its results. Frames finish in any order.
    pub finish: Box<Finish>,
    /// What its pictures draw by.
    pub index: Index,
}

/// What a stream's device has done.
#[derive(Debug)]
pub struct Workload {
    /// The sum over all runs.
    pub profile: Profile,
    /// How many threads load and finish frames.
    pub threads: usize,
    /// How many frames can compute at once.
    pub lanes: usize,
}

/// Runs tasks. Its owner bounds them: it has at most [`Engine::window`] whose results it has not taken.
///
/// Dropping it abandons the tasks that have not begun, and waits for the others.
pub struct Engine {
    shared: Arc<Shared>,
    queue: Option<Sender<(u64, Task)>>,
    submitted: AtomicU64,
    workers: Vec<JoinHandle<()>>,
}

struct Shared {
    runner: Runner,
    queue: Receiver<(u64, Task)>,
    abandoned: AtomicBool,
}

impl Engine {
    pub(crate) fn start(pipeline: &Pipeline, fixed: Fixed) -> Result<Self, Error> {
        let runner = Runner::new(pipeline, fixed);
        let (threads, widest) = (runner.threads, runner.pace().widest_window());
        let (sender, queue) = bounded(widest);
        let abandoned = AtomicBool::new(false);
        let mut engine = Self {
            shared: Arc::new(Shared {
                runner,
                queue,
                abandoned,
            }),
            queue: Some(sender),
            submitted: AtomicU64::new(0),
            workers: Vec::new(),
        };
        for n in 0..threads {
            let shared = engine.shared.clone();
            let worker = thread::Builder::new()
                .name(format!("stream {n}"))
                .spawn(move || shared.work());
            (engine.workers)
                .push(worker.map_err(|cause| DeviceError::out_of_memory("cpu", cause))?);
        }
        Ok(engine)
    }

    /// Queues the next frame. One thread at a time may call this.
    pub fn submit(&self, task: Task) {
        let number = self.submitted.fetch_add(1, Ordering::Relaxed);
        self.shared.runner.expect_frame();
        let queue = self.queue.as_ref().expect("it is open until the drop");
        queue
            .send((number, task))
            .expect("the engine holds a receiver");
    }

    /// How many frames may be in flight. It is 1 until the first has shown its size and its device.
    pub fn window(&self) -> usize {
        self.shared.runner.pace().window
    }

    /// The memory to decode frames into.
    pub fn pool(&self) -> Pool {
        self.shared.runner.pool()
    }

    /// Times the runs from now on.
    pub fn start_profile(&self) {
        *lock(&self.shared.runner.profile) = Some(Profile::new());
    }

    /// What has been timed.
    pub fn workload(&self) -> Workload {
        let runner = &self.shared.runner;
        let lanes = runner.pace().lanes;
        Workload {
            profile: lock(&runner.profile).clone().unwrap_or_default(),
            threads: runner.threads,
            lanes,
        }
    }

    /// The index for the next frame of a sequence, which has these open inputs.
    pub(super) fn next_index(&self, open: &[Frame]) -> Index {
        self.shared.runner.next_index(open)
    }

    pub(super) fn interrupt(&self) -> Option<&Interrupt> {
        self.shared.runner.interrupt()
    }

    pub(super) fn fix_batch(&self, frames: usize) {
        self.shared.runner.pace().fixed_batch = Some(frames);
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.shared.abandoned.store(true, Ordering::Relaxed);
        self.queue = None;
        // A worker's panic has been printed, and has reached whoever waited for its frame.
        self.workers.drain(..).for_each(|worker| _ = worker.join());
    }
}

impl Shared {
    fn work(&self) {
        for first in &self.queue {
            // A batch is whatever is waiting, so a camera's frame never waits for the next.
            let batch = self.runner.pace().batch;
            let waiting = self.queue.try_iter().take(batch - 1);
            let tasks = std::iter::once(first).chain(waiting);
            let tasks: Vec<_> = tasks
                .map(|(number, task)| (self.runner.ticket(number), task))
                .collect();
            if !self.abandoned.load(Ordering::Relaxed) {
                self.serve(tasks);
            }
        }
    }

    fn serve(&self, tasks: Vec<(Ticket<'_>, Task)>) {
        let (mut frames, mut finishes) = (Vec::new(), Vec::new());
        for (ticket, task) in tasks {
            match (task.load)(&self.runner.pool()).and_then(|inputs| self.runner.admit(inputs)) {
                Ok(inputs) => {
                    frames.push(Loaded {
                        ticket,
                        inputs,
                        index: task.index,
                    });
                    finishes.push(task.finish);
                }
                Err(error) => (task.finish)(Err(error)),
            }
        }
        while !frames.is_empty() {
            // Each height of a stack is a plan of its own, and powers of two keep those few.
            let count = match batch::can_stack(&frames) {
                true => 1 << frames.len().ilog2(),
                false => frames.len(),
            };
            let results = self.runner.run(frames.drain(..count).collect());
            (finishes.drain(..count).zip(results)).for_each(|(finish, result)| finish(result));
        }
    }
}
