//! A [`Shuffle`](super::Shuffle) in x86 vectors, one block of each channel at a time.

use super::byte_vectors::{Avx2Bytes, Avx512Bytes, ByteVectors, SKIP};
use crate::{Isa, isa::Level};

type Bytes = [u8; 64];

#[repr(align(64))]
pub(super) struct ShuffleControls {
    /// For each vector that is made, and each that it takes bytes from: where they are, or `SKIP`.
    places: [[Bytes; 4]; 4],
    /// Three channels need one shuffle each, since no place in a vector holds the same channel in two of
    /// the three interleaved vectors. Blends do the rest: for each vector that is made, these have `SKIP`
    /// set at the places that come from each other.
    of_three: [Bytes; 3],
    blends: [[Bytes; 3]; 3],
    joins: bool,
    level: Level,
}

impl ShuffleControls {
    pub(super) fn new(channels: usize, size: usize, joins: bool, isa: Isa) -> Self {
        let reach = match isa.level {
            Level::Avx512 => Avx512Bytes::REACH,
            Level::Avx2 | Level::Baseline => Avx2Bytes::REACH,
        };
        let mut this = Self {
            places: [[[SKIP; 64]; 4]; 4],
            of_three: [[0; 64]; 3],
            blends: [[[0; 64]; 3]; 3],
            joins,
            level: isa.level,
        };
        for mixed in 0..channels * reach {
            let (pixel, channel) = (mixed / size / channels, mixed / size % channels);
            let apart = (channel, pixel * size + mixed % size);
            let together = (mixed / reach, mixed % reach);
            let (to, from) = if joins {
                (together, apart)
            } else {
                (apart, together)
            };
            for repeat in (0..64).step_by(reach) {
                this.places[to.0][from.0][repeat + to.1] = from.1 as u8;
                if channels == 3 {
                    this.of_three[channel][repeat + to.1] = from.1 as u8;
                    this.blends[to.0][from.0][repeat + together.1] = SKIP;
                }
            }
        }
        this
    }

    /// Says whether it could: each plane must have one block of `bytes` or more.
    ///
    /// # Safety
    /// As for [`Shuffle::run`](super::Shuffle::run).
    pub(super) unsafe fn run<const C: usize>(
        &self,
        interleaved: *mut u8,
        planes: [*mut u8; C],
        bytes: usize,
    ) -> bool {
        #[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
        unsafe fn in_avx512<const C: usize>(
            controls: &ShuffleControls,
            interleaved: *mut u8,
            planes: [*mut u8; C],
            bytes: usize,
        ) {
            // SAFETY: the caller's promises are passed on.
            unsafe { controls.either_way::<Avx512Bytes, C>(interleaved, planes, bytes) }
        }
        #[target_feature(enable = "avx2")]
        unsafe fn in_avx2<const C: usize>(
            controls: &ShuffleControls,
            interleaved: *mut u8,
            planes: [*mut u8; C],
            bytes: usize,
        ) {
            // SAFETY: the caller's promises are passed on.
            unsafe { controls.either_way::<Avx2Bytes, C>(interleaved, planes, bytes) }
        }
        // SAFETY: the caller's promises are passed on, and the level came from an `Isa`.
        unsafe {
            match (self.level, bytes) {
                (Level::Avx512, Avx512Bytes::BYTES..) => {
                    in_avx512(self, interleaved, planes, bytes)
                }
                (Level::Avx2, Avx2Bytes::BYTES..) => in_avx2(self, interleaved, planes, bytes),
                _ => return false,
            }
        }
        true
    }

    #[inline(always)]
    unsafe fn either_way<B: ByteVectors, const C: usize>(
        &self,
        interleaved: *mut u8,
        planes: [*mut u8; C],
        bytes: usize,
    ) {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match self.joins {
                true => self.in_blocks::<B, C, true>(interleaved, planes, bytes),
                false => self.in_blocks::<B, C, false>(interleaved, planes, bytes),
            }
        }
    }

    /// The last block overlaps the one before.
    #[inline(always)]
    #[allow(clippy::needless_range_loop)] // closures would lose the instruction set
    unsafe fn in_blocks<B: ByteVectors, const C: usize, const JOINS: bool>(
        &self,
        interleaved: *mut u8,
        planes: [*mut u8; C],
        bytes: usize,
    ) {
        // SAFETY: a block starts at most `B::BYTES` before the end of its plane, and `C` times that
        // before the end of the interleaved row.
        unsafe {
            macro_rules! table {
                ($bytes:expr) => {
                    B::load($bytes.as_ptr(), B::REACH)
                };
            }
            let mut vectors = [table!(self.of_three[0]); C];
            let (mut of_three, mut controls) = (vectors, [vectors; C]);
            for to in 0..C {
                of_three[to] = table!(self.of_three[to % 3]);
                for from in 0..C {
                    controls[to][from] = table!(if C == 3 {
                        &self.blends[to][from]
                    } else {
                        &self.places[to][from]
                    });
                }
            }
            for start in (0..bytes).step_by(B::BYTES) {
                let start = start.min(bytes - B::BYTES);
                let mixed = interleaved.add(start * C);
                for c in 0..C {
                    vectors[c] = match JOINS {
                        true if C == 3 => {
                            B::shuffle(B::load(planes[c].add(start), B::REACH), of_three[c])
                        }
                        true => B::load(planes[c].add(start), B::REACH),
                        false => B::load(mixed.add(c * B::REACH), C * B::REACH),
                    };
                }
                for to in 0..C {
                    let mut made = if C == 3 {
                        vectors[0]
                    } else {
                        B::shuffle(vectors[0], controls[to][0])
                    };
                    for from in 1..C {
                        let control = controls[to][from];
                        made = match C {
                            3 => B::blend(made, vectors[from], control),
                            _ => B::blend(B::shuffle(vectors[from], control), made, control),
                        };
                    }
                    match JOINS {
                        true => B::store(made, mixed.add(to * B::REACH), C * B::REACH),
                        false if C == 3 => B::store(
                            B::shuffle(made, of_three[to]),
                            planes[to].add(start),
                            B::REACH,
                        ),
                        false => B::store(made, planes[to].add(start), B::REACH),
                    }
                }
            }
        }
    }
}
