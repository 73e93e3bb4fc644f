//! The values that a stream stores, where ffmpeg gives others for them. `Labels` and `bits` need those.

use super::log::codec_and_layout;
use crate::{Image, Kind, Problem, Reader, Reading};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stored {
    /// Grey of so many bits, which ffmpeg puts in the high bits of 8 or 16.
    Gray(usize),
    /// Indices, of which ffmpeg gives only the colours.
    Palette,
}

impl Stored {
    /// From ffmpeg's description of a stream, such as `ffv1, gray10le, 64x48`.
    pub fn of(stream: &str) -> Option<Self> {
        let (codec, layout) = codec_and_layout(stream)?;
        if layout == "pal8" || codec.starts_with("gif") {
            return Some(Self::Palette);
        }
        if layout.starts_with("mono") {
            return Some(Self::Gray(1));
        }
        let named = layout
            .strip_prefix("gray")?
            .trim_end_matches(['l', 'b', 'e']);
        // JPEG 2000 has a layout of 16 bits for any depth, and states that as in `gray16le(12 bpc)`.
        let stated = stream
            .split_once(" bpc")
            .and_then(|(start, _)| start.rsplit('(').next());
        stated.unwrap_or(named).parse().ok().map(Self::Gray)
    }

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
