//! Commands for the device, which it runs in order.

use std::{
    any::Any,
    ffi::c_void,
    mem,
    ops::Range,
    ptr,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use cudarc::driver::sys::{
    self, CUDA_MEMCPY2D, CUevent, CUevent_flags, CUmemorytype, CUresult, CUstream, CUstream_flags,
};
use pixgraph_gpu::{
    driver::{self, Allocation, Event as _, Fault, Grid, Kernel, KernelArg, Queue, Result, Rows},
    lock,
};
use pixgraph_ir::Memory;

use crate::{
    primary::{CLAIM, Primary},
    program::Function,
};

/// The most rows that one call takes: rows of work groups in a launch, or rows of a picture in a copy.
const MOST_ROWS: usize = 65_535;
/// The longest pitch that a copy of several rows takes.
const MOST_PITCH: usize = i32::MAX as usize;

pub(crate) struct Stream {
    primary: Arc<Primary>,
    handle: CUstream,
    is_borrowed: bool,
    /// Only a timed stream has this. It is set by the first launch after each wait.
    origin: Option<Mutex<Option<Origin>>>,
}

/// One moment on the host's clock and on the device's, by which a timer converts between them.
type Origin = (Instant, Arc<Event>);

// SAFETY: the driver lets any thread use a stream.
unsafe impl Send for Stream {}
// SAFETY: likewise.
unsafe impl Sync for Stream {}

impl Stream {
    /// One that never waits for the legacy default stream.
    pub fn new(primary: &Arc<Primary>, timed: bool) -> Result<Self> {
        let (mut handle, flags) = (
            ptr::null_mut(),
            CUstream_flags::CU_STREAM_NON_BLOCKING as u32,
        );
        // SAFETY: it writes one handle.
        primary.call("make a stream", || unsafe {
            sys::cuStreamCreate(&mut handle, flags)
        })?;
        Ok(Self {
            primary: primary.clone(),
            handle,
            is_borrowed: false,
            origin: timed.then(Mutex::default),
        })
    }

    pub fn borrow(primary: &Arc<Primary>, handle: usize) -> Result<Self> {
        let (handle, mut context) = (ptr::with_exposed_provenance_mut(handle), ptr::null_mut());
        // SAFETY: the caller of `DeviceQueue::cuda` vouched for the handle, and it writes one other.
        primary.call("use the stream that was lent", || unsafe {
            sys::cuStreamGetCtx(handle, &mut context)
        })?;
        if context != primary.handle {
            let cause = "the stream that was lent belongs to another GPU, or to a context that is not the primary one";
            return Err(Fault::Refused(cause.to_owned()));
        }
        Ok(Self {
            primary: primary.clone(),
            handle,
            is_borrowed: true,
            origin: None,
        })
    }

    fn record(&self, flags: CUevent_flags) -> Result<Event> {
        let (primary, mut handle) = (self.primary.clone(), ptr::null_mut());
        // SAFETY: it writes one handle.
        primary.call("make an event", || unsafe {
            sys::cuEventCreate(&mut handle, flags as u32)
        })?;
        let event = Event {
            primary,
            handle,
            host: None,
        };
        // SAFETY: both are alive, and of this context.
        (self.primary).call("mark its work", || unsafe {
            sys::cuEventRecord(handle, self.handle)
        })?;
        Ok(event)
    }

    /// Starts a copy between the device and the host.
    ///
    /// # Safety
    /// Both sides hold the rows, and `host` stays valid until the copy has ended, even if this fails.
    unsafe fn copy(
        &self,
        memory: &Allocation,
        rows: Rows,
        host: *mut u8,
        is_upload: bool,
    ) -> Result<()> {
        let (action, first) = (
            if is_upload { "upload" } else { "download" },
            (memory.handle + rows.start) as u64,
        );
        // SAFETY: the caller's promises are passed on.
        let copy_run = |device, host: *mut u8, len| unsafe {
            match is_upload {
                true => sys::cuMemcpyHtoDAsync_v2(device, host.cast(), len, self.handle),
                false => sys::cuMemcpyDtoHAsync_v2(host.cast(), device, len, self.handle),
            }
        };
        if let Some(len) = rows.as_one_run() {
            return self.primary.call(action, || copy_run(first, host, len));
        }
        let at_once = if rows.host_pitch.max(rows.device_pitch) > MOST_PITCH {
            1
        } else {
            MOST_ROWS
        };
        (0..rows.count).step_by(at_once).try_for_each(|top| {
            let (device, host) = (
                first + (top * rows.device_pitch) as u64,
                host.wrapping_add(top * rows.host_pitch),
            );
            self.primary
                .call(action, || match at_once.min(rows.count - top) {
                    1 => copy_run(device, host, rows.row_bytes),
                    count => {
                        let copy =
                            rectangle(Rows { count, ..rows }, device, host.cast(), is_upload);
                        // SAFETY: the caller's promises are passed on.
                        unsafe { sys::cuMemcpy2DAsync_v2(&copy, self.handle) }
                    }
                })
        })
    }

    /// A grid with too many rows takes several launches. Only kernels that take a `SLICE` have one.
    fn launch_rows(&self, function: &Function, grid: Grid, args: &mut [u64]) -> Result<()> {
        let ([columns, rows, pictures], [width, height, depth]) =
            (grid.groups, grid.group_items.map(|n| n as u32));
        (0..rows).step_by(MOST_ROWS).try_for_each(|top| {
            let slice = args.last_chunk_mut().expect("there is room for the slice");
            *slice = [
                (grid.first_group[1] + top) as u64 * u64::from(height),
                grid.first_group[2] as u64,
            ];
            let mut pointers = Vec::from_iter(
                args.iter_mut()
                    .map(|arg| ptr::from_mut(arg).cast::<c_void>()),
            );
            let [x, y, z] = [columns, MOST_ROWS.min(rows - top), pictures].map(|n| n as u32);
            // SAFETY: there is a pointer for each parameter, to 8 bytes that start with its own. The driver reads
            // no more pointers than that. Every kernel is pixgraph's own, and keeps within its buffers, which the
            // tests check on a simulator.
            self.primary.call("launch a kernel", || unsafe {
                let (pointers, none) = (pointers.as_mut_ptr(), ptr::null_mut());
                sys::cuLaunchKernel(
                    function.handle,
                    x,
                    y,
                    z,
                    width,
                    height,
                    depth,
                    0,
                    self.handle,
                    pointers,
                    none,
                )
            })
        })
    }
}

fn rectangle(rows: Rows, device: u64, host: *mut c_void, is_upload: bool) -> CUDA_MEMCPY2D {
    let on_host = (CUmemorytype::CU_MEMORYTYPE_HOST, rows.host_pitch);
    let on_device = (CUmemorytype::CU_MEMORYTYPE_DEVICE, rows.device_pitch);
    let [from, to] = if is_upload {
        [on_host, on_device]
    } else {
        [on_device, on_host]
    };
    // The driver ignores the address that a side's type does not name.
    CUDA_MEMCPY2D {
        srcXInBytes: 0,
        srcY: 0,
        srcMemoryType: from.0,
        srcHost: host,
        srcDevice: device,
        srcArray: ptr::null_mut(),
        srcPitch: from.1,
        dstXInBytes: 0,
        dstY: 0,
        dstMemoryType: to.0,
        dstHost: host,
        dstDevice: device,
        dstArray: ptr::null_mut(),
        dstPitch: to.1,
        WidthInBytes: rows.row_bytes,
        Height: rows.count,
    }
}

impl Queue for Stream {
    fn finish(&self) -> Result<()> {
        self.origin.iter().for_each(|origin| *lock(origin) = None);
        // SAFETY: the stream is alive.
        (self.primary).call("finish its work", || unsafe {
            sys::cuStreamSynchronize(self.handle)
        })
    }

    fn clear(&self, memory: &Allocation) -> Result<()> {
        let (address, words) = (memory.handle as u64, memory.len / 4);
        // SAFETY: the words lie within the memory.
        (self.primary).call("fill a buffer", || unsafe {
            sys::cuMemsetD32Async(address, 0, words, self.handle)
        })
    }

    fn write(&self, memory: &Allocation, rows: Rows, host: &[u8]) -> Result<()> {
        rows.assert_within(memory, host);
        // SAFETY: both sides hold the rows, an upload only reads `host`, and the wait ends it before the borrow.
        let started = unsafe { self.copy(memory, rows, host.as_ptr().cast_mut(), true) };
        started.and(self.finish())
    }

    fn start_write(
        &self,
        memory: &Allocation,
        place: Range<usize>,
        mut host: Box<dyn Memory>,
    ) -> Result<Box<dyn driver::Event>> {
        let rows = Rows::bytes(place);
        rows.assert_within(memory, host.bytes());
        // SAFETY: both sides hold the rows. The bytes of `host` do not move, and the event keeps them until it has
        // passed. With no event, the wait ends the copy.
        let started = unsafe { self.copy(memory, rows, host.bytes_mut().as_mut_ptr(), true) };
        let event = started.and_then(|()| self.record(CUevent_flags::CU_EVENT_DISABLE_TIMING));
        let mut event = event.inspect_err(|_| drop(self.finish()))?;
        event.host = Some(host);
        Ok(Box::new(event))
    }

    fn read(&self, memory: &Allocation, rows: Rows, host: &mut [u8]) -> Result<()> {
        rows.assert_within(memory, host);
        // SAFETY: both sides hold the rows, and the wait ends the copy before the borrow of `host`.
        let started = unsafe { self.copy(memory, rows, host.as_mut_ptr(), false) };
        started.and(self.finish())
    }

    fn launch(
        &self,
        kernel: &Kernel,
        grid: Grid,
        args: &mut dyn Iterator<Item = KernelArg<'_>>,
    ) -> Result<Option<Box<dyn driver::Timer>>> {
        let function =
            (kernel.function.downcast_ref()).expect("a kernel runs on the driver that built it");
        let values = args.map(|arg| match arg {
            KernelArg::Memory(memory) => memory.handle as u64,
            KernelArg::Bits32(bits) => bits.into(),
            KernelArg::Bits64(bits) => bits,
        });
        let mut args = Vec::from_iter(values.chain([0; 2]));
        let Some(origin) = &self.origin else {
            return self.launch_rows(function, grid, &mut args).map(|()| None);
        };
        let (queued, start) = (
            Instant::now(),
            Arc::new(self.record(CUevent_flags::CU_EVENT_DEFAULT)?),
        );
        self.launch_rows(function, grid, &mut args)?;
        let end = self.record(CUevent_flags::CU_EVENT_DEFAULT)?;
        let origin = (lock(origin).get_or_insert_with(|| (queued, start.clone()))).clone();
        Ok(Some(Box::new(Timer {
            origin,
            queued,
            start,
            end,
        })))
    }

    fn mark(&self) -> Result<Box<dyn driver::Event>> {
        Ok(Box::new(
            self.record(CUevent_flags::CU_EVENT_DISABLE_TIMING)?,
        ))
    }

    fn follow(&self, event: &dyn driver::Event) -> Result<()> {
        let event: &Event = (event as &dyn Any)
            .downcast_ref()
            .expect("a buffer stays with one driver");
        // SAFETY: both are alive.
        (self.primary).call("order its work", || unsafe {
            sys::cuStreamWaitEvent(self.handle, event.handle, 0)
        })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        if !self.is_borrowed {
            // SAFETY: `new` made it. The driver frees it once its work has ended.
            self.primary
                .free(|| unsafe { sys::cuStreamDestroy_v2(self.handle) });
        }
    }
}

/// A point in a stream, and any memory that the work before it reads.
struct Event {
    primary: Arc<Primary>,
    handle: CUevent,
    host: Option<Box<dyn Memory>>,
}

// SAFETY: the driver lets any thread use an event.
unsafe impl Send for Event {}
// SAFETY: likewise.
unsafe impl Sync for Event {}

impl Event {
    /// Both have passed, and keep their times.
    fn since(&self, earlier: &Self) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: both are alive, and it writes one number.
        self.primary.call("time a command", || unsafe {
            sys::cuEventElapsedTime(&mut milliseconds, earlier.handle, self.handle)
        })?;
        Ok(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())
    }
}

impl driver::Event for Event {
    fn has_passed(&self) -> bool {
        let mut is_pending = false;
        let _ = self.primary.call("look at its work", || {
            // SAFETY: the event is alive.
            is_pending =
                unsafe { sys::cuEventQuery(self.handle) } == CUresult::CUDA_ERROR_NOT_READY;
            CUresult::CUDA_SUCCESS
        });
        !is_pending
    }

    fn wait(&self) -> Result<()> {
        // SAFETY: the event is alive.
        (self.primary).call("finish its work", || unsafe {
            sys::cuEventSynchronize(self.handle)
        })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if self.host.is_some() && !(CLAIM.is_ours() && self.wait().is_ok()) {
            mem::forget(self.host.take());
        }
        // SAFETY: `record` made it. The driver frees it once it has passed.
        self.primary
            .free(|| unsafe { sys::cuEventDestroy_v2(self.handle) });
    }
}

struct Timer {
    origin: Origin,
    queued: Instant,
    start: Arc<Event>,
    end: Event,
}

impl driver::Timer for Timer {
    fn times(&self) -> Result<(Duration, Duration)> {
        let started = self.origin.0 + self.start.since(&self.origin.1)?;
        Ok((
            started.saturating_duration_since(self.queued),
            self.end.since(&self.start)?,
        ))
    }
}
