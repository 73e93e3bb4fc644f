//! JPEG: baseline and progressive; grey, colour and CMYK.

use std::io;

use jpeg_encoder::ColorType;
use pixgraph_ir::{Element, Shape, Tensor};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::{bytestream::ZCursor, colorspace::ColorSpace, options::DecoderOptions};

use crate::writer::Samples;
use crate::{Format, Problem, Reader, orientation};

const NAME: &str = Format::Jpeg.name();

/// OpenCV's default.
const QUALITY: u8 = 95;

pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Tensor, Problem> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    // Cameras leave stray bytes between the headers, which harm nothing.
    let mut decoder =
        JpegDecoder::new_with_options(ZCursor::new(bytes), options.set_strict_mode(false));
    decoder.decode_headers().map_err(problem)?;
    let info = decoder.info().ok_or(Problem::cut_short(NAME))?;
    let (space, channels) = match info.components {
        1 => (ColorSpace::Luma, 1),
        3 | 4 => (ColorSpace::RGB, 3),
        n => return Err(Problem::unsupported(NAME, format!("{n} components"))),
    };
    let shape = Shape::new(info.width.into(), info.height.into(), channels);
    let mut tensor = reader.room(Element::U8, shape)?;
    // The scans are read strictly, or a damaged one would be filled with grey in silence.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    decoder.decode_into(tensor.bytes_mut()).map_err(problem)?;
    let exif = decoder.exif().map(Vec::as_slice);
    orientation::upright(tensor, orientation::of_exif(exif), reader)
}

fn problem(error: DecodeErrors) -> Problem {
    match error {
        DecodeErrors::Unsupported(scheme) => Problem::unsupported(NAME, format!("{scheme:?}")),
        DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => Problem::cut_short(NAME),
        DecodeErrors::SofError(detail) if detail.contains("8-bit") => {
            Problem::unsupported(NAME, "samples of more than 8 bits")
        }
        error => Problem::damaged(NAME, error),
    }
}

pub fn encode(samples: Samples<'_>) -> io::Result<Vec<u8>> {
    let shape = samples.shape;
    let color = match shape.channels() {
        1 => ColorType::Luma,
        _ => ColorType::Rgb,
    };
    let mut bytes = Vec::new();
    jpeg_encoder::Encoder::new(&mut bytes, QUALITY)
        .encode(
            samples.bytes,
            shape.width() as u16,
            shape.height() as u16,
            color,
        )
        .map_err(io::Error::other)?;
    Ok(bytes)
}
