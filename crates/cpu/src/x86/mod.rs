//! Machine code for a [`LaneCode`], in AVX2 or AVX-512.
//!
//! A tape stores every intermediate, and stores are what limit it. Here values stay in registers.
//! [`slide`] and [`hoist`] find what need not be computed for every vector, [`lower`] picks the
//! instructions, [`allocate`] gives them registers, [`function`] wraps them in a loop, and [`encode`]
//! writes the bytes.

mod addresses;
mod allocate;
mod encode;
mod function;
mod hoist;
mod listing;
mod lower;
mod opcodes;
mod slide;
mod unroll;

use std::ops::Range;

use memmap2::{Mmap, MmapMut};

use crate::{
    Isa,
    lanes::{Call, LaneCode, Op, VECTOR_BYTES},
};
use encode::Encoder;
use unroll::Unroll;

/// The rows, the scalars, the end of the pixels, the frame and the first pixel.
type EntryPoint = unsafe extern "sysv64" fn(*const *mut u8, *const u8, usize, *mut u8, usize);

pub(crate) struct Native {
    text: Mmap,
    /// Where the function starts, after its constants.
    plain: usize,
    /// Where the same function starts with stores that bypass the cache. It needs an aligned row.
    streaming: Option<usize>,
    lane_bytes: usize,
    step: usize,
    frame_bytes: usize,
}

impl Native {
    /// Gives nothing for code that only the tape runs, and where the system forbids generated code.
    pub(crate) fn compile(code: &LaneCode, isa: Isa) -> Option<Self> {
        let unroll = Unroll::of(code, isa)?;
        let vectors = unroll.vectors;
        let step = unroll.factor * vectors.bytes() / code.lane_bytes;
        let (mut listing, mut encoder) = (lower::lower(code, unroll), Encoder::new(vectors));
        let function = function::Function::new(&listing, vectors, step);
        encoder.bytes.extend(listing.constants.as_flattened());
        let plain = encoder.bytes.len();
        let frame_bytes = function.assemble(&listing, &mut encoder);
        let mut stores = code.ops.values().iter().filter(|op| op.is_store());
        let streaming = match (stores.next(), stores.next()) {
            (Some(Op::Store(access, _)), None) if access.element.size() == code.lane_bytes => {
                let start = encoder.bytes.len();
                listing.bypass_cache();
                function.assemble(&listing, &mut encoder);
                Some(start)
            }
            _ => None,
        };
        let mut text = MmapMut::map_anon(encoder.bytes.len()).ok()?;
        text.copy_from_slice(&encoder.bytes);
        Some(Self {
            text: text.make_exec().ok()?,
            plain,
            streaming,
            lane_bytes: code.lane_bytes,
            step,
            frame_bytes,
        })
    }

    /// The pixels of one iteration.
    pub(crate) fn step(&self) -> usize {
        self.step
    }

    pub(crate) fn frame_bytes(&self) -> usize {
        self.frame_bytes
    }

    /// # Safety
    /// As for [`Kernel::run`](crate::kernel::Kernel::run), and `pixels` is at least [`Native::step`].
    #[allow(unsafe_code)] // calls the generated code
    #[inline]
    pub(crate) unsafe fn run(&self, call: Call<'_>, pixels: usize, stream: bool) {
        let is_streamed = stream && pixels >= 4 * VECTOR_BYTES;
        // SAFETY: `text` is executable, and holds a function of this type at each start. An `Isa` exists
        // only for instructions that this processor has. Each range is within `pixels`, and is at least
        // a step long. The caller vouches for the memory.
        let enter = |start: usize, range: Range<usize>| unsafe {
            let entry = std::mem::transmute::<*const u8, EntryPoint>(self.text.as_ptr().add(start));
            entry(
                call.rows.as_ptr(),
                call.scalars.as_ptr().cast(),
                range.end,
                call.frame,
                range.start,
            );
        };
        let Some(streaming) = self.streaming.filter(|_| is_streamed) else {
            return enter(self.plain, 0..pixels);
        };
        // Whole cache lines bypass the cache. What lies before and after them does not.
        let line = VECTOR_BYTES / self.lane_bytes;
        let first =
            call.rows[call.rows.len() - 1].addr().wrapping_neg() % VECTOR_BYTES / self.lane_bytes;
        let first = if first == 0 { 0 } else { first + line };
        let end = pixels - (pixels - first) % line;
        let end = if end == pixels { end } else { end - line };
        if first > 0 {
            enter(self.plain, 0..first);
        }
        enter(streaming, first..end);
        if end < pixels {
            enter(self.plain, end..pixels);
        }
    }
}
