//! Ordinary BMP and netpbm files that the readers of the `image` crate refuse or change, as of 0.25.10.
//!
//! They are why pixgraph has readers of its own for these two formats.

use pixgraph_io::Reader;

/// A BMP file of this size, with `tail` between the first 40 bytes of its header and its pixels.
fn bmp(
    header_bytes: u32,
    [width, height, bits, compression]: [u32; 4],
    tail: &[u32],
    pixels: &[u8],
) -> Vec<u8> {
    let start = 54 + 4 * tail.len() as u32;
    let colors = if bits == 8 { tail.len() as u32 } else { 0 };
    let header = [
        0,
        0,
        start,
        header_bytes,
        width,
        height,
        1 | bits << 16,
        compression,
        0,
        0,
        0,
        colors,
        0,
    ];
    let words = header
        .iter()
        .chain(tail)
        .flat_map(|word| word.to_le_bytes());
    [b"BM".to_vec(), words.collect(), pixels.to_vec()].concat()
}

/// What is special about each file, the file, and the bytes of its samples.
fn quirks() -> Vec<(&'static str, Vec<u8>, Vec<u8>)> {
    let ten_bits = [0x3ff << 20, 0x3ff << 10, 0x3ff];
    vec![
        (
            "line ends of Windows",
            b"P5\r\n2 1\r\n255\r\nab".into(),
            b"ab".into(),
        ),
        (
            "a comment among the samples",
            b"P2 2 1 255 1 # next\n2".into(),
            vec![1, 2],
        ),
        ("an exact half", b"P2 1 1 14 7".into(), vec![128]),
        (
            "16 bits with no tuple type",
            b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 1\nMAXVAL 65535\nENDHDR\n\x01\x02".into(),
            vec![2, 1],
        ),
        (
            "a last row with no padding",
            bmp(40, [1, 1, 24, 0], &[], &[3, 2, 1]),
            vec![1, 2, 3],
        ),
        (
            "the header of OS/2 2",
            bmp(64, [1, 1, 24, 0], &[0; 6], &[3, 2, 1, 0]),
            vec![1, 2, 3],
        ),
        (
            "a panorama",
            bmp(40, [65536, 1, 24, 0], &[], &[9; 3 << 16]),
            vec![9; 3 << 16],
        ),
        (
            "10 bits, rounded",
            bmp(40, [1, 1, 32, 3], &ten_bits, &[3, 0, 0, 0]),
            vec![0, 0, 1],
        ),
        (
            "runs that skip pixels, which have the first colour",
            bmp(40, [2, 1, 8, 1], &[0x01_0203, 0x04_0506], &[1, 1, 0, 1]),
            vec![4, 5, 6, 1, 2, 3],
        ),
    ]
}

#[test]
fn each_quirk_is_read() {
    for (name, file, expected) in quirks() {
        let image = Reader::default().decode(&file).unwrap();
        assert!(image.tensor.bytes() == expected, "{name}");
    }
}
