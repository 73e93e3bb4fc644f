//! Runs the frames of a stream on its device.

use std::sync::{
    Arc, Mutex, MutexGuard,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use pixgraph_graph::OutputSlot;
use pixgraph_io::Pool;
use pixgraph_ir::Interrupt;
use pixgraph_scheduler::{Carried, Job, Turn};

use super::{
    batch,
    engine::Loaded,
    order::{Order, Ticket},
    pace::Pace,
};
use crate::{
    Error, Frame, FrameView, List, Output, Outputs, ParamValue, Pipeline, Profile, Tensor, lock,
    prepared::{Few, Prepared, Signature},
};

/// One frame each to upload, compute and download, and one to fill the gaps between them.
const GPU_THREADS: usize = 4;

/// What every frame of a stream shares. Each vector is in the graph's order.
pub(crate) struct Fixed {
    /// An input that is missing here comes with each frame.
    pub inputs: Vec<Option<Frame>>,
    pub params: Few<ParamValue>,
    pub wanted: Few<bool>,
    pub interrupt: Option<Interrupt>,
}

pub(super) struct Runner {
    pipeline: Pipeline,
    fixed: Fixed,
    pub threads: usize,
    order: Order,
    pace: Mutex<Pace>,
    /// The frames that have been submitted and have not run.
    waiting: AtomicUsize,
    pub profile: Mutex<Option<Profile>>,
}

impl Runner {
    pub fn new(pipeline: &Pipeline, fixed: Fixed) -> Self {
        let (opened, threads) = (pipeline.opened(), pipeline.thread_count());
        let threads = if opened.is_opencl() {
            threads.max(GPU_THREADS)
        } else {
            threads
        };
        Self {
            pipeline: pipeline.clone(),
            fixed,
            threads,
            order: Order::default(),
            pace: Mutex::new(Pace::new(opened, threads)),
            waiting: AtomicUsize::new(0),
            profile: Mutex::default(),
        }
    }

    pub fn pace(&self) -> MutexGuard<'_, Pace> {
        lock(&self.pace)
    }

    pub fn interrupt(&self) -> Option<&Interrupt> {
        self.fixed.interrupt.as_ref()
    }

    pub fn pool(&self) -> Pool {
        self.pace().pool.clone()
    }

    pub fn expect_frame(&self) {
        self.waiting.fetch_add(1, Relaxed);
    }

    pub fn ticket(&self, number: u64) -> Ticket<'_> {
        self.order.ticket(number, &self.waiting)
    }

    /// The readings of a frame's inputs that the graph asks for, once their samples are checked.
    pub fn admit(&self, open: Vec<Frame>) -> Result<Vec<Frame>, Error> {
        let inputs = self.pipeline.admissions().iter().zip(&self.fixed.inputs);
        let admissions =
            inputs.filter_map(|(admission, fixed)| fixed.is_none().then_some(admission));
        let (found, wanted) = (open.len(), admissions.clone().count());
        if found != wanted {
            return Err(Error::OpenInputs { found, wanted });
        }
        let admitted = admissions.zip(open).map(|(admission, frame)| {
            let frame = frame.read_as(admission.input);
            admission.check(&frame.view()).map(|()| frame)
        });
        admitted.collect()
    }

    /// Runs frames of one type and size: as a batch if there are several and that works.
    pub fn run(&self, frames: Vec<Loaded<'_>>) -> Vec<Result<Outputs, Error>> {
        if frames.len() > 1
            && let Ok(Some(results)) = self.run_batch(&frames)
        {
            return results.into_iter().map(Ok).collect();
        }
        frames
            .into_iter()
            .map(|frame| self.run_one(frame))
            .collect()
    }

    fn run_one(&self, Loaded { mut ticket, inputs }: Loaded<'_>) -> Result<Outputs, Error> {
        let inputs = self.all_inputs(&inputs);
        let first = self.prepare(&inputs)?;
        self.pace().learn(&first, &inputs);
        let mut results = self.room(&first)?;
        if first.has_state() {
            let prepared = ticket.plan(first, &self.pipeline)?;
            let ran = self.execute(&prepared, &inputs, &mut results, &mut ticket);
            ran.inspect_err(|_| ticket.lose_state())?;
            Ok(results.named(&prepared))
        } else {
            self.execute(&first, &inputs, &mut results, &mut Carried::default())?;
            Ok(results.named(&first))
        }
    }

    /// Gives nothing if these frames must not share a run.
    fn run_batch(&self, frames: &[Loaded<'_>]) -> Result<Option<Vec<Outputs>>, Error> {
        let one = self.all_inputs(&frames[0].inputs);
        let first = self.prepare(&one)?;
        self.pace().learn(&first, &one);
        if first.has_state() || one.iter().any(|input| input.shape().is_batched()) {
            return Ok(None);
        }
        let pool = self.pool();
        let stacked = batch::stack(frames, &pool)?;
        let inputs = self.all_inputs(&stacked);
        let prepared = self.prepare(&inputs)?;
        let mut results = self.room(&prepared)?;
        self.execute(&prepared, &inputs, &mut results, &mut Carried::default())?;
        Ok(Some(batch::split(
            &results.named(&prepared),
            frames.len(),
            &pool,
        )?))
    }

    /// The fixed inputs, with those of a frame in the gaps.
    fn all_inputs<'a>(&'a self, open: &'a [Frame]) -> Few<FrameView<'a>> {
        let mut open = open.iter();
        let inputs = self
            .fixed
            .inputs
            .iter()
            .filter_map(|input| input.as_ref().or_else(|| open.next()));
        inputs.map(Frame::view).collect()
    }

    fn prepare(&self, inputs: &[FrameView<'_>]) -> Result<Arc<Prepared>, Error> {
        let signature = Signature {
            inputs: inputs.iter().map(FrameView::spec).collect(),
            params: self.fixed.params.clone(),
            wanted: self.fixed.wanted.clone(),
        };
        self.pipeline.prepare(&signature, None)
    }

    fn room(&self, prepared: &Prepared) -> Result<Results, Error> {
        let (pool, mut results) = (self.pool(), Results::default());
        for output in &prepared.outputs {
            match output.slot {
                OutputSlot::Tensor { element, shape, .. } => {
                    results.tensors.push(pool.tensor(element, shape)?)
                }
                OutputSlot::List { .. } => results.lists.push(List::default()),
            }
        }
        Ok(results)
    }

    fn execute(
        &self,
        prepared: &Prepared,
        inputs: &[FrameView<'_>],
        results: &mut Results,
        turn: &mut dyn Turn,
    ) -> Result<(), Error> {
        let views = prepared.input_views(inputs);
        let mut tensors: Few<_> = results.tensors.iter_mut().map(Tensor::view_mut).collect();
        let mut job = Job::new(&views, &mut tensors, &mut results.lists, turn);
        // With no state, frames behind this one use the other cores. With state they cannot, and a
        // queue shows that computing is what holds the stream up.
        let crowded = self.waiting.load(Relaxed) > 1;
        if crowded != prepared.has_state() {
            job.most_threads = 1;
        }
        let mut profile = lock(&self.profile).as_ref().map(|_| Profile::new());
        prepared.run(job, profile.as_mut(), self.interrupt())?;
        if let (Some(run), Some(total)) = (profile, &mut *lock(&self.profile)) {
            total.merge(run);
        }
        Ok(())
    }
}

/// The outputs of a run, as a job takes them.
#[derive(Default)]
struct Results {
    tensors: Vec<Tensor>,
    lists: Vec<List>,
}

impl Results {
    fn named(self, prepared: &Prepared) -> Outputs {
        let (mut tensors, mut lists) = (self.tensors.into_iter(), self.lists.into_iter());
        let named = prepared.outputs.iter().filter_map(|output| {
            let result = match output.slot {
                OutputSlot::Tensor { .. } => Output::Tensor(tensors.next()?),
                OutputSlot::List { .. } => Output::List(lists.next()?),
            };
            Some((output.name.clone(), result))
        });
        Outputs {
            named: named.collect(),
        }
    }
}
