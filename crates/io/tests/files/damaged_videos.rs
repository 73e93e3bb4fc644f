//! Videos that ffmpeg complains of: those that are whole, and those that are not.

use std::fs;
use std::path::Path;

use pixgraph_io::SourceOptions;

use crate::sources::drain;
use crate::videos::{film, studio, whole};

fn change(path: &Path, edit: impl FnOnce(&mut Vec<u8>)) {
    let mut bytes = fs::read(path).unwrap();
    edit(&mut bytes);
    fs::write(path, bytes).unwrap();
}

fn places(bytes: &[u8], of: &[u8]) -> Vec<usize> {
    (0..bytes.len())
        .filter(|&at| bytes[at..].starts_with(of))
        .collect()
}

#[track_caller]
fn assert_damaged(path: &Path) {
    let (frames, error) = drain(path, SourceOptions::default());
    let words = format!("cut short or damaged, and gave {} frames", frames.len());
    assert!(
        error.as_ref().is_some_and(|error| error.contains(&words)),
        "{path:?}: {error:?}"
    );
}

#[test]
fn a_webcam_and_a_broadcast_that_was_joined_late_are_whole() {
    let (Some(_), Some(reports)) = (studio(), crate::data("reports")) else {
        return;
    };
    assert_eq!(whole(&reports.join("webcam.avi")).len(), 10);
    assert_eq!(whole(&reports.join("joined-late.ts")).len(), 75);
}

#[test]
fn a_transport_stream_may_start_late_or_be_joined_to_another() {
    let Some(folder) = studio() else { return };
    let path = film(folder.path(), "a.ts", "160x120", "-c:v libx264 -g 5 -bf 0");
    change(&path, |bytes| *bytes = bytes.repeat(2));
    assert_eq!(whole(&path).len(), 20);
    // Ten packets reach into the first key frame, so its group of five is lost.
    change(&path, |bytes| drop(bytes.drain(..10 * 188)));
    assert_eq!(whole(&path).len(), 15);
}

#[test]
fn odd_metadata_is_no_damage() {
    let Some(folder) = studio() else { return };
    let title = "-metadata title=[error]\u{a0}corrupt -c:v ffv1";
    assert_eq!(
        whole(&film(folder.path(), "[error] corrupt.mkv", "32x16", title)).len(),
        10
    );

    // As some cameras do, each frame gets a message that is shorter than it claims.
    let path = film(
        folder.path(),
        "a.h264",
        "32x16",
        "-g 1 -x264-params slices=1",
    );
    change(&path, |bytes| {
        for at in places(bytes, b"\0\0\x01\x65").into_iter().rev() {
            bytes.splice(at..at, *b"\0\0\x01\x06\x05\x40abc\x80");
        }
    });
    assert_eq!(whole(&path).len(), 10);
}

#[test]
fn damage_that_the_decoder_conceals_is_reported() {
    let Some(folder) = studio() else { return };
    // Each codec has the code that starts the data of a frame. The seventh frame loses its middle.
    for (name, options, start) in [
        ("mjpeg.avi", "-c:v mjpeg -q:v 2", &b"\xff\xda"[..]),
        ("mpeg4.avi", "-g 1 -q:v 2", b"\0\0\x01\xb6"),
        ("a.h264", "-g 1 -crf 10", b"\0\0\x01\x65"),
        ("a.m2v", "-g 1 -q:v 2", b"\0\0\x01\x02"),
    ] {
        let path = film(folder.path(), name, "160x120", options);
        change(&path, |bytes| {
            let at = places(bytes, start)[6] + 40;
            bytes[at..at + 200].copy_from_slice(&[0xff, 0].repeat(100));
        });
        assert_damaged(&path);
    }
}

#[test]
fn a_cut_is_reported_in_every_container_that_shows_it() {
    let Some(folder) = studio() else { return };
    for (name, options) in [
        ("a.ts", "-g 1 -q:v 2"),
        ("a.flv", "-g 1"),
        ("a.webm", "-g 1 -deadline realtime"),
        ("mjpeg.avi", "-c:v mjpeg"),
        ("raw.avi", "-c:v rawvideo -pix_fmt bgr24"),
        ("a.mov", "-c:v mjpeg -movflags +faststart"),
    ] {
        let path = film(folder.path(), name, "160x120", options);
        change(&path, |bytes| bytes.truncate(bytes.len() * 3 / 4));
        assert_damaged(&path);
    }
}
