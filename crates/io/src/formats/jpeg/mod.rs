//! JPEG: baseline and progressive; grey, colour and CMYK.

mod baseline;
pub mod markers;
mod scans;

use std::io;

use jpeg_encoder::ColorType;
use pixgraph_ir::{Element, Orientation, Rect, Shape, Tensor};
use zune_jpeg::errors::DecodeErrors;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};
use zune_jpeg::{JpegDecoder, JpegScale, ScanlineReadStatus};

pub use self::baseline::parse as parse_baseline;
use self::scans::Scans;
use super::{Samples, orientation};
use crate::{Format, Image, Problem, Reader};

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

/// See [`Reader::draft`] for `draft`.
pub fn decode(
    bytes: &[u8],
    channels: Channels,
    draft: Option<usize>,
    reader: &Reader,
) -> Result<Image, Problem> {
    // An unfinished download ends in zeros, which would decode as blocks. One is kept, since a scan
    // stores 0xff as 0xff 0.
    let zeros = bytes.iter().rev().take_while(|&&byte| byte == 0).count();
    let scans = Scans::of(&bytes[..bytes.len() - zeros.saturating_sub(1)])?;
    let mut image = match (decode_scans(&scans, channels, draft, reader), scans.has_end) {
        (Err(Problem::Damaged { .. }), false) if zeros > 1 => {
            return decode_with_zeros(bytes, channels, draft, reader);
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

/// Tries again with the trailing zeros kept, since the codes of a flat picture can be zeros. They count as codes
/// only if the last block uses them up.
fn decode_with_zeros(
    bytes: &[u8],
    channels: Channels,
    draft: Option<usize>,
    reader: &Reader,
) -> Result<Image, Problem> {
    let scans = Scans::of(bytes)?;
    let decoded = decode_scans(&scans, channels, draft, reader).ok();
    let mut image =
        (decoded.filter(|_| scans.unused_bytes() == 0)).ok_or(Problem::cut_short(NAME))?;
    let warning = "this JPEG file ends in zeros and has no end marker; if it was cut short, its last rows are wrong";
    image.warnings.push(warning.into());
    Ok(image)
}

/// A decoder that has read the headers.
struct Opened<T> {
    decoder: JpegDecoder<T>,
    /// The shape of the picture as it is stored.
    shape: Shape,
    orientation: u16,
}

fn open<T: ZByteReaderTrait>(source: T, channels: Channels) -> Result<Opened<T>, Problem> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX);
    // Cameras leave stray bytes between the headers, which harm nothing.
    let mut decoder = JpegDecoder::new_with_options(source, options.set_strict_mode(false));
    decoder.decode_headers().map_err(problem)?;
    let header = decoder.info().zip(decoder.input_colorspace());
    let (info, stored) = header.ok_or(Problem::cut_short(NAME))?;
    let space = match (channels, info.components) {
        (Channels::Stored, _) => stored,
        (_, 1) => ColorSpace::Luma,
        (_, 3 | 4) => ColorSpace::RGB,
        (_, n) => return Err(Problem::unsupported(NAME, format!("{n} components"))),
    };
    // The scans are read strictly, or a damaged one would be filled with grey in silence.
    decoder.set_options(options.set_strict_mode(true).jpeg_set_out_colorspace(space));
    let shape = Shape::new(
        info.width.into(),
        info.height.into(),
        space.num_components(),
    );
    Ok(Opened {
        orientation: orientation_in(&decoder),
        decoder,
        shape,
    })
}

fn orientation_in<T: ZByteReaderTrait>(decoder: &JpegDecoder<T>) -> u16 {
    orientation::of_exif(decoder.exif().map(Vec::as_slice))
}

fn decode_scans(
    scans: &Scans<'_>,
    channels: Channels,
    draft: Option<usize>,
    reader: &Reader,
) -> Result<Image, Problem> {
    let Opened {
        mut decoder, shape, ..
    } = open(scans.source(), channels)?;
    reader.limits.check(Element::U8, shape)?;
    let spare = draft.map_or(1, |least| shape.width().min(shape.height()) / least.max(1));
    let scales = [
        (8, JpegScale::Eighth),
        (4, JpegScale::Quarter),
        (2, JpegScale::Half),
    ];
    let scale = scales.into_iter().find(|&(over, _)| spare >= over);
    let reduced = scale.and_then(|(_, scale)| Some((scale, decoder.scaled_dimensions(scale)?)));
    let shape = reduced.map_or(shape, |(_, (width, height))| {
        Shape::new(width, height, shape.channels())
    });
    let mut tensor = reader.room(Element::U8, shape)?;
    match reduced {
        Some((scale, _)) => decoder.decode_scaled_into(scale, tensor.bytes_mut()),
        None => decoder.decode_into(tensor.bytes_mut()),
    }
    .map_err(problem)?;
    orientation::upright(Image::picture(tensor), orientation_in(&decoder), reader)
}

/// What a file says before its first scan.
pub struct Header {
    /// The shape of the picture as it is stored.
    pub shape: Shape,
    pub orientation: Orientation,
    pub is_gray_or_ycbcr: bool,
}

pub fn header(bytes: &[u8]) -> Result<Header, Problem> {
    let Opened {
        decoder,
        shape,
        orientation,
    } = open(ZCursor::new(bytes), Channels::GrayOrRgb)?;
    let is_gray_or_ycbcr = matches!(
        decoder.input_colorspace(),
        Some(ColorSpace::Luma | ColorSpace::YCbCr)
    );
    Ok(Header {
        shape,
        orientation: Orientation(orientation),
        is_gray_or_ycbcr,
    })
}

/// A code can only be found from the one before it, so the rows above `part` are decoded too.
pub fn decode_part(bytes: &[u8], part: Rect, reader: &Reader) -> Result<Tensor, Problem> {
    /// The decoder writes straight to a buffer that has room for its highest row of blocks.
    const STRIPE_ROWS: usize = 64;
    let scans = Some(Scans::of(bytes)?)
        .filter(|scans| scans.has_end)
        .ok_or(Problem::cut_short(NAME))?;
    let Opened {
        mut decoder,
        shape,
        orientation,
    } = open(scans.source(), Channels::GrayOrRgb)?;
    let (Rect { x, y }, channels) = (
        Orientation(orientation).stored_part(part, shape),
        shape.channels(),
    );
    let mut tensor = reader.room(Element::U8, Shape::new(x.len(), y.len(), channels))?;
    let mut wanted = tensor.bytes_mut().chunks_exact_mut(x.len() * channels);
    let (row_bytes, mut session) = (shape.width() * channels, decoder.scanline_output());
    let mut stripe = vec![0; STRIPE_ROWS * row_bytes];
    while wanted.len() > 0 {
        let above = (y.start as usize).saturating_sub(session.output_scanline());
        let ScanlineReadStatus::RowsProcessed { rows: rows @ 1.. } = session
            .read_scanlines(&mut stripe, row_bytes)
            .map_err(problem)?
        else {
            return Err(Problem::cut_short(NAME));
        };
        for (row, to) in stripe
            .chunks(row_bytes)
            .take(rows)
            .skip(above)
            .zip(&mut wanted)
        {
            to.copy_from_slice(&row[x.start as usize * channels..][..to.len()]);
        }
    }
    drop(session);
    match scans.unused_bytes() == 0 && orientation_in(&decoder) == orientation {
        true => orientation::turn(tensor, orientation, reader),
        false => Err(Problem::damaged(
            NAME,
            "its scans have more than its pixels",
        )),
    }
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
