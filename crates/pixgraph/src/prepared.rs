//! A graph that is planned for one set of inputs, parameters and outputs, and ready to run.

use std::{sync::Arc, time::Duration};

use pixgraph_cpu::FloatMode;
use pixgraph_graph::OutputSlot;
use pixgraph_ir::{Budget, Interrupt};
use pixgraph_scheduler::{Executable, Job, Plan};

use crate::{
    DeviceError, Element, Error, FrameView, List, Profile, Shape, View,
    backends::Opened,
    profile,
    signature::{Few, Signature},
    state_layout::StateLayout,
};

/// One computed output.
pub(crate) struct Slot {
    pub name: Arc<str>,
    /// Its position among the graph's outputs.
    pub position: usize,
    pub slot: OutputSlot,
}

impl Slot {
    /// Its type and shape, if it is a tensor whose size is known before the run.
    pub fn tensor_type(&self) -> Option<(Element, Shape)> {
        match self.slot {
            OutputSlot::Tensor { element, shape, .. } => Some((element, shape)),
            OutputSlot::Stack { .. } | OutputSlot::List { .. } => None,
        }
    }
}

pub(crate) struct Prepared {
    pub signature: Signature,
    /// Whether it starts a state, and does not read one.
    pub first_run: bool,
    pub opened: Opened,
    pub executable: Box<dyn Executable>,
    /// In the graph's order, which is also that of the job's tensors, and of its lists.
    pub outputs: Vec<Slot>,
    pub state_layout: StateLayout,
    /// The threads that the options allow. A GPU is shared by pipelines that differ in this.
    pub most_threads: usize,
    /// The most memory that a run may take, and how much of that the plan takes.
    pub limit_bytes: u64,
    pub planned_bytes: u64,
    /// Whether the batch has no pictures. Such a run leaves any state alone.
    pub is_empty: bool,
    /// How long it took to make a template for it. It is 0 if there was one.
    pub plan_time: Duration,
}

impl Prepared {
    pub fn plan(&self) -> &Plan {
        self.executable.plan()
    }

    pub fn has_state(&self) -> bool {
        !self.is_empty && self.plan().program().has_state()
    }

    /// The budget of one run.
    pub fn budget(&self, interrupt: Option<&Interrupt>) -> Budget {
        Budget::new(self.limit_bytes, self.planned_bytes, interrupt.cloned())
    }

    /// The inputs of a job: each plane of each frame, with the whole batch.
    pub fn input_views<'v>(
        &self,
        frames: impl IntoIterator<Item = FrameView<'v>>,
    ) -> Few<View<'v>> {
        let batch = self.plan().program().batch;
        let whole = |view: View<'v>| match view.shape().batch() == batch || self.is_empty {
            true => view,
            false => view.repeated(batch),
        };
        let planes = frames.into_iter().flat_map(|frame| frame.planes());
        planes.map(whole).collect()
    }

    /// Tells the lists of a run what their pictures are.
    pub fn note_axes(&self, lists: &mut [List]) {
        let program = self.plan().program();
        for (list, &id) in lists.iter_mut().zip(&program.list_outputs) {
            list.set_batch_axis(program.lists[id].batch_axis);
        }
    }

    /// Runs a job, and gives its timings to the profile and to any trace.
    pub fn run(
        &self,
        job: Job<'_, '_, '_>,
        profile: Option<&mut Profile>,
        interrupt: Option<&Interrupt>,
    ) -> Result<(), Error> {
        let _span = tracing::info_span!("run").entered();
        let _floats = FloatMode::standard();
        let (traced, mut timings) = (profile::is_traced(), Vec::new());
        let lists = job.lists;
        let job = Job {
            lists: &mut *lists,
            profile: (traced || profile.is_some()).then_some(&mut timings),
            turn: &mut *job.turn,
            most_threads: job.most_threads.min(self.most_threads),
            budget: self.budget(interrupt),
            ..job
        };
        self.executable.run(job).inspect_err(|error| {
            if let DeviceError::Failed { .. } = error {
                self.opened.stop_sharing();
            }
        })?;
        self.note_axes(lists);
        profile::report(self.plan(), &timings, profile);
        Ok(())
    }
}
