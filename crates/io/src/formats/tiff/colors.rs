//! From the samples that a TIFF page stores to interleaved grey or RGB.

use std::io::{Read, Seek};

use pixgraph_ir::{AlignedBytes, Element, Memory, Shape, Tensor, View};
use tiff::decoder::Decoder;
use tiff::tags::{PhotometricInterpretation as Photometric, Tag};

use super::{NAME, problem};
use crate::formats::{narrow_floats, stretch};
use crate::{Problem, Reader};

/// What the samples of a page stand for.
pub enum Colors {
    /// Grey or RGB, with alpha or without.
    Plain,
    /// Indices into this table: all the reds, then the greens, then the blues.
    Palette(Vec<u16>),
    Cmyk,
    /// As in JPEG.
    YCbCr,
}

impl Colors {
    pub fn of<R: Read + Seek>(decoder: &mut Decoder<R>) -> Result<Self, Problem> {
        const LOW_BIT_FIRST: u16 = 2;
        let mut tag = |tag| decoder.find_tag_unsigned::<u16>(tag).map_err(problem);
        if tag(Tag::FillOrder)? == Some(LOW_BIT_FIRST) {
            return Err(Problem::unsupported(NAME, "a reversed fill order"));
        }
        let code = tag(Tag::PhotometricInterpretation)?.unwrap_or(1);
        Ok(match Photometric::from_u16(code) {
            Some(Photometric::BlackIsZero | Photometric::WhiteIsZero | Photometric::RGB) => {
                Self::Plain
            }
            Some(Photometric::RGBPalette) => {
                Self::Palette(decoder.get_tag_u16_vec(Tag::ColorMap).map_err(problem)?)
            }
            Some(Photometric::CMYK) => Self::Cmyk,
            Some(Photometric::YCbCr) => Self::YCbCr,
            Some(other) => return Err(Problem::unsupported(NAME, format!("{other:?} colours"))),
            None => return Err(Problem::unsupported(NAME, format!("colour space {code}"))),
        })
    }
}

/// The samples of a page, decompressed.
pub struct Stored {
    pub memory: AlignedBytes,
    /// The type that will hold a sample of `bits` bits.
    pub element: Element,
    pub bits: usize,
    pub shape: Shape,
    /// 1 if the channels are interleaved.
    pub planes: usize,
    /// The rows from the start of one plane to that of the next.
    pub plane_rows: usize,
}

pub fn resolve(stored: Stored, colors: &Colors, reader: &Reader) -> Result<Tensor, Problem> {
    let bits = stored.bits;
    let mut tensor = whole_samples(stored)?;
    if bits < 8 && !matches!(colors, Colors::Palette(_)) {
        for sample in tensor.bytes_mut() {
            *sample = stretch((*sample).into(), (1 << bits) - 1, 255) as u8;
        }
    }
    let to_rgb = |channels, name: &str, color: &dyn Fn(&[u8]) -> [u8; 3]| {
        let shape = tensor.shape();
        if (tensor.element(), shape.channels()) != (Element::U8, channels) {
            let feature = format!("{name} in {} channels of {bits} bits", shape.channels());
            return Err(Problem::unsupported(NAME, feature));
        }
        let mut rgb = reader.room(Element::U8, Shape::new(shape.width(), shape.height(), 3))?;
        let pixels = tensor.bytes().chunks_exact(channels);
        pixels
            .zip(rgb.bytes_mut().as_chunks_mut().0)
            .for_each(|(from, to)| *to = color(from));
        Ok(rgb)
    };
    match colors {
        Colors::Plain => Ok(tensor),
        Colors::Palette(table) if bits <= 8 && table.len() != 3 << bits => {
            Err(Problem::damaged(NAME, "its palette has the wrong length"))
        }
        Colors::Palette(table) => to_rgb(1, "a palette", &|index| {
            [0, 1, 2].map(|channel| (table[(channel << bits) + usize::from(index[0])] >> 8) as u8)
        }),
        Colors::Cmyk => to_rgb(4, "CMYK", &|inks| {
            [0, 1, 2].map(|ink| stretch((!inks[ink]).into(), 255, (!inks[3]).into()) as u8)
        }),
        Colors::YCbCr => to_rgb(3, "YCbCr", &|pixel| {
            let [y, cb, cr] = [0, 1, 2].map(|channel| f32::from(pixel[channel]));
            let (cb, cr) = (cb - 128.0, cr - 128.0);
            [1.402 * cr, -0.344_136 * cb - 0.714_136 * cr, 1.772 * cb]
                .map(|tint| (y + tint + 0.5) as u8)
        }),
    }
}

/// Gives each sample an element of its own, and interleaves the planes.
fn whole_samples(stored: Stored) -> Result<Tensor, Problem> {
    let Stored {
        memory,
        element,
        bits,
        shape,
        planes,
        plane_rows,
    } = stored;
    let memory: Box<dyn Memory> = match (bits, element) {
        (..8, _) => Box::new(unpack(
            memory.bytes(),
            bits,
            shape.width() * shape.channels().div_ceil(planes),
        )),
        (64, Element::F32) => {
            let mut narrow = AlignedBytes::zeroed(memory.bytes().len() / 2)?;
            narrow_floats(memory.bytes(), narrow.bytes_mut());
            Box::new(narrow)
        }
        _ => Box::new(memory),
    };
    if planes == 1 {
        return Ok(Tensor::from_memory(memory, element, shape)?);
    }
    let (size, row) = (element.size(), element.size() * shape.width());
    let strides = [0, row, size, row * plane_rows].map(|bytes| bytes as isize);
    Ok(View::from_strided_bytes(memory.bytes(), element, shape, 0, strides)?.to_tensor()?)
}

/// Samples of under 8 bits, high bits first, in rows that each start a new byte.
fn unpack(packed: &[u8], bits: usize, row_samples: usize) -> Vec<u8> {
    let rows = packed.chunks_exact((row_samples * bits).div_ceil(8));
    let bit = |row: &[u8], at: usize| row[at / 8] >> (7 - at % 8) & 1;
    let sample = move |row, x: usize| {
        (x * bits..(x + 1) * bits).fold(0, |value, at| value << 1 | bit(row, at))
    };
    rows.flat_map(|row| (0..row_samples).map(move |x| sample(row, x)))
        .collect()
}
