//! The memory under a tensor.

use super::TensorError;
use crate::Sample;

/// Bytes that a tensor can own: a vector, or memory that a device has pinned.
pub trait Memory: Send + Sync {
    /// The bytes.
    fn bytes(&self) -> &[u8];
    /// The same bytes.
    fn bytes_mut(&mut self) -> &mut [u8];
}

impl<T: Sample> Memory for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(self)
    }
}

/// Zeroed bytes that start on a cache line, so that no vector store straddles two.
#[derive(Default)]
pub struct AlignedBytes {
    storage: Box<[u8]>,
    start: usize,
    len: usize,
}

impl AlignedBytes {
    const ALIGNMENT: usize = 64;

    /// Allocates `len` bytes, or says that the system will not give them.
    pub fn zeroed(len: usize) -> Result<Self, TensorError> {
        let padded = len.saturating_add(Self::ALIGNMENT);
        let storage: Box<[u8]> = bytemuck::allocation::try_zeroed_slice_box(padded)
            .map_err(|()| TensorError::Memory(len as u128))?;
        let start = storage.as_ptr().addr().wrapping_neg() % Self::ALIGNMENT;
        Ok(Self {
            storage,
            start,
            len,
        })
    }
}

impl Memory for AlignedBytes {
    #[inline]
    fn bytes(&self) -> &[u8] {
        &self.storage[self.start..][..self.len]
    }

    #[inline]
    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.storage[self.start..][..self.len]
    }
}
