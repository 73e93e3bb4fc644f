//! The times, pixel shape and codec of written video, as ffprobe sees them.

use std::{fs, path::Path, process::Command};

use crate::{
    folders::{INVERT, names},
    sandbox::{Ran, Sandbox},
    videos::{film, has_ffmpeg},
};

fn studio() -> Option<Sandbox> {
    let sandbox = has_ffmpeg().then(Sandbox::new)?;
    sandbox.graph(INVERT, &["out"]);
    Some(sandbox)
}

/// The values of some entries, such as `stream=codec_name`.
fn probe(sandbox: &Sandbox, name: &str, entries: &str) -> Vec<String> {
    let mut command = Command::new("ffprobe");
    command.args([
        "-v",
        "error",
        "-of",
        "default=nw=1:nk=1",
        "-show_entries",
        entries,
    ]);
    let lines = Ran::of(command.arg(sandbox.path(name))).done();
    lines.lines().map(String::from).collect()
}

fn milliseconds(sandbox: &Sandbox, name: &str, entry: &str) -> Vec<u32> {
    let parse = |seconds: &String| (seconds.parse::<f64>().unwrap() * 1e3).round() as u32;
    probe(sandbox, name, entry).iter().map(parse).collect()
}

const TIMES: &str = "frame=best_effort_timestamp_time";

#[test]
fn the_uneven_clip_stays_three_seconds_long() {
    let clip =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/reports/uneven.mp4");
    if !clip.exists() {
        return pixgraph_tests::skip("the test data is missing");
    }
    let Some(sandbox) = studio() else { return };
    fs::copy(clip, sandbox.path("in.mp4")).unwrap();
    for name in ["a.mp4", "a.mkv", "a.avi", "a.gif"] {
        let ran = sandbox.run(&format!("run graph.ron -i in.mp4 -o {name}"));
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""));
        assert_eq!(
            milliseconds(&sandbox, name, TIMES),
            [0, 100, 200, 2700, 2800, 2900]
        );
        assert_eq!(
            milliseconds(&sandbox, name, "format=duration"),
            [3000],
            "{name}"
        );
    }
    let ran = sandbox.run("run graph.ron -i in.mp4 -o a.y4m");
    assert!(
        ran.status == Some(0) && ran.stderr.contains("up to 2.40 s off"),
        "{ran:?}"
    );
    sandbox
        .run("run graph.ron -i in.mp4 -o a.mp4 --fps 20")
        .done();
    assert_eq!(
        milliseconds(&sandbox, "a.mp4", TIMES),
        [0, 50, 100, 150, 200, 250]
    );
}

#[test]
fn times_between_the_beats_of_the_rate_are_kept() {
    let Some(sandbox) = studio() else { return };
    let uneven = "-vf settb=1/1000,setpts=N*100+N*N*7 -enc_time_base 1:1000";
    film(
        &sandbox,
        "in.mkv",
        &format!("-frames:v 5 {uneven} -c:v ffv1"),
    );
    sandbox.run("run graph.ron -i in.mkv -o a.mp4").done();
    for name in ["in.mkv", "a.mp4"] {
        assert_eq!(
            milliseconds(&sandbox, name, TIMES),
            [0, 107, 228, 363, 512],
            "{name}"
        );
    }
}

#[test]
fn a_steady_rate_and_the_shape_of_pixels_are_kept() {
    let Some(sandbox) = studio() else { return };
    film(
        &sandbox,
        "in.mp4",
        "-frames:v 6 -r 60000/1001 -vf setsar=16/15 -pix_fmt yuv420p",
    );
    for (arguments, shape) in [
        ("-i in.mp4 -o a.mp4", "16:15"),
        ("-i in.mp4 -o a.y4m", "16:15"),
        ("-i a.y4m -o b.mp4", "16:15"),
        ("-i in.mp4 --pixel-aspect 1:1 -o b.y4m", "1:1"),
        (
            "-i in.mp4 --pixel-aspect 2 --fps 60000/1001 -o c.mp4",
            "2:1",
        ),
    ] {
        sandbox.run(&format!("run graph.ron {arguments}")).done();
        let name = arguments.rsplit(' ').next().unwrap();
        let found = probe(&sandbox, name, "stream=sample_aspect_ratio,r_frame_rate");
        assert_eq!(found, [shape, "60000/1001"], "{arguments}");
    }
}

#[test]
fn an_odd_side_warns_only_where_it_costs_the_usual_chroma() {
    let Some(sandbox) = studio() else { return };
    film(&sandbox, "in.png", "-frames:v 1 -s 65x49");
    for (name, layout) in [
        ("a.mp4", "yuv444p"),
        ("a.webm", "yuv420p"),
        ("a.avi", "yuv420p"),
    ] {
        let ran = sandbox.run(&format!("run graph.ron -i in.png -o {name}"));
        let warns = ran
            .stderr
            .contains("65x49 has an odd side, so it is written as 4:4:4");
        assert_eq!(
            (ran.status, warns),
            (Some(0), layout == "yuv444p"),
            "{ran:?}"
        );
        assert_eq!(probe(&sandbox, name, "stream=pix_fmt"), [layout]);
    }
}

#[test]
fn the_codec_its_quality_and_its_speed_can_be_chosen() {
    let Some(sandbox) = studio() else { return };
    film(&sandbox, "in.mkv", "-frames:v 3 -c:v ffv1");
    let encode = |name: &str, flags: &str| {
        let ran = sandbox.run(&format!("run graph.ron -i in.mkv -o {name} {flags}"));
        assert_eq!((ran.status, &*ran.stderr), (Some(0), ""), "{flags}");
        fs::read(sandbox.path(name)).unwrap()
    };
    // x264 writes its settings into the stream. Only `ultrafast` has no search below a pixel.
    let bytes = encode("a.mp4", "--crf 31 --preset ultrafast");
    let text = String::from_utf8_lossy(&bytes);
    assert!(text.contains(" crf=31.0 ") && text.contains(" subme=0 "));
    for (name, codec, speed) in [
        ("a.mp4", "hevc", "--preset ultrafast"),
        ("a.webm", "vp9", "--preset veryfast"),
        ("a.avi", "mpeg4", ""),
    ] {
        let [good, poor] =
            [4, 31].map(|crf| encode(name, &format!("--codec {codec} --crf {crf} {speed}")));
        assert!(good.len() > poor.len(), "{codec}");
        assert_eq!(probe(&sandbox, name, "stream=codec_name"), [codec]);
    }
    encode("a.mkv", "--codec ffv1");
    sandbox.run("run graph.ron -i a.mkv -o twice.npy").done();
    let first = pixgraph::read_frames(sandbox.path("in.mkv"))
        .unwrap()
        .next();
    assert!(
        sandbox
            .read("twice.npy")
            .bytes()
            .starts_with(first.unwrap().unwrap().tensor().bytes())
    );
}

#[test]
fn a_choice_that_cannot_be_met_is_named() {
    let Some(sandbox) = studio() else { return };
    sandbox.image("in.png", "U8: 1 2; 3 4");
    let run = |arguments| sandbox.run(&format!("run graph.ron -i in.png {arguments}"));
    run("-o a.mp4 --codec h263000").fails(1, "h263000");
    run("-o a.webm --codec h264").fails(1, "ffmpeg failed");
    run("-o a.png --crf 20").fails(2, "are for compressed video");
    run("-o a.mp4 --preset quick").fails(2, "ultrafast");
    assert_eq!(names(&sandbox, ""), ["graph.ron", "in.png"]);
    let ran = run("-o a.gif --crf 20");
    assert!(
        ran.status == Some(0) && ran.stderr.contains("the quality of gif cannot be set"),
        "{ran:?}"
    );
}
