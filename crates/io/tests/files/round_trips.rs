//! What is written can be read again.

use pixgraph_io::{Kind, Reader, write};
use pixgraph_ir::{Element, Shape, Tensor, View};

use crate::pattern;

fn round_trip(name: &str, view: View<'_>) -> Tensor {
    let folder = tempfile::tempdir().unwrap();
    let (path, misnamed) = (folder.path().join(name), folder.path().join("misnamed.gif"));
    write(&path, view).unwrap();
    std::fs::rename(path, &misnamed).unwrap();
    let image = Reader::default().read(&misnamed).unwrap();
    assert_eq!(image.kind == Kind::Array, name.ends_with(".npy"));
    image.tensor
}

#[test]
fn lossless_formats_keep_every_sample() {
    let (bytes, words) = (&[Element::U8][..], &[Element::U8, Element::U16][..]);
    let formats = [
        ("a.PNG", words, &[1, 2, 3, 4][..]),
        ("a.pnm", words, &[1, 2, 3, 4]),
        ("a.tif", Element::ALL, &[1, 2, 3, 4]),
        ("a.npy", Element::ALL, &[1, 2, 3, 4]),
        ("a.bmp", bytes, &[1, 3, 4]),
        ("a.webp", bytes, &[3, 4]),
    ];
    for (name, elements, channel_counts) in formats {
        for (&element, &channels) in elements
            .iter()
            .flat_map(|e| channel_counts.iter().map(move |c| (e, c)))
        {
            for (width, height) in [(1, 1), (7, 3)] {
                let tensor = pattern(element, Shape::new(width, height, channels));
                assert_eq!(round_trip(name, tensor.view()), tensor, "{name}");
            }
        }
    }
}

#[test]
fn batches_go_to_pages_and_arrays() {
    let batch = pattern(Element::U16, Shape::new(5, 3, 3).with_batch(4));
    for name in ["a.tif", "a.npy"] {
        assert_eq!(round_trip(name, batch.view()), batch);
    }
}

#[test]
fn jpeg_keeps_a_smooth_picture() {
    for channels in [1, 3] {
        let ramp: Vec<u8> = (0..40 * 30 * channels)
            .map(|n| (n / channels % 40 * 4) as u8)
            .collect();
        let view = View::new(&ramp, Shape::new(40, 30, channels)).unwrap();
        let back = round_trip("a.jpg", view);
        assert_eq!(back.shape(), view.shape());
        assert!(
            back.bytes()
                .iter()
                .zip(&ramp)
                .all(|(a, b)| a.abs_diff(*b) <= 2)
        );
    }
}

#[test]
fn a_flipped_view_is_written_in_its_own_order() {
    let shape = Shape::new(2, 2, 1);
    let view = View::from_strided_bytes(&[1, 2, 3, 4], Element::U8, shape, 2, [0, -2, 1, 1]);
    assert_eq!(round_trip("a.png", view.unwrap()).bytes(), [3, 4, 1, 2]);
}

pub fn npy(descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let text =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}\n");
    [
        b"\x93NUMPY\x01\x00",
        &(text.len() as u16).to_le_bytes()[..],
        text.as_bytes(),
        data,
    ]
    .concat()
}

#[test]
fn arrays_are_read_in_either_order_and_endianness() {
    let decode = |bytes: Vec<u8>| Reader::default().decode(&bytes).unwrap().tensor;
    let columns = [1u16, 4, 2, 5, 3, 600].map(u16::to_be_bytes).concat();
    let tensor = decode(npy("'>u2'", "True", "(2, 3)", &columns));
    assert_eq!(tensor.samples::<u16>().unwrap(), [1, 2, 3, 4, 5, 600]);
    let tensor = decode(npy(
        "'|u1'",
        "True",
        "(2, 1, 2, 2)",
        &[0, 4, 2, 6, 1, 5, 3, 7],
    ));
    assert_eq!(tensor.bytes(), [0, 1, 2, 3, 4, 5, 6, 7]);
    let doubles = [0.1f64, -2.0].map(f64::to_be_bytes).concat();
    let tensor = decode(npy("'>f8'", "False", "(1L, 2L)", &doubles));
    assert_eq!(tensor.samples::<f32>().unwrap(), [0.1, -2.0]);
    let tensor = decode(npy("'|b1'", "False", "(1, 2)", &[1, 0]));
    assert_eq!(tensor.samples::<u8>().unwrap(), [1, 0]);
}

#[test]
fn netpbm_values_are_stretched_to_their_type() {
    let decode = |bytes: &[u8]| Reader::default().decode(bytes).unwrap().tensor;
    assert_eq!(decode(b"P2 3 1 # white:\n15 0 1 15").bytes(), [0, 17, 255]);
    assert_eq!(decode(b"P5\r\n2 1\r\n255\r\nab").bytes(), b"ab");
    assert_eq!(
        decode(b"P5 1 1 1023\n\x03\xff").samples::<u16>().unwrap(),
        [65535]
    );
}

#[test]
fn bmp_runs_are_expanded_from_the_bottom_up() {
    let header = [
        0u32, 0, 66, 40, 4, 2, 0x8_0001, 1, 0, 0, 0, 3, 0, 0, 0x11_1111, 0x22_2222,
    ];
    let runs = [4, 1, 0, 0, 0, 2, 1, 0, 0, 3, 2, 1, 2, 0, 0, 1];
    let bytes = [&b"BM"[..], &header.map(u32::to_le_bytes).concat(), &runs].concat();
    let tensor = Reader::default().decode(&bytes).unwrap().tensor;
    assert_eq!(
        tensor.bytes(),
        [0, 0x22, 0x11, 0x22, 0x11, 0x11, 0x11, 0x11]
    );
}
