//! A [`Reorderer`](super::Reorderer) in x86 vectors, three at a time, which hold whole pixels.

use super::byte_vectors::{Avx2Bytes, Avx512Bytes, ByteVectors, SKIP};
use crate::{Isa, isa::Level};

const VECTORS: usize = 3;

#[repr(align(64))]
pub(super) struct ReorderControls {
    /// For each vector that is made, and each that it takes bytes from: where they are, or `SKIP`.
    places: [[[u8; 64]; VECTORS]; VECTORS],
    level: Level,
}

impl ReorderControls {
    /// Gives nothing for the baseline, and for pixels that are wider than a shuffle reaches.
    pub(super) fn new(order: &[usize], size: usize, isa: Isa) -> Option<Self> {
        let reach = match isa.level {
            Level::Avx512 => Avx512Bytes::REACH,
            Level::Avx2 => Avx2Bytes::REACH,
            Level::Baseline => return None,
        };
        let (pixel, level) = (order.len() * size, isa.level);
        (pixel <= reach).then(|| {
            let mut places = [[[SKIP; 64]; VECTORS]; VECTORS];
            for to in 0..VECTORS * reach {
                let from = to / pixel * pixel + order[to % pixel / size] * size + to % size;
                for repeat in (0..64).step_by(reach) {
                    places[to / reach][from / reach][repeat + to % reach] = (from % reach) as u8;
                }
            }
            Self { places, level }
        })
    }

    /// Says whether it could: the rows must have one block of `bytes` or more.
    ///
    /// # Safety
    /// As for [`Reorderer::run`](super::Reorderer::run).
    pub(super) unsafe fn run(&self, from: *const u8, to: *mut u8, bytes: usize) -> bool {
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
        unsafe fn in_avx512(
            controls: &ReorderControls,
            from: *const u8,
            to: *mut u8,
            bytes: usize,
        ) {
            // SAFETY: the caller's promises are passed on.
            unsafe { controls.in_blocks::<Avx512Bytes>(from, to, bytes) }
        }
        #[target_feature(enable = "avx2")]
        unsafe fn in_avx2(controls: &ReorderControls, from: *const u8, to: *mut u8, bytes: usize) {
            // SAFETY: the caller's promises are passed on.
            unsafe { controls.in_blocks::<Avx2Bytes>(from, to, bytes) }
        }
        // SAFETY: the caller's promises are passed on, and the level came from an `Isa`.
        unsafe {
            match (self.level, bytes / VECTORS) {
                (Level::Avx512, Avx512Bytes::BYTES..) => in_avx512(self, from, to, bytes),
                (Level::Avx2, Avx2Bytes::BYTES..) => in_avx2(self, from, to, bytes),
                _ => return false,
            }
        }
        true
    }

    /// The last block overlaps the one before.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // closures would lose the instruction set
    unsafe fn in_blocks<B: ByteVectors>(&self, from: *const u8, to: *mut u8, bytes: usize) {
        let (block, second) = (VECTORS * B::BYTES, VECTORS * B::REACH);
        // SAFETY: a block starts at a pixel, and at most its own length before the end of the rows.
        unsafe {
            let mut vectors = [B::load(self.places[0][0].as_ptr(), B::REACH); VECTORS];
            let mut controls = [vectors; VECTORS];
            for n in 0..VECTORS * VECTORS {
                let places = &self.places[n / VECTORS][n % VECTORS];
                controls[n / VECTORS][n % VECTORS] = B::load(places.as_ptr(), B::REACH);
            }
            for start in (0..bytes).step_by(block) {
                let start = start.min(bytes - block);
                for n in 0..VECTORS {
                    vectors[n] = B::load(from.add(start + n * B::REACH), second);
                }
                for n in 0..VECTORS {
                    let mut made = B::shuffle(vectors[n], controls[n][n]);
                    for beside in 0..VECTORS {
                        if beside.abs_diff(n) == 1 {
                            let control = controls[n][beside];
                            made = B::blend(B::shuffle(vectors[beside], control), made, control);
                        }
                    }
                    B::store(made, to.add(start + n * B::REACH), second);
                }
            }
        }
    }
}
