//! Pictures that follow each other in one file, and pictures that only carry others.

use std::fs;

use pixgraph_io::{Reader, SourceOptions, write};
use pixgraph_ir::{Shape, Tensor};

use crate::sources::{drain, drain_bytes, planes};

/// The file of a flat grey square.
fn square(extension: &str, side: usize, grey: u8) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a").with_extension(extension);
    let channels = if extension == "pam" { 2 } else { 1 };
    let shape = Shape::new(side, side, channels);
    let square = Tensor::from_vec(vec![grey; side * side * channels], shape).unwrap();
    write(&path, square.view()).unwrap();
    fs::read(path).unwrap()
}

/// The grey of each frame, and the error that ended them.
fn greys(bytes: &[u8]) -> (Vec<u8>, Option<String>) {
    let (frames, error) = drain_bytes(bytes, SourceOptions::default());
    let greys = frames.iter().map(|(pixels, _)| planes(pixels)[0][0]);
    (greys.collect(), error)
}

/// A JPEG file with one more segment at its start.
fn with_segment(jpeg: &[u8], marker: u8, content: &[u8]) -> Vec<u8> {
    let len = (content.len() as u16 + 2).to_be_bytes();
    [&jpeg[..2], &[0xff, marker], &len, content, &jpeg[2..]].concat()
}

#[test]
fn a_camera_recording_has_25_frames() {
    let Some(reports) = crate::data("reports") else {
        return;
    };
    let (frames, error) = drain(&reports.join("camera.mjpeg"), SourceOptions::default());
    assert_eq!((frames.len(), error), (25, None));
    assert_ne!(planes(&frames[0].0), planes(&frames[24].0));
}

#[test]
fn pictures_in_a_row_are_frames_whatever_pads_them() {
    let multipart = b"\r\n--frame\r\nContent-Type: image/jpeg\r\n\r\n";
    for extension in ["jpg", "png", "pgm", "pam"] {
        for gap in [&b""[..], b"\n", &[0; 1000], multipart] {
            let bytes = [10, 80, 200]
                .map(|grey| square(extension, 8, grey))
                .join(gap);
            let found = greys(&[&bytes, gap].concat());
            assert_eq!(found, (vec![10, 80, 200], None), "{extension}");
        }
    }
}

#[test]
fn a_cut_or_a_damaged_frame_is_reported_after_the_whole_ones() {
    for extension in ["jpg", "png", "pgm"] {
        let [a, b, c] = [10, 80, 200].map(|grey| square(extension, 16, grey));
        for len in [1, 3, 20, c.len() / 2] {
            let (found, error) = greys(&[&a, &b, &c[..len]].concat());
            assert_eq!(found, [10, 80], "{extension} {len}");
            assert!(
                error
                    .unwrap()
                    .contains("cut short or damaged, and gave 2 frames")
            );
        }
    }
    let [a, mut b, c] = [10, 80, 200].map(|grey| square("png", 16, grey));
    // The height no longer matches the checksum of its chunk.
    b[23] += 1;
    let (found, error) = greys(&[a, b, c].concat());
    assert!(found == [10, 200] && error.unwrap().contains("gave 2 frames"));
}

#[test]
fn a_photo_with_attachments_stays_one_picture() {
    let (photo, same_size) = (square("jpg", 16, 10), square("jpg", 16, 200));
    let gain_map = b"http://ns.adobe.com/xap/1.0/\0<Container:Directory/>";
    let samsung = b"\0\0\x01\x0a\x0a\0\0\0DualShot_1";
    for bytes in [
        [with_segment(&photo, 0xe2, b"MPF\0"), same_size.clone()].concat(),
        [with_segment(&photo, 0xe1, gain_map), same_size.clone()].concat(),
        with_segment(&photo, 0xed, &same_size),
        [&photo[..], samsung, &same_size].concat(),
        [&photo[..], &square("jpg", 8, 200)].concat(),
        [&photo[..], b"\0\0\0\x18ftypmp42\xff\xd8\xff"].concat(),
        [square("png", 16, 10), square("png", 8, 200)].concat(),
        [square("pgm", 16, 10), b"\nPrinted in 1999\n".into()].concat(),
    ] {
        assert_eq!(greys(&bytes), (vec![10], None));
        assert!(Reader::default().decode(&bytes).is_ok());
    }
}

#[test]
fn a_file_that_is_named_as_video_may_shrink_and_is_passed_over_in_a_folder() {
    let folder = tempfile::tempdir().unwrap();
    let bytes = [square("jpg", 16, 10), square("jpg", 8, 200)].concat();
    fs::write(folder.path().join("a.mjpeg"), bytes).unwrap();
    fs::write(folder.path().join("b.png"), square("png", 1, 7)).unwrap();
    let count = |path: &std::path::Path| drain(path, SourceOptions::default()).0.len();
    assert_eq!(
        (count(&folder.path().join("a.mjpeg")), count(folder.path())),
        (2, 1)
    );
}

#[test]
fn the_reply_of_an_ip_camera_is_a_stream() {
    let boundary = b"--frame\r\nContent-Type: image/jpeg\r\n\r\n";
    let parts = [10, 80].map(|grey| [boundary, &square("jpg", 8, grey)[..], b"\r\n"].concat());
    let reply = [&parts.concat()[..], b"--frame\r\n"].concat();
    assert_eq!(greys(&reply), (vec![10, 80], None));
}
