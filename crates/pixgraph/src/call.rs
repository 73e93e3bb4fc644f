//! One run: its inputs, its parameters, and where its results go.

use std::{
    collections::BTreeMap,
    fmt, mem,
    sync::Arc,
    time::{Duration, Instant},
};

use pixgraph_graph::{DrawKey, OutputSlot};
use pixgraph_ir::Interrupt;
use pixgraph_scheduler::{Carried, Job};
use tinyvec::TinyVec;

use crate::{
    Benchmark, DeviceQueue, DeviceTensor, Element, Error, Explanation, FrameView, List, Output,
    Outputs, ParamValue, Pipeline, Profile, Shape, State, Stream, ViewMut,
    batch::{self, Given, Items},
    destination::Destination,
    draws,
    jpegs::Pictures,
    prepared::{Few, Prepared, Signature},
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
    /// For a loader's batch, what each item draws by, and whether tensors stay on the pipeline's GPU.
    of_loader: Option<(Vec<DrawKey>, bool)>,
    /// The first name that the graph lacks.
    unknown: Option<(Role, String)>,
}

#[derive(Clone, Copy)]
enum Role {
    Input,
    Parameter,
    Output,
}

impl<'a> Call<'a> {
    pub(crate) fn new(pipeline: &'a Pipeline) -> Self {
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
            of_loader: None,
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
    /// An output is then one [`Output::Tensor`] with a batch axis if its items have one size and type, and
    /// else [`Output::Tensors`]. A bad item is an [`Error::Item`]. The graph must have no state.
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
        self.of_loader = Some((keys, keeps_tensors));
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
        if self.is_batch() {
            return self.run_batch();
        }
        let site = self.site()?;
        let mut signature = self.signature(&site)?;
        signature.key = signature
            .key
            .map(|_| self.pipeline.take_key(self.pictures().min().unwrap_or(1)));
        let first = (self.pipeline).prepare(&signature, None, self.profile.as_deref_mut())?;
        // What can be refused is refused before the state is touched.
        let mut outputs = self.new_outputs(&first, &site)?;
        let inputs = self.inputs.iter().flatten().copied();
        let pictures = Pictures::of_run(
            self.pipeline,
            &first,
            inputs,
            self.interrupt.as_ref(),
            self.profile.as_deref_mut(),
        )?;
        let mut state = self.state.take();
        let ran = match state.as_deref_mut().filter(|_| first.has_state()) {
            Some(state) => self.run_next(first, &site, &pictures, state, &mut outputs),
            None => self.execute(
                &first,
                &site,
                &pictures,
                &mut Carried::default(),
                &mut outputs,
            ),
        };
        self.state = state;
        ran.map(|()| outputs)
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
        let ((mut signature, items), outputs) =
            (self.first_signature()?, self.pipeline.graph().outputs());
        let position = outputs.clone().position(|known| known == name);
        let position = position.ok_or_else(|| Error::unknown("output", name, outputs))?;
        signature.wanted[position] = true;
        let prepared = self.pipeline.prepare(&signature, None, None);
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
        let explained = self.pipeline.explain(&signature, items.unwrap_or(1));
        explained.map_err(|error| of_first(error, items))
    }

    /// What each item would draw in [`Call::run`]: a parameter's value under its name, and what a node draws under
    /// `node.what`, such as `crop.box`. Nothing is computed, and the next run still draws these.
    pub fn draws(&self) -> Result<Vec<BTreeMap<String, ParamValue>>, Error> {
        let of = |signature| {
            Ok(self
                .pipeline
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
        let start = Instant::now();
        let prepared = self.pipeline.prepare(&self.signature(&site)?, None, None)?;
        let (device, compile) = (prepared.opened.device, start.elapsed());

        let frames = self.inputs.iter().flatten();
        let pictures = Pictures::of_run(
            self.pipeline,
            &prepared,
            frames.clone().copied(),
            self.interrupt.as_ref(),
            None,
        )?;
        let inputs = prepared.input_views(frames.map(|&frame| pictures.resolve(frame)));
        let budget = prepared.budget(self.interrupt.as_ref());
        let rerun = prepared
            .executable
            .resident_within(&inputs, Carried::default(), budget)?;
        Ok(Benchmark::measure(rerun, duration, device, compile)?)
    }

    fn has_items(&self) -> bool {
        !(self.each_input.is_empty() && self.each_param.is_empty())
    }

    /// The pictures of an array are items too, if each has draws of its own.
    fn is_batch(&self) -> bool {
        self.has_items() || self.is_drawing() && self.pictures().any(|count| count > 1)
    }

    fn pictures(&self) -> impl Iterator<Item = usize> {
        self.inputs
            .iter()
            .flatten()
            .map(|frame| frame.shape().batch())
    }

    fn is_drawing(&self) -> bool {
        let is_for_all =
            |&(at, _): &(usize, _)| self.each_param.iter().all(|(other, _)| *other != at);
        let for_all = self
            .params
            .iter()
            .enumerate()
            .filter(is_for_all)
            .map(|(_, value)| value);
        self.pipeline
            .draws(for_all.chain(self.each_param.iter().flat_map(|(_, values)| values)))
    }

    fn site(&self) -> Result<Site, Error> {
        let graph = self.pipeline.graph();
        let given = self
            .inputs
            .iter()
            .enumerate()
            .flat_map(|(at, frame)| Some((at, frame.as_ref()?)));
        let each = (self.each_input.iter())
            .flat_map(|(at, frames)| frames.iter().map(|frame| (*at, frame)));
        let planes = given
            .chain(each)
            .flat_map(|(at, frame)| frame.planes().map(move |view| (at, view)));
        let name_of = |at: usize| self.pipeline.admissions()[at].name();
        let inputs = Vec::from_iter(
            planes.filter_map(|(at, view)| view.device().map(|_| (name_of(at), view))),
        );
        let outputs =
            (graph.outputs().zip(&self.outputs)).filter_map(
                |(name, destination)| match destination {
                    Destination::Tensor(view) => Some((name, view.on_device()?)),
                    _ => None,
                },
            );
        let outputs = Vec::from_iter(outputs);
        if inputs.is_empty() && outputs.is_empty() {
            return Ok(match self.of_loader {
                Some((_, true)) => Site::keeping_tensors(self.pipeline),
                _ => Site::default(),
            });
        }
        self.check_names()?;
        let mut site = Site::new(self.pipeline, [&inputs, &outputs], self.queue)?;
        site.residence.keeps_lists = self.keeps_lists && site.residence.keeps_tensors;
        Ok(site)
    }

    /// If it `advances`, the pipeline's next run draws for the items after these.
    fn items(&self, site: Site, advances: bool) -> Result<Items<'_>, Error> {
        fn given<'c, T>(
            all: Option<&'c T>,
            each: &'c [(usize, Vec<T>)],
            at: usize,
        ) -> Option<Given<'c, T>> {
            let each = each.iter().find(|&&(position, _)| position == at);
            (each.map(|(_, values)| Given::ForEach(values))).or(all.map(Given::ForAll))
        }
        self.check_names()?;
        let inputs = self.pipeline.graph().inputs().zip(&self.inputs).enumerate();
        let inputs = inputs.map(|(at, ((name, _), frame))| {
            let missing = || Error::MissingInput {
                name: name.to_owned(),
            };
            given(frame.as_ref(), &self.each_input, at).ok_or_else(missing)
        });
        let inputs = inputs.collect::<Result<_, _>>()?;
        self.check_samples()?;
        let params = self.params.iter().enumerate();
        let params = params.filter_map(|(at, value)| given(Some(value), &self.each_param, at));
        let mut items = Items::new(self.pipeline, inputs, params.collect(), self.wanted(), site)?;
        items.keys = match &self.of_loader {
            _ if !self.is_drawing() => Vec::new(),
            Some((keys, _)) => keys.clone(),
            None => draws::consecutive(
                self.pipeline
                    .take_key(if advances { items.count } else { 0 }),
                items.count,
            ),
        };
        Ok(items)
    }

    /// The signature of the call, or of the first item of a batch, with the number of its items.
    fn first_signature(&self) -> Result<(Signature, Option<usize>), Error> {
        let site = self.site()?;
        if !self.is_batch() {
            return Ok((self.signature(&site)?, None));
        }
        let items = self.items(site, false)?;
        let signature = match items.count {
            0 => items.empty_signature(),
            _ => Some(items.signature(0)),
        };
        let no_size = || Error::batch("the batch has no items, so its outputs have no size");
        let gpu = items.site.gpu.clone();
        Ok((
            Signature {
                gpu,
                ..signature.ok_or_else(no_size)?
            },
            Some(items.count),
        ))
    }

    fn run_batch(&mut self) -> Result<Outputs, Error> {
        let site = self.site()?;
        // The items borrow the rest of the call.
        let (wanted, mut profile) = (self.wanted(), self.profile.take());
        let mut destinations = mem::take(&mut self.outputs);
        let ran = self.items(site, true).and_then(|mut items| {
            items.wanted = wanted;
            batch::run(
                &items,
                &mut destinations,
                self.interrupt.as_ref(),
                profile.as_deref_mut(),
            )
            .map(|(outputs, _)| outputs)
        });
        (self.outputs, self.profile) = (destinations, profile);
        ran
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

    pub(crate) fn check_names(&self) -> Result<(), Error> {
        let graph = self.pipeline.graph();
        if let Some((role, name)) = &self.unknown {
            return Err(match role {
                Role::Input => Error::unknown("input", name, graph.inputs().map(|i| i.0)),
                Role::Parameter => {
                    Error::unknown("parameter", name, graph.param_values().map(|p| p.0))
                }
                Role::Output => Error::unknown("output", name, graph.outputs()),
            });
        }
        Ok(())
    }

    fn check_samples(&self) -> Result<(), Error> {
        let mut inputs = self.pipeline.admissions().iter().zip(&self.inputs);
        inputs.try_for_each(|(admission, frame)| frame.map_or(Ok(()), |it| admission.check(&it)))
    }

    pub(crate) fn wanted(&self) -> Few<bool> {
        let named = |output: &Destination<'_>| !matches!(output, Destination::Unnamed);
        let all = !self.outputs.iter().any(named);
        self.outputs.iter().map(|out| all || named(out)).collect()
    }

    fn signature(&self, site: &Site) -> Result<Signature, Error> {
        self.check_names()?;
        let mut inputs = self.pipeline.graph().inputs().zip(&self.inputs);
        if let Some(((name, _), _)) = inputs.find(|(_, frame)| frame.is_none()) {
            let name = name.to_owned();
            return Err(Error::MissingInput { name });
        }
        self.check_samples()?;
        Ok(Signature {
            inputs: self.inputs.iter().flatten().map(FrameView::spec).collect(),
            params: self.params.clone(),
            key: self.is_drawing().then(|| self.pipeline.take_key(0)),
            wanted: self.wanted(),
            gpu: site.gpu.clone(),
        })
    }

    /// Checks the memory that is lent, and allocates the rest.
    fn new_outputs(&self, prepared: &Prepared, site: &Site) -> Result<Outputs, Error> {
        let mut outputs = Outputs::default();
        for slot in &prepared.outputs {
            let destination = &self.outputs[slot.position];
            destination.check(slot, None)?;
            let output = match (destination, slot.slot) {
                (Destination::Tensor(_) | Destination::List(_), _) => continue,
                // The run allocates it.
                (_, OutputSlot::Stack { .. }) => Output::Tensors(Vec::new()),
                (_, OutputSlot::List { .. }) => Output::List(List::default()),
                (_, OutputSlot::Tensor { element, shape, .. }) if site.residence.keeps_tensors => {
                    Output::DeviceTensor(site.new_tensor(element, shape)?)
                }
                (_, OutputSlot::Tensor { element, shape, .. }) => {
                    Output::Tensor(self.pipeline.new_result(element, shape)?)
                }
            };
            outputs.named.push((slot.name.clone(), output));
        }
        Ok(outputs)
    }

    fn run_next(
        &mut self,
        first: Arc<Prepared>,
        site: &Site,
        pictures: &Pictures,
        state: &mut State,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let origin = state.continued(&first);
        let prepared = match &origin {
            Some(origin) => {
                self.pipeline
                    .prepare(&first.signature, Some(origin), self.profile.as_deref_mut())
            }
            None => Ok(first),
        };
        let ran = prepared.and_then(|prepared| {
            self.execute(&prepared, site, pictures, &mut state.carried, outputs)
        });
        // A back end replaces the state only once it has computed all of it. So after an interrupt, the
        // sequence can go on from the frame before.
        if ran
            .as_ref()
            .is_err_and(|error| origin.is_none() || !error.is_interruption())
        {
            state.reset();
        }
        ran
    }

    fn execute(
        &mut self,
        prepared: &Prepared,
        site: &Site,
        pictures: &Pictures,
        carried: &mut Carried,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let (mut tensors, mut homes) = (Few::<ViewMut<'_>>::new(), Few::<&mut List>::new());
        let mut stacked = Few::<&mut Output>::new();
        let mut new = outputs.named.iter_mut().map(|(_, output)| output);
        let destinations = self.outputs.iter_mut().zip(&prepared.signature.wanted);
        for (destination, _) in destinations.filter(|&(_, &wanted)| wanted) {
            match destination {
                Destination::Tensor(view) => tensors.push(view.reborrow()),
                Destination::List(list) => homes.push(list),
                Destination::Unnamed | Destination::New => match new.next() {
                    Some(Output::Tensor(tensor)) => tensors.push(tensor.view_mut()),
                    Some(Output::List(list)) => homes.push(list),
                    Some(Output::DeviceTensor(tensor)) => {
                        tensors.push(ViewMut::of_device(tensor.view()))
                    }
                    Some(unmade @ Output::Tensors(_)) => stacked.push(unmade),
                    Some(Output::DeviceTensors(_)) | None => {
                        unreachable!("each output that is not lent was allocated")
                    }
                },
            }
        }
        // A job takes its lists side by side.
        let mut lists: Few<List> = homes.iter_mut().map(|list| mem::take(*list)).collect();
        let inputs = prepared.input_views(
            self.inputs
                .iter()
                .flatten()
                .map(|&frame| pictures.resolve(frame)),
        );
        let mut stacks = prepared.plan().no_stacks();
        let job = Job {
            stacks: &mut stacks,
            residence: site.residence,
            ..Job::new(&inputs, &mut tensors, &mut lists, carried)
        };
        let ran = prepared.run(job, self.profile.as_deref_mut(), self.interrupt.as_ref());
        for (home, list) in homes.into_iter().zip(lists) {
            *home = list;
        }
        ran?;
        (stacked.into_iter().zip(stacks))
            .for_each(|(output, stack)| *output = Output::of_stack(stack));
        Ok(())
    }
}

/// An error that arose with the first of so many items, if the call is a batch.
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
