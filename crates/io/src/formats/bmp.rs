//! BMP: palettes, run lengths and bit fields are read, and plain rows are written.
//!
//! The reader is our own, since that of the `image` crate refuses or changes some ordinary files.
//! `tests/files/quirks.rs` has them.

use std::io::{self, Write};

use image::{ExtendedColorType, ImageError, codecs::bmp::BmpEncoder};
use pixgraph_ir::{Element, Shape};

use super::{Samples, palette, stretch};
use crate::{Format, Image, Problem, Reader};

const NAME: &str = Format::Bmp.name();
const FILE_HEADER_BYTES: usize = 14;
const INFO_HEADER_BYTES: usize = 40;
const OS2_HEADER_BYTES: usize = 12;
const RLE8: usize = 1;
const RLE4: usize = 2;
const BIT_FIELDS: usize = 3;
const ALPHA_BIT_FIELDS: usize = 6;

struct Header {
    len: usize,
    /// Where the pixels start in the file.
    start: usize,
    width: usize,
    /// Negative if the top row comes first.
    height: i32,
    bits: usize,
    compression: usize,
}

/// How a stored pixel gives its channels.
enum Colors {
    /// An opaque RGBA colour for each index.
    Palette(Vec<[u8; 4]>),
    /// The bits of red, green, blue and alpha.
    Masks([u32; 4]),
}

fn little_endian(bytes: &[u8]) -> u32 {
    bytes
        .iter()
        .rev()
        .fold(0, |value, &byte| value << 8 | u32::from(byte))
}

fn field(bytes: &[u8], at: usize, len: usize) -> Result<usize, Problem> {
    let field = bytes
        .get(at..at + len)
        .ok_or_else(|| Problem::cut_short(NAME))?;
    Ok(little_endian(field) as usize)
}

fn header(bytes: &[u8]) -> Result<Header, Problem> {
    let len = field(bytes, FILE_HEADER_BYTES, 4)?;
    let side = if len == OS2_HEADER_BYTES { 2 } else { 4 };
    Ok(Header {
        len,
        start: field(bytes, 10, 4)?,
        width: field(bytes, 18, side)?,
        height: field(bytes, 18 + side, side)? as i32,
        bits: field(bytes, 20 + 2 * side, 2)?,
        compression: if len < INFO_HEADER_BYTES {
            0
        } else {
            field(bytes, 30, 4)?
        },
    })
}

fn colors(bytes: &[u8], header: &Header) -> Result<Colors, Problem> {
    let mask = |n: usize| {
        field(bytes, FILE_HEADER_BYTES + INFO_HEADER_BYTES + 4 * n, 4).map(|mask| mask as u32)
    };
    Ok(match (header.compression, header.bits) {
        (0, 1 | 2 | 4 | 8) | (RLE8, 8) | (RLE4, 4) => {
            let table = bytes.get(FILE_HEADER_BYTES + header.len..header.start);
            let table = table.filter(|table| !table.is_empty());
            let entries = table.ok_or_else(|| Problem::damaged(NAME, "it has no palette"))?;
            let entries = entries.chunks_exact(if header.len == OS2_HEADER_BYTES { 3 } else { 4 });
            let entries = entries.take(1 << header.bits);
            Colors::Palette(entries.map(|bgr| [bgr[2], bgr[1], bgr[0], 255]).collect())
        }
        (0, 16) => Colors::Masks([0x7c00, 0x3e0, 0x1f, 0]),
        (0, 24 | 32) => Colors::Masks([0xff_0000, 0xff00, 0xff, 0]),
        (BIT_FIELDS | ALPHA_BIT_FIELDS, 16 | 32) => {
            let has_alpha =
                header.len >= INFO_HEADER_BYTES + 16 || header.compression == ALPHA_BIT_FIELDS;
            Colors::Masks([
                mask(0)?,
                mask(1)?,
                mask(2)?,
                if has_alpha { mask(3)? } else { 0 },
            ])
        }
        (compression, bits) => {
            return Err(Problem::unsupported(
                NAME,
                format!("compression {compression} at {bits} bits"),
            ));
        }
    })
}

impl Colors {
    /// How many samples [`Colors::expand`] gives for a pixel.
    fn samples(&self) -> usize {
        match self {
            Self::Palette(_) => 1,
            Self::Masks([.., 0]) => 3,
            Self::Masks(_) => 4,
        }
    }

    fn expand(&self, stored: &[u8], bits: usize, row: &mut [u8], channels: usize) {
        match self {
            Self::Palette(_) => palette::unpack(stored, bits, row),
            Self::Masks(_) if bits == 24 => {
                for (rgb, &[b, g, r]) in row.as_chunks_mut().0.iter_mut().zip(stored.as_chunks().0)
                {
                    *rgb = [r, g, b];
                }
            }
            Self::Masks(masks) => {
                let pixels = row.chunks_exact_mut(channels);
                for (pixel, stored) in pixels.zip(stored.chunks_exact(bits / 8).map(little_endian))
                {
                    for (sample, &mask) in pixel.iter_mut().zip(masks) {
                        let shift = mask.trailing_zeros() % 32;
                        *sample =
                            stretch((stored & mask) >> shift, (mask >> shift).max(1), 255) as u8;
                    }
                }
            }
        }
    }
}

pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Image, Problem> {
    let header = header(bytes)?;
    let colors = colors(bytes, &header)?;
    let (width, height) = (header.width, header.height.unsigned_abs() as usize);
    let shape = Shape::new(width, height, colors.samples());
    let mut tensor = reader.room(Element::U8, shape)?;

    let indices;
    let stored = bytes.get(header.start..).unwrap_or_default();
    let (stored, bits, stride) = if matches!(header.compression, RLE8 | RLE4) {
        let mut room = reader.zeros(Element::U8, Shape::new(width, height, 1))?;
        expand_runs(stored, &header, room.bytes_mut()).ok_or_else(|| Problem::cut_short(NAME))?;
        indices = room;
        (indices.bytes(), 8, width)
    } else {
        (stored, header.bits, (width * header.bits).div_ceil(32) * 4)
    };
    // Some writers leave out the padding of the last row.
    if stored.len() < stride * (height - 1) + (width * bits).div_ceil(8) {
        return Err(Problem::cut_short(NAME));
    }
    for (y, row) in tensor
        .bytes_mut()
        .chunks_exact_mut(width * shape.channels())
        .enumerate()
    {
        let y = if header.height < 0 { y } else { height - 1 - y };
        colors.expand(&stored[y * stride..], bits, row, shape.channels());
    }
    let Colors::Palette(entries) = colors else {
        return Ok(Image::picture(tensor));
    };
    // BMP has no grey but a palette of it.
    let is_gray = entries.iter().all(|[r, g, b, _]| r == g && g == b);
    palette::look_up(tensor, &entries, if is_gray { 1 } else { 3 }, reader)
}

/// Writes an index for each pixel that the runs cover, or fails if they stop before their end.
fn expand_runs(mut runs: &[u8], header: &Header, indices: &mut [u8]) -> Option<()> {
    let (width, bits) = (header.width, header.bits);
    let (mut x, mut y) = (0, 0);
    while y < indices.len() / width {
        let code = runs.split_off(..2)?;
        let (count, packed) = match [code[0], code[1]].map(usize::from) {
            [0, 0] => {
                (x, y) = (0, y + 1);
                continue;
            }
            [0, 1] => break,
            [0, 2] => {
                let step = runs.split_off(..2)?;
                (x, y) = (x + usize::from(step[0]), y + usize::from(step[1]));
                continue;
            }
            [0, count] => (count, runs.split_off(..(count * bits).div_ceil(16) * 2)?),
            [count, _] => (count, &code[1..]),
        };
        let row = &mut indices[y * width..][..width];
        for (n, index) in row.iter_mut().skip(x).take(count).enumerate() {
            *index = packed[n * bits / 8 % packed.len()] << (n * bits % 8) >> (8 - bits);
        }
        x += count;
    }
    Some(())
}

pub fn encode(samples: Samples<'_>, out: &mut impl Write) -> io::Result<()> {
    let (width, height) = (samples.shape.width() as u32, samples.shape.height() as u32);
    let color = match samples.shape.channels() {
        1 => ExtendedColorType::L8,
        3 => ExtendedColorType::Rgb8,
        _ => ExtendedColorType::Rgba8,
    };
    let written = BmpEncoder::new(out).encode(samples.bytes, width, height, color);
    written.map_err(|error| match error {
        ImageError::IoError(error) => error,
        _ => io::Error::other("BMP files end at 4 GiB; write .npy"),
    })
}
