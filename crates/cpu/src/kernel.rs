//! A loop that is ready to run, as machine code or on the tape, and the cache of such loops.
#![allow(unsafe_code)] // rows are raw pointers

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use foldhash::HashMap;
use pixgraph_ir::ForkSafeMutex;

#[cfg(target_arch = "x86_64")]
use crate::x86::Native;
use crate::{
    Isa,
    lanes::{Call, LaneCode, Tape},
};

/// Enough for any one graph. Past it the cache starts afresh, so memory stays level.
const MOST_CACHED: usize = 4096;

/// Makes stores that bypassed the cache visible to other threads.
pub(crate) fn finish_stores() {
    // SAFETY: every x86-64 processor has this instruction.
    #[cfg(target_arch = "x86_64")]
    unsafe {
        std::arch::x86_64::_mm_sfence();
    }
}

pub(crate) struct Kernel {
    code: LaneCode,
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

    /// The fewest pixels that its machine code takes, if it has any.
    pub(crate) fn step(&self) -> Option<usize> {
        #[cfg(target_arch = "x86_64")]
        return self.native.as_ref().map(Native::step);
        #[cfg(not(target_arch = "x86_64"))]
        None
    }

    /// Computes `pixels` pixels of each row, and touches no others. With `stream` its stores may bypass the cache,
    /// and the thread must then call [`finish_stores`] before it hands the rows on.
    ///
    /// # Safety
    /// `rows` and `scalars` are those that the code was selected with. Behind each access lie `pixels`
    /// elements in each channel, or one for a broadcast. No stored row overlaps another row, and no other thread
    /// writes any of them.
    /// `frame` is aligned to 64 bytes, and has [`Kernel::frame_bytes`] of its own.
    #[inline]
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(crate) unsafe fn run(&self, call: Call<'_>, pixels: usize, stream: bool) {
        debug_assert!(call.rows.len().is_multiple_of(self.code.rows));
        let calls = call
            .rows
            .chunks_exact(self.code.rows)
            .map(|rows| Call { rows, ..call });
        #[cfg(target_arch = "x86_64")]
        if let Some(native) = self
            .native
            .as_ref()
            .filter(|native| pixels >= native.step())
        {
            // SAFETY: the caller's promises are passed on, and there is a whole step of pixels.
            return calls.for_each(|call| unsafe { native.run(call, pixels, stream) });
        }
        // SAFETY: the caller's promises are passed on.
        calls.for_each(|call| unsafe { self.tape.run(&self.code, call, pixels) });
    }
}

/// The kernels of one back end.
#[derive(Default)]
pub(crate) struct Kernels {
    cached: ForkSafeMutex<HashMap<LaneCode, Arc<Kernel>>>,
    built: AtomicUsize,
}

impl Kernels {
    pub(crate) fn get(&self, code: LaneCode, isa: Isa) -> Arc<Kernel> {
        let build = |code: &LaneCode| {
            self.built.fetch_add(1, Ordering::Relaxed);
            Arc::new(Kernel::new(code.clone(), isa))
        };
        let mut cached = self.cached.lock();
        if cached.len() >= MOST_CACHED {
            cached.clear();
        }
        Arc::clone(cached.entry(code).or_insert_with_key(build))
    }

    pub(crate) fn built(&self) -> usize {
        self.built.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use std::{thread, time::Duration};

    use pixgraph_ir::{Element, Id};

    use super::*;
    use crate::lanes::{Access, Op, Reg};

    fn copy() -> LaneCode {
        let row = |row| Access {
            row,
            element: Element::U8,
            offset_bytes: 0,
        };
        let ops = [Op::Load(row(0)), Op::Store(row(1), Reg::from_index(0))];
        LaneCode {
            lane_bytes: 1,
            rows: 2,
            ops: ops.into_iter().collect(),
        }
    }

    #[test]
    fn a_kernel_is_not_built_again_while_another_thread_has_the_cache() {
        let kernels = Kernels::default();
        kernels.get(copy(), Isa::best());
        thread::scope(|scope| {
            let _held = kernels.cached.lock();
            scope.spawn(|| kernels.get(copy(), Isa::best()));
            thread::sleep(Duration::from_millis(50));
        });
        assert_eq!(kernels.built(), 1);
    }
}
