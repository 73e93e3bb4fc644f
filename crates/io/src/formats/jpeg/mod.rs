//! JPEG: baseline and progressive; grey, colour and CMYK.

mod scans;

use std::io;

use jpeg_encoder::ColorType;
use pixgraph_ir::{Element, Shape};
use zune_jpeg::JpegDecoder;
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

use self::scans::Scans;
use crate::writer::Samples;
use crate::{Format, Image, Problem, Reader, orientation};

const NAME: &str = Format::Jpeg.name();

/// OpenCV's default.
const QUALITY: u8 = 95;

/// The channels that a file is decoded to.
#[derive(Clone, Copy)]
pub enum Channels {
    GrayOrRgb,
    /// Its components as they are. Within a TIFF file, the tags say what they stand for.
    Stored,
}

pub fn decode(bytes: &[u8], channels: Channels, reader: &Reader) -> Result<Image, Problem> {
    // An unfinished download ends in zeros, which would decode as blocks. One may be the half of a 0xff.
    let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    let scans = Scans::of(&bytes[..bytes.len() - zeros.saturating_sub(1)])?;
    let mut image = match (decode_scans(&scans, channels, reader), scans.has_end) {
        (Err(Problem::Damaged { .. }), false) if zeros > 1 => {
            return decode_with_zeros(bytes, channels, reader);
        }
        (Err(Problem::Damaged { .. }), false) => Err(Problem::cut_short(NAME)),
        (decoded, _) => decoded,
    }?;
    match (scans.unused_bytes(), scans.has_end) {
        (0, _) => {}
        (unused, false) => image.warnings.push(format!(
            "this JPEG file has {unused} other bytes in place of its end marker; if it was cut short, \
             its last rows are wrong"
        )),
        // Some cameras pad their scans, so the pixels may be right.
        (unused, true) => image.warnings.push(format!(
            "this JPEG file may be damaged: its scans have {unused} bytes more than its pixels need"
        )),
    }
    Ok(image)
}

/// The codes of a flat picture can be zeros too. Those end with its last block.
fn decode_with_zeros(bytes: &[u8], channels: Channels, reader: &Reader) -> Result<Image, Problem> {
    let scans = Scans::of(bytes)?;
    let decoded = decode_scans(&scans, channels, reader).ok();
    let mut image =
        (decoded.filter(|_| scans.unused_bytes() == 0)).ok_or(Problem::cut_short(NAME))?;
    let warning = "this JPEG file ends in zeros and has no end marker; if it was cut short, its last rows are wrong";
    image.warnings.push(warning.into());
    Ok(image)
}

fn decode_scans(scans: &Scans<'_>, channels: Channels, reader: &Reader) -> Result<Image, Problem> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    // Cameras leave stray bytes between the headers, which harm nothing.
    let mut decoder = JpegDecoder::new_with_options(scans.source(), options.set_strict_mode(false));
    decoder.decode_headers().map_err(problem)?;
    let header = decoder.info().zip(decoder.input_colorspace());
    let (info, stored) = header.ok_or(Problem::cut_short(NAME))?;
    let space = match (channels, info.components) {
        (Channels::Stored, _) => stored,
        (_, 1) => ColorSpace::Luma,
        (_, 3 | 4) => ColorSpace::RGB,
        (_, n) => return Err(Problem::unsupported(NAME, format!("{n} components"))),
    };
    let (width, height) = (info.width.into(), info.height.into());
    let shape = Shape::new(width, height, space.num_components());
    let mut tensor = reader.room(Element::U8, shape)?;
    // The scans are read strictly, or a damaged one would be filled with grey in silence.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    decoder.decode_into(tensor.bytes_mut()).map_err(problem)?;
    let exif = decoder.exif().map(Vec::as_slice);
    orientation::upright(Image::picture(tensor), orientation::of_exif(exif), reader)
}

fn problem(error: DecodeErrors) -> Problem {
    match error {
        DecodeErrors::Unsupported(scheme) => Problem::unsupported(NAME, format!("{scheme:?}")),
        DecodeErrors::ExhaustedData | DecodeErrors::IoErrors(_) => Problem::cut_short(NAME),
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
