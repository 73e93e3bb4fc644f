//! Where the planes of one run lie.
#![allow(unsafe_code)] // the threads of a run share its planes

use std::marker::PhantomData;

use pixgraph_ir::{
    AlignedBytes, Budget, Element, Extent, Id, IdVec, Memory as _, PlaneId, Program, Reused,
    Sample, Source, Stop, TableId, TensorError, View, ViewMut,
};
use pixgraph_scheduler::{Home, Plan};

use crate::routines::copy_strided;

/// The planes that lie interleaved with this one, itself included.
pub(crate) fn channels_with(
    plane: PlaneId,
    program: &Program,
) -> impl Iterator<Item = PlaneId> + Clone + use<> {
    let (channel, count) = match program.planes[plane].source {
        Source::Input { input, channel } => (channel, program.inputs[input].channels),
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

/// The addresses of one run, in vectors that are kept from run to run.
#[derive(Default)]
pub(crate) struct Addresses {
    scratch: Vec<Writable>,
    outputs: Vec<Writable>,
    next_states: Vec<Writable>,
}

/// What a run reads and writes.
pub(crate) struct RunData<'a, 'i, 'o> {
    pub inputs: &'a [View<'i>],
    pub outputs: &'a mut [ViewMut<'o>],
    pub tables: &'a IdVec<TableId, AlignedBytes>,
    pub scratch: &'a mut Vec<AlignedBytes>,
    pub states: &'a [AlignedBytes],
    pub next_states: &'a mut Vec<AlignedBytes>,
}

/// Borrows all of a run's memory. A step writes nothing that it reads, but for rows that it reads back
/// after it has written them.
pub(crate) struct Memory<'a> {
    plan: &'a Plan,
    inputs: &'a [View<'a>],
    tables: &'a IdVec<TableId, AlignedBytes>,
    states: &'a [AlignedBytes],
    addresses: &'a Addresses,
    /// The buffer that a collective is filling.
    lent: Option<Home>,
}

impl<'a> Memory<'a> {
    /// The views must match the plan, and the states be those that such a plan left.
    pub(crate) fn new(
        plan: &'a Plan,
        data: RunData<'a, 'a, '_>,
        addresses: &'a mut Addresses,
    ) -> Result<Self, Stop> {
        let state_sizes = plan
            .program()
            .states
            .values()
            .iter()
            .map(|state| plan.stored_bytes(state.next));
        reserve(
            data.scratch,
            plan.buffers().values().iter().copied(),
            &mut addresses.scratch,
        )?;
        reserve(data.next_states, state_sizes, &mut addresses.next_states)?;
        addresses.outputs.clear();
        let outputs = data.outputs.iter_mut();
        addresses
            .outputs
            .extend(outputs.map(|view| Writable(view.bytes_mut().as_mut_ptr(), view.strides())));
        Ok(Self {
            plan,
            inputs: data.inputs,
            tables: data.tables,
            states: data.states,
            addresses,
            lent: None,
        })
    }

    pub(crate) fn plan(&self) -> &'a Plan {
        self.plan
    }

    pub(crate) fn place(&self, plane: PlaneId, picture: usize) -> Place {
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
                    strides[2] = size * view.shape().channels() as isize;
                }
                (start.cast_mut(), strides, channel)
            }
            Home::Output { output, channel } => {
                let Writable(start, strides) = self.addresses.outputs[output];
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
            Home::Scratch(buffer) => (self.addresses.scratch[buffer.index()].0, pitched, 0),
            Home::NextState(state) => (self.addresses.next_states[state.index()].0, pitched, 0),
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
            _ => self.place(plane, 0).start.addr() + self.plan.stored_bytes(plane),
        }
    }

    /// One picture of a plane that the current step reads. If its elements are not side by side, they are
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
        assert!(Some(self.plan.home(plane)) != self.lent && picture < self.plan.program().batch);
        let mut place = self.place(plane, picture);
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
        assert!(picture < self.plan.program().batch);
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
