//! A program, with the order in which it runs and the memory that it uses.

use std::{collections::BTreeSet, sync::Arc};

use pixgraph_ir::{
    BatchAxis, Border, Budget, Collective, Element, IdVec, ListId, NodeId, PlaneId, Program, Rect,
    Shape, Source, StateId, Stop, TableId, Tensor, TensorError,
};

pixgraph_ir::id!(/** Scratch memory that planes take turns in. */ pub BufferId, "b");

/// One unit of work. Steps run in order, which is also what makes it safe to share buffers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    /// Stages that run as one kernel, each after those that it reads. Stages of the group read each
    /// other's values directly, and never with a gather.
    Group(Vec<PlaneId>),
    /// A collective that gives this plane.
    Plane(PlaneId),
    /// A collective that gives this list.
    List(ListId),
}

/// Where the values of a plane are kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// No result depends on it.
    Unused,
    /// Only its own group reads it, so it is never stored.
    Fused,
    /// In a channel of an input.
    Input {
        /// The position in [`Program::inputs`].
        input: usize,
        /// The channel.
        channel: usize,
    },
    /// In a table, as one row for the whole batch.
    Table(TableId),
    /// In what the run before left.
    State(StateId),
    /// At the start of a buffer: the pictures one after another, with rows [`Plan::pitch`] apart.
    Scratch(BufferId),
    /// In a channel of an output. All channels of one output are in one group, unless it has them apart.
    Output {
        /// The position in [`Program::outputs`].
        output: usize,
        /// The channel.
        channel: usize,
    },
    /// In what this run leaves for the next, apart from what [`Home::State`] reads.
    NextState(StateId),
}

/// An edge of the graph that is read past its bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BorderFill {
    /// The node whose image is extended.
    pub of: NodeId,
    /// The node that reads it.
    pub reader: NodeId,
    /// What it is extended with.
    pub border: Border,
    /// Whether the reader does it, and not a step of its own.
    pub fused: bool,
}

/// What a back end runs. [`schedule`](crate::schedule) makes one, and so does a [`Template`](crate::Template).
#[derive(Clone, Debug, Default)]
pub struct Plan {
    pub(crate) program: Program,
    pub(crate) schedule: Arc<Schedule>,
    pub(crate) needed: IdVec<PlaneId, Rect>,
    pub(crate) stored: IdVec<PlaneId, Rect>,
    pub(crate) buffers: IdVec<BufferId, usize>,
}

/// What the passes decide, apart from sizes. The plans of one template share it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule {
    pub merged: Option<Merged>,
    pub lists_needed: IdVec<ListId, bool>,
    pub fills: Vec<BorderFill>,
    pub steps: Vec<Step>,
    pub homes: IdVec<PlaneId, Home>,
    pub buffer_axes: IdVec<BufferId, BatchAxis>,
}

/// For each plane and each list, the first that equals it. Its readers read that one.
#[derive(Clone, Debug)]
pub(crate) struct Merged {
    pub names: IdVec<PlaneId, PlaneId>,
    pub list_names: IdVec<ListId, ListId>,
}

impl Plan {
    pub(crate) fn schedule_mut(&mut self) -> &mut Schedule {
        Arc::make_mut(&mut self.schedule)
    }

    /// The program.
    pub fn program(&self) -> &Program {
        &self.program
    }

    /// The work, in order.
    pub fn steps(&self) -> &[Step] {
        &self.schedule.steps
    }

    /// The edges that are read past their bounds, at the sizes and values that the steps were chosen for.
    pub fn border_fills(&self) -> &[BorderFill] {
        &self.schedule.fills
    }

    /// Where a plane is kept.
    pub fn home(&self, plane: PlaneId) -> Home {
        self.schedule.homes[plane]
    }

    /// The part of a plane that results depend on. The rest need not be computed.
    pub fn needed(&self, plane: PlaneId) -> Rect {
        self.needed[plane]
    }

    /// The part of that which must be in memory after the plane's own step.
    pub fn stored(&self, plane: PlaneId) -> Rect {
        self.stored[plane]
    }

    /// What the pictures of a step are.
    pub fn batch_axis(&self, step: &Step) -> BatchAxis {
        match *step {
            Step::List(list) => self.program.lists[list].batch_axis,
            _ => self.program.planes[self.computes(step)[0]].batch_axis,
        }
    }

    /// Whether every step works on the pictures of the inputs, so that a batch can be cut or joined freely.
    pub fn has_one_axis(&self) -> bool {
        self.steps()
            .iter()
            .all(|step| self.batch_axis(step) == BatchAxis::Given)
    }

    /// The axis of the planes that take turns in a scratch buffer.
    pub fn buffer_axis(&self, buffer: BufferId) -> BatchAxis {
        self.schedule.buffer_axes[buffer]
    }

    /// The size of each scratch buffer in bytes, for [the planned pictures](Program::planned_pictures).
    pub fn buffers(&self) -> &IdVec<BufferId, usize> {
        &self.buffers
    }

    /// The bytes from one row of a plane in scratch to the next: a multiple of 16, for wide loads on a
    /// GPU, and of a cache line where that wastes little.
    pub fn pitch(&self, plane: PlaneId) -> usize {
        let plane = &self.program.planes[plane];
        let row_bytes = plane.extent.width * plane.element.size();
        row_bytes.next_multiple_of(if row_bytes < 256 { 16 } else { 64 })
    }

    /// The bytes that one picture of a plane takes in scratch.
    pub fn picture_bytes(&self, plane: PlaneId) -> usize {
        self.pitch(plane) * self.program.planes[plane].extent.height
    }

    /// The bytes that a plane takes in scratch, for [the planned pictures](Program::planned_pictures).
    pub fn stored_bytes(&self, plane: PlaneId) -> usize {
        let pictures = self
            .program
            .planned_pictures(self.program.planes[plane].batch_axis);
        self.picture_bytes(plane).saturating_mul(pictures)
    }

    /// The bytes of all intermediates, after reuse.
    pub fn scratch_bytes(&self) -> usize {
        (self.buffers.values().iter()).fold(0, |sum, &bytes| sum.saturating_add(bytes))
    }

    /// The bytes that the intermediates would take if none shared a buffer.
    pub fn scratch_bytes_unshared(&self) -> usize {
        (self.schedule.homes.iter())
            .filter(|(_, home)| matches!(home, Home::Scratch(_)))
            .fold(0, |sum, (id, _)| sum.saturating_add(self.stored_bytes(id)))
    }

    /// The collective of a step that is not a group.
    pub fn collective(&self, step: &Step) -> Option<&Collective> {
        match *step {
            Step::Group(_) => None,
            Step::List(list) => Some(&self.program.lists[list].source),
            Step::Plane(plane) => match &self.program.planes[plane].source {
                Source::Collective(collective) => Some(collective),
                _ => None,
            },
        }
    }

    /// The planes that a step computes, stored or not.
    pub fn computes<'a>(&self, step: &'a Step) -> &'a [PlaneId] {
        match step {
            Step::Group(stages) => stages,
            Step::Plane(plane) => std::slice::from_ref(plane),
            Step::List(_) => &[],
        }
    }

    /// The planes from outside it that a step reads, in order.
    pub fn reads(&self, step: &Step) -> Vec<PlaneId> {
        let own = self.computes(step);
        let bodies = own.iter().filter_map(|&p| self.program.planes[p].body());
        let whole = self.collective(step).map_or(&[][..], Collective::planes);
        let sources: BTreeSet<_> = (bodies.flat_map(|body| body.sources()))
            .chain(whole.iter().copied())
            .filter(|plane| own.binary_search(plane).is_err())
            .collect();
        sources.into_iter().collect()
    }

    /// The names of the nodes that a step does work for, in order.
    pub fn node_names(&self, step: &Step) -> Vec<&str> {
        let planes = self.computes(step).iter();
        let mut nodes: BTreeSet<_> = planes.map(|&p| self.program.planes[p].node).collect();
        if let Step::List(list) = *step {
            nodes.insert(self.program.lists[list].node);
        }
        nodes.into_iter().map(|n| &*self.program.nodes[n]).collect()
    }

    /// The bytes that a step must read from memory and write to it.
    pub fn traffic_bytes(&self, step: &Step) -> usize {
        let written = self.computes(step).iter().copied();
        let stored = written.filter(|&plane| self.schedule.homes[plane] != Home::Fused);
        let bytes = |plane: PlaneId| {
            let (pixels, plane) = (self.needed[plane].area(), &self.program.planes[plane]);
            pixels * plane.element.size() * self.program.planned_pictures(plane.batch_axis)
        };
        stored.chain(self.reads(step)).map(bytes).sum()
    }

    /// The element type and shape of an output, with a batch axis of the planned pictures.
    pub fn output_type(&self, output: usize) -> (Element, Shape) {
        let output = &self.program.outputs[output];
        let first = &self.program.planes[output.planes[0]];
        let shape = Shape::new(first.extent.width, first.extent.height, output.planes.len());
        let shape = if output.planar { shape.planar() } else { shape };
        (
            first.element,
            shape.with_batch(self.program.planned_pictures(first.batch_axis)),
        )
    }

    /// The type of an output with a picture for each of so many items. It charges its bytes to the budget.
    pub fn stack_type(
        &self,
        output: usize,
        items: usize,
        budget: &Budget,
    ) -> Result<(Element, Shape), Stop> {
        let (element, one) = self.output_type(output);
        let bytes = one
            .packed_bytes(element)
            .map_or(usize::MAX, |each| each.saturating_mul(items));
        budget.take(bytes)?;
        match one.with_batch(items).packed_bytes(element) {
            Ok(_) => Ok((element, one.with_batch(items))),
            Err(_) => Err(Stop::NoMemory(bytes as u64)),
        }
    }

    /// A tensor for each output whose size is known, with a batch axis.
    pub fn new_outputs(&self) -> Result<Vec<Tensor>, TensorError> {
        let types = (0..self.program.sized_outputs()).map(|output| self.output_type(output));
        types.map(|(e, shape)| Tensor::zeros(e, shape)).collect()
    }
}
