//! The buffers that a run writes to, which are kept so that a warm run allocates nothing.

use pixgraph_ir::{
    AlignedBytes, BatchAxis, Budget, Id, List, ListId, Memory as _, Owners, Pool, Stop,
    TensorError, View, ViewMut,
};
use pixgraph_scheduler::{Plan, Stack};

use crate::image_memory;

/// The start of memory that a run may write, and the strides of a view of it.
#[derive(Clone, Copy)]
pub(super) struct Writable(pub *mut u8, pub [isize; 4]);

// SAFETY: it is only an address. `Memory` says when it may be followed.
unsafe impl Send for Writable {}
// SAFETY: as above.
unsafe impl Sync for Writable {}

#[derive(Default)]
pub(crate) struct Buffers {
    scratch: Vec<AlignedBytes>,
    /// For each output that [`is_staged`], its channels one after the other.
    staged: Vec<AlignedBytes>,
    pub(super) addresses: Addresses,
    pub(super) owners: Owners,
    /// The memory of stacks that their users have dropped. It need not be zeroed again.
    stack_pool: Option<Pool>,
}

/// Where the current run writes.
#[derive(Default)]
pub(super) struct Addresses {
    pub scratch: Vec<Writable>,
    pub outputs: Vec<Writable>,
    pub next_states: Vec<Writable>,
}

impl Buffers {
    /// Allocates the buffers whose size is known before a run.
    pub(super) fn begin_run(
        &mut self,
        plan: &Plan,
        outputs: &mut [ViewMut<'_>],
        next_states: &mut Vec<AlignedBytes>,
    ) -> Result<(), Stop> {
        let program = plan.program();
        let scratch_sizes = plan.buffers().values().iter().copied();
        reserve(
            &mut self.scratch,
            scratch_sizes,
            &mut self.addresses.scratch,
        )?;
        let states = program.states.values().iter();
        let state_sizes = states.map(|state| plan.stored_bytes(state.next));
        reserve(next_states, state_sizes, &mut self.addresses.next_states)?;
        self.owners.reset(program.batch);
        let unset = Writable(std::ptr::null_mut(), [0; 4]);
        self.addresses.outputs.resize(program.outputs.len(), unset);
        for (output, view) in outputs.iter_mut().enumerate() {
            self.addresses.outputs[output] = self.output(plan, output, view)?;
        }
        Ok(())
    }

    /// Makes the items of a list a batch axis, and allocates the buffers and stacks that have a picture for each.
    pub(super) fn open_items(
        &mut self,
        plan: &Plan,
        id: ListId,
        list: &List,
        stacks: &mut [Option<Stack>],
        budget: &Budget,
    ) -> Result<(), Stop> {
        let (program, axis, count) = (plan.program(), BatchAxis::Items(id), list.items().len());
        let lengths = (0..list.batch()).map(|picture| list.items_of(picture).len());
        self.owners.open(id, lengths);
        let buffers = plan.buffers().iter();
        for (buffer, each) in buffers.filter(|&(buffer, _)| plan.buffer_axis(buffer) == axis) {
            let own = &mut self.scratch[buffer.index()];
            let bytes = each.saturating_mul(count);
            budget.take(bytes)?;
            grow(own, bytes)?;
            self.addresses.scratch[buffer.index()].0 = own.bytes_mut().as_mut_ptr();
        }
        let stacks = (program.sized_outputs()..).zip(stacks);
        for (output, stack) in stacks.filter(|&(output, _)| program.axis_of_output(output) == axis)
        {
            let (element, shape) = plan.stack_type(output, count, budget)?;
            if is_staged(plan, output) {
                budget.take(shape.packed_bytes(element).map_err(no_memory)?)?;
            }
            // Lengths differ from run to run, so blocks come in a few sizes.
            let allocate = |len: usize| {
                let len = len.checked_next_power_of_two().unwrap_or(len);
                Ok(Box::new(image_memory(len)?) as _)
            };
            let pool = self
                .stack_pool
                .get_or_insert_with(|| Pool::frugal(allocate));
            let tensor = pool.tensor(element, shape).map_err(no_memory)?;
            if let Stack::Host(tensor) = stack.insert(Stack::Host(tensor)) {
                self.addresses.outputs[output] =
                    self.output(plan, output, &mut tensor.view_mut())?;
            }
        }
        Ok(())
    }

    /// Where kernels write an output: in its view, unless it is staged.
    fn output(
        &mut self,
        plan: &Plan,
        output: usize,
        view: &mut ViewMut<'_>,
    ) -> Result<Writable, Stop> {
        if !is_staged(plan, output) {
            return Ok(Writable(view.bytes_mut().as_mut_ptr(), view.strides()));
        }
        let len = self.staged.len().max(output + 1);
        self.staged.resize_with(len, Default::default);
        let (element, shape) = (view.element(), view.shape().planar());
        let staged = &mut self.staged[output];
        grow(staged, shape.packed_bytes(element).map_err(no_memory)?)?;
        let start = staged.bytes_mut().as_mut_ptr();
        Ok(Writable(start, shape.packed_strides(element)))
    }

    /// After a run, copies the staged outputs to their views.
    pub(crate) fn interleave(
        &self,
        plan: &Plan,
        outputs: &mut [ViewMut<'_>],
        stacks: &mut [Option<Stack>],
    ) {
        let copy = |output: usize, mut view: ViewMut<'_>| {
            let (element, shape) = (view.element(), view.shape().planar());
            let (bytes, strides) = (self.staged[output].bytes(), shape.packed_strides(element));
            let staged = View::from_strided_bytes(bytes, element, shape, 0, strides);
            view.copy_from(&staged.expect("the buffer was made for this view"));
        };
        for output in (0..plan.program().outputs.len()).filter(|&output| is_staged(plan, output)) {
            let stack = output.checked_sub(outputs.len());
            match stack.map(|stack| &mut stacks[stack]) {
                None => copy(output, outputs[output].reborrow()),
                Some(Some(Stack::Host(tensor))) => copy(output, tensor.view_mut()),
                Some(_) => unreachable!("each stack has been made"),
            }
        }
    }
}

/// Whether an output is interleaved, but has too many channels for a kernel to interleave. Kernels then write
/// its channels to a planar buffer.
fn is_staged(plan: &Plan, output: usize) -> bool {
    let output = &plan.program().outputs[output];
    output.is_apart() && !output.planar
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
        *buffer = image_memory(bytes).map_err(|_| Stop::NoMemory(bytes as u64))?;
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
