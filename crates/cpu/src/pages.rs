//! Asks the system for huge pages behind large buffers.
//!
//! Most Linux systems give them only on request. Fresh memory is then filled several times as fast, and a pass
//! down the columns of an image no longer misses the cache of addresses at every row.

use pixgraph_ir::{AlignedBytes, Element, Memory as _, Shape, Tensor, TensorError};
#[cfg(target_os = "linux")]
use rustix::mm::{self, Advice};

/// A shorter buffer may hold no whole huge page.
const LEAST_BYTES: usize = 4 << 20;

/// Zeroed memory that starts on a cache line, in huge pages if it is large and the system has them.
pub fn image_memory(len: usize) -> Result<AlignedBytes, TensorError> {
    let mut memory = AlignedBytes::zeroed(len)?;
    if len >= LEAST_BYTES {
        advise(memory.bytes_mut());
    }
    Ok(memory)
}

/// [`Tensor::zeros`] in such memory.
pub fn image_zeros(element: Element, shape: Shape) -> Result<Tensor, TensorError> {
    let memory = image_memory(shape.packed_bytes(element)?)?;
    Tensor::from_memory(Box::new(memory), element, shape)
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)] // no safe call advises on memory that the allocator gave
fn advise(bytes: &mut [u8]) {
    /// A whole number of small pages on every system.
    const GRAIN: usize = 64 << 10;
    let skipped = bytes.as_ptr().addr().wrapping_neg() % GRAIN;
    let len = (bytes.len() - skipped) / GRAIN * GRAIN;
    // SAFETY: the pages lie within `bytes`, and this advice changes no byte. A refusal costs only speed.
    let _ = unsafe {
        mm::madvise(
            bytes[skipped..].as_mut_ptr().cast(),
            len,
            Advice::LinuxHugepage,
        )
    };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: &mut [u8]) {}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    /// The flags of the mapping that holds an address.
    fn flags_at(address: usize) -> String {
        let mappings = std::fs::read_to_string("/proc/self/smaps").unwrap();
        let holds_it = |line: &str| {
            let (start, end) = line.split_once(' ')?.0.split_once('-')?;
            let [start, end] = [start, end].map(|hex| usize::from_str_radix(hex, 16).ok());
            (start?..end?).contains(&address).then_some(())
        };
        let mut lines = mappings.lines().skip_while(|line| holds_it(line).is_none());
        lines
            .find(|line| line.starts_with("VmFlags:"))
            .unwrap()
            .to_owned()
    }

    /// A kernel may have no huge pages, and an emulator drops the advice.
    #[allow(unsafe_code)]
    fn system_takes_advice() -> bool {
        let (access, flags) = (mm::ProtFlags::READ, mm::MapFlags::PRIVATE);
        // SAFETY: the mapping is new, and nothing reads it.
        unsafe {
            let probe =
                mm::mmap_anonymous(std::ptr::null_mut(), LEAST_BYTES, access, flags).unwrap();
            let _ = mm::madvise(probe, LEAST_BYTES, Advice::LinuxHugepage);
            flags_at(probe.addr()).contains(" hg")
        }
    }

    #[test]
    fn a_large_buffer_is_zeroed_and_asks_for_huge_pages() {
        let memory = image_memory(LEAST_BYTES).unwrap();
        assert!(memory.bytes() == vec![0; LEAST_BYTES]);
        let flags = flags_at(memory.bytes().as_ptr().addr() + LEAST_BYTES / 2);
        assert_eq!(flags.contains(" hg"), system_takes_advice(), "{flags}");
    }
}
