//! What every back end offers.

use std::{
    any::Any,
    sync::Arc,
    time::{Duration, Instant},
};

use pixgraph_ir::{
    AlignedBytes, Budget, DeviceBytes, Element, List, Memory, Shape, Tensor, View, ViewMut,
};

use crate::{CostModel, DeviceError, Guards, Plan};

/// A device, and the code that runs plans on it.
pub trait Backend: Any + Send + Sync {
    /// The device's name, for messages.
    fn name(&self) -> &str;

    /// Which stages are worth fusing here.
    fn cost_model(&self) -> &dyn CostModel;

    /// Builds the kernels for this plan, and for every other of its structure that passes `guards`. They
    /// should come from a cache that outlives the result, since many templates share a kernel.
    fn compile(&self, plan: &Plan, guards: &Guards) -> Result<Arc<dyn Compiled>, DeviceError>;

    /// Compiles one plan, and binds it.
    fn prepare(&self, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError> {
        self.compile(&plan, &Guards::default())?.bind(plan)
    }

    /// Runs the items of a batch, which may differ in their plans, and waits for all. None has state.
    /// After an error, any outputs may be unwritten.
    fn run_items(&self, items: &mut [Item<'_, '_, '_>]) -> Result<(), ItemError> {
        items
            .iter_mut()
            .enumerate()
            .try_for_each(|(position, item)| {
                item.run().map_err(|error| ItemError {
                    position: Some(position),
                    error,
                })
            })
    }

    /// Calls `work` once for each number below `count`, on the back end's host threads if it has any.
    fn for_each(&self, count: usize, _budget: &Budget, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    /// Puts the inputs of a batch on the device, for timing. The result stands in for [`Backend::run_items`],
    /// on items whose inputs are among these very views. It may leave their tensors on the device.
    fn resident_items(&self, _inputs: &[View<'_>]) -> Result<RerunItems, DeviceError> {
        Ok(Box::new(|items| items.iter_mut().try_for_each(Item::run)))
    }

    /// The code that would run, for people to read.
    fn source(&self, plan: &Plan) -> String {
        plan.to_string()
    }

    /// How many kernels have been compiled so far. Those found in a cache do not count.
    fn kernels_built(&self) -> usize {
        0
    }

    /// Host memory, aligned to 64 bytes, that this device transfers fastest.
    fn host_memory(&self, bytes: usize) -> Result<Box<dyn Memory>, DeviceError> {
        match AlignedBytes::zeroed(bytes) {
            Ok(memory) => Ok(Box::new(memory)),
            Err(cause) => Err(DeviceError::out_of_memory(self.name(), cause)),
        }
    }
}

/// The kernels of a [`Template`](crate::Template).
pub trait Compiled: Send + Sync {
    /// Makes one of the template's plans ready to run. It is called for every new size or value, so it
    /// should take microseconds, and leave large buffers to a pool.
    fn bind(self: Arc<Self>, plan: Arc<Plan>) -> Result<Box<dyn Executable>, DeviceError>;
}

/// One item of a batch whose items differ in their sizes or parameters. Its fields are those of a [`Job`].
pub struct Item<'a, 'i, 'o> {
    /// Its plan, as this back end has bound it.
    pub executable: &'a dyn Executable,
    /// See [`Job::inputs`].
    pub inputs: &'a [View<'i>],
    /// See [`Job::outputs`].
    pub outputs: &'a mut [ViewMut<'o>],
    /// See [`Job::stacks`].
    pub stacks: &'a mut [Option<Stack>],
    /// See [`Job::first_picture`].
    pub first_picture: usize,
    /// See [`Job::lists`].
    pub lists: &'a mut [List],
    /// See [`Job::most_threads`].
    pub most_threads: usize,
    /// The timings of work that items share go to the first of them.
    pub profile: Option<&'a mut Vec<Timing>>,
    /// See [`Job::budget`].
    pub budget: Budget,
    /// See [`Job::residence`]. All items of a batch have the same.
    pub residence: Residence,
}

impl Item<'_, '_, '_> {
    /// Runs it alone.
    pub fn run(&mut self) -> Result<(), DeviceError> {
        self.executable.run(Job {
            inputs: self.inputs,
            outputs: self.outputs,
            stacks: self.stacks,
            first_picture: self.first_picture,
            lists: self.lists,
            turn: &mut Carried::default(),
            most_threads: self.most_threads,
            profile: self.profile.as_deref_mut(),
            budget: self.budget.renewed(),
            residence: self.residence,
        })
    }
}

/// Why a batch failed.
#[derive(Debug)]
pub struct ItemError {
    /// The item at fault, if one is.
    pub position: Option<usize>,
    /// What went wrong.
    pub error: DeviceError,
}

/// One more run on data that is already on the device, waited for.
pub type Rerun<'a> = Box<dyn FnMut() -> Result<(), DeviceError> + 'a>;

/// One more batch on data that is already on the device, waited for. Its items may be newly bound.
pub type RerunItems = Box<dyn Fn(&mut [Item<'_, '_, '_>]) -> Result<(), DeviceError> + Send + Sync>;

/// A plan that is ready to run. Any number of threads may run it at once.
pub trait Executable: Any + Send + Sync {
    /// The plan.
    fn plan(&self) -> &Plan;

    /// Runs it, and waits for the results.
    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError>;

    /// Puts the inputs on the device, for timing. Each rerun leaves its tensors there, and reads back
    /// only lists.
    fn resident<'a>(
        &'a self,
        inputs: &'a [View<'a>],
        carried: Carried,
    ) -> Result<Rerun<'a>, DeviceError> {
        self.resident_within(inputs, carried, Budget::default())
    }

    /// [`Executable::resident`], where each rerun has a budget like this one.
    fn resident_within<'a>(
        &'a self,
        inputs: &'a [View<'a>],
        mut carried: Carried,
        budget: Budget,
    ) -> Result<Rerun<'a>, DeviceError> {
        let mut tensors = (self.plan().new_outputs())
            .map_err(|cause| DeviceError::out_of_memory("cpu", cause))?;
        let mut lists = vec![List::default(); self.plan().program().list_outputs.len()];
        Ok(Box::new(move || {
            let mut outputs: Vec<_> = tensors.iter_mut().map(Tensor::view_mut).collect();
            self.run(Job {
                stacks: &mut self.plan().no_stacks(),
                budget: budget.renewed(),
                ..Job::new(inputs, &mut outputs, &mut lists, &mut carried)
            })
        }))
    }
}

/// The data of one run. It matches the plan's program, as [`Plan::assert_matches`] spells out.
pub struct Job<'a, 'i, 'o> {
    /// A view for each input, each with the program's batch. It may have any strides.
    pub inputs: &'a [View<'i>],
    /// A view for each output whose size is known. Rows may be padded, and the padding must be left alone.
    pub outputs: &'a mut [ViewMut<'o>],
    /// A place for each later output, which has a picture for each item of a list. The run allocates those.
    pub stacks: &'a mut [Option<Stack>],
    /// The position of its first picture in the caller's batch.
    pub first_picture: usize,
    /// A list for each list output, to be overwritten.
    pub lists: &'a mut [List],
    /// The way to the state of earlier runs. It is taken exactly once if the program has state.
    pub turn: &'a mut dyn Turn,
    /// With 1 it stays on the calling thread. With more, a back end whose threads were set when it was
    /// opened uses them all.
    pub most_threads: usize,
    /// Where to add timings that together cover the whole run, if they are wanted.
    pub profile: Option<&'a mut Vec<Timing>>,
    /// What lists and the working memory of collectives may take, and whether the run is interrupted.
    pub budget: Budget,
    /// For a GPU only, as are views whose memory is on one.
    pub residence: Residence,
}

/// How a run fits into its caller's own work on a GPU.
#[derive(Clone, Copy, Debug, Default)]
pub struct Residence {
    /// The driver's handle of a queue of the caller's. The work then goes there, and the run waits only for what
    /// the host must read.
    pub queue: Option<usize>,
    /// Whether lists that are found on the device stay there.
    pub keeps_lists: bool,
    /// Whether the tensors that a run allocates stay there.
    pub keeps_tensors: bool,
}

/// A packed tensor with a picture for each item of a list.
pub enum Stack {
    /// On the host.
    Host(Tensor),
    /// From the start of these bytes on.
    Device(DeviceBytes, Element, Shape),
}

impl<'a, 'i, 'o> Job<'a, 'i, 'o> {
    /// A job on all of the device's threads, with no profile and no limit.
    pub fn new(
        inputs: &'a [View<'i>],
        outputs: &'a mut [ViewMut<'o>],
        lists: &'a mut [List],
        turn: &'a mut dyn Turn,
    ) -> Self {
        Self {
            inputs,
            outputs,
            stacks: &mut [],
            first_picture: 0,
            lists,
            turn,
            most_threads: usize::MAX,
            profile: None,
            budget: Budget::default(),
            residence: Residence::default(),
        }
    }
}

/// What one run leaves for the next, in the back end's own form and on its device.
#[derive(Default)]
pub struct Carried(pub Option<Box<dyn Any + Send>>);

/// Lends the state to runs in their order. A back end uploads before its turn and downloads after it,
/// so that the transfers of neighbouring frames overlap.
pub trait Turn {
    /// Waits until earlier runs have had their turn, then calls `compute`.
    fn take(
        &mut self,
        compute: &mut dyn FnMut(&mut Carried) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError>;
}

impl Turn for Carried {
    fn take(
        &mut self,
        compute: &mut dyn FnMut(&mut Carried) -> Result<(), DeviceError>,
    ) -> Result<(), DeviceError> {
        compute(self)
    }
}

/// What a part of a run was spent on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// Moving inputs to the device.
    Upload,
    /// The step at this position in [`Plan::steps`].
    Step(usize),
    /// Moving results to the host.
    Download,
    /// Launching, and waiting for the device.
    Wait,
}

/// One row of a profile.
#[derive(Clone, Copy, Debug)]
pub struct Timing {
    /// What was done.
    pub activity: Activity,
    /// When it began, on the host's clock.
    pub start: Instant,
    /// How long it took, on the device's clock where it has one.
    pub duration: Duration,
    /// The bytes that it read and wrote.
    pub bytes: usize,
}
