//! Splits a row of interleaved pixels into a row for each channel, and joins such rows again.

#[cfg(target_arch = "x86_64")]
use super::channel_blocks::ShuffleControls;
use crate::Isa;

/// A way between interleaved pixels and separate channels.
pub(crate) struct Shuffle {
    channels: usize,
    size: usize,
    joins: bool,
    #[cfg(target_arch = "x86_64")]
    controls: Box<ShuffleControls>,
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
            controls: Box::new(ShuffleControls::new(channels, size, joins, isa)),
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
        // SAFETY: the caller's promises are passed on.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if self.controls.run(interleaved, planes, pixels * self.size) {
                return;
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
