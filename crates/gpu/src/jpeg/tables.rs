//! A file's tables, as `kernels/jpeg_codes.cl` reads them.

use pixgraph_ir::jpeg::{Component, Huffman};

/// The words of one component.
pub(super) const COMPONENT_WORDS: usize = 256;

/// The place in its block of each coefficient. They come along the diagonals, up and down in turn.
const ZIGZAG: [u32; 64] = {
    let (mut places, mut count, mut n) = ([0; 64], 0, 0);
    while n < 15 * 8 {
        let diagonal = n / 8;
        let x = if diagonal % 2 == 0 { n % 8 } else { 7 - n % 8 };
        if x <= diagonal && diagonal - x < 8 {
            places[count] = 8 * (diagonal - x) + x;
            count += 1;
        }
        n += 1;
    }
    places
};

pub(super) fn append(component: &Component, words: &mut Vec<u32>) {
    append_huffman(&component.dc, words);
    append_huffman(&component.ac, words);
    let quantizers = component.quantizers.iter().zip(ZIGZAG);
    words.extend(quantizers.map(|(&quantizer, place)| u32::from(quantizer) << 8 | place));
}

/// The codes of one length are consecutive numbers. With its length's offset added, a code is its symbol's position.
fn append_huffman(table: &Huffman, words: &mut Vec<u32>) {
    let (mut limits, mut offsets, mut code, mut position) = ([0; 16], [0; 16], 0u32, 0u32);
    for (n, count) in table.counts.map(u32::from).into_iter().enumerate() {
        (limits[n], offsets[n]) = ((code + count) << (15 - n), position.wrapping_sub(code));
        (code, position) = (2 * (code + count), position + count);
    }
    words.extend(limits.iter().chain(&offsets));
    words.extend(
        table
            .symbols
            .as_chunks()
            .0
            .iter()
            .map(|&four| u32::from_le_bytes(four)),
    );
}
