//! A loop that is ready to run, and the cache of them.
#![allow(unsafe_code)] // rows are raw pointers

use std::{
    collections::HashMap,
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
};

use super::{LaneCode, Tape, select::Splat, tape::Call};
use crate::Isa;
#[cfg(target_arch = "x86_64")]
use crate::x86::Native;

/// Enough for any one graph. Past it the cache starts afresh, so memory stays level.
const MOST_CACHED: usize = 4096;

pub(crate) struct Kernel {
    pub code: LaneCode,
    tape: Tape,
    #[cfg(target_arch = "x86_64")]
    native: Option<Native>,
}

impl Kernel {
    fn new(code: LaneCode, isa: Isa) -> Self {
        let _span = tracing::info_span!("build", device = "cpu", %isa).entered();
        Self {
            tape: Tape::new(&code),
            #[cfg(target_arch = "x86_64")]
            native: Native::compile(&code, isa),
            code,
        }
    }

    /// The bytes of working memory that a call needs.
    pub(crate) fn frame_bytes(&self) -> usize {
        // The tape keeps every live value there, and machine code only those that it spills.
        #[cfg(target_arch = "x86_64")]
        if let Some(native) = &self.native {
            return native.frame_bytes().max(self.tape.frame_bytes);
        }
        self.tape.frame_bytes
    }

    /// Computes `pixels` pixels. It touches no element beyond those of the pixels themselves.
    ///
    /// # Safety
    /// `rows` and `scalars` are those that the code was selected with. Behind each access lie `pixels`
    /// elements, or one for a broadcast. No stored row overlaps another row, and no other thread writes
    /// any of them. `frame` is aligned to 64 bytes, and has [`Kernel::frame_bytes`] of its own.
    #[inline]
    pub(crate) unsafe fn run(
        &self,
        rows: &[*mut u8],
        scalars: &[Splat],
        frame: *mut u8,
        pixels: usize,
    ) {
        debug_assert_eq!(rows.len(), self.code.rows);
        #[cfg(target_arch = "x86_64")]
        if let Some(native) = self
            .native
            .as_ref()
            .filter(|native| pixels >= native.step())
        {
            // SAFETY: the caller's promises are passed on, and there is a whole vector of pixels.
            return unsafe { native.run(rows.as_ptr(), scalars.as_ptr().cast(), frame, pixels) };
        }
        // SAFETY: the caller's promises are passed on.
        unsafe {
            self.tape.run(
                &self.code,
                Call {
                    rows,
                    scalars,
                    frame,
                },
                pixels,
            )
        }
    }
}

/// The kernels of one back end.
#[derive(Default)]
pub(crate) struct Kernels {
    cached: Mutex<HashMap<LaneCode, Arc<Kernel>>>,
    built: AtomicUsize,
}

impl Kernels {
    pub(crate) fn get(&self, code: LaneCode, isa: Isa) -> Arc<Kernel> {
        let build = |code: &LaneCode| {
            self.built.fetch_add(1, Ordering::Relaxed);
            Arc::new(Kernel::new(code.clone(), isa))
        };
        // Building takes microseconds, so nobody waits for the lock: a forked child could wait for ever.
        let Ok(mut cached) = self.cached.try_lock() else {
            return Arc::new(Kernel::new(code, isa));
        };
        if cached.len() >= MOST_CACHED {
            cached.clear();
        }
        Arc::clone(cached.entry(code).or_insert_with_key(build))
    }

    pub(crate) fn built(&self) -> usize {
        self.built.load(Ordering::Relaxed)
    }
}
