//! Puts the channels of each interleaved pixel in another order.

use super::copy_few;
#[cfg(target_arch = "x86_64")]
use super::reorder_blocks::ReorderControls;
use crate::Isa;

pub(crate) struct Reorderer {
    /// For each channel of the result, that of the source.
    order: Vec<usize>,
    size: usize,
    #[cfg(target_arch = "x86_64")]
    controls: Option<Box<ReorderControls>>,
}

impl Reorderer {
    /// For channels of `size` bytes.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    pub(crate) fn new(order: &[usize], size: usize, isa: Isa) -> Self {
        Self {
            order: order.to_vec(),
            size,
            #[cfg(target_arch = "x86_64")]
            controls: ReorderControls::new(order, size, isa).map(Box::new),
        }
    }

    /// # Safety
    /// Both rows have so many `elements`, which are whole pixels, and they do not overlap.
    pub(crate) unsafe fn run(&self, from: *const u8, to: *mut u8, elements: usize) {
        let (size, channels) = (self.size, self.order.len());
        // SAFETY: the caller's promises are passed on, and each element comes from its own pixel.
        unsafe {
            #[cfg(target_arch = "x86_64")]
            if (self.controls.as_ref()).is_some_and(|c| c.run(from, to, elements * size)) {
                return;
            }
            for (channel, source) in self.order.iter().enumerate() {
                for pixel in (0..elements).step_by(channels) {
                    let (from, to) = (
                        from.add((pixel + source) * size),
                        to.add((pixel + channel) * size),
                    );
                    copy_few(from, to, size);
                }
            }
        }
    }
}
