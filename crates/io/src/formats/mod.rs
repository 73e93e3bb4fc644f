//! The codecs, a module for each format.

pub mod bmp;
pub mod bmp_writer;
pub mod jpeg;
pub mod netpbm;
pub mod npy;
pub mod png;
pub mod tiff;
pub mod webp;

/// Turns samples of `size` bytes from one byte order to the other.
pub fn swap_bytes(bytes: &mut [u8], size: usize) {
    fn swap<const N: usize>(bytes: &mut [u8]) {
        bytes
            .as_chunks_mut::<N>()
            .0
            .iter_mut()
            .for_each(|sample| sample.reverse());
    }
    match size {
        2 => swap::<2>(bytes),
        4 => swap::<4>(bytes),
        8 => swap::<8>(bytes),
        _ => {}
    }
}

/// Rounds little-endian 64-bit floats to 32 bits.
pub fn narrow_floats(wide: &[u8], narrow: &mut [u8]) {
    for (wide, narrow) in wide.as_chunks().0.iter().zip(narrow.as_chunks_mut().0) {
        *narrow = (f64::from_le_bytes(*wide) as f32).to_le_bytes();
    }
}

/// `value`, of `0..=from`, as the nearest of `0..=to`.
pub fn stretch(value: u32, from: u32, to: u32) -> u32 {
    ((u64::from(value) * u64::from(to) + u64::from(from / 2)) / u64::from(from)) as u32
}
