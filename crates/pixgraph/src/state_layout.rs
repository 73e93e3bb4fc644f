//! Whether one run can continue the state of another.

use pixgraph_graph::InputSpec;
use pixgraph_ir::{Column, Element, Extent, Program};

use crate::{Graph, Input};

/// All that must stay the same for one run to read the state of another.
#[derive(PartialEq)]
pub(crate) struct StateLayout {
    pipeline: u64,
    inputs: Vec<(Extent, usize)>,
    planes: Vec<(Extent, Element)>,
    lists: Vec<&'static [Column]>,
}

impl StateLayout {
    pub fn new(pipeline: u64, graph: &Graph, inputs: &[InputSpec], program: &Program) -> Self {
        // Each frame's list has a length of its own.
        let size = |(spec, (_, input)): (&InputSpec, (_, Input))| match (
            input.declared_columns(),
            spec.shape(),
        ) {
            (Some(_), shape) => (Extent::new(1, 1), shape.batch()),
            (None, shape) => (Extent::new(shape.width(), shape.height()), shape.batch()),
        };
        let planes = (program.states.values().iter()).map(|state| &program.planes[state.next]);
        Self {
            pipeline,
            inputs: inputs.iter().zip(graph.inputs()).map(size).collect(),
            lists: program
                .list_states
                .iter()
                .map(|&list| program.lists[list].columns)
                .collect(),
            planes: planes.map(|plane| (plane.extent, plane.element)).collect(),
        }
    }

    /// Says what differs in `next`, for a warning.
    pub fn change_to(&self, next: &Self) -> String {
        match self.inputs.iter().zip(&next.inputs).find(|(a, b)| a != b) {
            _ if self.pipeline != next.pipeline => "the pipeline has changed".to_owned(),
            Some((a, b)) if a.0 != b.0 => format!("the size has changed from {} to {}", a.0, b.0),
            Some((a, b)) => format!("the batch has changed from {} to {}", a.1, b.1),
            None => "the size or type of a remembered image or list has changed".to_owned(),
        }
    }
}
