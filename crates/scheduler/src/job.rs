//! The data that one run reads and writes.

use std::any::Any;

use pixgraph_ir::{Budget, DeviceBytes, Element, List, Shape, Tensor, View, ViewMut};

use crate::{DeviceError, Plan, Timing};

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

impl Plan {
    /// What [`Job::stacks`] starts as.
    pub fn no_stacks(&self) -> Vec<Option<Stack>> {
        (self.program.sized_outputs()..self.program.outputs.len())
            .map(|_| None)
            .collect()
    }

    /// Panics unless the job's data has the program's types and sizes. The facade has told the user
    /// of any mismatch by now; back ends call this because their memory safety rests on it.
    pub fn assert_matches(&self, job: &Job<'_, '_, '_>) {
        let program = &self.program;
        assert_eq!(job.inputs.len(), program.inputs.len());
        assert_eq!(job.outputs.len(), program.sized_outputs());
        assert_eq!(job.outputs.len() + job.stacks.len(), program.outputs.len());
        assert_eq!(job.lists.len(), program.list_outputs.len());
        for (view, input) in job.inputs.iter().zip(&program.inputs) {
            let (shape, extent) = (view.shape(), input.extent);
            assert_eq!(
                (shape.width(), shape.height()),
                (extent.width, extent.height)
            );
            assert_eq!(
                (shape.batch(), shape.channels()),
                (program.batch, input.channels)
            );
            assert_eq!(view.element(), input.element);
        }
        for (output, view) in job.outputs.iter().enumerate() {
            let shape = view.shape().with_batch(view.shape().batch());
            assert_eq!((view.element(), shape), self.output_type(output));
        }
    }
}
