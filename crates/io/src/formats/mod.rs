//! The codecs, a module for each format.

pub mod bmp;
pub mod jpeg;
pub mod netpbm;
pub mod npy;
mod orientation;
mod palette;
pub mod png;
mod samples;
pub mod tiff;
pub mod webp;

use pixgraph_ir::{Element, Tensor};

pub use self::samples::Samples;
use crate::{Image, Problem, Reader, Reading};

/// Turns samples of `size` bytes from one byte order to the other.
fn swap_bytes(bytes: &mut [u8], size: usize) {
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
fn narrow_floats(wide: &[u8], narrow: &mut [u8]) {
    for (wide, narrow) in wide.as_chunks().0.iter().zip(narrow.as_chunks_mut().0) {
        *narrow = (f64::from_le_bytes(*wide) as f32).to_le_bytes();
    }
}

/// `value`, of `0..=from`, as the nearest of `0..=to`.
fn stretch(value: u32, from: u32, to: u32) -> u32 {
    ((u64::from(value) * u64::from(to) + u64::from(from / 2)) / u64::from(from)) as u32
}

/// The picture of U8 or U16 samples in which `white` is the brightest, over the whole range of their type.
fn stretched(stored: Tensor, white: u16, reader: &Reader) -> Result<Image, Problem> {
    let full = match stored.element() {
        Element::U8 => u8::MAX.into(),
        _ => u16::MAX,
    };
    if white == full {
        return Ok(Image::picture(stored));
    }
    let level = |value: u16| stretch(value.into(), white.into(), full.into()) as u16;
    let levels: Vec<_> = (0..=white).map(level).collect();
    remapped(stored, &levels, Reading::Unscaled, reader)
}

/// The picture that has `levels[v]` for each U8 or U16 sample `v`, with those as its other reading.
fn remapped(
    stored: Tensor,
    levels: &[u16],
    reading: Reading,
    reader: &Reader,
) -> Result<Image, Problem> {
    let mut shown = reader.room(stored.element(), stored.shape())?;
    if let Some((from, to)) = stored.samples::<u16>().zip(shown.samples_mut::<u16>()) {
        (to.iter_mut().zip(from)).for_each(|(to, &from)| *to = levels[usize::from(from)]);
    } else {
        let pairs = shown.bytes_mut().iter_mut().zip(stored.bytes());
        pairs.for_each(|(to, &from)| *to = levels[usize::from(from)] as u8);
    }
    Ok(Image::picture(shown).with(reading, stored))
}
