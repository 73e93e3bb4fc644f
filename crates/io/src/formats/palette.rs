//! Pictures that store an index for each pixel, and samples of under 8 bits.

use pixgraph_ir::{Element, Shape, Tensor};

use crate::{Image, Problem, Reader, Reading};

/// The picture that U8 or U16 `indices` stand for, with them as its other reading.
///
/// The picture has the first `channels` of each RGBA entry. An index past the palette is opaque black.
pub fn look_up(
    indices: Tensor,
    palette: &[[u8; 4]],
    channels: usize,
    reader: &Reader,
) -> Result<Image, Problem> {
    let shape = indices.shape();
    let shape = Shape::new(shape.width(), shape.height(), channels);
    let mut colors = reader.room(Element::U8, shape)?;
    // The common counts are constants, so that a pixel is a move and not a call.
    match channels {
        1 => fill::<1>(&indices, palette, colors.bytes_mut()),
        3 => fill::<3>(&indices, palette, colors.bytes_mut()),
        _ => fill::<4>(&indices, palette, colors.bytes_mut()),
    }
    Ok(Image::picture(colors).with(Reading::Indices, indices))
}

fn fill<const CHANNELS: usize>(indices: &Tensor, palette: &[[u8; 4]], colors: &mut [u8]) {
    let pixels = colors.as_chunks_mut::<CHANNELS>().0.iter_mut();
    let paint = |(pixel, index): (&mut [u8; CHANNELS], usize)| {
        pixel.copy_from_slice(&palette.get(index).unwrap_or(&[0, 0, 0, 255])[..CHANNELS]);
    };
    match indices.samples::<u16>() {
        Some(wide) => pixels.zip(wide.iter().map(|&at| at.into())).for_each(paint),
        None => (pixels.zip(indices.bytes().iter().map(|&at| at.into()))).for_each(paint),
    }
}

/// Gives a byte to each sample of 1, 2, 4 or 8 bits. The first one is in the high bits of `packed[0]`.
pub fn unpack(packed: &[u8], bits: usize, samples: &mut [u8]) {
    if bits == 8 {
        return samples.copy_from_slice(&packed[..samples.len()]);
    }
    for (x, sample) in samples.iter_mut().enumerate() {
        *sample = packed[x * bits / 8] << (x * bits % 8) >> (8 - bits);
    }
}
