//! Weighs whole rows into one.

use pixgraph_ir::{Element, Numbers};

use super::{OVERREAD_BYTES, Weighing, dispatch::dispatch, simd::Simd, weighing::Rounding};
use crate::Isa;

/// Vectors that are summed side by side, to hide the latency of each sum.
const MOST_ABREAST: usize = 4;

/// Writes the weighted sum of `rows` for the result row `weighing.first`.
///
/// # Safety
/// Each row whose weight is not 0 has `pixels` elements, and then [`OVERREAD_BYTES`] that may be read.
/// `to` has room for `pixels` results, and overlaps no row.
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
    let abreast = MOST_ABREAST.min(OVERREAD_BYTES / V::BYTES);
    let (first, block) = (weighing.first * weighing.table.count, abreast * V::LANES);
    // The last block overlaps the one before. A row that is shorter than a block is made apart.
    let blocks = (0..pixels)
        .step_by(block)
        .map(|pixel| pixel.min(pixels.saturating_sub(block)));
    let mut short = std::mem::MaybeUninit::<[u8; OVERREAD_BYTES]>::uninit();
    let made = if pixels < block {
        short.as_mut_ptr().cast()
    } else {
        to
    };
    // SAFETY: a block is at most `OVERREAD_BYTES` long, and the caller vouches for the rest.
    unsafe {
        macro_rules! sum {
            ($weights:expr, $start:expr, |$sum:ident, $weight:ident, $row:ident, $at:ident| $add:expr, $store:expr) => {
                for pixel in blocks {
                    let mut sums = [$start; MOST_ABREAST];
                    for ($row, &$weight) in rows.iter().zip(&$weights[first..]) {
                        if f64::from($weight) == 0.0 {
                            continue;
                        }
                        for (i, slot) in sums[..abreast].iter_mut().enumerate() {
                            let ($sum, $at) = (*slot, pixel + i * V::LANES);
                            *slot = $add;
                        }
                    }
                    for (i, $sum) in sums.into_iter().take(abreast).enumerate() {
                        let $at = pixel + i * V::LANES;
                        $store;
                    }
                }
            };
        }
        match (&weighing.table.weights, element.size()) {
            (Numbers::Ints(weights), _) => {
                let rounding = Rounding::<V>::new(weighing.finish);
                sum!(
                    weights,
                    rounding.bias,
                    |sum, weight, row, at| sum
                        .add(V::load_widened(row.add(at), 1).mul(V::splat(weight))),
                    rounding.store(sum, made, at)
                );
            }
            (Numbers::Floats(weights), _) if element == Element::F32 => sum!(
                weights,
                V::splat(0),
                |sum, weight, row, at| sum
                    .add_product(V::splat(weight.to_bits() as i32), V::load(row.add(4 * at))),
                sum.store_narrowed(made.add(4 * at), 4)
            ),
            (Numbers::Floats(weights), size) => sum!(
                weights,
                V::splat(0),
                |sum, weight, row, at| {
                    let from = row.add(at * size);
                    let taps = if size == 4 {
                        V::load(from)
                    } else {
                        V::load_widened(from, size)
                    };
                    sum.add_product(
                        V::splat(weight.to_bits() as i32),
                        taps.element_to_float(element),
                    )
                },
                sum.store_narrowed(made.add(4 * at), 4)
            ),
        }
        if made != to {
            to.copy_from_nonoverlapping(made, pixels * weighing.finish.element.size());
        }
    }
}
