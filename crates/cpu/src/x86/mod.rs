//! Machine code for a [`LaneCode`], in AVX2 or AVX-512.
//!
//! A tape stores every intermediate, and stores are what limit it. Here values stay in registers.
//! [`lower`] picks the instructions, [`allocate`] gives them registers and wraps them in a loop, and
//! [`encode`] writes the bytes.

mod allocate;
mod encode;
mod lower;
mod opcodes;

use memmap2::{Mmap, MmapMut};

use crate::{Isa, isa::Level, lanes::LaneCode};
use encode::Vectors;

type Entry = unsafe extern "sysv64" fn(*const *mut u8, *const u8, usize, *mut u8);

pub(crate) struct Native {
    text: Mmap,
    step: usize,
    frame_bytes: usize,
}

impl Native {
    /// Gives nothing for 64-bit lanes, for the baseline, and where the system forbids generated code.
    pub(crate) fn compile(code: &LaneCode, isa: Isa) -> Option<Self> {
        let vectors = match isa.0 {
            _ if code.lane_bytes == 8 => return None,
            Level::Baseline => return None,
            Level::Avx2 => Vectors::Avx2,
            Level::Avx512 => Vectors::Avx512,
        };
        let step = vectors.bytes() / code.lane_bytes;
        let (bytes, frame_bytes) = allocate::assemble(&lower::lower(code, vectors), vectors, step);
        let mut text = MmapMut::map_anon(bytes.len()).ok()?;
        text.copy_from_slice(&bytes);
        Some(Self {
            text: text.make_exec().ok()?,
            step,
            frame_bytes,
        })
    }

    /// The pixels in one vector.
    pub(crate) fn step(&self) -> usize {
        self.step
    }

    pub(crate) fn frame_bytes(&self) -> usize {
        self.frame_bytes
    }

    /// # Safety
    /// As for [`Kernel::run`](crate::lanes::Kernel::run), and `pixels` is at least [`Native::step`].
    #[allow(unsafe_code)] // calls the generated code
    #[inline]
    pub(crate) unsafe fn run(
        &self,
        rows: *const *mut u8,
        scalars: *const u8,
        frame: *mut u8,
        pixels: usize,
    ) {
        // SAFETY: `text` is executable, and holds a function of this type. An `Isa` exists only for
        // instructions that this processor has. The caller vouches for the memory.
        unsafe {
            std::mem::transmute::<*const u8, Entry>(self.text.as_ptr())(
                rows, scalars, pixels, frame,
            )
        }
    }
}
