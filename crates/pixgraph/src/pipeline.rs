//! A graph on a device, and the plans that it has made.

use std::{
    fmt,
    ops::RangeInclusive,
    path::Path,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, AtomicUsize, Ordering},
    },
    time::{Duration, Instant},
};

use pixgraph_cpu::FloatMode;
use pixgraph_graph::{DrawKey, GraphError, Lowered, Request, catalogue, lower, lower_to_run};
use pixgraph_io::Pool;
use pixgraph_ir::{Budget, Interrupt, Program};
use pixgraph_scheduler::{Backend, Draft, Executable, Plan, Target, schedule};

use crate::{
    Call, DeviceTensor, Element, Error, Explanation, Graph, Options, ParamValue, Profile, Shape,
    Tensor, TensorError, View,
    admit::Admission,
    auto::Gpus,
    backends::{self, Opened},
    batch::Items,
    cache::Cache,
    draws::Counter,
    empty::{self, EmptyBatch},
    lock,
    prepared::{Prepared, Signature, Slot},
    state::Layout,
    templates::Templates,
};

/// Clearing new memory takes about as long as a simple graph takes to fill it, so that of earlier results is
/// used again. Below these sizes the saving does not show, and above them a spare block would be a burden.
const POOLED_BYTES: RangeInclusive<usize> = 256 << 10..=256 << 20;

/// A checked graph on a device. Any number of threads may run it at once, and a clone is a handle to it.
///
/// The first call with some types and channels compiles the graph. Calls with other sizes or parameters
/// only bind that code to them, which takes microseconds.
#[derive(Clone)]
pub struct Pipeline(Arc<Shared>, Arc<Counter>);

struct Shared {
    id: u64,
    graph: Graph,
    /// For each input, in the graph's order.
    admissions: Vec<Admission>,
    has_drawing_node: bool,
    options: Options,
    opened: Opened,
    /// The CPU, whose threads bind the items of a batch for any device.
    host: Arc<dyn Backend>,
    /// For `auto`, the other choices.
    gpus: Option<Gpus>,
    templates: Templates,
    plans: Cache<Prepared>,
    /// The memory of earlier results.
    results: Pool,
}

impl Pipeline {
    /// Checks a graph, and opens its device.
    pub fn new(graph: Graph, options: Options) -> Result<Self, Error> {
        graph.check()?;
        let opened = Opened::new(&options)?;
        Ok(Self::on(opened, graph, options))
    }

    /// The pipeline of a file, with the default options.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::new(Graph::load(path)?, Options::default())
    }

    /// For pixgraph's own tests, which run forms of a back end that no option selects.
    #[doc(hidden)]
    pub fn with_backend(graph: Graph, options: Options, backend: Arc<dyn Backend>) -> Self {
        let device = options.device;
        Self::on(Opened { device, backend }, graph, options)
    }

    fn on(opened: Opened, graph: Graph, options: Options) -> Self {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        Self(
            Arc::new(Shared {
                id: COUNT.fetch_add(1, Ordering::Relaxed),
                gpus: (options.device == crate::Device::Auto).then(Gpus::default),
                admissions: (graph
                    .inputs()
                    .map(|(name, input)| Admission::new(name, input)))
                .collect(),
                host: backends::cpu(&options),
                has_drawing_node: catalogue::drawing_node(&graph).is_some(),
                templates: Templates::new(catalogue::has_branches(&graph)),
                graph,
                options,
                opened,
                plans: Cache::new(),
                results: Pool::frugal(|len| Ok(Box::new(pixgraph_cpu::image_memory(len)?))),
            }),
            Arc::default(),
        )
    }

    /// Its graph.
    pub fn graph(&self) -> &Graph {
        &self.0.graph
    }

    /// A handle to it whose next item draws as the one of this `index` does, in this `epoch` of a [`Loader`](crate::Loader)
    /// with this `seed`. Each picture of each run then takes the next index.
    ///
    /// A new pipeline is as if seeded with three zeros. Clones of a handle share its count.
    ///
    /// ```
    /// use pixgraph::{Graph, Options, Pipeline, Shape, View};
    ///
    /// let graph = Graph::parse(r#"Pipeline(
    ///     inputs: { "row": Image() },
    ///     params: { "flip": Chance(0.5) },
    ///     nodes: { "out": Flip(input: "row", when: "$flip") },
    ///     outputs: ["out"],
    /// )"#)?;
    /// let (pipeline, row) = (Pipeline::new(graph, Options::new())?, View::new(&[1u8, 2], Shape::new(2, 1, 1))?);
    /// let all = pipeline.seeded(7, 0, 0).call().input_each("row", [row; 20]).run()?;
    /// let drawn = pipeline.seeded(7, 0, 13).call().input("row", row).draws()?;
    /// let is_flipped = all.item("out", 13)?.to_tensor()?.bytes() == [2, 1];
    /// assert_eq!(drawn[0]["flip"], u8::from(is_flipped).into());
    /// # Ok::<(), pixgraph::Error>(())
    /// ```
    pub fn seeded(&self, seed: u64, epoch: u64, index: u64) -> Self {
        Self(
            self.0.clone(),
            Counter::new(DrawKey { seed, epoch, index }).into(),
        )
    }

    /// For pixgraph's own Python package too: what the next item draws by. It moves on by `count` items.
    #[doc(hidden)]
    pub fn take_key(&self, count: usize) -> DrawKey {
        self.1.take(count)
    }

    /// Whether a run with these parameters draws anything.
    pub(crate) fn draws<'p>(&self, params: impl IntoIterator<Item = &'p ParamValue>) -> bool {
        self.0.has_drawing_node || params.into_iter().any(ParamValue::is_drawn)
    }

    /// Begins one run.
    pub fn call(&self) -> Call<'_> {
        Call::new(self)
    }

    /// A copy of some samples on its device, which must be a GPU that its options name.
    pub fn upload<'a>(&self, samples: impl Into<View<'a>>) -> Result<DeviceTensor, Error> {
        let (view, device) = (samples.into(), self.0.options.device);
        let gpu = self.0.opened.gpu().ok_or_else(|| {
            Error::placement(format!(
                "a pipeline on `{device}` has no GPU to upload to; use `opencl` or `cuda`"
            ))
        })?;
        let (element, shape) = (view.element(), view.shape());
        let bytes = match view.strides() == shape.packed_strides(element) {
            true => gpu.upload(&view.bytes()[view.span()])?,
            false => gpu.upload(view.to_tensor()?.bytes())?,
        };
        Ok(DeviceTensor::packed(Arc::new(bytes), 0, element, shape))
    }

    /// Gives the driver back the memory that is pooled on the GPUs it has run on, which other pipelines share.
    ///
    /// It first waits for calls on [your own queues](Call::queue), and lets go of the buffers that they were lent.
    pub fn release_memory(&self) -> Result<(), Error> {
        let owners = self.0.templates.owners();
        let mut gpus = (owners.iter().chain([&self.0.opened])).filter_map(Opened::gpu);
        Ok(gpus.try_for_each(|gpu| gpu.release_memory())?)
    }

    /// For pixgraph's own Python package, which reads the files of a batch on this pipeline's threads.
    ///
    /// Calls `work` on each number below `count`, up to at least the first for which it returns false.
    /// An interrupt may end it sooner.
    #[doc(hidden)]
    pub fn share_out(
        &self,
        count: usize,
        interrupt: Interrupt,
        work: &(dyn Fn(usize) -> bool + Sync),
    ) {
        let budget = Budget::new(u64::MAX, 0, Some(interrupt));
        self.until_failure(count, &budget, &|n| budget.check().is_ok() && work(n));
    }

    /// Calls `work` on the CPU's threads for each number below `count`, but skips those above one for which
    /// it has returned false. So the lowest such number is always found, whatever the threads do.
    pub(crate) fn until_failure(
        &self,
        count: usize,
        budget: &Budget,
        work: &(dyn Fn(usize) -> bool + Sync),
    ) {
        let first_failure = AtomicUsize::new(usize::MAX);
        self.host().for_each(count, budget, &|n| {
            if n < first_failure.load(Ordering::Relaxed) && !work(n) {
                first_failure.fetch_min(n, Ordering::Relaxed);
            }
        });
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn admissions(&self) -> &[Admission] {
        &self.0.admissions
    }

    /// The device that the options name: for `auto`, the CPU.
    pub(crate) fn opened(&self) -> &Opened {
        &self.0.opened
    }

    /// Whether its device is `auto`.
    pub(crate) fn follows_data(&self) -> bool {
        self.0.gpus.is_some()
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.0.options.thread_count()
    }

    pub(crate) fn host(&self) -> &dyn Backend {
        &*self.0.host
    }

    /// Room on the host for a result, which a run must write whole.
    pub(crate) fn new_result(&self, element: Element, shape: Shape) -> Result<Tensor, TensorError> {
        match POOLED_BYTES.contains(&shape.packed_bytes(element)?) {
            true => self.0.results.tensor(element, shape),
            false => pixgraph_cpu::image_zeros(element, shape),
        }
    }

    pub(crate) fn max_memory_bytes(&self) -> u64 {
        self.0.options.max_memory_bytes
    }

    /// The plan for a run. One that continues a state names the plan that began it.
    pub(crate) fn prepare(
        &self,
        signature: &Signature,
        origin: Option<&Prepared>,
        profile: Option<&mut Profile>,
    ) -> Result<Arc<Prepared>, Error> {
        // Weights and tables are worked out on this thread.
        let _floats = FloatMode::standard();
        let matches = |prepared: &Prepared| {
            prepared.first_run == origin.is_none()
                && origin.is_none_or(|origin| origin.opened.is_same(&prepared.opened))
                && prepared.signature == *signature
                && (origin.is_some() || !self.has_lost_gpu(prepared))
        };
        if let Some(prepared) = self.0.plans.find(matches) {
            if let Some(profile) = profile {
                profile.add_preparation(Duration::ZERO, Duration::ZERO);
            }
            return Ok(prepared);
        }
        let (_span, began) = (tracing::info_span!("prepare").entered(), Instant::now());
        let lowered = self.lower(signature, origin.is_none())?;
        let (first_run, fixed) = (
            origin.is_none(),
            origin.map(|it| &it.opened).or(signature.gpu.as_ref()),
        );
        let prepared = match (fixed, self.sooner_gpu(signature, &lowered.program, 1)) {
            (Some(opened), _) => self.prepare_on(opened, signature, lowered, first_run, None),
            (None, None) => self.prepare_on(&self.0.opened, signature, lowered, true, None),
            // The caller asked for no GPU, so one that cannot do the job is no error.
            (None, Some(gpu)) => (self.prepare_on(gpu, signature, lowered.clone(), true, None))
                .or_else(|_| self.prepare_on(&self.0.opened, signature, lowered, true, None)),
        }?;
        if let Some(profile) = profile {
            profile.add_preparation(began.elapsed(), prepared.plan_time);
        }
        Ok(self.0.plans.insert(prepared))
    }

    /// The plan for one item of a batch. It is not cached, since a batch would push out every other plan.
    ///
    /// The threads that bind a batch share `compiling`, so that only one of them makes each template.
    pub(crate) fn prepare_item(
        &self,
        signature: &Signature,
        opened: &Opened,
        compiling: &Mutex<()>,
    ) -> Result<Prepared, Error> {
        let lowered = self.lower(signature, true)?;
        self.prepare_on(opened, signature, lowered, true, Some(compiling))
    }

    /// For `auto`, a GPU that would finish a batch before the CPU.
    pub(crate) fn gpu_for(&self, items: &Items<'_>) -> Option<&Opened> {
        self.0.gpus.as_ref().filter(|_| items.site.gpu.is_none())?;
        let typical = items.signature(items.typical());
        // The run will report a bad item in its turn.
        let lowered = self.lower(&typical, true).ok()?;
        self.sooner_gpu(&typical, &lowered.program, items.count)
    }

    /// Plans a first run, alone or as one of so many items, and builds no kernels.
    pub(crate) fn explain(
        &self,
        signature: &Signature,
        items: usize,
    ) -> Result<Explanation, Error> {
        let lowered = self.lower_by(lower, signature, true)?;
        let opened = (signature.gpu.as_ref())
            .or_else(|| self.sooner_gpu(signature, &lowered.program, items))
            .unwrap_or(&self.0.opened);
        Ok(Explanation {
            plan: self.plan(opened, lowered.program)?,
            nodes: lowered.nodes,
            opened: opened.clone(),
            pipeline: self.clone(),
        })
    }

    pub(crate) fn lower(&self, signature: &Signature, first_run: bool) -> Result<Lowered, Error> {
        self.lower_by(lower_to_run, signature, first_run)
    }

    fn lower_by(
        &self,
        lower: fn(&Graph, &Request) -> Result<Lowered, GraphError>,
        signature: &Signature,
        first_run: bool,
    ) -> Result<Lowered, Error> {
        let graph = self.graph();
        let names = graph.param_values().map(|(name, _)| name.to_owned());
        let params: Vec<_> = names.zip(signature.params.iter().cloned()).collect();
        let outputs = graph.outputs().zip(&signature.wanted);
        let outputs = outputs.filter(|&(_, &wanted)| wanted);
        let outputs: Vec<_> = outputs.map(|(name, _)| name.to_owned()).collect();
        let mut inputs = signature.inputs.clone();
        if empty::is_empty_batch(&inputs) {
            inputs
                .iter_mut()
                .for_each(|input| *input = empty::stand_in(*input));
        }
        let request = Request {
            inputs: &inputs,
            params: &params,
            outputs: Some(&outputs),
            key: signature.key.unwrap_or_default(),
            first_run,
        };
        Ok(lower(graph, &request)?)
    }

    fn sooner_gpu(
        &self,
        signature: &Signature,
        program: &Program,
        items: usize,
    ) -> Option<&Opened> {
        let gpus = self
            .0
            .gpus
            .as_ref()
            .filter(|_| signature.gpu.is_none() && !empty::is_empty_batch(&signature.inputs));
        gpus?.sooner(program, items, &self.0.options)
    }

    /// Whether `auto` chose a GPU for a plan, and this is a forked child, which must plan again for the CPU.
    fn has_lost_gpu(&self, prepared: &Prepared) -> bool {
        self.0.gpus.is_some()
            && prepared.signature.gpu.is_none()
            && prepared.opened.is_gpu()
            && pixgraph_opencl::claim_process().is_err()
    }

    fn plan(&self, opened: &Opened, program: Program) -> Result<Plan, Error> {
        let target = Target {
            cost_model: opened.backend.cost_model(),
            fusion: self.0.options.fusion,
        };
        let plan = schedule(program, &target);
        self.check_memory(&plan).map(|()| plan)
    }

    fn check_memory(&self, plan: &Plan) -> Result<(), Error> {
        match (memory_bytes(plan), self.0.options.max_memory_bytes) {
            (needed, limit) if needed > limit => Err(Error::MemoryLimit { needed, limit }),
            _ => Ok(()),
        }
    }

    /// Binds a program to a template, which is compiled first if none suits it. That takes the time it gives.
    fn bind(
        &self,
        opened: &Opened,
        program: Program,
        compiling: Option<&Mutex<()>>,
    ) -> Result<(Box<dyn Executable>, Duration), Error> {
        let (templates, mut turn) = (&self.0.templates, None);
        let mut found = templates.plan(opened, program);
        if let Some(compiling) = compiling {
            // Another thread may make the template while this one waits.
            found = found.or_else(|program| {
                turn = Some(lock(compiling));
                templates.plan(opened, *program)
            });
        }
        let (template, plan, plan_time) = match found {
            Ok((template, plan)) => (template, plan, Duration::ZERO),
            Err(program) => {
                let began = Instant::now();
                let draft = Draft::new(*program, &*opened.backend, self.0.options.fusion);
                self.check_memory(draft.plan())?;
                let (template, plan) = draft.compile(&*opened.backend)?;
                (templates.insert(opened, template), plan, began.elapsed())
            }
        };
        drop(turn);
        self.check_memory(&plan)?;
        Ok((template.bind(Arc::new(plan))?, plan_time))
    }

    fn prepare_on(
        &self,
        opened: &Opened,
        signature: &Signature,
        lowered: Lowered,
        first_run: bool,
        compiling: Option<&Mutex<()>>,
    ) -> Result<Prepared, Error> {
        let state_layout =
            Layout::new(self.0.id, self.graph(), &signature.inputs, &lowered.program);
        let is_empty = empty::is_empty_batch(&signature.inputs);
        let (executable, plan_time) = match is_empty {
            true => (
                Box::new(EmptyBatch(Arc::new(self.plan(opened, lowered.program)?))) as _,
                Duration::ZERO,
            ),
            false => self.bind(opened, lowered.program, compiling)?,
        };
        let positions = (0..signature.wanted.len()).filter(|&at| signature.wanted[at]);
        let outputs = positions
            .zip(lowered.outputs)
            .map(|(position, output)| Slot {
                name: output.name.into(),
                position,
                slot: if is_empty {
                    empty::emptied(output.slot)
                } else {
                    output.slot
                },
            });
        Ok(Prepared {
            signature: signature.clone(),
            first_run,
            opened: opened.clone(),
            limit_bytes: self.0.options.max_memory_bytes,
            planned_bytes: memory_bytes(executable.plan()),
            is_empty,
            plan_time,
            executable,
            outputs: outputs.collect(),
            state_layout,
            most_threads: self.0.options.most_threads(),
        })
    }
}

/// What a run takes beside its inputs and its lists. A state is held twice: as it was, and as it will be.
fn memory_bytes(plan: &Plan) -> u64 {
    let program = plan.program();
    let outputs = (program.outputs.iter()).flat_map(|output| output.planes.iter().copied());
    let states = (program.states.values().iter()).flat_map(|state| [state.next; 2]);
    // Many channels are written apart, and then interleaved.
    let bands = (program.outputs.iter()).filter(|output| output.is_apart() && !output.planar);
    let stored = (outputs
        .chain(states)
        .chain(bands.flat_map(|output| output.planes.iter().copied())))
    .map(|plane| plan.stored_bytes(plane));
    stored.fold(plan.scratch_bytes(), usize::saturating_add) as u64
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Pipeline").field("graph", self.graph()))
            .field("options", &self.0.options)
            .finish_non_exhaustive()
    }
}
