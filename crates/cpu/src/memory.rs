//! Where the planes of one run lie.
#![allow(unsafe_code)] // the threads of a run share its planes

use std::marker::PhantomData;

use pixgraph_ir::{
    AlignedBytes, BatchAxis, Budget, Element, Extent, Id, IdVec, List, ListId, Memory as _, Owners,
    PlaneId, Program, Reused, Sample, Scalar, Source, Stop, TableId, TensorError, View, ViewMut,
};
use pixgraph_scheduler::{Home, Plan, Stack};

use crate::routines::copy_strided;

/// The planes that lie interleaved with this one, itself included.
pub(crate) fn channels_with(
    plane: PlaneId,
    program: &Program,
) -> impl Iterator<Item = PlaneId> + Clone + use<> {
    let (channel, count) = match program.planes[plane].source {
        Source::Input { input, channel } if !program.inputs[input].is_apart => {
            (channel, program.inputs[input].channels)
        }
        _ => (0, 1),
    };
    (0..count).map(move |other| PlaneId::from_index(plane.index() - channel + other))
}

/// One picture of one plane: its first element, and the bytes to the next row and the next column.
/// In an input either may be 0 or negative.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Place {
    pub start: *mut u8,
    pub row: isize,
    pub column: isize,
}

/// The start of memory that a run may write, and the strides of a view of it.
#[derive(Clone, Copy)]
struct Writable(*mut u8, [isize; 4]);

// SAFETY: it is only an address. `Memory` says when it may be followed.
unsafe impl Send for Writable {}
// SAFETY: as above.
unsafe impl Sync for Writable {}

/// What is kept from run to run, so that a warm one allocates nothing.
#[derive(Default)]
pub(crate) struct Buffers {
    scratch: Vec<AlignedBytes>,
    /// For each output with too many channels for a kernel to interleave, the same as planes.
    bands: Vec<AlignedBytes>,
    addresses: Addresses,
    owners: Owners,
    /// The memory of stacks that their users have dropped. It need not be zeroed again.
    stack_pool: Option<pixgraph_ir::Pool>,
}

#[derive(Default)]
struct Addresses {
    scratch: Vec<Writable>,
    outputs: Vec<Writable>,
    next_states: Vec<Writable>,
}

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
    /// That of the current step. Pictures are counted along it.
    batch_axis: BatchAxis,
    /// The lists whose items have become an axis.
    opened: Vec<ListId>,
    /// The buffer that a collective is filling.
    lent: Option<Home>,
}

impl Buffers {
    /// Where kernels write an output: in its view, or else in its bands.
    fn output(
        &mut self,
        plan: &Plan,
        output: usize,
        view: &mut ViewMut<'_>,
    ) -> Result<Writable, Stop> {
        if !is_staged(plan, output) {
            return Ok(Writable(view.bytes_mut().as_mut_ptr(), view.strides()));
        }
        self.bands
            .resize_with(self.bands.len().max(output + 1), Default::default);
        let (bands, shape) = (&mut self.bands[output], view.shape().planar());
        grow(
            bands,
            shape.packed_bytes(view.element()).map_err(no_memory)?,
        )?;
        Ok(Writable(
            bands.bytes_mut().as_mut_ptr(),
            shape.packed_strides(view.element()),
        ))
    }

    /// After a run, copies the outputs that were written as bands to their views.
    pub(crate) fn interleave(
        &self,
        plan: &Plan,
        outputs: &mut [ViewMut<'_>],
        stacks: &mut [Option<Stack>],
    ) {
        let copy = |output: usize, mut view: ViewMut<'_>| {
            let (bytes, element, shape) = (
                self.bands[output].bytes(),
                view.element(),
                view.shape().planar(),
            );
            let bands =
                View::from_strided_bytes(bytes, element, shape, 0, shape.packed_strides(element));
            view.copy_from(&bands.expect("the bands were made for this view"));
        };
        for output in (0..plan.program().outputs.len()).filter(|&output| is_staged(plan, output)) {
            match output
                .checked_sub(outputs.len())
                .map(|stack| &mut stacks[stack])
            {
                None => copy(output, outputs[output].reborrow()),
                Some(Some(Stack::Host(tensor))) => copy(output, tensor.view_mut()),
                Some(_) => unreachable!("each stack has been made"),
            }
        }
    }
}

fn is_staged(plan: &Plan, output: usize) -> bool {
    let output = &plan.program().outputs[output];
    output.is_apart() && !output.planar
}

impl<'a> Memory<'a> {
    /// The views must match the plan, and the states be those that such a plan left.
    pub(crate) fn new(
        plan: &'a Plan,
        data: RunData<'a, 'a, '_>,
        buffers: &'a mut Buffers,
    ) -> Result<Self, Stop> {
        let state_sizes = plan
            .program()
            .states
            .values()
            .iter()
            .map(|state| plan.stored_bytes(state.next));
        reserve(
            &mut buffers.scratch,
            plan.buffers().values().iter().copied(),
            &mut buffers.addresses.scratch,
        )?;
        reserve(
            data.next_states,
            state_sizes,
            &mut buffers.addresses.next_states,
        )?;
        buffers.owners.reset(plan.program().batch);
        let unset = Writable(std::ptr::null_mut(), [0; 4]);
        buffers
            .addresses
            .outputs
            .resize(plan.program().outputs.len(), unset);
        for (output, view) in data.outputs.iter_mut().enumerate() {
            buffers.addresses.outputs[output] = buffers.output(plan, output, view)?;
        }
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
        let id = match axis {
            BatchAxis::Items(id) if !self.opened.contains(&id) => id,
            _ => return Ok(()),
        };
        let (plan, list, buffers) = (self.plan, &lists[id.index()], &mut *self.buffers);
        let count = list.items().len();
        buffers.owners.open(
            id,
            (0..list.batch()).map(|picture| list.items_of(picture).len()),
        );
        for (buffer, each) in plan
            .buffers()
            .iter()
            .filter(|&(buffer, _)| plan.buffer_axis(buffer) == axis)
        {
            let (own, bytes) = (
                &mut buffers.scratch[buffer.index()],
                each.saturating_mul(count),
            );
            budget.take(bytes)?;
            grow(own, bytes)?;
            buffers.addresses.scratch[buffer.index()].0 = own.bytes_mut().as_mut_ptr();
        }
        let stacks = (plan.program().sized_outputs()..).zip(&mut *self.stacks);
        for (output, stack) in
            stacks.filter(|&(output, _)| plan.program().axis_of_output(output) == axis)
        {
            let (element, shape) = plan.stack_type(output, count, budget)?;
            if is_staged(plan, output) {
                budget.take(shape.packed_bytes(element).map_err(no_memory)?)?;
            }
            // Lengths differ from run to run, so blocks come in a few sizes.
            let allocate = |len: usize| {
                Ok(Box::new(crate::image_memory(
                    len.checked_next_power_of_two().unwrap_or(len),
                )?) as _)
            };
            let pool = buffers
                .stack_pool
                .get_or_insert_with(|| pixgraph_ir::Pool::frugal(allocate));
            let tensor = pool.tensor(element, shape).map_err(no_memory)?;
            if let Stack::Host(tensor) = stack.insert(Stack::Host(tensor)) {
                buffers.addresses.outputs[output] =
                    buffers.output(plan, output, &mut tensor.view_mut())?;
            }
        }
        self.opened.push(id);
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

    /// Where one of a plane's own pictures lies.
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

    /// In one of its own pictures, the element of a plane that is nearest to a column and a row.
    pub(crate) fn sample(&self, plane: PlaneId, picture: usize, [x, y]: [i64; 2]) -> Scalar {
        let pixgraph_ir::Plane {
            extent, element, ..
        } = self.plan.program().planes[plane];
        assert!(Some(self.plan.home(plane)) != self.lent && picture < self.pictures_of(plane));
        let inside = |at: i64, len: usize| at.clamp(0, len as i64 - 1) as isize;
        let Place { start, row, column } = self.place_of_own(plane, picture);
        let start = start
            .wrapping_offset(inside(x, extent.width) * column + inside(y, extent.height) * row);
        // SAFETY: the place has this element, and this step does not write it.
        Scalar::load(element, unsafe {
            std::slice::from_raw_parts(start, element.size())
        })
    }

    /// One of its own pictures, of a plane that the current step reads. If its elements are not side by side, they are
    /// packed into `spare`.
    pub(crate) fn rows<'s>(
        &'s self,
        plane: PlaneId,
        picture: usize,
        spare: &'s mut Reused<u64>,
        budget: &Budget,
    ) -> Result<Picture<'s>, Stop> {
        let pixgraph_ir::Plane {
            extent, element, ..
        } = self.plan.program().planes[plane];
        assert!(Some(self.plan.home(plane)) != self.lent && picture < self.pictures_of(plane));
        let mut place = self.place_of_own(plane, picture);
        if place.column != element.size() as isize && extent.width > 1 {
            let (size, row_bytes) = (element.size(), extent.width * element.size());
            spare.resize((row_bytes * extent.height).div_ceil(8), 0, budget)?;
            let spare = bytemuck::cast_slice_mut::<u64, u8>(spare);
            let rows = spare.chunks_exact_mut(row_bytes).take(extent.height);
            for (y, packed) in rows.enumerate() {
                budget.check_at(y, extent.width)?;
                let from = place.start.wrapping_offset(y as isize * place.row);
                // SAFETY: the place has this row, and `packed` has room for it.
                unsafe {
                    copy_strided(from, place.column, packed.as_mut_ptr(), size, extent.width)
                };
            }
            (place.start, place.row) = (spare.as_mut_ptr(), row_bytes as isize);
        }
        Ok(Picture {
            place,
            extent,
            element,
            memory: PhantomData,
        })
    }

    /// Lends `work` one picture of a plane for a collective to fill, and gives it the bytes from row to
    /// row. In scratch the last row is as long as that too; in an output, `work` must leave the gaps
    /// between rows alone. It may read any plane that lies elsewhere.
    pub(crate) fn fill<T>(
        &mut self,
        plane: PlaneId,
        picture: usize,
        work: impl FnOnce(&Self, &mut [u8], usize) -> T,
    ) -> T {
        let (home, place) = (self.plan.home(plane), self.place(plane, picture));
        let pixgraph_ir::Plane {
            extent, element, ..
        } = self.plan.program().planes[plane];
        let pitch = place.row as usize;
        let last_row = match home {
            Home::Scratch(_) => pitch,
            Home::Output { .. } if place.column == element.size() as isize => {
                extent.width * element.size()
            }
            _ => unreachable!("collectives write to scratch, or to an output of one channel"),
        };
        assert!(picture < self.pictures_of(plane));
        self.lent = Some(home);
        let len = pitch * (extent.height - 1) + last_row;
        // SAFETY: the picture is this long. No earlier `Picture` outlives `&mut self`, and `rows` refuses a
        // buffer that is lent.
        let bytes = unsafe { std::slice::from_raw_parts_mut(place.start, len) };
        let result = work(self, bytes, pitch);
        self.lent = None;
        result
    }
}

/// One picture of a plane, to be read.
#[derive(Clone, Copy)]
pub(crate) struct Picture<'a> {
    place: Place,
    pub extent: Extent,
    pub element: Element,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: it stands for a shared borrow of bytes.
unsafe impl Send for Picture<'_> {}
// SAFETY: as above.
unsafe impl Sync for Picture<'_> {}

impl<'a> Picture<'a> {
    /// The bytes of a row.
    #[inline]
    pub(crate) fn bytes(&self, y: usize) -> &'a [u8] {
        assert!(y < self.extent.height);
        let start = self
            .place
            .start
            .wrapping_offset(y as isize * self.place.row);
        // SAFETY: the place has this row with its elements side by side, and this step does not write it.
        unsafe { std::slice::from_raw_parts(start, self.extent.width * self.element.size()) }
    }

    /// A row, as any type of the elements' size.
    #[inline]
    pub(crate) fn row<T: Sample>(&self, y: usize) -> &'a [T] {
        debug_assert_eq!(size_of::<T>(), self.element.size());
        bytemuck::cast_slice(self.bytes(y))
    }

    /// Some rows, as one slice if they have no gaps between them.
    #[inline]
    pub(crate) fn stretches<T: Sample>(
        self,
        rows: std::ops::Range<usize>,
    ) -> impl Iterator<Item = &'a [T]> {
        assert!(rows.end <= self.extent.height);
        let row_bytes = self.extent.width * self.element.size();
        let together = if self.place.row == row_bytes as isize {
            rows.len().max(1)
        } else {
            1
        };
        rows.step_by(together).map(move |y| {
            let start = self
                .place
                .start
                .wrapping_offset(y as isize * self.place.row);
            // SAFETY: as in `bytes`, for rows that follow each other in one piece of memory.
            bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(start, together * row_bytes) })
        })
    }
}

/// The stop for a failed allocation of bytes.
pub(crate) fn no_memory(error: TensorError) -> Stop {
    match error {
        TensorError::Memory(bytes) => Stop::NoMemory(bytes.try_into().unwrap_or(u64::MAX)),
        other => unreachable!("allocating bytes gave {other}"),
    }
}

fn grow(buffer: &mut AlignedBytes, bytes: usize) -> Result<(), Stop> {
    if buffer.bytes().len() < bytes {
        *buffer = AlignedBytes::default();
        *buffer = crate::image_memory(bytes).map_err(|_| Stop::NoMemory(bytes as u64))?;
    }
    Ok(())
}

fn reserve(
    buffers: &mut Vec<AlignedBytes>,
    sizes: impl ExactSizeIterator<Item = usize>,
    starts: &mut Vec<Writable>,
) -> Result<(), Stop> {
    buffers.resize_with(buffers.len().max(sizes.len()), Default::default);
    starts.clear();
    for (buffer, bytes) in buffers.iter_mut().zip(sizes) {
        grow(buffer, bytes)?;
        starts.push(Writable(buffer.bytes_mut().as_mut_ptr(), [0; 4]));
    }
    Ok(())
}
