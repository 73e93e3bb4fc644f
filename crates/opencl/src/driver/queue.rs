//! Commands for the device, which it runs in order.

use std::{ops::Range, ptr, time::Duration};

use cl3::command_queue::{enqueue_fill_buffer, enqueue_read_buffer, enqueue_read_buffer_rect};
use cl3::command_queue::{enqueue_write_buffer, enqueue_write_buffer_rect};
use opencl3::{
    command_queue::{CL_QUEUE_PROFILING_ENABLE, CommandQueue},
    event,
    types::{CL_NON_BLOCKING, cl_event, cl_int},
};

use super::{Context, DeviceMemory, Kernel, Owned};
use crate::{
    fault::{Fault, Result},
    lock,
};

/// An argument of a kernel.
#[derive(Clone, Copy)]
pub(crate) enum KernelArg<'a> {
    Memory(&'a DeviceMemory),
    Bits32(u32),
    Bits64(u64),
}

/// The work groups of a launch, along its three axes.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    /// Where they start. This moves a kernel's global ids, and not its group ids.
    pub first_group: [usize; 3],
    pub groups: [usize; 3],
    pub group_items: [usize; 3],
}

impl Grid {
    pub fn new(groups: [usize; 3], group_items: [usize; 3]) -> Self {
        Self {
            first_group: [0; 3],
            groups,
            group_items,
        }
    }

    pub fn items_in_group(&self) -> usize {
        self.group_items.iter().product()
    }

    pub fn items(&self) -> usize {
        self.groups.iter().product::<usize>() * self.items_in_group()
    }
}

/// Rows to move between the host and a buffer.
#[derive(Clone, Copy)]
pub(crate) struct Rows {
    pub count: usize,
    pub row_bytes: usize,
    pub host_pitch: usize,
    pub device_pitch: usize,
    /// The first row, counted in `device_pitch` from the start of the buffer.
    pub device_row: usize,
}

impl Rows {
    /// The first bytes of a buffer.
    pub fn flat(len: usize) -> Self {
        Self::bytes(0..len)
    }

    /// Some bytes of a buffer, as rows of one byte with no gaps.
    pub fn bytes(place: Range<usize>) -> Self {
        Self {
            count: place.len(),
            row_bytes: 1,
            host_pitch: 1,
            device_pitch: 1,
            device_row: place.start,
        }
    }

    /// Where the rows start on the device and their length, if neither side has gaps between them.
    fn as_one_run(&self) -> Option<(usize, usize)> {
        let no_gaps = self.host_pitch == self.row_bytes && self.device_pitch == self.row_bytes;
        (no_gaps || self.count == 1).then_some((
            self.device_row * self.device_pitch,
            self.count * self.row_bytes,
        ))
    }

    /// Panics unless `host` holds them. The driver checks its own side.
    fn assert_within(&self, host: &[u8]) {
        assert!(
            self.count > 0 && (self.count - 1) * self.host_pitch + self.row_bytes <= host.len()
        );
    }
}

/// A queue of commands.
pub(crate) struct Queue {
    pub(super) handle: Owned<CommandQueue>,
    is_oclgrind: bool,
}

impl Queue {
    /// A new queue. Only the events of a `timed` one have times.
    pub fn new(context: &Context, timed: bool) -> Result<Self> {
        let properties = if timed { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let queue = CommandQueue::create_default(&context.handle, properties);
        let handle = Owned::new(queue.map_err(Fault::during("make a queue"))?);
        Ok(Self {
            handle,
            is_oclgrind: context.is_oclgrind,
        })
    }

    /// Waits for every command so far.
    pub fn finish(&self) -> Result<()> {
        self.handle
            .finish()
            .map_err(Fault::during("finish its work"))
    }

    /// Fills a buffer with a word. Its length is a multiple of 4.
    pub fn fill(&self, memory: &DeviceMemory, word: u32) -> Result<()> {
        let (queue, pattern) = (self.handle.get(), ptr::from_ref(&word).cast());
        // SAFETY: the driver copies the four bytes of the pattern before it returns.
        let event = unsafe {
            enqueue_fill_buffer(
                queue,
                memory.handle(),
                pattern,
                4,
                0,
                memory.len(),
                0,
                ptr::null(),
            )
        };
        Event::new(event, "fill a buffer")?;
        self.mark_as_set(memory)
    }

    /// Oclgrind takes a buffer to be set only as far as the host's last write went, and would report
    /// every kernel that reads one which was filled, or written row by row.
    fn mark_as_set(&self, memory: &DeviceMemory) -> Result<()> {
        if !self.is_oclgrind {
            return Ok(());
        }
        let (mut bytes, whole) = (vec![0; memory.len()], Rows::flat(memory.len()));
        self.read(memory, whole, &mut bytes)?;
        self.write(memory, whole, &bytes)
    }

    /// Copies rows to the device, and waits.
    pub fn write(&self, memory: &DeviceMemory, rows: Rows, host: &[u8]) -> Result<()> {
        rows.assert_within(host);
        let (queue, buffer, host) = (self.handle.get(), memory.handle(), host.as_ptr().cast());
        let (at, size) = ([0, rows.device_row, 0], [rows.row_bytes, rows.count, 1]);
        // SAFETY: the rows lie within `host`, and the wait below ends the copy before its borrow ends.
        let event = unsafe {
            match rows.as_one_run() {
                Some((start, len)) => enqueue_write_buffer(
                    queue,
                    buffer,
                    CL_NON_BLOCKING,
                    start,
                    len,
                    host,
                    0,
                    ptr::null(),
                ),
                None => enqueue_write_buffer_rect(
                    queue,
                    buffer,
                    CL_NON_BLOCKING,
                    at.as_ptr(),
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    rows.device_pitch,
                    0,
                    rows.host_pitch,
                    0,
                    host,
                    0,
                    ptr::null(),
                ),
            }
        };
        Event::new(event, "start an upload")?.wait()?;
        match rows.as_one_run() == Some((0, memory.len())) {
            true => Ok(()),
            false => self.mark_as_set(memory),
        }
    }

    /// Copies rows from the device, and waits. The bytes between the rows are left alone.
    pub fn read(&self, memory: &DeviceMemory, rows: Rows, host: &mut [u8]) -> Result<()> {
        rows.assert_within(host);
        let (queue, buffer, host) = (self.handle.get(), memory.handle(), host.as_mut_ptr().cast());
        let (at, size) = ([0, rows.device_row, 0], [rows.row_bytes, rows.count, 1]);
        // SAFETY: the rows lie within `host`, and the wait below ends the copy before its borrow ends.
        let event = unsafe {
            match rows.as_one_run() {
                Some((start, len)) => enqueue_read_buffer(
                    queue,
                    buffer,
                    CL_NON_BLOCKING,
                    start,
                    len,
                    host,
                    0,
                    ptr::null(),
                ),
                None => enqueue_read_buffer_rect(
                    queue,
                    buffer,
                    CL_NON_BLOCKING,
                    at.as_ptr(),
                    [0; 3].as_ptr(),
                    size.as_ptr(),
                    rows.device_pitch,
                    0,
                    rows.host_pitch,
                    0,
                    host,
                    0,
                    ptr::null(),
                ),
            }
        };
        Event::new(event, "start a download")?.wait()
    }

    /// Starts a kernel.
    pub fn launch<'a>(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: impl IntoIterator<Item = KernelArg<'a>>,
    ) -> Result<Event> {
        let kernel = lock(&kernel.handle);
        for (index, arg) in (0..).zip(args) {
            // SAFETY: each is a plain value, or the handle of a buffer that is borrowed until the launch
            // below, from when the driver keeps it alive. The driver checks the sizes.
            unsafe {
                match arg {
                    KernelArg::Memory(memory) => kernel.set_arg(index, &memory.handle()),
                    KernelArg::Bits32(bits) => kernel.set_arg(index, &bits),
                    KernelArg::Bits64(bits) => kernel.set_arg(index, &bits),
                }
            }
            .map_err(Fault::during("set a kernel's argument"))?;
        }
        let in_items =
            |groups: [usize; 3]| [0, 1, 2].map(|axis| groups[axis] * grid.group_items[axis]);
        let [first, items] = [grid.first_group, grid.groups].map(in_items);
        // SAFETY: the arrays have the three sizes that are promised. Every kernel is this crate's own,
        // and keeps within its buffers, which the tests check on a simulator.
        let event = unsafe {
            self.handle.enqueue_nd_range_kernel(
                kernel.get(),
                3,
                first.as_ptr(),
                items.as_ptr(),
                grid.group_items.as_ptr(),
                &[],
            )
        };
        Ok(Event(Owned::new(
            event.map_err(Fault::during("launch a kernel"))?,
        )))
    }
}

/// A command that was given to the device.
pub(crate) struct Event(Owned<event::Event>);

impl Event {
    fn new(event: Result<cl_event, cl_int>, action: &'static str) -> Result<Self> {
        let event = event.map_err(Fault::during(action))?;
        Ok(Self(Owned::new(event::Event::new(event))))
    }

    pub fn wait(&self) -> Result<()> {
        self.0.wait().map_err(Fault::during("finish its work"))
    }

    /// How long a finished command of a timed queue waited, and how long it ran.
    pub fn times(&self) -> Result<(Duration, Duration)> {
        let fault = Fault::during("time a command");
        let queued = self.0.profiling_command_queued().map_err(&fault)?;
        let start = self.0.profiling_command_start().map_err(&fault)?;
        let end = self.0.profiling_command_end().map_err(&fault)?;
        let between = |from: u64, to: u64| Duration::from_nanos(to.saturating_sub(from));
        Ok((between(queued, start), between(start, end)))
    }
}
