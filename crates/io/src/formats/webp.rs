//! WebP: lossy and lossless are read, and lossless is written.

use std::io::{self, Cursor};

use image_webp::{ColorType, DecodingError, WebPDecoder, WebPEncoder};
use pixgraph_ir::{Element, Shape};

use super::{Samples, orientation};
use crate::{Format, Image, Problem, Reader};

const NAME: &str = Format::WebP.name();

pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Image, Problem> {
    let mut decoder = WebPDecoder::new(Cursor::new(bytes)).map_err(problem)?;
    if decoder.is_animated() {
        return Err(Problem::unsupported(NAME, "animation"));
    }
    // No chunk can be larger than the file, whatever it claims.
    decoder.set_memory_limit(bytes.len());
    let exif = decoder.exif_metadata().ok().flatten();
    decoder.set_memory_limit(
        reader
            .limits
            .max_file_bytes
            .try_into()
            .unwrap_or(usize::MAX),
    );

    let (width, height) = decoder.dimensions();
    let channels = if decoder.has_alpha() { 4 } else { 3 };
    let shape = Shape::new(width as usize, height as usize, channels);
    let mut tensor = reader.room(Element::U8, shape)?;
    decoder.read_image(tensor.bytes_mut()).map_err(problem)?;
    let turn = orientation::of_exif(exif.as_deref());
    orientation::upright(Image::picture(tensor), turn, reader)
}

fn problem(error: DecodingError) -> Problem {
    match error {
        DecodingError::IoError(error) => Problem::reading(NAME, error),
        DecodingError::UnsupportedFeature(feature) => Problem::unsupported(NAME, feature),
        error => Problem::damaged(NAME, error),
    }
}

pub fn encode(samples: Samples<'_>) -> io::Result<Vec<u8>> {
    let shape = samples.shape;
    let color = match shape.channels() {
        1 => ColorType::L8,
        2 => ColorType::La8,
        3 => ColorType::Rgb8,
        _ => ColorType::Rgba8,
    };
    let mut bytes = Vec::new();
    WebPEncoder::new(&mut bytes)
        .encode(
            samples.bytes,
            shape.width() as u32,
            shape.height() as u32,
            color,
        )
        .map_err(io::Error::other)?;
    Ok(bytes)
}
