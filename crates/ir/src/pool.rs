//! Memory that is used again from frame to frame.

use std::fmt;
use std::sync::{Arc, MutexGuard, Weak};

use crate::{AlignedBytes, Element, ForkSafeMutex, Memory, Shape, Tensor, TensorError};

type Allocate = dyn Fn(usize) -> Result<Box<dyn Memory>, TensorError> + Send + Sync;

const FRUGAL_SPARE_BLOCKS: usize = 2;

/// Lends memory, and takes it back when the tensor that holds it is dropped.
///
/// Fresh memory costs a page fault every 4 KiB, and pinned memory far more, so a stream draws all its
/// frames from a pool. A pool never holds more blocks than were once in use together.
#[derive(Clone)]
pub struct Pool(Arc<Shared>);

struct Shared {
    allocate: Box<Allocate>,
    /// See [`Pool::frugal`].
    is_frugal: bool,
    spare: ForkSafeMutex<Vec<Box<dyn Memory>>>,
}

impl Shared {
    fn spare(&self) -> MutexGuard<'_, Vec<Box<dyn Memory>>> {
        self.spare.lock()
    }
}

impl Pool {
    /// A pool of the memory that `allocate` gives, such as a device's pinned memory.
    pub fn new(
        allocate: impl Fn(usize) -> Result<Box<dyn Memory>, TensorError> + Send + Sync + 'static,
    ) -> Self {
        Self::with(Box::new(allocate), false)
    }

    /// A pool for tensors that a user may keep for long, and in any number. It holds at most two spare
    /// blocks, and lends none that is over twice the size asked for.
    pub fn frugal(
        allocate: impl Fn(usize) -> Result<Box<dyn Memory>, TensorError> + Send + Sync + 'static,
    ) -> Self {
        Self::with(Box::new(allocate), true)
    }

    fn with(allocate: Box<Allocate>, is_frugal: bool) -> Self {
        Self(Arc::new(Shared {
            allocate,
            is_frugal,
            spare: ForkSafeMutex::default(),
        }))
    }

    /// Exactly `len` bytes, which hold whatever their last user left.
    pub fn memory(&self, len: usize) -> Result<Box<dyn Memory>, TensorError> {
        let block = match self.take_spare(len) {
            Some(block) => block,
            None => (self.0.allocate)(len)?,
        };
        Ok(Box::new(Lent {
            block,
            len,
            home: Arc::downgrade(&self.0),
        }))
    }

    /// A tensor whose samples are whatever their last user left.
    pub fn tensor(&self, element: Element, shape: Shape) -> Result<Tensor, TensorError> {
        Tensor::from_memory(self.memory(shape.packed_bytes(element)?)?, element, shape)
    }

    /// The smallest spare block that is large enough. If there is none, one that is too small is
    /// freed, so that ever larger frames do not pile up blocks.
    fn take_spare(&self, len: usize) -> Option<Box<dyn Memory>> {
        let mut spare = self.0.spare();
        let sizes = spare.iter().map(|block| block.bytes().len()).enumerate();
        // Of equals, the last one back is the likeliest to be in cache.
        let most = if self.0.is_frugal {
            len.saturating_mul(2)
        } else {
            usize::MAX
        };
        let fits = sizes.rev().filter(|(_, size)| (len..=most).contains(size));
        let Some((best, _)) = fits.min_by_key(|&(_, size)| size) else {
            // A frugal pool cannot pile up blocks, and this one may be waiting for another output.
            if !self.0.is_frugal {
                spare.pop();
            }
            return None;
        };
        Some(spare.remove(best))
    }
}

/// A pool of ordinary memory.
impl Default for Pool {
    fn default() -> Self {
        Self::new(|len| Ok(Box::new(AlignedBytes::zeroed(len)?)))
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pool({} spare)", self.0.spare().len())
    }
}

struct Lent {
    block: Box<dyn Memory>,
    len: usize,
    home: Weak<Shared>,
}

impl Memory for Lent {
    fn bytes(&self) -> &[u8] {
        &self.block.bytes()[..self.len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.block.bytes_mut()[..self.len]
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let Some(home) = self.home.upgrade() {
            let block = std::mem::replace(&mut self.block, Box::new(Vec::<u8>::new()));
            let mut spare = home.spare();
            spare.push(block);
            if home.is_frugal && spare.len() > FRUGAL_SPARE_BLOCKS {
                spare.remove(0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dropped_memory_serves_the_next_frame() {
        let pool = Pool::default();
        let address = pool.memory(100).unwrap().bytes().as_ptr();
        let again = pool.memory(60).unwrap();
        assert_eq!((again.bytes().as_ptr(), again.bytes().len()), (address, 60));
    }

    #[test]
    fn a_frugal_pool_keeps_two_blocks_and_wastes_none_on_a_small_tensor() {
        let pool = Pool::frugal(|len| Ok(Box::new(AlignedBytes::zeroed(len)?)));
        drop([100; 5].map(|len| pool.memory(len)));
        assert_eq!(pool.0.spare().len(), 2);
        let _lent = [49, 50].map(|len| pool.memory(len));
        assert_eq!(pool.0.spare().len(), 1);
    }

    #[test]
    fn growing_frames_do_not_pile_up_blocks() {
        let pool = Pool::default();
        (1..100).for_each(|len| drop(pool.memory(len)));
        assert_eq!(pool.0.spare().len(), 1);
    }
}
