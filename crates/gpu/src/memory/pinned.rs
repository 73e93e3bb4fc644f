//! Pinned host memory, which is slow to get and so is pooled.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use pixgraph_ir::{AlignedBytes, Memory};

use super::idle::{Idle, size_class};
use crate::{
    driver::{Claim, Context},
    fault::{Fault, Result},
    lock,
};

#[derive(Default)]
struct Shelf {
    idle: Idle<Box<dyn Memory>>,
    /// The address and the length of each loan.
    loans: BTreeMap<usize, usize>,
}

pub(crate) struct PinnedPool {
    shelf: Arc<Mutex<Shelf>>,
    claim: &'static Claim,
    max_buffer_bytes: usize,
}

impl PinnedPool {
    pub fn new(claim: &'static Claim, max_buffer_bytes: usize) -> Self {
        let shelf = Arc::default();
        Self {
            shelf,
            claim,
            max_buffer_bytes,
        }
    }

    /// Memory of `len` bytes. It holds zeros, or what an earlier loan left.
    pub fn take(&self, len: usize, context: &dyn Context) -> Result<Box<dyn Memory>> {
        let class = size_class(len);
        if class > self.max_buffer_bytes {
            return Err(Fault::Memory(format!("{len} bytes are too many to pin")));
        }
        let mut shelf = lock(&self.shelf);
        shelf.idle.lend(class);
        let found = shelf.idle.take(class, |_| true);
        let allowance = shelf.idle.allowance();
        let evicted = shelf.idle.shrink_to(allowance);
        drop((shelf, evicted));
        let memory = found.map_or_else(|| context.pin(class), Ok);
        let memory = memory.inspect_err(|_| lock(&self.shelf).idle.give(class, None))?;
        (lock(&self.shelf).loans).insert(memory.bytes().as_ptr().addr(), len);
        Ok(Box::new(Pinned {
            memory: Some(memory),
            len,
            shelf: self.shelf.clone(),
            claim: self.claim,
        }))
    }

    /// Whether these bytes start in one of its loans.
    pub fn has_lent(&self, bytes: &[u8]) -> bool {
        let (address, shelf) = (bytes.as_ptr().addr(), lock(&self.shelf));
        (shelf.loans.range(..=address).next_back())
            .is_some_and(|(start, len)| address < start + len)
    }

    /// Frees all that is idle.
    pub fn clear(&self) {
        let _evicted = lock(&self.shelf).idle.clear();
    }
}

/// Memory that is not pinned, which a device transfers more slowly.
pub(crate) fn ordinary(bytes: usize) -> Result<Box<dyn Memory>> {
    Ok(Box::new(AlignedBytes::zeroed(bytes)?))
}

struct Pinned {
    memory: Option<Box<dyn Memory>>,
    len: usize,
    shelf: Arc<Mutex<Shelf>>,
    claim: &'static Claim,
}

impl Memory for Pinned {
    fn bytes(&self) -> &[u8] {
        let memory = self.memory.as_ref();
        &memory.expect("only dropping takes it").bytes()[..self.len]
    }

    fn bytes_mut(&mut self) -> &mut [u8] {
        let memory = self.memory.as_mut();
        &mut memory.expect("only dropping takes it").bytes_mut()[..self.len]
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        // In a forked child, the lock may belong to a thread that is not there.
        if self.claim.is_ours() {
            let (address, mut shelf) = (self.bytes().as_ptr().addr(), lock(&self.shelf));
            shelf.loans.remove(&address);
            shelf.idle.give(size_class(self.len), self.memory.take());
        }
    }
}
