//! Weighs whole rows into one.

use pixgraph_ir::{Element, Numbers};

use super::{
    Weighing,
    simd::{Rounding, Simd, dispatch},
};
use crate::Isa;

/// Vectors that are summed side by side, to hide the latency of each sum.
const ABREAST: usize = 2;

/// Writes the weighted sum of `rows` for the result row `weighing.first`.
///
/// # Safety
/// Each row whose weight is not 0 has `pixels` elements, and `to` has as many results. Each has
/// [`OVERREAD_BYTES`](super::OVERREAD_BYTES) more of its own.
pub(crate) unsafe fn weigh_rows(
    isa: Isa,
    rows: &[*mut u8],
    element: Element,
    weighing: Weighing<'_>,
    to: *mut u8,
    pixels: usize,
) {
    // SAFETY: the caller's promises are passed on.
    unsafe {
        dispatch!(isa, weigh(rows: &[*mut u8], element: Element, weighing: Weighing<'_>, to: *mut u8, pixels: usize));
    }
}

#[inline(always)]
unsafe fn weigh<V: Simd>(
    rows: &[*mut u8],
    element: Element,
    weighing: Weighing<'_>,
    to: *mut u8,
    pixels: usize,
) {
    let (first, size) = (weighing.first * weighing.table.count, element.size());
    let blocks = (0..pixels).step_by(ABREAST * V::LANES);
    // SAFETY: a block ends less than 128 bytes after the last pixel, and the caller vouches for those.
    unsafe {
        match &weighing.table.weights {
            Numbers::Ints(weights) => {
                let rounding = Rounding::<V>::new(weighing.finish);
                for pixel in blocks {
                    let mut sums = [rounding.bias; ABREAST];
                    for (row, &weight) in
                        rows.iter().zip(&weights[first..]).filter(|(_, w)| **w != 0)
                    {
                        for (i, sum) in sums.iter_mut().enumerate() {
                            let taps = V::load_widened(row.add(pixel + i * V::LANES), 1);
                            *sum = sum.add(taps.mul(V::splat(weight)));
                        }
                    }
                    for (i, sum) in sums.into_iter().enumerate() {
                        rounding.store(sum, to, pixel + i * V::LANES);
                    }
                }
            }
            Numbers::Floats(weights) => {
                for pixel in blocks {
                    let mut sums = [V::splat(0); ABREAST];
                    for (row, &weight) in rows
                        .iter()
                        .zip(&weights[first..])
                        .filter(|(_, w)| **w != 0.0)
                    {
                        for (i, sum) in sums.iter_mut().enumerate() {
                            let from = row.add((pixel + i * V::LANES) * size);
                            let taps = if size == 4 {
                                V::load(from)
                            } else {
                                V::load_widened(from, size)
                            };
                            let weights = V::splat(weight.to_bits() as i32);
                            *sum = sum.add_weighted(weights, taps.element_to_float(element));
                        }
                    }
                    for (i, sum) in sums.into_iter().enumerate() {
                        sum.store_narrowed(to.add(4 * (pixel + i * V::LANES)), 4);
                    }
                }
            }
        }
    }
}
