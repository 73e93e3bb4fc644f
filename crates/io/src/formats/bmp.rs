//! BMP: palettes, run lengths and bit fields are read; plain rows are written.

use std::io::Write;

use pixgraph_ir::{Element, Shape, Tensor};
use zune_bmp::zune_core::{bytestream::ZCursor, options::DecoderOptions};
use zune_bmp::{BmpDecoder, BmpDecoderErrors};

use crate::writer::Samples;
use crate::{Format, Problem, Reader};

const NAME: &str = Format::Bmp.name();
const FILE_HEADER_BYTES: usize = 14;
const INFO_HEADER_BYTES: usize = 40;
/// The first header with a mask for alpha.
const V4_HEADER_BYTES: usize = 108;

pub fn decode(bytes: &[u8], reader: &Reader) -> Result<Tensor, Problem> {
    let options = DecoderOptions::default()
        .set_max_width(usize::MAX)
        .set_max_height(usize::MAX)
        .set_strict_mode(true);
    let mut decoder = BmpDecoder::new_with_options(ZCursor::new(bytes), options);
    decoder.decode_headers().map_err(problem)?;
    let header = decoder.dimensions().zip(decoder.colorspace());
    let ((width, height), space) = header.ok_or(Problem::cut_short(NAME))?;
    let shape = Shape::new(width, height, space.num_components());
    let mut tensor = reader.zeros(Element::U8, shape)?;
    if lacks_rows(bytes, shape) == Some(true) {
        return Err(Problem::cut_short(NAME));
    }
    decoder.decode_into(tensor.bytes_mut()).map_err(problem)?;
    if shape.channels() == 3 && has_gray_palette(bytes) == Some(true) {
        let gray: Vec<u8> = tensor.bytes().iter().step_by(3).copied().collect();
        return Ok(Tensor::from_vec(gray, Shape::new(width, height, 1))?);
    }
    Ok(tensor)
}

fn problem(error: BmpDecoderErrors) -> Problem {
    match error {
        BmpDecoderErrors::IoErrors(_) => Problem::cut_short(NAME),
        error => Problem::damaged(NAME, format!("{error:?}")),
    }
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

/// Where the pixels start, the bits in each, and the size of a header that is not OS/2's.
fn layout(bytes: &[u8]) -> Option<[usize; 3]> {
    let header = word(bytes, FILE_HEADER_BYTES).filter(|&size| size >= INFO_HEADER_BYTES)?;
    Some([word(bytes, 10)?, word(bytes, 28)? & 0xffff, header])
}

/// Whether plain rows end early. The decoder would fill them with black.
fn lacks_rows(bytes: &[u8], shape: Shape) -> Option<bool> {
    let [start, bits, _] = layout(bytes)?;
    let run_lengths = matches!(word(bytes, 30)?, 1 | 2);
    let row_bytes = (shape.width() * bits).div_ceil(8);
    let end = start + row_bytes.next_multiple_of(4) * (shape.height() - 1) + row_bytes;
    Some(!run_lengths && bytes.len() < end)
}

/// BMP has no grey but a palette of it.
fn has_gray_palette(bytes: &[u8]) -> Option<bool> {
    let [start, bits, header] = layout(bytes)?;
    let (palette, _) = bytes.get(FILE_HEADER_BYTES + header..start)?.as_chunks();
    Some(bits <= 8 && palette.iter().all(|[b, g, r, _]| b == g && g == r))
}

pub fn encode(samples: Samples<'_>, out: &mut dyn Write) -> Result<(), Problem> {
    let channels = samples.shape.channels();
    let mut row = vec![0; (samples.shape.width() * channels).next_multiple_of(4)];
    out.write_all(&header(samples.shape, row.len())?)?;
    for stored in samples.rows().rev() {
        let pixels = &mut row[..stored.len()];
        pixels.copy_from_slice(stored);
        if channels > 1 {
            pixels
                .chunks_exact_mut(channels)
                .for_each(|pixel| pixel.swap(0, 2));
        }
        out.write_all(&row)?;
    }
    Ok(())
}

fn header(shape: Shape, row_bytes: usize) -> Result<Vec<u8>, Problem> {
    const BIT_FIELDS: usize = 3;
    const SRGB: usize = 0x7352_4742;
    let (size, compression, tail): (_, _, Vec<usize>) = match shape.channels() {
        1 => (
            INFO_HEADER_BYTES,
            0,
            (0..256).map(|gray| gray * 0x01_0101).collect(),
        ),
        3 => (INFO_HEADER_BYTES, 0, Vec::new()),
        _ => {
            let masks = [0xff_0000, 0xff00, 0xff, 0xff00_0000, SRGB];
            (V4_HEADER_BYTES, BIT_FIELDS, [&masks[..], &[0; 12]].concat())
        }
    };
    let start = FILE_HEADER_BYTES + INFO_HEADER_BYTES + 4 * tail.len();
    let pixel_bytes = row_bytes * shape.height();
    let planes_and_bits = 1 | (8 * shape.channels()) << 16;
    let file = [start + pixel_bytes, 0, start];
    let info = [
        size,
        shape.width(),
        shape.height(),
        planes_and_bits,
        compression,
        pixel_bytes,
        0,
        0,
        0,
        0,
    ];
    let mut bytes = b"BM".to_vec();
    for &word in file.iter().chain(&info).chain(&tail) {
        let advice = "its files end at 4 GiB; write .npy";
        let word = u32::try_from(word).map_err(|_| Problem::Shape {
            format: NAME,
            shape,
            advice,
        })?;
        bytes.extend(word.to_le_bytes());
    }
    Ok(bytes)
}
