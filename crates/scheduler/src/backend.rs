//! What every back end offers.

use std::{any::Any, sync::Arc};

use pixgraph_ir::{AlignedBytes, Budget, List, Memory, Tensor, View, ViewMut};

use crate::{Carried, CostModel, DeviceError, Guards, Job, Plan, Residence, Stack, Timing};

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
