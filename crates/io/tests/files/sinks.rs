//! Files that take a whole stream.

use std::path::Path;

use pixgraph_io::{Error, Rate, Reader, Sequence};
use pixgraph_ir::{Element, Shape, Tensor};

use crate::{names_in, pattern};

pub fn write_all(path: &Path, frames: &[&Tensor]) -> Result<(), Error> {
    let mut sequence = Sequence::new(path, Rate::parse("30000/1001").unwrap())?;
    frames
        .iter()
        .try_for_each(|frame| sequence.write(frame.view()))?;
    sequence.finish()
}

#[test]
fn stacks_and_pages_gain_a_batch_axis() {
    let folder = tempfile::tempdir().unwrap();
    let frame = pattern(Element::I16, Shape::new(5, 3, 1));
    for name in ["a.npy", "a.tif"] {
        let path = folder.path().join(name);
        write_all(&path, &[&frame; 12]).unwrap();
        let stack = Reader::default().read(&path).unwrap().tensor;
        assert_eq!(stack.shape().dims(), [12, 3, 5, 1]);
        assert_eq!(stack.bytes(), frame.bytes().repeat(12));
    }
}

#[test]
fn y4m_holds_the_standard_values_of_the_primaries() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.y4m");
    let colors = [[255u8, 0, 0], [0, 255, 0], [0, 0, 255], [255; 3], [0; 3]].concat();
    write_all(
        &path,
        &[&Tensor::from_vec(colors, Shape::new(5, 1, 3)).unwrap()],
    )
    .unwrap();
    let text = b"YUV4MPEG2 W5 H1 F30000:1001 Ip A1:1 C444 XCOLORRANGE=LIMITED\nFRAME\n";
    let planes = [
        [81, 145, 41, 235, 16],
        [90, 54, 240, 128, 128],
        [240, 34, 110, 128, 128],
    ];
    assert_eq!(
        std::fs::read(path).unwrap(),
        [&text[..], &planes.concat()].concat()
    );
}

#[test]
fn a_sequence_that_fails_leaves_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let [small, large] = [2, 3].map(|side| pattern(Element::U8, Shape::new(side, side, 1)));
    let float = pattern(Element::F32, Shape::new(2, 2, 1));
    let cases = [
        (
            "a.npy",
            [&small, &large],
            "frame 1 is 3x3x1 U8, but this file began with 2x2x1 U8",
        ),
        ("a.y4m", [&small, &large], "add a `Scale` node"),
        ("a.y4m", [&float, &float], "add a `Convert` node"),
        ("a.mp4", [&float, &float], "add a `Convert` node"),
        ("a.png", [&small, &small], "put {frame} in the name"),
    ];
    for (name, frames, advice) in cases {
        let error = write_all(&folder.path().join(name), &frames)
            .unwrap_err()
            .to_string();
        assert!(error.contains(advice), "{error}");
    }
    assert!(names_in(folder.path()).is_empty());
}
