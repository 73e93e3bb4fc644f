//! PNG, of 8 and 16 bits.

use std::io::{self, Cursor, Write};

use pixgraph_ir::{Element, Shape, Tensor};
use png::{BitDepth, ColorType, DecodingError, EncodingError};

use super::swap_bytes;
use crate::writer::Samples;
use crate::{Format, Problem, Reader, orientation};

const NAME: &str = Format::Png.name();

pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Tensor, Problem> {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::EXPAND);
    // Both are compressed, unused here, and can be made to grow without bound.
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(problem)?.size();
    let shape = |channels| Shape::new(width as usize, height as usize, channels);
    reader.limits.check(Element::U8, shape(1))?;

    let mut decoder = decoder.read_info().map_err(problem)?;
    let (color, depth) = decoder.output_color_type();
    let element = match depth {
        BitDepth::Sixteen => Element::U16,
        _ => Element::U8,
    };
    let mut tensor = reader.room(element, shape(color.samples()))?;
    let frame = decoder.next_frame(tensor.bytes_mut()).map_err(problem)?;
    if (frame.width, frame.height) != (width, height) {
        return Err(Problem::damaged(NAME, "its first frame does not fill it"));
    }
    swap_bytes(tensor.bytes_mut(), element.size());
    let exif = decoder.info().exif_metadata.as_deref();
    orientation::upright(tensor, orientation::of_exif(exif), reader)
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
