//! Runs the frames of a stream on its device.

use std::sync::{
    Arc, Mutex, MutexGuard,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use pixgraph_graph::{DrawKey, OutputSlot};
use pixgraph_io::Pool;
use pixgraph_ir::Interrupt;
use pixgraph_scheduler::{Carried, Job, Stack, Turn};

use super::{
    batch,
    loaded::{Index, Loaded},
    order::{Order, Ticket},
    pace::Pace,
};
use crate::{
    Error, Frame, FrameView, List, Output, Outputs, ParamValue, Pipeline, Profile, Tensor,
    backends::Opened,
    batch::{Batch, Given, Items},
    destination::Destination,
    draws,
    jpegs::Pictures,
    lock,
    prepared::Prepared,
    signature::{Few, Signature},
    site::Site,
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
        let threads = if opened.is_gpu() {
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

    pub fn next_index(&self, open: &[Frame]) -> Index {
        let count = if self.is_drawing() {
            pictures(&self.all_inputs(open))
        } else {
            0
        };
        Index::First(self.pipeline.take_key(count).index)
    }

    fn is_drawing(&self) -> bool {
        self.pipeline.draws(&self.fixed.params)
    }

    /// What the first picture of a frame draws by, if the graph draws.
    fn key_of(&self, frame: &Loaded<'_>) -> Option<DrawKey> {
        let next = self.is_drawing().then(|| self.pipeline.take_key(0))?;
        Some(match frame.index {
            Index::First(index) => DrawKey { index, ..next },
            Index::OfFrame(number) => draws::later(
                next,
                number * pictures(&self.all_inputs(&frame.inputs)) as u64,
            ),
        })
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

    /// Runs frames: as a batch if there are several and that works.
    pub fn run(&self, frames: Vec<Loaded<'_>>) -> Vec<Result<Outputs, Error>> {
        let mut profile = lock(&self.profile).as_ref().map(|_| Profile::new());
        let together = (frames.len() > 1).then(|| self.run_batch(&frames, profile.as_mut()));
        let results = match together {
            Some(Ok(Some(results))) => results.into_iter().map(Ok).collect(),
            // Alone, a bad frame gets its own error, and the others their results.
            _ => (frames.into_iter())
                .map(|frame| self.run_one(frame, profile.as_mut()))
                .collect(),
        };
        if let (Some(run), Some(total)) = (profile, &mut *lock(&self.profile)) {
            total.merge(run);
        }
        results
    }

    fn run_one(
        &self,
        frame: Loaded<'_>,
        mut profile: Option<&mut Profile>,
    ) -> Result<Outputs, Error> {
        let (key, inputs, mut ticket) = (
            self.key_of(&frame),
            self.all_inputs(&frame.inputs),
            frame.ticket,
        );
        let first = self.prepare(&inputs, key, profile.as_deref_mut())?;
        self.pace().learn(&first, &inputs);
        if let Some(key) = key.filter(|_| pictures(&inputs) > 1) {
            let keys = draws::consecutive(key, pictures(&inputs));
            return self.run_items(
                inputs.iter().map(Given::ForAll).collect(),
                keys,
                &first.opened,
                None,
                profile,
            );
        }
        let decoded = Pictures::of_run(
            &self.pipeline,
            &first,
            inputs.iter().copied(),
            self.interrupt(),
            profile.as_deref_mut(),
        )?;
        let inputs = Few::from_iter(inputs.iter().map(|&frame| decoded.resolve(frame)));
        let mut results = self.room(&first)?;
        if first.has_state() {
            let prepared = ticket.plan(first, &self.pipeline, profile.as_deref_mut())?;
            let ran = self.execute(&prepared, &inputs, &mut results, &mut ticket, profile);
            ran.inspect_err(|_| ticket.lose_state())?;
            Ok(results.named(&prepared))
        } else {
            self.execute(
                &first,
                &inputs,
                &mut results,
                &mut Carried::default(),
                profile,
            )?;
            Ok(results.named(&first))
        }
    }

    /// Gives nothing if these frames must not share a run.
    fn run_batch(
        &self,
        frames: &[Loaded<'_>],
        mut profile: Option<&mut Profile>,
    ) -> Result<Option<Vec<Outputs>>, Error> {
        let one = self.all_inputs(&frames[0].inputs);
        let first = self.prepare(&one, self.key_of(&frames[0]), profile.as_deref_mut())?;
        self.pace().learn(&first, &one);
        let mut inputs = frames
            .iter()
            .flat_map(|frame| self.all_inputs(&frame.inputs));
        if first.has_state()
            || !first.plan().has_one_axis()
            || inputs.any(|input| input.shape().is_batched())
        {
            return Ok(None);
        }
        let pool = self.pool();
        let outputs = match batch::can_stack(frames) && !self.is_drawing() {
            true => self.run_stacked(frames, &pool, profile)?,
            false => self.run_unlike(frames, &first.opened, &pool, profile)?,
        };
        batch::split(outputs, frames.len(), &pool).map(Some)
    }

    /// Frames of one size are copied into one tensor, which is one transfer and one plan.
    fn run_stacked(
        &self,
        frames: &[Loaded<'_>],
        pool: &Pool,
        mut profile: Option<&mut Profile>,
    ) -> Result<Outputs, Error> {
        let stacked = batch::stack(frames, pool)?;
        let inputs = self.all_inputs(&stacked);
        let prepared = self.prepare(&inputs, None, profile.as_deref_mut())?;
        let mut results = self.room(&prepared)?;
        self.execute(
            &prepared,
            &inputs,
            &mut results,
            &mut Carried::default(),
            profile,
        )?;
        Ok(results.named(&prepared))
    }

    fn run_unlike(
        &self,
        frames: &[Loaded<'_>],
        opened: &Opened,
        pool: &Pool,
        profile: Option<&mut Profile>,
    ) -> Result<Outputs, Error> {
        let by_frame: Vec<_> = frames
            .iter()
            .map(|it| self.all_inputs(&it.inputs))
            .collect();
        let by_input: Vec<Vec<_>> = (0..self.fixed.inputs.len())
            .map(|input| by_frame.iter().map(|frame| frame[input]).collect())
            .collect();
        let inputs = (by_input.iter().zip(&self.fixed.inputs)).map(|(each, fixed)| match fixed {
            Some(_) => Given::ForAll(&each[0]),
            None => Given::ForEach(each),
        });
        let keys = frames.iter().filter_map(|frame| self.key_of(frame));
        self.run_items(
            inputs.collect(),
            keys.collect(),
            opened,
            Some(pool),
            profile,
        )
    }

    /// With a `pool`, each item gets tensors of its own.
    fn run_items(
        &self,
        inputs: Vec<Given<'_, FrameView<'_>>>,
        keys: Vec<DrawKey>,
        opened: &Opened,
        pool: Option<&Pool>,
        profile: Option<&mut Profile>,
    ) -> Result<Outputs, Error> {
        let (params, wanted) = (
            self.fixed.params.iter().map(Given::ForAll),
            self.fixed.wanted.clone(),
        );
        let mut items = Items::new(
            &self.pipeline,
            inputs,
            params.collect(),
            wanted,
            Site::default(),
        )?;
        items.keys = keys;
        let mut destinations: Vec<_> = items.wanted.iter().map(|_| Destination::New).collect();
        Batch::new(&items, opened, self.interrupt(), profile)
            .apart_in(pool)
            .run(&mut destinations)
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

    fn prepare(
        &self,
        inputs: &[FrameView<'_>],
        key: Option<DrawKey>,
        profile: Option<&mut Profile>,
    ) -> Result<Arc<Prepared>, Error> {
        let signature = Signature {
            inputs: inputs.iter().map(FrameView::spec).collect(),
            params: self.fixed.params.clone(),
            key,
            wanted: self.fixed.wanted.clone(),
            gpu: None,
        };
        self.pipeline.planner().prepare(&signature, None, profile)
    }

    fn room(&self, prepared: &Prepared) -> Result<Results, Error> {
        let (pool, mut results) = (self.pool(), Results::default());
        for output in &prepared.outputs {
            match output.slot {
                OutputSlot::Tensor { element, shape, .. } => {
                    results.tensors.push(pool.tensor(element, shape)?)
                }
                OutputSlot::Stack { .. } => results.stacks.push(None),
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
        profile: Option<&mut Profile>,
    ) -> Result<(), Error> {
        let views = prepared.input_views(inputs.iter().copied());
        let mut tensors: Few<_> = results.tensors.iter_mut().map(Tensor::view_mut).collect();
        let mut job = Job::new(&views, &mut tensors, &mut results.lists, turn);
        job.stacks = &mut results.stacks;
        // With no state, waiting frames run on the other cores, so this one takes them all only if it is alone.
        // With state, frames compute one at a time. If others wait, computing is what holds the stream up, so it
        // takes all cores; if none does, they are left to decoding.
        let crowded = self.waiting.load(Relaxed) > 1;
        if crowded != prepared.has_state() {
            job.most_threads = 1;
        }
        prepared.run(job, profile, self.interrupt())
    }
}

/// The number of pictures in one frame.
fn pictures(inputs: &[FrameView<'_>]) -> usize {
    inputs
        .iter()
        .map(|input| input.shape().batch())
        .max()
        .unwrap_or(1)
}

/// The outputs of a run, as a job takes them.
#[derive(Default)]
struct Results {
    tensors: Vec<Tensor>,
    stacks: Vec<Option<Stack>>,
    lists: Vec<List>,
}

impl Results {
    fn named(self, prepared: &Prepared) -> Outputs {
        let (mut tensors, mut lists) = (self.tensors.into_iter(), self.lists.into_iter());
        let mut stacks = self.stacks.into_iter();
        let named = prepared.outputs.iter().filter_map(|output| {
            let result = match output.slot {
                OutputSlot::Tensor { .. } => Output::Tensor(tensors.next()?),
                OutputSlot::Stack { .. } => Output::of_stack(stacks.next()?),
                OutputSlot::List { .. } => Output::List(lists.next()?),
            };
            Some((output.name.clone(), result))
        });
        Outputs {
            named: named.collect(),
        }
    }
}
