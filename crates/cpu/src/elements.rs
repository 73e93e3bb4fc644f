//! Turns numbers into packed elements, for tables and constant borders.

use pixgraph_ir::{AlignedBytes, Element, Memory as _, Numbers, Scalar};

/// The numbers of a table as packed elements, each so many `times` in a row.
pub(crate) fn table_bytes(values: &Numbers, element: Element, times: usize) -> AlignedBytes {
    let mut table =
        AlignedBytes::zeroed(values.len() * times * element.size()).expect("out of memory");
    for (i, bytes) in table
        .bytes_mut()
        .chunks_exact_mut(element.size())
        .enumerate()
    {
        values.get(i / times).store(element, bytes);
    }
    table
}

/// Sets every element of aligned `bytes`.
pub(crate) fn fill_elements(bytes: &mut [u8], element: Element, value: Scalar) {
    let bits = value.bits(element);
    match element.size() {
        1 => bytes.fill(bits as u8),
        2 => bytemuck::cast_slice_mut(bytes).fill(bits as u16),
        4 => bytemuck::cast_slice_mut(bytes).fill(bits as u32),
        _ => bytemuck::cast_slice_mut(bytes).fill(bits),
    }
}
