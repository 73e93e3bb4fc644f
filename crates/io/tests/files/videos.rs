//! Video through ffmpeg.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use pixgraph_io::{Pixels, Reader, Source, SourceOptions};
use pixgraph_ir::{Chroma, Element, Shape, Tensor, YuvFormat, YuvMatrix, YuvRange};

use crate::sinks::write_all;
use crate::sources::{drain, planes};

/// A folder to work in, if there is an ffmpeg.
pub fn studio() -> Option<tempfile::TempDir> {
    let found = Command::new("ffmpeg").arg("-version").output().is_ok();
    if !found {
        crate::skip("ffmpeg is not installed");
    }
    found.then(|| tempfile::tempdir().unwrap())
}

/// Makes ten frames of ffmpeg's test card.
pub fn film(folder: &Path, name: &str, size: &str, options: &str) -> PathBuf {
    let (path, card) = (folder.join(name), format!("testsrc=s={size}:r=10:d=1"));
    let mut command = Command::new("ffmpeg");
    command
        .args(["-v", "error", "-f", "lavfi", "-i", &card])
        .args(options.split(' '));
    assert!(command.arg(&path).status().unwrap().success());
    path
}

pub fn whole(path: &Path) -> Vec<(Pixels, Option<f64>)> {
    let (frames, error) = drain(path, SourceOptions::default());
    assert_eq!(error, None);
    frames
}

#[test]
fn the_car_park_clip_has_377_frames_with_their_times() {
    let (Some(_), Some(folder)) = (studio(), crate::data("video")) else {
        return;
    };
    let reader = Reader::default();
    let mut source = Source::open(
        &folder.join("car-detection.mp4"),
        &SourceOptions::default(),
        &reader,
    )
    .unwrap();
    // The estimate comes from the length of the file, whose sound runs a little longer.
    assert!(source.frames().unwrap().abs_diff(377) <= 1);
    let times: Vec<_> = std::iter::from_fn(|| source.next(&reader))
        .map(|frame| frame.unwrap().time)
        .collect();
    assert_eq!((times.len(), times[376]), (377, Some(30.08)));
}

#[test]
fn yuv_arrives_untouched_with_its_own_matrix_and_range() {
    let Some(folder) = studio() else { return };
    let tags = "-vf scale=out_color_matrix=bt709:out_range=pc -pix_fmt yuv420p -colorspace bt709 -color_range pc";
    let video = film(
        folder.path(),
        "-a:b c%d.mkv",
        "33x17",
        &format!("{tags} -c:v ffv1"),
    );
    let raw = film(folder.path(), "a.yuv", "33x17", tags);
    let frames = whole(&video);
    let Pixels::Yuv(image) = &frames[0].0 else {
        panic!("{frames:?}")
    };
    assert_eq!(
        image.format,
        YuvFormat::new(Chroma::I420, YuvMatrix::Bt709, YuvRange::Full)
    );
    let bytes: Vec<_> = frames
        .iter()
        .flat_map(|(pixels, _)| planes(pixels))
        .collect();
    assert!(bytes.concat() == fs::read(raw).unwrap());
}

#[test]
fn what_is_not_8_bit_yuv_keeps_its_depth_and_colours() {
    let Some(folder) = studio() else { return };
    let cases = [
        ("-pix_fmt gray16le", Element::U16, 1),
        ("-pix_fmt bgr0", Element::U8, 3),
        ("-pix_fmt yuv420p10le", Element::U16, 3),
        ("-pix_fmt yuv420p -colorspace bt2020nc", Element::U8, 3),
    ];
    for (n, (options, element, channels)) in cases.into_iter().enumerate() {
        let frames = whole(&film(
            folder.path(),
            &format!("{n}.mkv"),
            "32x16",
            &format!("{options} -c:v ffv1"),
        ));
        let Pixels::Image(image) = &frames[9].0 else {
            panic!("{options}: {frames:?}")
        };
        assert_eq!(
            (image.tensor.element(), image.tensor.shape().channels()),
            (element, channels),
            "{options}"
        );
    }
}

#[test]
fn uneven_times_are_kept_and_no_frame_is_repeated() {
    let Some(folder) = studio() else { return };
    let frames = whole(&film(
        folder.path(),
        "a.mkv",
        "32x16",
        "-vf setpts=N*N -c:v ffv1",
    ));
    let times: Vec<_> = frames.iter().map(|(_, time)| time.unwrap()).collect();
    assert_eq!(
        times,
        (0..10).map(|n| f64::from(n * n) / 10.0).collect::<Vec<_>>()
    );
}

#[test]
fn a_video_may_change_its_size_and_layout() {
    let Some(folder) = studio() else { return };
    let parts = [
        ("a.h264", "32x16", "-pix_fmt yuv420p"),
        ("b.h264", "64x48", "-pix_fmt yuv444p"),
    ];
    let parts = parts
        .map(|(name, size, options)| fs::read(film(folder.path(), name, size, options)).unwrap());
    fs::write(folder.path().join("both.h264"), parts.concat()).unwrap();
    let frames = whole(&folder.path().join("both.h264"));
    let sizes: Vec<_> = frames
        .iter()
        .map(|(pixels, _)| planes(pixels)[0].len())
        .collect();
    assert_eq!(sizes, [[32 * 16; 10], [64 * 48; 10]].concat());
}

#[test]
fn a_video_cut_short_keeps_the_frames_before_the_cut() {
    let Some(folder) = studio() else { return };
    for (name, options) in [
        ("a.mp4", "-g 1 -movflags +faststart"),
        ("a.mkv", "-g 1"),
        ("a.avi", "-g 1"),
    ] {
        let path = film(folder.path(), name, "160x120", options);
        let (all, bytes) = (whole(&path), fs::read(&path).unwrap());
        fs::write(&path, &bytes[..bytes.len() * 2 / 3]).unwrap();
        let (kept, error) = drain(&path, SourceOptions::default());
        assert!((3..10).contains(&kept.len()), "{name}: {}", kept.len());
        assert_eq!(planes(&kept[2].0), planes(&all[2].0));
        assert!(error.unwrap().contains(&format!(
            "cut short or damaged, and gave {} frames",
            kept.len()
        )));
    }
}

#[test]
fn what_is_no_video_is_refused() {
    let Some(folder) = studio() else { return };
    for (name, cause) in [
        ("a.mp4", "not a picture, an array, or a video"),
        ("a.png", "the content is not PNG"),
    ] {
        fs::write(folder.path().join(name), "some words").unwrap();
        let error = drain(&folder.path().join(name), SourceOptions::default())
            .1
            .unwrap();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn written_video_reads_back_with_its_size_rate_and_colour() {
    let Some(folder) = studio() else { return };
    for (name, width) in [("-a:b.mp4", 32), ("odd.mp4", 33), ("a.avi", 32)] {
        let red =
            Tensor::from_vec([255u8, 0, 0].repeat(width * 16), Shape::new(width, 16, 3)).unwrap();
        write_all(&folder.path().join(name), &[&red; 5]).unwrap();
        let frames = whole(&folder.path().join(name));
        assert_eq!(
            (frames.len(), planes(&frames[4].0)[0].len()),
            (5, width * 16)
        );
        assert!((frames[4].1.unwrap() - 4.0 * 1001.0 / 30000.0).abs() < 1e-3);
        let first = planes(&frames[4].0).into_iter().map(|plane| plane[0]);
        assert!(
            first
                .zip([81, 90, 240])
                .all(|(found, red)| found.abs_diff(red) <= 2),
            "{name}"
        );
    }
    assert_eq!(
        crate::names_in(folder.path()),
        ["-a:b.mp4", "a.avi", "odd.mp4"]
    );
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_fails_a_video() {
    let Some(folder) = studio() else { return };
    let frame = crate::pattern(Element::U8, Shape::new(64, 64, 1));
    for name in ["a.mkv", "a.y4m", "a.npy", "a.tif"] {
        std::os::unix::fs::symlink("/dev/full", folder.path().join(name)).unwrap();
        let error = write_all(&folder.path().join(name), &[&frame; 3]).unwrap_err();
        assert!(error.to_string().contains("No space left"), "{error}");
    }
}

#[test]
fn bmp_files_of_every_depth_match_ffmpeg() {
    let Some(folder) = studio() else { return };
    for layout in ["bgr24", "pal8", "rgb555le", "rgb565le", "monob"] {
        let bmp = film(
            folder.path(),
            &format!("{layout}.bmp"),
            "33x10",
            &format!("-frames 1 -pix_fmt {layout}"),
        );
        let ours = Reader::default().read(&bmp).unwrap().tensor;
        let to = if ours.shape().channels() == 1 {
            "gray"
        } else {
            "rgb24"
        };
        let mut command = Command::new("ffmpeg");
        let theirs = command
            .arg("-i")
            .arg(bmp)
            .args(["-pix_fmt", to, "-f", "rawvideo", "-"])
            .output()
            .unwrap()
            .stdout;
        // ffmpeg widens 5 and 6 bits by repeating them, which is within 1 of the exact value.
        assert!(
            ours.bytes().len() == theirs.len()
                && ours
                    .bytes()
                    .iter()
                    .zip(theirs)
                    .all(|(a, b)| a.abs_diff(b) <= 1),
            "{layout}"
        );
    }
}

#[test]
fn what_ffmpeg_would_misread_is_refused() {
    let Some(folder) = studio() else { return };
    let refusal = |path: &Path| {
        let opened = Source::open(path, &SourceOptions::default(), &Reader::default());
        opened.unwrap_err().to_string()
    };
    let (list, frame) = (
        folder.path().join("list.txt"),
        folder.path().join("frame.bin"),
    );
    fs::write(&list, "photos/a.png\n".repeat(100)).unwrap();
    fs::write(
        &frame,
        crate::pattern(Element::U8, Shape::new(160, 25, 1)).bytes(),
    )
    .unwrap();
    for path in [list, frame] {
        assert!(refusal(&path).contains("not a picture"), "{path:?}");
    }
    let depth = film(
        folder.path(),
        "depth.pfm",
        "8x8",
        "-frames:v 1 -pix_fmt grayf32le",
    );
    assert!(refusal(&depth).contains("float samples"));
}

#[test]
fn camera_layouts_give_the_planes_that_ffmpeg_unpacks() {
    let Some(folder) = studio() else { return };
    for (packed, plain) in [
        ("bgr24", "rgb24"),
        ("bgra", "rgba"),
        ("yuyv422", "yuv422p"),
        ("uyvy422", "yuv422p"),
    ] {
        let options = format!("-f rawvideo -pix_fmt {packed}");
        let path = film(folder.path(), packed, "34x17", &options);
        let arguments = format!("-f rawvideo -s 34x17 -pix_fmt {packed} -i");
        let mut command = Command::new("ffmpeg");
        command.args(arguments.split(' ')).arg(&path);
        let theirs = command.args(["-pix_fmt", plain, "-f", "rawvideo", "-"]);
        let options = SourceOptions {
            raw: format!("34x17:{packed}").parse().ok(),
            ..SourceOptions::default()
        };
        let (frames, error) = drain(&path, options);
        assert_eq!((frames.len(), error), (10, None));
        let ours: Vec<_> = frames
            .iter()
            .flat_map(|(pixels, _)| planes(pixels))
            .collect();
        assert!(ours.concat() == theirs.output().unwrap().stdout, "{packed}");
    }
}

#[test]
fn a_picture_that_needs_ffmpeg_is_the_same_in_a_folder_as_alone() {
    let Some(folder) = studio() else { return };
    let still = "-frames:v 1 -f image2 -update 1";
    for (n, (name, options, count)) in [
        ("a.gif", "-frames:v 1", 1),
        ("animated.gif", "-frames:v 3", 3),
        ("no-extension", "-frames:v 1 -f gif", 1),
        ("a-gif.png", "-frames:v 1 -f gif -c:v gif", 1),
        ("my%20dog.tga", still, 1),
        ("a.jp2", still, 1),
        ("a.pcx", still, 1),
        ("a.dpx", still, 1),
        ("frames.jpg", "-frames:v 3 -f mjpeg", 3),
    ]
    .into_iter()
    .enumerate()
    {
        let inner = folder.path().join(n.to_string());
        fs::create_dir(&inner).unwrap();
        let alone = whole(&film(&inner, name, "32x16", options));
        let bytes: Vec<_> = alone
            .iter()
            .flat_map(|(pixels, _)| planes(pixels))
            .collect();
        assert_eq!(alone.len(), count, "{name}");
        for path in [inner.clone(), inner.join("*")] {
            let listed = whole(&path);
            assert!(
                listed.len() == 1 && planes(&listed[0].0).concat() == bytes.concat(),
                "{name}"
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn a_compressed_video_comes_through_a_named_pipe() {
    let Some(folder) = studio() else { return };
    let bytes = fs::read(film(folder.path(), "a.mkv", "32x16", "-c:v ffv1")).unwrap();
    let pipe = folder.path().join("pipe");
    assert!(
        Command::new("mkfifo")
            .arg(&pipe)
            .status()
            .unwrap()
            .success()
    );
    std::thread::scope(|scope| {
        scope.spawn(|| fs::write(&pipe, bytes).unwrap());
        assert_eq!(whole(&pipe).len(), 10);
    });
}

#[test]
fn an_avif_file_gives_all_its_frames_and_all_its_tiles_or_an_error() {
    if studio().is_none() {
        return;
    }
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/avif");
    assert_eq!(whole(&samples.join("three-frames.avif")).len(), 3);
    // ffmpeg before version 7 cannot open it at all.
    let (frames, error) = drain(&samples.join("two-tiles.avif"), SourceOptions::default());
    let error = error.unwrap();
    assert!(
        frames.is_empty()
            && (error.contains("grid of tiles") || error.contains("that ffmpeg can read")),
        "{error}"
    );
}

#[test]
fn a_stream_with_no_container_has_the_times_of_its_rate() {
    let Some(folder) = studio() else { return };
    let video = film(folder.path(), "a.h264", "64x48", "-pix_fmt yuv420p");
    let times: Vec<_> = whole(&video).into_iter().map(|(_, time)| time).collect();
    let tenths: Vec<_> = (0..10).map(|n| Some(f64::from(n) / 10.0)).collect();
    assert_eq!(times, tenths);
}
