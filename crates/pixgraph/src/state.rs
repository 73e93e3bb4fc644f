//! What a graph remembers from one run to the next.

use std::{fmt, sync::Arc};

use pixgraph_graph::InputSpec;
use pixgraph_ir::{Column, Element, Extent, Program};
use pixgraph_scheduler::Carried;

use crate::{Graph, Input, prepared::Prepared};

/// What `Previous` and `RunningAverage` remember of one sequence of frames. It stays on the device.
///
/// [Lend](crate::Call::state) it to each run of the sequence. A run with no state is a first frame. If
/// the size changes, or the pipeline, the sequence starts again with a `tracing` warning.
#[derive(Default)]
pub struct State {
    /// The plan of the sequence's first run.
    pub(crate) origin: Option<Arc<Prepared>>,
    pub(crate) carried: Carried,
    restarts: u64,
}

impl State {
    /// The state before the first frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// Forgets the frames so far.
    pub fn reset(&mut self) {
        (self.carried, self.origin) = Default::default();
    }

    /// How often a change has made the sequence start again.
    pub fn restarts(&self) -> u64 {
        self.restarts
    }

    /// Begins a run, which would have the plan `first` if it were the first. If it continues the
    /// sequence, this gives the plan that began it.
    pub(crate) fn continued(&mut self, first: &Arc<Prepared>) -> Option<Arc<Prepared>> {
        let has_moved = |origin: &Prepared| {
            (first.signature.gpu.as_ref()).is_some_and(|gpu| !gpu.is_same(&origin.opened))
        };
        match &self.origin {
            Some(origin) if origin.state_layout == first.state_layout && !has_moved(origin) => {
                return Some(origin.clone());
            }
            Some(origin) => {
                let change = match has_moved(origin) {
                    true => format!("the frames have moved to {}", first.opened.device),
                    false => origin.state_layout.change_to(&first.state_layout),
                };
                tracing::warn!("{change}, so the state starts again");
                self.restarts += 1;
            }
            None => {}
        }
        self.reset();
        self.origin = Some(first.clone());
        None
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (f.debug_struct("State")
            .field("begun", &self.origin.is_some()))
        .field("restarts", &self.restarts)
        .finish_non_exhaustive()
    }
}

/// All that must stay the same for one run to read the state of another.
#[derive(PartialEq)]
pub(crate) struct Layout {
    pipeline: u64,
    inputs: Vec<(Extent, usize)>,
    planes: Vec<(Extent, Element)>,
    lists: Vec<&'static [Column]>,
}

impl Layout {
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

    fn change_to(&self, next: &Self) -> String {
        match self.inputs.iter().zip(&next.inputs).find(|(a, b)| a != b) {
            _ if self.pipeline != next.pipeline => "the pipeline has changed".to_owned(),
            Some((a, b)) if a.0 != b.0 => format!("the size has changed from {} to {}", a.0, b.0),
            Some((a, b)) => format!("the batch has changed from {} to {}", a.1, b.1),
            None => "the size or type of a remembered image or list has changed".to_owned(),
        }
    }
}
