//! One run: its inputs, its parameters, and where its results go.

use std::{
    fmt, mem,
    sync::Arc,
    time::{Duration, Instant},
};

use pixgraph_graph::OutputSlot;
use pixgraph_ir::Interrupt;
use pixgraph_scheduler::{Carried, Job};
use tinyvec::TinyVec;

use crate::{
    Benchmark, Element, Error, Explanation, FrameView, List, Output, Outputs, ParamValue, Pipeline,
    Profile, Shape, State, Stream, ViewMut,
    prepared::{Few, Prepared, Signature, Slot},
    stream::{Engine, Fixed},
};

/// Where one output goes.
#[derive(Default)]
enum Destination<'a> {
    #[default]
    Unnamed,
    New,
    Tensor(ViewMut<'a>),
    List(&'a mut List),
}

/// One run of a [`Pipeline`], as it is put together. A wrong name is reported by the last step.
///
/// Every output is computed, unless some are named. Then only those are.
pub struct Call<'a> {
    pipeline: &'a Pipeline,
    // A `SmallVec` has a destructor, which would keep callers from lending temporaries.
    inputs: TinyVec<[Option<FrameView<'a>>; 4]>,
    params: Few<ParamValue>,
    outputs: TinyVec<[Destination<'a>; 8]>,
    state: Option<&'a mut State>,
    profile: Option<&'a mut Profile>,
    interrupt: Option<Interrupt>,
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
            outputs: graph.outputs().map(|_| Destination::Unnamed).collect(),
            state: None,
            profile: None,
            interrupt: None,
            unknown: None,
        }
    }

    /// Gives an input its data: a [`View`](crate::View), a [`Tensor`](crate::Tensor), a [`Frame`](crate::Frame) or a
    /// [`FrameView`]. One picture beside a batch serves the whole batch. A batch of no pictures gives results
    /// with none, and leaves any state alone.
    pub fn input(&mut self, name: &str, data: impl Into<FrameView<'a>>) -> &mut Self {
        if let Some(position) = self.position(Role::Input, name) {
            let input = self.pipeline.admissions()[position].input;
            self.inputs[position] = Some(data.into().read_as(input));
        }
        self
    }

    /// Replaces the default of a parameter.
    pub fn param(&mut self, name: &str, value: impl Into<ParamValue>) -> &mut Self {
        if let Some(position) = self.position(Role::Parameter, name) {
            self.params[position] = value.into();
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

    /// Runs it, and waits for the results.
    pub fn run(&mut self) -> Result<Outputs, Error> {
        let signature = self.signature()?;
        let first = self.pipeline.prepare(&signature, None)?;
        // What can be refused is refused before the state is touched.
        let mut outputs = self.new_outputs(&first)?;
        let mut state = self.state.take();
        let ran = match state.as_deref_mut().filter(|_| first.has_state()) {
            Some(state) => self.run_next(first, state, &mut outputs),
            None => self.execute(&first, &mut Carried::default(), &mut outputs),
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
    pub fn output_type(&self, name: &str) -> Result<(Element, Shape), Error> {
        let (mut signature, outputs) = (self.signature()?, self.pipeline.graph().outputs());
        let position = outputs.clone().position(|known| known == name);
        let position = position.ok_or_else(|| Error::unknown("output", name, outputs))?;
        signature.wanted[position] = true;
        let prepared = self.pipeline.prepare(&signature, None)?;
        let found = prepared
            .outputs
            .iter()
            .find(|slot| slot.position == position);
        match found.expect("a plan has each output that is wanted").slot {
            OutputSlot::Tensor { element, shape, .. } => Ok((element, shape)),
            OutputSlot::List { .. } => Err(Error::output_kind(name, true)),
        }
    }

    /// Checks and plans it, and says how it would run.
    pub fn explain(&self) -> Result<Explanation, Error> {
        self.pipeline.explain(&self.signature()?)
    }

    /// Runs it again and again for about this long, on data that is already on the device.
    ///
    /// Each run is waited for, and reads back only its lists. A graph with state is timed on its first frame.
    pub fn benchmark(&self, duration: Duration) -> Result<Benchmark, Error> {
        let start = Instant::now();
        let prepared = self.pipeline.prepare(&self.signature()?, None)?;
        let (device, compile) = (prepared.opened.device, start.elapsed());

        let inputs = prepared.input_views(self.inputs.iter().flatten());
        let budget = prepared.budget(self.interrupt.as_ref());
        let rerun = prepared
            .executable
            .resident_within(&inputs, Carried::default(), budget)?;
        Ok(Benchmark::measure(rerun, duration, device, compile)?)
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

    fn check_names(&self) -> Result<(), Error> {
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

    fn wanted(&self) -> Few<bool> {
        let named = |output: &Destination<'_>| !matches!(output, Destination::Unnamed);
        let all = !self.outputs.iter().any(named);
        self.outputs.iter().map(|out| all || named(out)).collect()
    }

    fn signature(&self) -> Result<Signature, Error> {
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
            wanted: self.wanted(),
        })
    }

    /// Checks the memory that is lent, and allocates the rest.
    fn new_outputs(&self, prepared: &Prepared) -> Result<Outputs, Error> {
        let mut outputs = Outputs::default();
        for slot in &prepared.outputs {
            let output = match (&self.outputs[slot.position], slot.slot) {
                (Destination::Tensor(view), OutputSlot::Tensor { element, shape, .. }) => {
                    check_buffer(slot, view, element, shape)?;
                    continue;
                }
                (Destination::List(_), OutputSlot::List { .. }) => continue,
                (Destination::Tensor(_), _) => return Err(Error::output_kind(&slot.name, true)),
                (Destination::List(_), _) => return Err(Error::output_kind(&slot.name, false)),
                (_, OutputSlot::List { .. }) => Output::List(List::default()),
                (_, OutputSlot::Tensor { element, shape, .. }) => {
                    Output::Tensor(pixgraph_cpu::image_zeros(element, shape)?)
                }
            };
            outputs.named.push((slot.name.clone(), output));
        }
        Ok(outputs)
    }

    fn run_next(
        &mut self,
        first: Arc<Prepared>,
        state: &mut State,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let origin = state.continued(&first);
        let prepared = match &origin {
            Some(origin) => self.pipeline.prepare(&first.signature, Some(origin)),
            None => Ok(first),
        };
        let ran =
            prepared.and_then(|prepared| self.execute(&prepared, &mut state.carried, outputs));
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
        carried: &mut Carried,
        outputs: &mut Outputs,
    ) -> Result<(), Error> {
        let (mut tensors, mut homes) = (Few::<ViewMut<'_>>::new(), Few::<&mut List>::new());
        let mut new = outputs.named.iter_mut().map(|(_, output)| output);
        let destinations = self.outputs.iter_mut().zip(&prepared.signature.wanted);
        for (destination, _) in destinations.filter(|&(_, &wanted)| wanted) {
            match destination {
                Destination::Tensor(view) => tensors.push(view.reborrow()),
                Destination::List(list) => homes.push(list),
                Destination::Unnamed | Destination::New => match new.next() {
                    Some(Output::Tensor(tensor)) => tensors.push(tensor.view_mut()),
                    Some(Output::List(list)) => homes.push(list),
                    None => unreachable!("each output that is not lent was allocated"),
                },
            }
        }
        // A job takes its lists side by side.
        let mut lists: Few<List> = homes.iter_mut().map(|list| mem::take(*list)).collect();
        let inputs = prepared.input_views(self.inputs.iter().flatten());
        let job = Job::new(&inputs, &mut tensors, &mut lists, carried);
        let ran = prepared.run(job, self.profile.as_deref_mut(), self.interrupt.as_ref());
        for (home, list) in homes.into_iter().zip(lists) {
            *home = list;
        }
        ran
    }
}

/// A batch of one may have its axis or lack it.
fn check_buffer(
    slot: &Slot,
    view: &ViewMut<'_>,
    element: Element,
    shape: Shape,
) -> Result<(), Error> {
    let with_axis = |shape: Shape| shape.with_batch(shape.batch());
    if view.element() == element && with_axis(view.shape()) == with_axis(shape) {
        return Ok(());
    }
    Err(Error::OutputBuffer {
        name: slot.name.to_string(),
        found: format!("{} {}", view.element(), view.shape()),
        wanted: format!("{element} {shape}"),
    })
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("Call").field("inputs", &self.inputs))
            .field("params", &self.params)
            .finish_non_exhaustive()
    }
}
