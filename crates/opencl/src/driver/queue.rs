//! Commands for the device, which it runs in order.

use std::{
    any::Any,
    mem,
    ops::Range,
    ptr,
    sync::{Arc, Mutex},
    time::Duration,
};

use cl3::command_queue::{
    enqueue_barrier_with_wait_list, enqueue_fill_buffer, enqueue_marker_with_wait_list,
    enqueue_nd_range_kernel, enqueue_read_buffer, enqueue_read_buffer_rect, enqueue_write_buffer,
    enqueue_write_buffer_rect,
};
use opencl3::{
    command_queue::CommandQueue,
    event::{self, CL_COMPLETE},
    types::{CL_NON_BLOCKING, cl_event, cl_int},
};
use pixgraph_gpu::{
    driver::{
        self, Allocation, Event as _, Grid, Kernel, KernelArg, Queue as _, Result, Rows, Timer,
    },
    lock,
};
use pixgraph_ir::Memory;

use super::{CLAIM, Owned, during, memory::handle, program::Function};

/// PoCL 3.1 aborts the process if one kernel runs twice at once with grids of different sizes, even in two contexts. It is
/// not taken for a caller's queue, which must not be waited for.
static POCL_TURN: Mutex<()> = Mutex::new(());

pub(super) struct Queue {
    pub handle: Arc<Owned<CommandQueue>>,
    pub timed: bool,
    pub is_oclgrind: bool,
    /// Whether each launch waits for its [turn](POCL_TURN), and then for its own end.
    pub takes_turns: bool,
}

/// Enqueues a transfer of rows, with the function for one run of bytes or that for a rectangle.
macro_rules! transfer {
    ($run:ident or $rectangle:ident, $queue:expr, $memory:expr, $rows:expr, $host:expr) => {{
        let (queue, buffer, rows, host) =
            ($queue.handle.get(), handle($memory), $rows, $host.cast());
        let at = [
            rows.start % rows.device_pitch,
            rows.start / rows.device_pitch,
            0,
        ];
        let size = [rows.row_bytes, rows.count, 1];
        match rows.as_one_run() {
            Some(len) => $run(
                queue,
                buffer,
                CL_NON_BLOCKING,
                rows.start,
                len,
                host,
                0,
                ptr::null(),
            ),
            None => $rectangle(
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
    }};
}

impl Queue {
    /// Oclgrind takes a buffer to be set only as far as the host's last write went, and would report
    /// every kernel that reads one which was filled, or written in part.
    fn mark_as_set(&self, memory: &Allocation) -> Result<()> {
        if !self.is_oclgrind {
            return Ok(());
        }
        let (mut bytes, whole) = (vec![0; memory.len], Rows::bytes(0..memory.len));
        self.read(memory, whole, &mut bytes)?;
        self.write(memory, whole, &bytes)
    }

    /// Sends the queue's commands to the device. Otherwise a driver may hold them back while others wait.
    fn flush(&self) -> Result<()> {
        self.handle.flush().map_err(during("start its work"))
    }
}

impl driver::Queue for Queue {
    fn finish(&self) -> Result<()> {
        self.handle.finish().map_err(during("finish its work"))
    }

    fn clear(&self, memory: &Allocation) -> Result<()> {
        let (queue, pattern) = (self.handle.get(), ptr::from_ref(&0u32).cast());
        // SAFETY: the driver copies the four bytes of the pattern before it returns.
        let event = unsafe {
            enqueue_fill_buffer(
                queue,
                handle(memory),
                pattern,
                4,
                0,
                memory.len,
                0,
                ptr::null(),
            )
        };
        Event::new(event, "fill a buffer")?;
        self.mark_as_set(memory)
    }

    fn write(&self, memory: &Allocation, rows: Rows, host: &[u8]) -> Result<()> {
        rows.assert_within(memory, host);
        // SAFETY: the rows lie within `host`, and the wait below ends the copy before its borrow ends.
        let event = unsafe {
            transfer!(enqueue_write_buffer or enqueue_write_buffer_rect, self, memory, rows, host.as_ptr())
        };
        Event::new(event, "start an upload")?.wait()?;
        match rows.as_one_run() == Some(memory.len) {
            true => Ok(()),
            false => self.mark_as_set(memory),
        }
    }

    fn start_write(
        &self,
        memory: &Allocation,
        place: Range<usize>,
        host: Box<dyn Memory>,
    ) -> Result<Box<dyn driver::Event>> {
        let (rows, bytes) = (Rows::bytes(place), host.bytes());
        rows.assert_within(memory, bytes);
        // SAFETY: the rows lie within `host`, whose bytes do not move, and which the event keeps until it has passed.
        let event = unsafe {
            transfer!(enqueue_write_buffer or enqueue_write_buffer_rect, self, memory, rows, bytes.as_ptr())
        };
        let mut event = Event::new(event, "start an upload")?;
        event.host = Some(host);
        self.flush()?;
        self.mark_as_set(memory)?;
        Ok(Box::new(event))
    }

    fn read(&self, memory: &Allocation, rows: Rows, host: &mut [u8]) -> Result<()> {
        rows.assert_within(memory, host);
        // SAFETY: the rows lie within `host`, and the wait below ends the copy before its borrow ends.
        let event = unsafe {
            transfer!(enqueue_read_buffer or enqueue_read_buffer_rect, self, memory, rows, host.as_mut_ptr())
        };
        Event::new(event, "start a download")?.wait()
    }

    fn launch(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: &mut dyn Iterator<Item = KernelArg<'_>>,
    ) -> Result<Option<Box<dyn Timer>>> {
        // Earlier commands may wait for a caller's queue, which must not hold up other threads.
        let turn = (self
            .takes_turns
            .then(|| self.finish().map(|()| lock(&POCL_TURN))))
        .transpose()?;
        let kernel = kernel.function.downcast_ref::<Function>();
        let kernel = lock(kernel.expect("a kernel runs on the driver that built it"));
        for (index, arg) in (0..).zip(args) {
            // SAFETY: each is a plain value, or the handle of a buffer that is borrowed until the launch
            // below, from when the driver keeps it alive. The driver checks the sizes.
            unsafe {
                match arg {
                    KernelArg::Memory(memory) => kernel.set_arg(index, &handle(memory)),
                    KernelArg::Bits32(bits) => kernel.set_arg(index, &bits),
                    KernelArg::Bits64(bits) => kernel.set_arg(index, &bits),
                }
            }
            .map_err(during("set a kernel's argument"))?;
        }
        let in_items =
            |groups: [usize; 3]| [0, 1, 2].map(|axis| groups[axis] * grid.group_items[axis]);
        let sizes = [
            in_items(grid.first_group),
            in_items(grid.groups),
            grid.group_items,
        ];
        let [first, items, in_group] = sizes.each_ref().map(|size| size.as_ptr());
        // SAFETY: the arrays have the three sizes that are promised. Every kernel is pixgraph's own,
        // and keeps within its buffers, which the tests check on a simulator.
        let event = unsafe {
            enqueue_nd_range_kernel(
                self.handle.get(),
                kernel.get(),
                3,
                first,
                items,
                in_group,
                0,
                ptr::null(),
            )
        };
        let event = Event::new(event, "launch a kernel")?;
        drop(kernel);
        turn.map_or(Ok(()), |_turn| self.finish())?;
        Ok(self.timed.then(|| Box::new(event) as _))
    }

    fn mark(&self) -> Result<Box<dyn driver::Event>> {
        // SAFETY: the list of events is empty.
        let event = unsafe { enqueue_marker_with_wait_list(self.handle.get(), 0, ptr::null()) };
        let event = Event::new(event, "mark its work")?;
        self.flush().map(|()| Box::new(event) as _)
    }

    fn follow(&self, event: &dyn driver::Event) -> Result<()> {
        let event = (event as &dyn Any).downcast_ref::<Event>();
        let event = event.expect("a buffer stays with one driver").handle.get();
        // SAFETY: the list has one event, which is alive.
        let barrier = unsafe { enqueue_barrier_with_wait_list(self.handle.get(), 1, &event) };
        Event::new(barrier, "order its work").map(drop)
    }
}

/// A command that was given to the device, and any memory that it reads.
struct Event {
    handle: Owned<event::Event>,
    host: Option<Box<dyn Memory>>,
}

impl Event {
    fn new(event: Result<cl_event, cl_int>, action: &'static str) -> Result<Self> {
        let handle = Owned::new(event::Event::new(event.map_err(during(action))?));
        Ok(Self { handle, host: None })
    }
}

impl driver::Event for Event {
    /// The status of a failed command is below that of a complete one.
    fn has_passed(&self) -> bool {
        !(self.handle.command_execution_status()).is_ok_and(|status| status.0 > CL_COMPLETE)
    }

    fn wait(&self) -> Result<()> {
        self.handle.wait().map_err(during("finish its work"))
    }
}

impl Timer for Event {
    fn times(&self) -> Result<(Duration, Duration)> {
        let fault = during("time a command");
        let queued = self.handle.profiling_command_queued().map_err(&fault)?;
        let start = self.handle.profiling_command_start().map_err(&fault)?;
        let end = self.handle.profiling_command_end().map_err(&fault)?;
        let between = |from: u64, to: u64| Duration::from_nanos(to.saturating_sub(from));
        Ok((between(queued, start), between(start, end)))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.host.is_some() && !(CLAIM.is_ours() && self.wait().is_ok()) {
            mem::forget(self.host.take());
        }
    }
}
