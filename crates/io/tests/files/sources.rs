//! Folders, globs, pages, Y4M and raw frames.

use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

use pixgraph_io::{Pixels, Rate, Reader, Source, SourceOptions, write};
use pixgraph_ir::{Chroma, Element, Shape, YuvMatrix, YuvRange};

use crate::pattern;

/// The frames of a source with their times, and the error that ended it.
pub fn drain(path: &Path, options: SourceOptions) -> (Vec<(Pixels, Option<f64>)>, Option<String>) {
    let (reader, mut frames) = (Reader::default(), Vec::new());
    let mut read = || {
        let mut source = Source::open(path, &options, &reader)?;
        while let Some(frame) = source.next(&reader).transpose()? {
            let time = frame.time;
            frames.push((frame.load(&reader)?, time));
        }
        Ok(())
    };
    let error = read()
        .err()
        .map(|error: pixgraph_io::Error| error.to_string());
    (frames, error)
}

pub fn planes(pixels: &Pixels) -> Vec<&[u8]> {
    match pixels {
        Pixels::Image(image) => vec![image.tensor.bytes()],
        Pixels::Yuv(image) => image.planes.iter().map(|plane| plane.bytes()).collect(),
        Pixels::Jpeg(file) => panic!("{file:?} is not decoded"),
    }
}

pub fn drain_bytes(
    bytes: &[u8],
    options: SourceOptions,
) -> (Vec<(Pixels, Option<f64>)>, Option<String>) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("frames"), bytes).unwrap();
    drain(&folder.path().join("frames"), options)
}

fn names(path: &Path) -> Vec<String> {
    let source = Source::open(path, &SourceOptions::default(), &Reader::default()).unwrap();
    source
        .files()
        .unwrap()
        .1
        .iter()
        .map(|name| name.display().to_string().replace(MAIN_SEPARATOR, "/"))
        .collect()
}

#[test]
fn folders_and_globs_list_their_pictures_in_natural_order() {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().join("[2024]");
    for name in [
        "f10.png",
        "f2.bmp",
        ".hidden.png",
        "sub.png/f1.png",
        "sub.png/deep/f3.png",
        ".git/f4.png",
        "bare.png",
    ] {
        fs::create_dir_all(root.join(name).parent().unwrap()).unwrap();
        write(
            &root.join(name),
            pattern(Element::U8, Shape::new(2, 2, 1)).view(),
        )
        .unwrap();
    }
    fs::rename(root.join("bare.png"), root.join("bare")).unwrap();
    fs::write(root.join("notes.txt"), "not a picture").unwrap();
    fs::write(root.join("f3.jpg"), "broken").unwrap();
    assert_eq!(names(&root), ["bare", "f2.bmp", "f3.jpg", "f10.png"]);
    assert_eq!(names(&root.join("f?.*")), ["f2.bmp", "f3.jpg"]);
    assert_eq!(names(&root.join("*/*.png")), ["sub.png/f1.png"]);
    // On Windows, a canonical path has a `?` in its prefix.
    let canonical = root.canonicalize().unwrap();
    assert_eq!(names(&canonical.join("*.bmp")), ["f2.bmp"]);
    assert_eq!(
        names(&root.join("**/*.png")),
        ["f10.png", "sub.png/deep/f3.png", "sub.png/f1.png"]
    );
    let (_, error) = drain(&root.join("*.tif"), SourceOptions::default());
    assert!(
        error
            .unwrap()
            .ends_with("*.tif: there are no pictures here")
    );
}

#[test]
fn the_pages_of_a_tiff_file_are_frames() {
    let folder = tempfile::tempdir().unwrap();
    let (path, batch) = (
        folder.path().join("a.tif"),
        pattern(Element::U16, Shape::new(30, 20, 1).with_batch(3)),
    );
    write(&path, batch.view()).unwrap();
    let (frames, error) = drain(&path, SourceOptions::default());
    let pages: Vec<_> = frames
        .iter()
        .flat_map(|(pixels, _)| planes(pixels))
        .collect();
    assert_eq!(
        (pages.len(), pages.concat(), error),
        (3, batch.bytes().to_vec(), None)
    );

    let bytes = fs::read(path).unwrap();
    let (frames, error) = drain_bytes(&bytes[..bytes.len() - 500], SourceOptions::default());
    assert_eq!(frames.len(), 2);
    assert!(error.unwrap().contains("cut short"));
}

#[test]
fn y4m_of_odd_size_has_chroma_planes_rounded_up() {
    let bytes =
        b"YUV4MPEG2 W3 H1 F25:2 C420mpeg2 XCOLORRANGE=FULL\nFRAME\nyyyuuvvFRAME Ip\nYYYUUVV";
    let options = SourceOptions {
        matrix: Some(YuvMatrix::Bt709),
        ..SourceOptions::default()
    };
    let (frames, error) = drain_bytes(bytes, options);
    let [_, (second @ Pixels::Yuv(image), time)] = &frames[..] else {
        panic!("{frames:?}")
    };
    assert_eq!(
        (planes(second), *time, error),
        (vec![&b"YYY"[..], b"UU", b"VV"], Some(0.08), None)
    );
    let format = image.format;
    assert_eq!(
        (format.chroma, format.matrix, format.range),
        (Chroma::I420, YuvMatrix::Bt709, YuvRange::Full)
    );
}

#[test]
fn y4m_cut_anywhere_keeps_its_whole_frames_and_says_so() {
    let (header, frame) = (&b"YUV4MPEG2 W2 H2 Cmono\n"[..], &b"FRAME\nabcd"[..]);
    let bytes = [header, frame, frame].concat();
    for len in "YUV4MPEG2".len()..=bytes.len() {
        let (frames, error) = drain_bytes(&bytes[..len], SourceOptions::default());
        assert_eq!(frames.len(), len.saturating_sub(header.len()) / frame.len());
        let between_frames = !frames.is_empty() && (len - header.len()) % frame.len() == 0;
        assert_eq!(error.is_none(), between_frames, "{len}: {error:?}");
    }
}

#[test]
fn bad_y4m_headers_are_refused_with_their_cause() {
    let cases = [
        ("YUV4MPEG2 W1000000 H1000000\n", "over the limit"),
        ("YUV4MPEG2 W0 H2\n", "sides from 1"),
        ("YUV4MPEG2 W-2 H2\n", "no width"),
        ("YUV4MPEG2 W2 H2\nframe\n", "FRAME line"),
        (&format!("YUV4MPEG2 {}\n", "X".repeat(9000)), "no end"),
    ];
    for (text, cause) in cases {
        let error = drain_bytes(text.as_bytes(), SourceOptions::default())
            .1
            .unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn raw_frames_are_read_in_their_stated_format() {
    let options = SourceOptions {
        raw: "3x2:NV12".parse().ok(),
        rate: Rate::parse("12.5"),
        ..SourceOptions::default()
    };
    let (frames, error) = drain_bytes(b"P5 1 1uvuvYYYYYYUVUVrest", options);
    assert_eq!(
        (planes(&frames[1].0), frames[1].1),
        (vec![&b"YYYYYY"[..], b"UVUV"], Some(0.08))
    );
    assert!(error.unwrap().contains("gave 2 frames"));
    let error = "3x2".parse::<pixgraph_io::RawFormat>().unwrap_err();
    assert!(error.to_string().contains("rgb24"));
}

#[test]
fn camera_layouts_are_unpacked_even_at_an_odd_width() {
    let cases: [(_, &[u8], &[&[u8]]); 4] = [
        ("2x1:bgr24", b"bgrBGR", &[b"rgbRGB"]),
        ("2x1:bgra", b"bgraBGRA", &[b"rgbaRGBA"]),
        (
            "3x2:yuyv422",
            b"1a2A3b-B4c5C6d-D",
            &[b"123456", b"abcd", b"ABCD"],
        ),
        (
            "3x2:uyvy422",
            b"a1A2b3B-c4C5d6D-",
            &[b"123456", b"abcd", b"ABCD"],
        ),
    ];
    for (format, frame, expected) in cases {
        let options = SourceOptions {
            raw: format.parse().ok(),
            ..SourceOptions::default()
        };
        let (frames, error) = drain_bytes(&frame.repeat(2), options);
        assert_eq!((planes(&frames[1].0), error), (expected.to_vec(), None));
        let (_, error) = drain_bytes(&frame.repeat(2)[1..], options);
        assert!(error.unwrap().contains("gave 1 frames"), "{format}");
    }
}
