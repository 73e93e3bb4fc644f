//! Turning a picture upright, as its EXIF or TIFF orientation says.

use pixgraph_ir::{Orientation, Shape, Tensor};

use crate::{Image, Problem, Reader};

/// The orientation in a block of EXIF data. Missing or damaged data means upright.
pub fn of_exif(exif: Option<&[u8]>) -> u16 {
    exif.and_then(find).unwrap_or(1)
}

fn find(exif: &[u8]) -> Option<u16> {
    const ORIENTATION: usize = 0x0112;
    const LONG: usize = 4;
    let exif = exif.strip_prefix(b"Exif\0\0").unwrap_or(exif);
    let number = |at: usize, len: usize| {
        let bytes = exif.get(at..at.checked_add(len)?)?.iter();
        let push = |number, &byte: &u8| number << 8 | usize::from(byte);
        Some(match exif.starts_with(b"MM") {
            true => bytes.fold(0, push),
            false => bytes.rev().fold(0, push),
        })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|n| directory + 2 + 12 * n);
    let entry = entries.find(|&at| number(at, 2) == Some(ORIENTATION))?;
    let len = if number(entry + 2, 2)? == LONG { 4 } else { 2 };
    number(entry + 8, len)?.try_into().ok()
}

/// The picture as it is meant to be seen.
pub fn upright(stored: Image, orientation: u16, reader: &Reader) -> Result<Image, Problem> {
    stored.try_map(|tensor| turn(tensor, orientation, reader))
}

pub fn turn(stored: Tensor, orientation: u16, reader: &Reader) -> Result<Tensor, Problem> {
    let shape = stored.shape();
    let (w, h) = (shape.width() as isize, shape.height() as isize);
    // The stored pixel that comes first, and the steps to the right and down from it.
    let walk = match orientation {
        2 => [w - 1, -1, w],
        3 => [w * h - 1, -1, -w],
        4 => [w * (h - 1), 1, -w],
        5 => [0, w, 1],
        6 => [w * (h - 1), -w, 1],
        7 => [w * h - 1, -w, -1],
        8 => [w - 1, w, -1],
        _ => return Ok(stored),
    };
    let shape = Orientation(orientation).upright_shape(shape);
    let mut turned = reader.room(stored.element(), shape)?;
    let (from, to) = (stored.bytes(), turned.bytes_mut());
    // The common sizes are constants, so that a pixel is a move and not a call.
    match shape.channels() * stored.element().size() {
        1 => copy_along(from, to, shape, walk, 1),
        3 => copy_along(from, to, shape, walk, 3),
        4 => copy_along(from, to, shape, walk, 4),
        size => copy_along(from, to, shape, walk, size),
    }
    Ok(turned)
}

#[inline(always)]
fn copy_along(from: &[u8], to: &mut [u8], shape: Shape, walk: [isize; 3], pixel_bytes: usize) {
    // A strip this wide keeps the rows that a quarter turn reads in cache.
    const STRIP: usize = 64;
    let [first, right, down] = walk;
    for left in (0..shape.width()).step_by(STRIP) {
        for (y, row) in to.chunks_exact_mut(shape.width() * pixel_bytes).enumerate() {
            let mut at = first + y as isize * down + left as isize * right;
            for pixel in row[left * pixel_bytes..]
                .chunks_exact_mut(pixel_bytes)
                .take(STRIP)
            {
                pixel.copy_from_slice(&from[at as usize * pixel_bytes..][..pixel_bytes]);
                at += right;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_orientation_comes_out_as_in_pillow() {
        let expected = [
            [1, 2, 3, 4, 5, 6],
            [3, 2, 1, 6, 5, 4],
            [6, 5, 4, 3, 2, 1],
            [4, 5, 6, 1, 2, 3],
            [1, 4, 2, 5, 3, 6],
            [4, 1, 5, 2, 6, 3],
            [6, 3, 5, 2, 4, 1],
            [3, 6, 2, 5, 1, 4],
        ];
        for (orientation, expected) in (1..).zip(expected) {
            let stored = Tensor::from_vec(vec![1u8, 2, 3, 4, 5, 6], Shape::new(3, 2, 1)).unwrap();
            let turned = turn(stored, orientation, &Reader::default()).unwrap();
            assert_eq!(turned.bytes(), expected, "orientation {orientation}");
        }
    }
}
