//! Bad files are refused with their cause, and failed writes leave nothing.

use std::io::Write;

use pixgraph_io::{Limits, Reader, WholeFile, write};
use pixgraph_ir::{Element, Shape};

use crate::round_trips::npy;
use crate::{names_in, pattern};

const NAMES: [&str; 7] = [
    "a.png", "a.jpg", "a.tif", "a.webp", "a.bmp", "a.ppm", "a.npy",
];

fn refusal(bytes: &[u8]) -> String {
    Reader::default().decode(bytes).unwrap_err().to_string()
}

fn encoded(name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    write(&path, pattern(Element::U8, Shape::new(20, 10, 3)).view()).unwrap();
    std::fs::read(path).unwrap()
}

#[test]
fn a_header_that_claims_a_trillion_pixels_is_refused() {
    let png =
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\x0f\x42\x40\0\x0f\x42\x40\x08\0\0\0\0\x79\x06\x67\xa1";
    let mut bmp = encoded("a.bmp");
    bmp[18..26].copy_from_slice(&[1_000_000u32.to_le_bytes(); 2].concat());
    let array = npy("'|u1'", "False", "(1000000, 1000000)", &[]);
    for bytes in [&png[..], &bmp, &array, b"P5 1000000 1000000 255\n"] {
        assert_eq!(
            refusal(bytes),
            "1000000000000 pixels are over the limit of 2147483648; raise `max-pixels` if that is meant"
        );
    }
}

#[test]
fn the_limits_can_be_set_for_every_format() {
    for name in NAMES {
        let decode = |max_pixels, max_file_bytes| {
            let result = Reader::new(Limits {
                max_pixels,
                max_file_bytes,
            })
            .decode(&encoded(name));
            result.map(drop).map_err(|problem| problem.to_string())
        };
        assert_eq!(decode(200, 1 << 20), Ok(()), "{name}");
        assert!(
            decode(199, 1 << 20).unwrap_err().contains("max-pixels"),
            "{name}"
        );
        assert!(
            decode(200, 599).unwrap_err().contains("max-file-bytes"),
            "{name}"
        );
    }
}

#[test]
fn a_file_cut_anywhere_is_refused_or_read_in_full() {
    for name in NAMES {
        let (bytes, reader) = (encoded(name), Reader::default());
        let whole = reader.decode(&bytes).unwrap().tensor;
        for len in 0..bytes.len() {
            if let Ok(image) = reader.decode(&bytes[..len]) {
                assert!(
                    image.tensor == whole,
                    "{name} cut to {len} of {}",
                    bytes.len()
                );
            }
        }
    }
}

#[test]
fn no_changed_byte_trips_a_decoder() {
    let reader = Reader::new(Limits {
        max_pixels: 1 << 16,
        ..Limits::default()
    });
    for name in NAMES {
        let bytes = encoded(name);
        for (at, value) in (0..bytes.len()).flat_map(|at| [(at, 0), (at, 0xff)]) {
            let mut changed = bytes.clone();
            changed[at] = value;
            if let Err(problem) = reader.decode(&changed) {
                assert!(
                    !problem.to_string().contains("cannot follow"),
                    "{name}, byte {at}"
                );
            }
        }
    }
}

#[test]
fn a_refusal_names_its_cause() {
    let cases: [(&[u8], &str); 8] = [
        (b"", "the file is empty"),
        (b"BMW service notes, 2019", "the content is not PNG"),
        (b"P1 is the first patient", "the content is not PNG"),
        (b"P2 1 1 9 10", "10 is over its largest value, 9"),
        (
            &npy("'<c8'", "False", "(1, 1)", &[0; 8]),
            "the dtype \"c8\"",
        ),
        (
            &npy("[('x', '<i4')]", "False", "(1, 1)", &[0; 4]),
            "a structured dtype",
        ),
        (&npy("'|u1'", "False", "(3,)", &[0; 3]), "has 1 axes"),
        (
            &npy("'|u1'", "False", "(1, 1, 1025)", &[0; 1025]),
            "1 to 1024 channels",
        ),
    ];
    for (bytes, cause) in cases {
        assert!(refusal(bytes).contains(cause), "{}", refusal(bytes));
    }
}

#[test]
fn what_a_format_cannot_hold_is_refused_with_a_way_out() {
    let folder = tempfile::tempdir().unwrap();
    let shape = |channels| Shape::new(2, 2, channels);
    let cases = [
        (
            "a.png",
            Element::F32,
            shape(1),
            "PNG cannot hold F32 samples, only U8 and U16; add a `Convert` node, or write .tif or .npy",
        ),
        ("a.jpg", Element::U16, shape(1), "JPEG cannot hold U16"),
        ("a.jpg", Element::U8, shape(4), "no alpha"),
        ("a.jpg", Element::U8, Shape::new(70_000, 1, 1), "65,500"),
        (
            "a.png",
            Element::U8,
            shape(1).with_batch(2),
            "write a batch to .npy",
        ),
        (
            "a.tif",
            Element::U8,
            shape(3).planar(),
            "write planar results to .npy",
        ),
        ("a.tif", Element::U8, shape(1).with_batch(0), "no pictures"),
        ("a.bmp", Element::U8, shape(1).with_batch(0), "no pictures"),
        ("a.doc", Element::U8, shape(1), "end it in .png"),
    ];
    for (name, element, shape, advice) in cases {
        let error = write(&folder.path().join(name), pattern(element, shape).view()).unwrap_err();
        let message = error.to_string();
        assert!(
            message.contains(name) && message.contains(advice),
            "{message}"
        );
    }
    assert!(names_in(folder.path()).is_empty());
}

#[test]
fn an_unfinished_file_leaves_the_old_one_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.png");
    std::fs::write(&path, "old").unwrap();
    let mut file = WholeFile::create(&path).unwrap();
    file.write_all(&[0; 1 << 17]).unwrap();
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    drop(file);
    assert_eq!(std::fs::read(&path).unwrap(), b"old");
    assert_eq!(names_in(folder.path()), ["a.png"]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error_in_every_format() {
    let folder = tempfile::tempdir().unwrap();
    for name in NAMES {
        let path = folder.path().join(name);
        std::os::unix::fs::symlink("/dev/full", &path).unwrap();
        let error = write(&path, pattern(Element::U8, Shape::new(300, 300, 3)).view()).unwrap_err();
        assert!(error.to_string().contains("No space left"), "{error}");
    }
}
