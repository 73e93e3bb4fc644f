//! Where samples lie in memory. Strides are in bytes, for the batch, row, column and channel axes.

use super::{Shape, TensorError};
use crate::Element;

/// Checks that every sample lies whole, and aligned, within the `found` bytes at `address`.
pub(super) fn check(
    [address, found]: [usize; 2],
    element: Element,
    shape: Shape,
    start: usize,
    strides: [isize; 4],
) -> Result<(), TensorError> {
    if shape.checked()?.batch() == 0 {
        return Ok(());
    }
    let size = element.size();
    let (mut low, mut high) = (start as i128, start as i128);
    let mut aligned = address.wrapping_add(start).is_multiple_of(size);
    for (len, stride) in shape.axes().into_iter().zip(strides) {
        let reach = (len as i128 - 1) * stride as i128;
        (low, high) = (low + reach.min(0), high + reach.max(0));
        aligned &= len == 1 || stride.unsigned_abs().is_multiple_of(size);
    }
    let needed = high as u128 + size as u128;
    if low < 0 {
        Err(TensorError::Layout(
            "a negative stride leads to before the start of the buffer",
        ))
    } else if needed > found as u128 {
        Err(TensorError::Length { needed, found })
    } else if !aligned {
        Err(TensorError::Layout(
            "the samples are not aligned to their own size",
        ))
    } else {
        Ok(())
    }
}

/// The strides of a packed tensor that fills `bytes` exactly.
pub(super) fn packed(
    bytes: &[u8],
    element: Element,
    shape: Shape,
) -> Result<[isize; 4], TensorError> {
    let (needed, found) = (shape.packed_bytes(element)? as u128, bytes.len());
    if needed != found as u128 {
        return Err(TensorError::Length { needed, found });
    }
    Ok(shape.packed_strides(element))
}

/// Where the sample at a picture, row, column and channel starts.
pub(super) fn offset(start: usize, strides: [isize; 4], at: [usize; 4]) -> usize {
    let steps = at.iter().zip(strides).map(|(&n, step)| n as isize * step);
    start.wrapping_add_signed(steps.sum())
}
