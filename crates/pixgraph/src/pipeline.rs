//! A graph on a device, and all that its runs share.

use std::{
    fmt,
    ops::RangeInclusive,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use pixgraph_graph::{DrawKey, catalogue};
use pixgraph_io::Pool;
use pixgraph_ir::{Budget, Interrupt};
use pixgraph_scheduler::Backend;

use crate::{
    Device, DeviceTensor, Element, Error, Graph, Options, ParamValue, Shape, Tensor, TensorError,
    View,
    admit::Admission,
    backends::{self, Opened},
    draws::Counter,
    planner::Planner,
};

/// Results of these sizes reuse the memory of earlier ones, since clearing new memory takes about as long as a
/// simple graph takes to fill it. For smaller ones the saving does not show, and larger spare blocks are a burden.
const POOLED_BYTES: RangeInclusive<usize> = 256 << 10..=256 << 20;

/// A checked graph on a device. Any number of threads may run it at once, and a clone is a handle to it.
///
/// The first call with some types and channels compiles the graph. Calls with other sizes or parameters
/// only bind that code to them, which takes microseconds.
#[derive(Clone)]
pub struct Pipeline(Arc<Shared>, Arc<Counter>);

struct Shared {
    planner: Planner,
    /// For each input, in the graph's order.
    admissions: Vec<Admission>,
    has_drawing_node: bool,
    /// The CPU, whose threads bind the items of a batch for any device.
    host: Arc<dyn Backend>,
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
        let admissions = graph
            .inputs()
            .map(|(name, input)| Admission::new(name, input));
        let shared = Shared {
            admissions: admissions.collect(),
            has_drawing_node: catalogue::drawing_node(&graph).is_some(),
            host: backends::cpu(&options),
            results: Pool::frugal(|len| Ok(Box::new(pixgraph_cpu::image_memory(len)?))),
            planner: Planner::new(graph, options, opened),
        };
        Self(Arc::new(shared), Arc::default())
    }

    /// Its graph.
    pub fn graph(&self) -> &Graph {
        &self.planner().graph
    }

    /// Another handle to it, with its own random numbers. Its next picture draws what a [`Loader`](crate::Loader) with
    /// this `seed` draws for item `index` in this `epoch`. Each picture of each run then takes the next index.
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

    /// A copy of some samples on its device, which must be a GPU that its options name.
    pub fn upload<'a>(&self, samples: impl Into<View<'a>>) -> Result<DeviceTensor, Error> {
        let (view, device) = (samples.into(), self.options().device);
        let gpu = self.opened().gpu().ok_or_else(|| {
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
    /// It first waits for calls on [your own queues](crate::Call::queue), and lets go of the buffers that they were lent.
    pub fn release_memory(&self) -> Result<(), Error> {
        let backends = self.planner().backends();
        let mut gpus = backends.iter().filter_map(Opened::gpu);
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

    pub(crate) fn planner(&self) -> &Planner {
        &self.0.planner
    }

    pub(crate) fn options(&self) -> &Options {
        &self.planner().options
    }

    pub(crate) fn admissions(&self) -> &[Admission] {
        &self.0.admissions
    }

    /// The device that the options name: for `auto`, the CPU.
    pub(crate) fn opened(&self) -> &Opened {
        &self.planner().opened
    }

    /// Whether its device is `auto`.
    pub(crate) fn follows_data(&self) -> bool {
        self.options().device == Device::Auto
    }

    pub(crate) fn thread_count(&self) -> usize {
        self.options().thread_count()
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
        self.options().max_memory_bytes
    }
}

impl fmt::Debug for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Pipeline").field("graph", self.graph()))
            .field("options", self.options())
            .finish_non_exhaustive()
    }
}
