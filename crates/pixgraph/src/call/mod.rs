//! One run: its inputs, its parameters, and where its results go.

mod arguments;
mod run;

use std::{collections::BTreeMap, fmt, time::Duration};

use pixgraph_graph::{DrawKey, OutputSlot};
use pixgraph_ir::Interrupt;
use tinyvec::TinyVec;

use crate::{
    Benchmark, DeviceQueue, DeviceTensor, Element, Error, Explanation, FrameView, List, Outputs,
    ParamValue, Pipeline, Profile, Shape, State, Stream, ViewMut, batch,
    destination::Destination,
    error::position_of,
    signature::Few,
    site::Site,
    stream::{Engine, Fixed},
};

/// One run of a [`Pipeline`], as it is put together. A wrong name is reported by the last step.
///
/// Every output is computed, unless some are named. Then only those are.
///
/// [`Call::input_each`] and [`Call::param_each`] make it a batch, whose items may differ in size and in
/// their parameters. Each item gets the bytes of a run on it alone.
///
/// ```
/// use pixgraph::{Graph, Options, Pipeline, Shape, View};
///
/// let graph = Graph::parse(r#"Pipeline(
///     inputs: { "row": Image() },
///     params: { "x": 0 },
///     nodes: { "pair": Crop(input: "row", x: "$x", y: 0, width: 2, height: 1) },
///     outputs: ["pair"],
/// )"#)?;
/// let pipeline = Pipeline::new(graph, Options::new())?;
/// let short = View::new(&[1u8, 2, 3], Shape::new(3, 1, 1))?;
/// let long = View::new(&[4u8, 5, 6, 7, 8], Shape::new(5, 1, 1))?;
///
/// let outputs = pipeline.call().input_each("row", [short, long]).param_each("x", [0, 3]).run()?;
/// assert_eq!(outputs.tensor("pair")?.bytes(), [1, 2, 7, 8]);
/// assert_eq!(outputs.item("pair", 1)?.to_tensor()?.bytes(), [7, 8]);
/// # Ok::<(), pixgraph::Error>(())
/// ```
pub struct Call<'a> {
    pipeline: &'a Pipeline,
    // A `SmallVec` has a destructor, which would keep callers from lending temporaries.
    inputs: TinyVec<[Option<FrameView<'a>>; 4]>,
    params: Few<ParamValue>,
    /// What is given for each item of a batch, by the position of its input or parameter.
    each_input: Vec<(usize, Vec<FrameView<'a>>)>,
    each_param: Vec<(usize, Vec<ParamValue>)>,
    outputs: TinyVec<[Destination<'a>; 8]>,
    state: Option<&'a mut State>,
    profile: Option<&'a mut Profile>,
    interrupt: Option<Interrupt>,
    queue: Option<DeviceQueue>,
    keeps_lists: bool,
    /// What each item of a batch draws by, in place of the pipeline's own count.
    keys: Option<Vec<DrawKey>>,
    /// Whether tensors stay on the pipeline's GPU, though all inputs are on the host.
    keeps_tensors: bool,
    /// The first name that the graph lacks.
    unknown: Option<(Role, String)>,
}

#[derive(Clone, Copy)]
enum Role {
    Input,
    Parameter,
    Output,
}

impl Pipeline {
    /// Begins one run.
    pub fn call(&self) -> Call<'_> {
        Call::new(self)
    }
}

impl<'a> Call<'a> {
    fn new(pipeline: &'a Pipeline) -> Self {
        let graph = pipeline.graph();
        Self {
            pipeline,
            inputs: graph.inputs().map(|_| None).collect(),
            params: graph
                .param_values()
                .map(|(_, default)| default.clone())
                .collect(),
            each_input: Vec::new(),
            each_param: Vec::new(),
            outputs: graph.outputs().map(|_| Destination::Unnamed).collect(),
            state: None,
            profile: None,
            interrupt: None,
            queue: None,
            keeps_lists: false,
            keys: None,
            keeps_tensors: false,
            unknown: None,
        }
    }

    /// Gives an input its data: a [`View`](crate::View), a [`Tensor`](crate::Tensor), a [`DeviceTensor`], a
    /// [`Frame`](crate::Frame) or a [`FrameView`]. One picture beside a batch serves the whole batch. A batch of no pictures gives results
    /// with none, and leaves any state alone.
    pub fn input(&mut self, name: &str, data: impl Into<FrameView<'a>>) -> &mut Self {
        if let Some(position) = self.position(Role::Input, name) {
            let input = self.pipeline.admissions()[position].input;
            self.inputs[position] = Some(data.into().read_as(input));
            self.each_input.retain(|&(other, _)| other != position);
        }
        self
    }

    /// Gives an input a picture for each item of a batch. They may differ in size.
    ///
    /// An output is then one [`Output::Tensor`](crate::Output::Tensor) with a batch axis if its items have one size and
    /// type, and else [`Output::Tensors`](crate::Output::Tensors). A bad item is an [`Error::Item`]. The graph must
    /// have no state.
    pub fn input_each(
        &mut self,
        name: &str,
        items: impl IntoIterator<Item = impl Into<FrameView<'a>>>,
    ) -> &mut Self {
        if let Some(position) = self.position(Role::Input, name) {
            let input = self.pipeline.admissions()[position].input;
            let frames = items.into_iter().map(|data| data.into().read_as(input));
            self.inputs[position] = None;
            self.each_input.retain(|&(other, _)| other != position);
            self.each_input.push((position, frames.collect()));
        }
        self
    }

    /// Replaces the default of a parameter.
    pub fn param(&mut self, name: &str, value: impl Into<ParamValue>) -> &mut Self {
        if let Some(position) = self.position(Role::Parameter, name) {
            self.params[position] = value.into();
            self.each_param.retain(|&(other, _)| other != position);
        }
        self
    }

    /// Gives a parameter a value for each item of a batch: see [`Call::input_each`].
    ///
    /// An [input](Call::input) of one picture serves every item, and one with a batch axis has a picture for each.
    pub fn param_each(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = impl Into<ParamValue>>,
    ) -> &mut Self {
        if let Some(position) = self.position(Role::Parameter, name) {
            self.each_param.retain(|&(other, _)| other != position);
            let values = values.into_iter().map(Into::into);
            self.each_param.push((position, values.collect()));
        }
        self
    }

    /// Asks for an output.
    pub fn output(&mut self, name: &str) -> &mut Self {
        self.send(name, Destination::New)
    }

    /// Asks for a tensor, to be written to memory of its [type and shape](Call::output_type).
    pub fn output_into(&mut self, name: &str, buffer: impl Into<ViewMut<'a>>) -> &mut Self {
        self.send(name, Destination::Tensor(buffer.into()))
    }

    /// [`Call::output_into`], for a tensor on a GPU. It may have any strides, but lies apart from the call's other
    /// tensors.
    pub fn output_on_device(&mut self, name: &str, tensor: &'a DeviceTensor) -> &mut Self {
        self.output_into(name, ViewMut::of_device(tensor.view()))
    }

    /// Puts the work on your own queue, after all that it has been given. A call with no [`DeviceTensor`] has no
    /// use for it.
    ///
    /// [`Call::run`] then returns before the work has ended, unless a result goes to the host, the length of a list
    /// must be known, or there is a profile. Later work on that queue may use the results at once. For another queue,
    /// see [`DeviceTensor::share_with`].
    pub fn queue(&mut self, queue: DeviceQueue) -> &mut Self {
        self.queue = Some(queue);
        self
    }

    /// For pixgraph's own Python package. If an input is on a GPU, the lists that are found there stay there.
    #[doc(hidden)]
    pub fn keep_lists_on_device(&mut self) -> &mut Self {
        self.keeps_lists = true;
        self
    }

    pub(crate) fn of_loader(&mut self, keys: Vec<DrawKey>, keeps_tensors: bool) -> &mut Self {
        (self.keys, self.keeps_tensors) = (Some(keys), keeps_tensors);
        self
    }

    /// Asks for a list, to replace the items of this one and reuse its memory.
    pub fn list_into(&mut self, name: &str, list: &'a mut List) -> &mut Self {
        self.send(name, Destination::List(list))
    }

    /// Makes this run the next frame of a sequence.
    pub fn state(&mut self, state: &'a mut State) -> &mut Self {
        self.state = Some(state);
        self
    }

    /// Adds the times of this run to a profile.
    pub fn profile(&mut self, profile: &'a mut Profile) -> &mut Self {
        self.profile = Some(profile);
        self
    }

    /// For pixgraph's own Python package. The run, benchmark or stream ends with an error soon after `interrupt`
    /// says so. Every thread that works or waits for it calls that often.
    #[doc(hidden)]
    pub fn interrupt_when(&mut self, interrupt: Interrupt) -> &mut Self {
        self.interrupt = Some(interrupt);
        self
    }

    /// Runs it, and waits for the results, unless it has a [queue](Call::queue).
    pub fn run(&mut self) -> Result<Outputs, Error> {
        match self.is_batch() {
            true => self.run_batch(),
            false => self.run_single(),
        }
    }

    /// Starts a [`Stream`] with these parameters and outputs.
    ///
    /// The inputs that were given are copied, and serve every frame. The others come with each frame. A
    /// stream has its own state and output memory, and uses nothing else that was lent.
    pub fn stream(&self) -> Result<Stream, Error> {
        self.check_names()?;
        if self.has_items() {
            let cause = "a stream takes its frames one by one, so its fixed inputs and its parameters \
                have one value for all, and not one for each item";
            return Err(Error::batch(cause));
        }
        self.check_samples()?;
        let inputs = self
            .inputs
            .iter()
            .map(|input| input.map(FrameView::to_frame).transpose());
        let fixed = Fixed {
            inputs: inputs.collect::<Result<_, _>>()?,
            params: self.params.clone(),
            wanted: self.wanted(),
            interrupt: self.interrupt.clone(),
        };
        Engine::start(self.pipeline, fixed).map(Stream::new)
    }

    /// The element type and shape that a tensor output will have, whether or not it was asked for yet.
    ///
    /// For a batch, this supposes that every item gives the type and size that the first does.
    pub fn output_type(&self, name: &str) -> Result<(Element, Shape), Error> {
        let (mut signature, items) = self.first_signature()?;
        let position = position_of("output", name, self.pipeline.graph().outputs())?;
        signature.wanted[position] = true;
        let prepared = self.pipeline.planner().prepare(&signature, None, None);
        let prepared = prepared.map_err(|error| of_first(error, items))?;
        let found = prepared
            .outputs
            .iter()
            .find(|slot| slot.position == position);
        match found.expect("a plan has each output that is wanted").slot {
            OutputSlot::Tensor { element, shape, .. } => {
                Ok((element, items.map_or(shape, |it| shape.with_batch(it))))
            }
            OutputSlot::Stack { .. } => Err(Error::unsized_output(name)),
            OutputSlot::List { .. } => Err(Error::output_kind(name, true)),
        }
    }

    /// Checks and plans it, and says how it would run. For a batch, that is how its first item would.
    pub fn explain(&self) -> Result<Explanation, Error> {
        let (signature, items) = self.first_signature()?;
        let explained = Explanation::new(self.pipeline, &signature, items.unwrap_or(1));
        explained.map_err(|error| of_first(error, items))
    }

    /// What each item would draw in [`Call::run`]: a parameter's value under its name, and what a node draws under
    /// `node.what`, such as `crop.box`. Nothing is computed, and the next run still draws these.
    pub fn draws(&self) -> Result<Vec<BTreeMap<String, ParamValue>>, Error> {
        let of = |signature| {
            Ok(self
                .pipeline
                .planner()
                .lower(&signature, true)?
                .draws
                .into_iter()
                .collect())
        };
        if !self.is_batch() {
            let drawn = of(self.signature(&Site::default())?)?;
            return Ok(vec![
                drawn;
                self.pictures().find(|&count| count != 1).unwrap_or(1)
            ]);
        }
        let items = self.items(Site::default(), false)?;
        (0..items.count)
            .map(|item| of(items.signature(item)).map_err(|error: Error| error.of_item(item)))
            .collect()
    }

    /// Runs it again and again for about this long, on data that is already on the device.
    ///
    /// Each run is waited for, and reads back only its lists. A graph with state is timed on its first frame.
    /// A batch of [unlike items](Call::input_each) is bound anew in each run, and that counts.
    pub fn benchmark(&self, duration: Duration) -> Result<Benchmark, Error> {
        let site = self.site()?.for_timing()?;
        if self.is_batch() {
            return batch::benchmark(&self.items(site, false)?, duration, self.interrupt.as_ref());
        }
        self.benchmark_single(&site, duration)
    }

    fn send(&mut self, name: &str, destination: Destination<'a>) -> &mut Self {
        if let Some(position) = self.position(Role::Output, name) {
            self.outputs[position] = destination;
        }
        self
    }

    fn position(&mut self, role: Role, name: &str) -> Option<usize> {
        let graph = self.pipeline.graph();
        let position = match role {
            Role::Input => graph.inputs().position(|(known, _)| known == name),
            Role::Parameter => graph.param_values().position(|(known, _)| known == name),
            Role::Output => graph.outputs().position(|known| known == name),
        };
        if position.is_none() && self.unknown.is_none() {
            self.unknown = Some((role, name.to_owned()));
        }
        position
    }
}

/// Blames an error on the first item, if the call is a batch that has any.
fn of_first(error: Error, items: Option<usize>) -> Error {
    match items {
        Some(1..) => error.of_item(0),
        _ => error,
    }
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Call").field("inputs", &self.inputs))
            .field("params", &self.params)
            .finish_non_exhaustive()
    }
}
