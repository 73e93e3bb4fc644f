//! A batch of no pictures. It is checked and planned as a batch of one, and reaches no device.

use std::sync::Arc;

use pixgraph_graph::{InputSpec, OutputSlot};
use pixgraph_ir::Budget;
use pixgraph_scheduler::{Carried, Executable, Job, Plan, Rerun, Stack};

use crate::{DeviceError, Tensor, View};

/// Whether these inputs make an empty batch. As beside any batch, some may be single pictures.
pub(super) fn is_empty_batch(inputs: &[InputSpec]) -> bool {
    let batches = || inputs.iter().map(|input| input.shape().batch());
    batches().any(|batch| batch == 0) && batches().all(|batch| batch <= 1)
}

/// The input with one picture.
pub(super) fn stand_in(mut input: InputSpec) -> InputSpec {
    *input.shape_mut() = input.shape().with_batch(1);
    input
}

/// The output with no pictures.
pub(super) fn emptied(mut output: OutputSlot) -> OutputSlot {
    if let OutputSlot::Tensor { shape, .. } = &mut output {
        *shape = shape.with_batch(0);
    }
    output
}

/// Takes the place of a device's executable.
pub(super) struct EmptyBatch(pub Arc<Plan>);

impl Executable for EmptyBatch {
    fn plan(&self) -> &Plan {
        &self.0
    }

    fn run(&self, job: Job<'_, '_, '_>) -> Result<(), DeviceError> {
        let program = self.0.program();
        for (list, &id) in job.lists.iter_mut().zip(&program.list_outputs) {
            list.reset(program.lists[id].columns);
        }
        for (output, stack) in (program.sized_outputs()..).zip(job.stacks) {
            let (element, shape) = self.0.output_type(output);
            let none = Tensor::zeros(element, shape.with_batch(0));
            *stack = Some(Stack::Host(
                none.map_err(|cause| DeviceError::out_of_memory("cpu", cause))?,
            ));
        }
        Ok(())
    }

    fn resident_within<'a>(
        &'a self,
        _: &'a [View<'a>],
        _: Carried,
        _: Budget,
    ) -> Result<Rerun<'a>, DeviceError> {
        Ok(Box::new(|| Ok(())))
    }
}
