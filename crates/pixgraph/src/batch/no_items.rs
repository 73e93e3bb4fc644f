//! The results of a batch that has no items.

use pixgraph_graph::OutputSlot;

use super::Items;
use crate::{Error, List, Output, Outputs, Tensor, destination::Destination};

/// Tensors with no pictures, if the inputs and the default parameters give them a size.
pub(super) fn outputs(
    items: &Items<'_>,
    destinations: &mut [Destination<'_>],
) -> Result<Outputs, Error> {
    let signature = items.empty_signature();
    let sized = signature.and_then(|it| items.pipeline.planner().prepare(&it, None, None).ok());
    let outputs = items.pipeline.graph().outputs().zip(destinations);
    let wanted = outputs.zip(&items.wanted).filter(|&(_, &wanted)| wanted);
    let mut outputs = Outputs::default();
    for (output, ((name, destination), _)) in wanted.enumerate() {
        let empty = match sized.as_ref().map(|it| (it, it.outputs[output].slot)) {
            None => Output::Tensors(Vec::new()),
            Some((
                _,
                OutputSlot::Tensor { element, shape, .. }
                | OutputSlot::Stack { element, shape, .. },
            )) => match items.site.residence.keeps_tensors {
                true => Output::DeviceTensor(items.site.new_tensor(element, shape)?),
                false => Output::Tensor(Tensor::zeros(element, shape)?),
            },
            Some((sized, OutputSlot::List { index })) => {
                let (program, mut list) = (sized.plan().program(), List::default());
                list.reset(program.lists[program.list_outputs[index]].columns);
                Output::List(list)
            }
        };
        if let Some(sized) = &sized {
            destination.check(&sized.outputs[output], None)?;
        }
        match (destination, empty) {
            (Destination::Tensor(_), _) => {}
            (Destination::List(list), Output::List(empty)) => list.reset_like(&empty),
            (Destination::List(list), _) => list.reset(&[]),
            (_, empty) => outputs.named.push((name.into(), empty)),
        }
    }
    Ok(outputs)
}
