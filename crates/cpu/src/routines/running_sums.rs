//! Sums along a row, a vector at a time.

use pixgraph_ir::Sample;

use super::{dispatch::dispatch, simd::Simd};
use crate::Isa;

/// Adds a row of U8 or U16 to `columns`, and writes the running sums of those to `sums`. It does the
/// whole vectors, and says how many elements that was.
pub(crate) fn add_running_sums<T: Sample>(
    isa: Isa,
    row: &[T],
    columns: &mut [u32],
    sums: &mut [u32],
) -> usize {
    let (size, len) = (size_of::<T>(), row.len());
    assert!(size <= 2 && columns.len() == len && sums.len() == len);
    let row: &[u8] = bytemuck::cast_slice(row);
    // SAFETY: all three have as many elements.
    unsafe {
        dispatch!(isa, in_vectors(row: &[u8], size: usize, columns: &mut [u32], sums: &mut [u32]) -> usize)
    }
}

#[inline(always)]
unsafe fn in_vectors<V: Simd>(
    row: &[u8],
    size: usize,
    columns: &mut [u32],
    sums: &mut [u32],
) -> usize {
    let whole = sums.len() / V::LANES * V::LANES;
    // SAFETY: each vector ends at `whole` or before it.
    unsafe {
        let mut before = V::splat(0);
        for x in (0..whole).step_by(V::LANES) {
            let column = columns.as_mut_ptr().add(x).cast::<u8>();
            let added = V::load(column).add(V::load_widened(row.as_ptr().add(x * size), size));
            added.store_narrowed(column, 4);
            let running = added.running_sums();
            (running.add(before)).store_narrowed(sums.as_mut_ptr().add(x).cast(), 4);
            before = before.add(running.last_lane());
        }
    }
    whole
}
