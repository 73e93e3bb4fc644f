//! PNG: 1 to 16 bits are read, and 8 and 16 are written.

mod exif;

use std::io::{self, Cursor, Write};

use pixgraph_ir::{Element, Shape, Tensor};
use png::{BitDepth, ColorType, DecodingError, EncodingError};

use super::{Samples, orientation, palette, stretched, swap_bytes};
use crate::{Format, Image, Problem, Reader};

const NAME: &str = Format::Png.name();

pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Image, Problem> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    // Both are compressed, unused here, and can be made to grow without bound.
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let header = decoder.read_header_info().map_err(problem)?;
    let (width, height) = (header.width as usize, header.height as usize);
    reader
        .limits
        .check(Element::U8, Shape::new(width, height, 1))?;
    // The library would give only the colours of these, and `Labels` needs the stored values.
    let is_packed = header.color_type == ColorType::Indexed || (header.bit_depth as u8) < 8;
    if !is_packed {
        decoder.set_transformations(png::Transformations::EXPAND);
    }

    let mut decoder = decoder.read_info().map_err(problem)?;
    let (color, depth) = decoder.output_color_type();
    let (element, bits) = match depth {
        BitDepth::Sixteen => (Element::U16, 16),
        depth => (Element::U8, depth as usize),
    };
    let mut tensor = reader.room(element, Shape::new(width, height, color.samples()))?;
    if bits < 8 {
        // Each pass of an interlaced picture adds its bits to what is there.
        tensor.bytes_mut().fill(0);
    }
    let frame = decoder.next_frame(tensor.bytes_mut()).map_err(problem)?;
    if (frame.width as usize, frame.height as usize) != (width, height) {
        return Err(Problem::damaged(NAME, "its first frame does not fill it"));
    }
    swap_bytes(tensor.bytes_mut(), element.size());
    if bits < 8 {
        let mut samples = reader.room(element, tensor.shape())?;
        let rows = samples.bytes_mut().chunks_exact_mut(width);
        for (row, packed) in rows.zip(tensor.bytes().chunks(frame.line_size)) {
            palette::unpack(packed, bits, row);
        }
        tensor = samples;
    }
    let mut image = match is_packed {
        true => expand(tensor, decoder.info(), reader)?,
        false => Image::picture(tensor),
    };
    let frames = decoder.info().animation_control.map(|it| it.num_frames);
    if let Some(frames @ 2..) = frames {
        image.warnings.push(format!(
            "only the still picture of this animated PNG is read; have ffmpeg make a video of it to \
             get its {frames} frames"
        ));
    }
    let turn = orientation::of_exif(exif::find(bytes).as_deref());
    orientation::upright(image, turn, reader)
}

/// The picture that the indices into a palette, or grey samples of under 8 bits, stand for.
fn expand(stored: Tensor, info: &png::Info<'_>, reader: &Reader) -> Result<Image, Problem> {
    let transparency = info.trns.as_deref();
    if info.color_type == ColorType::Grayscale {
        let mut image = stretched(stored, (1 << info.bit_depth as u8) - 1, reader)?;
        if let (Some(&[.., clear]), Some((_, stored))) = (transparency, &image.other) {
            let shape = stored.shape();
            let shape = Shape::new(shape.width(), shape.height(), 2);
            let mut pairs = reader.room(Element::U8, shape)?;
            let samples = image.tensor.bytes().iter().zip(stored.bytes());
            for (pair, (&gray, &level)) in pairs.bytes_mut().chunks_exact_mut(2).zip(samples) {
                pair.copy_from_slice(&[gray, if level == clear { 0 } else { 255 }]);
            }
            image.tensor = pairs;
        }
        return Ok(image);
    }
    let colors = (info.palette.as_deref()).ok_or(Problem::damaged(NAME, "it has no palette"))?;
    let colors = colors.as_chunks().0;
    // As in libpng, more alphas than colours make them all void.
    let alphas = transparency.filter(|alphas| alphas.len() <= colors.len());
    let alphas = alphas.into_iter().flatten().chain(std::iter::repeat(&255));
    let entry = |(&[r, g, b], &alpha): (&[u8; 3], &u8)| [r, g, b, alpha];
    let entries: Vec<_> = colors.iter().zip(alphas).map(entry).collect();
    let channels = 3 + usize::from(transparency.is_some());
    palette::look_up(stored, &entries, channels, reader)
}

fn problem(error: DecodingError) -> Problem {
    match error {
        DecodingError::IoError(error) => Problem::reading(NAME, error),
        DecodingError::LimitsExceeded => Problem::unsupported(NAME, "a row or chunk over 64 MiB"),
        error => Problem::damaged(NAME, error),
    }
}

pub fn encode(samples: Samples<'_>, out: &mut dyn Write) -> io::Result<()> {
    let shape = samples.shape;
    let mut encoder = png::Encoder::new(out, shape.width() as u32, shape.height() as u32);
    encoder.set_color(match shape.channels() {
        1 => ColorType::Grayscale,
        2 => ColorType::GrayscaleAlpha,
        3 => ColorType::Rgb,
        _ => ColorType::Rgba,
    });
    encoder.set_compression(png::Compression::Fast);
    let mut swapped = Vec::new();
    let mut bytes = samples.bytes;
    if samples.element == Element::U16 {
        encoder.set_depth(BitDepth::Sixteen);
        swapped.try_reserve_exact(bytes.len())?;
        samples.write_big_endian(&mut swapped)?;
        bytes = &swapped;
    }
    let written = encoder.write_header().and_then(|mut writer| {
        writer.write_image_data(bytes)?;
        writer.finish()
    });
    written.map_err(|error| match error {
        EncodingError::IoError(error) => error,
        error => io::Error::other(error),
    })
}
