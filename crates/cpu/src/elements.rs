//! Turns numbers into packed elements, for tables and constant borders.

use pixgraph_ir::{AlignedBytes, Element, Memory as _, Numbers, Scalar, TensorError};

use crate::routines::OVERREAD_BYTES;

/// The numbers of a table as packed elements, each so many `times` in a row, with room for reads past the end.
pub(crate) fn table_bytes(
    values: &Numbers,
    element: Element,
    times: usize,
) -> Result<AlignedBytes, TensorError> {
    fn pack<T: bytemuck::Pod>(
        bytes: &mut [u8],
        values: &[i32],
        times: usize,
        narrow: fn(i32) -> T,
    ) {
        let elements = bytemuck::cast_slice_mut::<u8, T>(bytes);
        match times {
            1 => (elements.iter_mut().zip(values)).for_each(|(to, &value)| *to = narrow(value)),
            _ => (elements.chunks_mut(times).zip(values))
                .for_each(|(to, &value)| to.fill(narrow(value))),
        }
    }
    let mut table = AlignedBytes::zeroed(values.len() * times * element.size() + OVERREAD_BYTES)?;
    let bytes = table.bytes_mut();
    match (values, element) {
        (Numbers::Floats(floats), Element::F32) => {
            pack(bytes, bytemuck::cast_slice(floats), times, |bits| bits)
        }
        (Numbers::Ints(ints), Element::U8 | Element::I8) => pack(bytes, ints, times, |n| n as u8),
        (Numbers::Ints(ints), Element::U16 | Element::I16) => {
            pack(bytes, ints, times, |n| n as u16)
        }
        (Numbers::Ints(ints), Element::U32 | Element::I32) => pack(bytes, ints, times, |n| n),
        _ => {
            let elements = bytes
                .chunks_exact_mut(element.size())
                .take(values.len() * times);
            (elements.enumerate()).for_each(|(i, to)| values.get(i / times).store(element, to));
        }
    }
    Ok(table)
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
