//! Recovers the samples as a stream stores them, where ffmpeg has changed them. Inputs that declare `Labels` or
//! `bits` need the stored values.

use crate::{Image, Kind, Problem, Reader, Reading};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    /// Grey of so many bits, which ffmpeg puts in the high bits of 8 or 16.
    Gray(usize),
    /// Indices, of which ffmpeg gives only the colours.
    Palette,
}

impl Stored {
    /// Gives a frame its stored values as a second reading, or says that they are lost.
    pub fn mark(self, image: &mut Image, reader: &Reader) -> Result<(), Problem> {
        let (element, shape) = (image.tensor.element(), image.tensor.shape());
        let shift = match self {
            Self::Gray(bits) => (8 * element.size()).saturating_sub(bits.max(1)),
            Self::Palette => {
                image.kind = Kind::PaletteColors;
                0
            }
        };
        if shift == 0 {
            return Ok(());
        }
        let mut stored = reader.room(element, shape)?;
        stored.bytes_mut().copy_from_slice(image.tensor.bytes());
        match stored.samples_mut::<u16>() {
            Some(wide) => wide.iter_mut().for_each(|sample| *sample >>= shift),
            None => (stored.bytes_mut().iter_mut()).for_each(|sample| *sample >>= shift),
        }
        image.other = Some((Reading::Unscaled, stored));
        Ok(())
    }
}
