//! Where the planes of one run lie.
#![allow(unsafe_code)] // the threads of a run share its planes

mod buffers;
mod picture;

use pixgraph_ir::{
    AlignedBytes, BatchAxis, Budget, Id, IdVec, List, ListId, Memory as _, PlaneId, Stop, TableId,
    View, ViewMut,
};
use pixgraph_scheduler::{Home, Plan, Stack};

use crate::place::Place;
use buffers::Writable;
pub(crate) use buffers::{Buffers, no_memory};
pub(crate) use picture::Picture;

/// What a run reads and writes.
pub(crate) struct RunData<'a, 'i, 'o> {
    pub inputs: &'a [View<'i>],
    pub outputs: &'a mut [ViewMut<'o>],
    pub stacks: &'a mut [Option<Stack>],
    pub tables: &'a IdVec<TableId, AlignedBytes>,
    pub states: &'a [AlignedBytes],
    pub next_states: &'a mut Vec<AlignedBytes>,
}

/// Borrows all of a run's memory. A step writes nothing that it reads, but for rows that it reads back
/// after it has written them.
pub(crate) struct Memory<'a> {
    plan: &'a Plan,
    inputs: &'a [View<'a>],
    stacks: &'a mut [Option<Stack>],
    tables: &'a IdVec<TableId, AlignedBytes>,
    states: &'a [AlignedBytes],
    buffers: &'a mut Buffers,
    /// The axis along which the current step counts its pictures.
    batch_axis: BatchAxis,
    /// The lists whose items have become an axis.
    opened: Vec<ListId>,
    /// The buffer that a collective is filling.
    lent: Option<Home>,
}

impl<'a> Memory<'a> {
    /// The views must match the plan, and the states be those that such a plan left.
    pub(crate) fn new(
        plan: &'a Plan,
        data: RunData<'a, 'a, '_>,
        buffers: &'a mut Buffers,
    ) -> Result<Self, Stop> {
        buffers.begin_run(plan, data.outputs, data.next_states)?;
        Ok(Self {
            plan,
            inputs: data.inputs,
            stacks: data.stacks,
            tables: data.tables,
            states: data.states,
            buffers,
            batch_axis: BatchAxis::Given,
            opened: Vec::new(),
            lent: None,
        })
    }

    /// Begins a step. Before the first on the items of a list, it allocates all that has a picture for each.
    pub(crate) fn enter(
        &mut self,
        axis: BatchAxis,
        lists: &[List],
        budget: &Budget,
    ) -> Result<(), Stop> {
        self.batch_axis = axis;
        if let BatchAxis::Items(id) = axis
            && !self.opened.contains(&id)
        {
            let list = &lists[id.index()];
            self.buffers
                .open_items(self.plan, id, list, self.stacks, budget)?;
            self.opened.push(id);
        }
        Ok(())
    }

    /// The number of pictures of the current step.
    pub(crate) fn pictures(&self) -> usize {
        self.buffers.owners.count(self.batch_axis)
    }

    /// The picture on another axis that owns one of the current step.
    pub(crate) fn owner(&self, picture: usize, axis: BatchAxis) -> usize {
        (self.buffers.owners).owner(self.plan.program(), self.batch_axis, picture, axis)
    }

    /// The number of pictures that a plane has.
    pub(crate) fn pictures_of(&self, plane: PlaneId) -> usize {
        self.buffers
            .owners
            .count(self.plan.program().planes[plane].batch_axis)
    }

    pub(crate) fn plan(&self) -> &'a Plan {
        self.plan
    }

    /// Where a picture of the current step finds a plane.
    pub(crate) fn place(&self, plane: PlaneId, picture: usize) -> Place {
        self.place_of_own(
            plane,
            self.owner(picture, self.plan.program().planes[plane].batch_axis),
        )
    }

    /// Where a picture lies that is counted along the plane's own batch axis.
    fn place_of_own(&self, plane: PlaneId, picture: usize) -> Place {
        let addresses = &self.buffers.addresses;
        let definition = &self.plan.program().planes[plane];
        let (row, size) = (
            self.plan.pitch(plane) as isize,
            definition.element.size() as isize,
        );
        let pitched = [row * definition.extent.height as isize, row, size, 0];
        let (start, strides, channel) = match self.plan.home(plane) {
            Home::Unused | Home::Fused => unreachable!("{plane} is not in memory"),
            Home::Input { input, channel } => {
                let view = &self.inputs[input];
                let start = view.bytes().as_ptr().wrapping_add(view.offset([0; 4]));
                let mut strides = view.strides();
                // A single column counts as packed whatever its stride is, and packed rows are measured by it.
                if view.shape().width() == 1 {
                    strides[2] = size * self.plan.program().inputs[input].interleaved() as isize;
                }
                (start.cast_mut(), strides, channel)
            }
            Home::Output { output, channel } => {
                let Writable(start, strides) = addresses.outputs[output];
                (start, strides, channel)
            }
            Home::Table(table) => (
                self.tables[table].bytes().as_ptr().cast_mut(),
                [0, 0, size, 0],
                0,
            ),
            Home::State(state) => {
                let bytes = &self.states[state.index()].bytes()[..self.plan.stored_bytes(plane)];
                (bytes.as_ptr().cast_mut(), pitched, 0)
            }
            Home::Scratch(buffer) => (addresses.scratch[buffer.index()].0, pitched, 0),
            Home::NextState(state) => (addresses.next_states[state.index()].0, pitched, 0),
        };
        Place {
            start: start
                .wrapping_offset(strides[0] * picture as isize + strides[3] * channel as isize),
            row: strides[1],
            column: strides[2],
        }
    }

    /// The address after the memory that holds a plane, if the current step reads it. All of that memory
    /// may be read, the gaps between rows too. An output gives 0: what is read back from it is never overread.
    pub(crate) fn end(&self, plane: PlaneId) -> usize {
        let end = |bytes: &[u8]| bytes.as_ptr_range().end.addr();
        match self.plan.home(plane) {
            Home::Input { input, .. } => end(self.inputs[input].bytes()),
            Home::Table(table) => end(self.tables[table].bytes()),
            Home::Output { .. } => 0,
            _ => {
                self.place_of_own(plane, 0).start.addr()
                    + self.plan.picture_bytes(plane) * self.pictures_of(plane)
            }
        }
    }
}
