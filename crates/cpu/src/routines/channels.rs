//! Splits a row of interleaved pixels into a row for each channel, and joins such rows again.

use crate::Isa;
#[cfg(target_arch = "x86_64")]
use crate::isa::Level;

/// A control byte that takes nothing.
#[cfg(target_arch = "x86_64")]
const SKIP: u8 = 0x80;

/// The vectors that a [`Shuffle`] moves bytes between.
///
/// # Safety
/// As for [`Simd`](super::simd::Simd).
#[cfg(target_arch = "x86_64")]
pub(super) trait Block {
    const BYTES: usize;
    /// A byte can move only within this many. Where that is half a vector, the halves work on blocks
    /// of their own, and the second lies `second` bytes after the first.
    const REACH: usize;
    type Vector: Copy;

    unsafe fn load(first: *const u8, second: usize) -> Self::Vector;
    unsafe fn store(vector: Self::Vector, first: *mut u8, second: usize);
    /// Fills the bytes of `into` whose control is not [`SKIP`]. They are 0 so far.
    unsafe fn merge(into: Self::Vector, from: Self::Vector, control: Self::Vector) -> Self::Vector;
    unsafe fn zero() -> Self::Vector;
}

/// A way between interleaved pixels and separate channels.
pub(crate) struct Shuffle {
    channels: usize,
    size: usize,
    joins: bool,
    /// For each vector that is made, and each that it takes bytes from.
    #[cfg(target_arch = "x86_64")]
    controls: (Level, Box<[[[u8; 64]; 4]; 4]>),
}

impl Shuffle {
    /// For 2 to 4 channels of `size` bytes. It joins them, or else it splits them.
    pub(crate) fn new(channels: usize, size: usize, joins: bool, isa: Isa) -> Self {
        #[cfg(not(target_arch = "x86_64"))]
        let _ = isa;
        Self {
            channels,
            size,
            joins,
            #[cfg(target_arch = "x86_64")]
            controls: (isa.0, controls(channels, size, joins, isa.0)),
        }
    }

    /// # Safety
    /// `interleaved` has `pixels` pixels, each of `planes` has as many elements, and none overlap.
    pub(crate) unsafe fn run(&self, interleaved: *mut u8, planes: &[*mut u8], pixels: usize) {
        // SAFETY: the caller's promises are passed on.
        unsafe {
            match self.channels {
                2 => self.run_with::<2>(interleaved, [planes[0], planes[1]], pixels),
                3 => self.run_with::<3>(interleaved, [planes[0], planes[1], planes[2]], pixels),
                _ => self.run_with::<4>(interleaved, std::array::from_fn(|c| planes[c]), pixels),
            }
        }
    }

    unsafe fn run_with<const C: usize>(
        &self,
        interleaved: *mut u8,
        planes: [*mut u8; C],
        pixels: usize,
    ) {
        // SAFETY: the caller's promises are passed on, and the level came from an `Isa`.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            match (self.controls.0, pixels * self.size) {
                (Level::Avx512, bytes @ 64..) => return avx512(self, interleaved, planes, bytes),
                (Level::Avx2, bytes @ 32..) => return avx2(self, interleaved, planes, bytes),
                _ => {}
            }
            match self.size {
                1 => self.plainly::<u8, C>(interleaved, planes, pixels),
                2 => self.plainly::<u16, C>(interleaved, planes, pixels),
                4 => self.plainly::<u32, C>(interleaved, planes, pixels),
                _ => self.plainly::<u64, C>(interleaved, planes, pixels),
            }
        }
    }

    /// On Arm the compiler makes this into `ld3`, `st3` and their like.
    unsafe fn plainly<T: Copy, const C: usize>(
        &self,
        interleaved: *mut u8,
        planes: [*mut u8; C],
        pixels: usize,
    ) {
        let (interleaved, planes) = (
            interleaved.cast::<[T; C]>(),
            planes.map(<*mut u8>::cast::<T>),
        );
        // SAFETY: the caller vouches for `pixels` of each, and tensors are aligned to their elements.
        unsafe {
            if self.joins {
                (0..pixels).for_each(|i| interleaved.add(i).write(planes.map(|p| p.add(i).read())));
            } else {
                for i in 0..pixels {
                    let pixel = interleaved.add(i).read();
                    (0..C).for_each(|c| planes[c].add(i).write(pixel[c]));
                }
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
fn controls(channels: usize, size: usize, joins: bool, level: Level) -> Box<[[[u8; 64]; 4]; 4]> {
    let reach = match level {
        Level::Avx512 => super::avx512::Block::REACH,
        Level::Avx2 | Level::Baseline => super::avx2::Block::REACH,
    };
    let mut controls = Box::new([[[SKIP; 64]; 4]; 4]);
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
            controls[to.0][from.0][repeat + to.1] = from.1 as u8;
        }
    }
    controls
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512bw,avx512vbmi")]
unsafe fn avx512<const C: usize>(
    shuffle: &Shuffle,
    interleaved: *mut u8,
    planes: [*mut u8; C],
    bytes: usize,
) {
    // SAFETY: the caller's promises are passed on.
    unsafe { in_blocks::<super::avx512::Block, C>(shuffle, interleaved, planes, bytes) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn avx2<const C: usize>(
    shuffle: &Shuffle,
    interleaved: *mut u8,
    planes: [*mut u8; C],
    bytes: usize,
) {
    // SAFETY: the caller's promises are passed on.
    unsafe { in_blocks::<super::avx2::Block, C>(shuffle, interleaved, planes, bytes) }
}

/// Each plane has `bytes` bytes, which is at least one block. The last block overlaps the one before.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
#[allow(clippy::needless_range_loop)] // closures would lose the instruction set
unsafe fn in_blocks<B: Block, const C: usize>(
    shuffle: &Shuffle,
    interleaved: *mut u8,
    planes: [*mut u8; C],
    bytes: usize,
) {
    // SAFETY: a block starts at most `B::BYTES` before the end of its plane, and `C` times that
    // before the end of the interleaved row.
    unsafe {
        let mut controls = [[B::zero(); C]; C];
        for to in 0..C {
            for from in 0..C {
                controls[to][from] = B::load(shuffle.controls.1[to][from].as_ptr(), B::REACH);
            }
        }
        let joins = shuffle.joins;
        for start in (0..bytes).step_by(B::BYTES) {
            let start = start.min(bytes - B::BYTES);
            let mixed = interleaved.add(start * C);
            let mut vectors = [B::zero(); C];
            for c in 0..C {
                vectors[c] = match joins {
                    true => B::load(planes[c].add(start), B::REACH),
                    false => B::load(mixed.add(c * B::REACH), C * B::REACH),
                };
            }
            for to in 0..C {
                let mut made = B::zero();
                for from in 0..C {
                    made = B::merge(made, vectors[from], controls[to][from]);
                }
                match joins {
                    true => B::store(made, mixed.add(to * B::REACH), C * B::REACH),
                    false => B::store(made, planes[to].add(start), B::REACH),
                }
            }
        }
    }
}

/// Packs `pixels` elements of `size` bytes that lie `step` bytes apart.
///
/// # Safety
/// Both rows have that many elements, aligned to their size, and they do not overlap.
pub(crate) unsafe fn copy_strided(
    from: *const u8,
    step: isize,
    to: *mut u8,
    size: usize,
    pixels: usize,
) {
    unsafe fn each<T>(from: *const u8, step: isize, to: *mut u8, pixels: usize) {
        for i in 0..pixels {
            // SAFETY: the caller vouches for both elements.
            unsafe {
                to.cast::<T>()
                    .add(i)
                    .write(from.offset(i as isize * step).cast::<T>().read())
            };
        }
    }
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match size {
            _ if step == size as isize => to.copy_from_nonoverlapping(from, pixels * size),
            1 => each::<u8>(from, step, to, pixels),
            2 => each::<u16>(from, step, to, pixels),
            4 => each::<u32>(from, step, to, pixels),
            _ => each::<u64>(from, step, to, pixels),
        }
    }
}

/// Copies bytes, with no call where they are one element.
///
/// # Safety
/// As for [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_few(from: *const u8, to: *mut u8, bytes: usize) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        match bytes {
            1 => to.copy_from_nonoverlapping(from, 1),
            2 => to.copy_from_nonoverlapping(from, 2),
            4 => to.copy_from_nonoverlapping(from, 4),
            _ => to.copy_from_nonoverlapping(from, bytes),
        }
    }
}
