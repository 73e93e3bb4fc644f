//! Writing BMP files, as plain rows.

use std::io::Write;

use pixgraph_ir::Shape;

use super::bmp::{BIT_FIELDS, FILE_HEADER_BYTES, INFO_HEADER_BYTES, NAME};
use crate::Problem;
use crate::writer::Samples;

/// The first widely read header with a mask for alpha.
const V4_HEADER_BYTES: usize = 108;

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
