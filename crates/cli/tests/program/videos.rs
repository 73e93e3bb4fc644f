//! Compressed video, in and out.

use std::{fs, path::Path, process::Command};

use serde_json::Value;

use crate::{
    folders::{INVERT, names},
    sandbox::{Ran, Sandbox},
};

pub fn has_ffmpeg() -> bool {
    let found = Command::new("ffmpeg").arg("-version").output();
    found
        .map_err(|error| pixgraph_tests::skip(format!("ffmpeg: {error}")))
        .is_ok()
}

fn ffmpeg(sandbox: &Sandbox, arguments: &str) -> Vec<u8> {
    let mut command = Command::new("ffmpeg");
    command.args(["-v", "error"]).args(arguments.split(' '));
    let output = command.current_dir(sandbox.path("")).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output.stdout
}

/// Films ffmpeg's test card, ten frames a second.
pub fn film(sandbox: &Sandbox, name: &str, options: &str) {
    ffmpeg(
        sandbox,
        &format!("-f lavfi -i testsrc=s=160x120:r=10 {options} ./{name}"),
    );
}

#[test]
fn a_missing_ffmpeg_says_what_to_install() {
    let sandbox = Sandbox::new();
    sandbox.graph(INVERT, &["out"]).image("a.png", "U8: 1");
    fs::write(sandbox.path("a.mp4"), "a video").unwrap();
    for arguments in ["-i a.mp4 -o {frame}.png", "-i a.png -o b.mp4"] {
        let mut command = sandbox.command(&format!("run graph.ron {arguments}"));
        let advice = if cfg!(windows) {
            "winget install"
        } else {
            "apt install ffmpeg"
        };
        Ran::of(command.env("PATH", "")).fails(1, advice);
    }
    assert_eq!(names(&sandbox, ""), ["a.mp4", "a.png", "graph.ron"]);
}

#[test]
fn names_that_look_like_options_or_protocols_are_files() {
    if !has_ffmpeg() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.graph(INVERT, &["out"]);
    for name in ["-i.mkv", "pipe:1.mkv", "concat:a|b.mkv", "$(x);.mkv"] {
        film(&sandbox, name, "-t 0.3");
        sandbox
            .run(&format!(
                "run graph.ron --input=a={name} --output=out={{stem}}.mp4"
            ))
            .done();
        let written = sandbox.path(&name.replace(".mkv", ".mp4"));
        assert_eq!(pixgraph::read_frames(written).unwrap().flatten().count(), 3);
    }
}

#[test]
fn colours_follow_the_matrix_and_range_of_the_video() {
    if !has_ffmpeg() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.graph(r#""out": Convert(input: "a", dtype: U8)"#, &["out"]);
    let card = ffmpeg(
        &sandbox,
        "-f lavfi -i testsrc=s=160x120 -frames 1 -f rawvideo -",
    );
    for (matrix, range) in [
        ("bt709", "tv"),
        ("bt709", "pc"),
        ("smpte170m", "tv"),
        ("smpte170m", "pc"),
    ] {
        let convert =
            format!("-vf scale=out_color_matrix={matrix}:out_range={range} -pix_fmt yuv444p");
        film(
            &sandbox,
            "a.mkv",
            &format!("-y -frames 1 {convert} -colorspace {matrix} -color_range {range} -c:v ffv1"),
        );
        sandbox.run("run graph.ron -i a.mkv -o a.npy").done();
        // Each of the two conversions rounds to 8 bits. The wrong matrix would be off by over 20.
        let found = sandbox.read("a.npy");
        let distance = found
            .bytes()
            .iter()
            .zip(&card)
            .map(|(a, b)| a.abs_diff(*b))
            .max();
        assert!(distance.unwrap() <= 3, "{matrix} {range}: {distance:?}");
    }
}

#[test]
fn a_video_cut_short_keeps_the_frames_before_the_cut() {
    if !has_ffmpeg() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.graph(INVERT, &["out"]);
    film(&sandbox, "a.mkv", "-t 2 -c:v ffv1");
    sandbox.run("run graph.ron -i a.mkv -o whole.npy").done();
    let bytes = fs::read(sandbox.path("a.mkv")).unwrap();
    fs::write(sandbox.path("a.mkv"), &bytes[..bytes.len() / 2]).unwrap();
    let ran = sandbox.run("run graph.ron -i a.mkv -o cut.npy");
    let kept = sandbox.read("cut.npy");
    ran.fails(
        1,
        &format!(
            "cut short or damaged, and gave {} frames",
            kept.shape().batch()
        ),
    );
    assert!(
        kept.shape().batch() >= 8 && sandbox.read("whole.npy").bytes().starts_with(kept.bytes())
    );
}

/// A run of `watch.ron`.
fn watch(sandbox: &Sandbox, arguments: &str) -> Command {
    let graph = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../graphs/watch.ron");
    fs::copy(graph, sandbox.path("watch.ron")).unwrap();
    sandbox.command(&format!("run watch.ron {arguments}"))
}

#[test]
fn watch_sees_an_empty_road_and_then_two_cars() {
    let clip =
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/video/car-detection.mp4");
    if !clip.exists() {
        return pixgraph_tests::skip("the test data is missing");
    }
    if !has_ffmpeg() {
        return;
    }
    let sandbox = Sandbox::new();
    let lines = Ran::of(watch(&sandbox, "-o boxes=- -i").arg(clip)).done();
    let frames: Vec<Value> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        (frames.len(), &frames[210]["time"]),
        (377, &Value::from(16.8))
    );
    let boxes = |frame: usize| frames[frame]["items"].as_array().unwrap();
    assert!((0..45).all(|frame| boxes(frame).is_empty()));
    let covers = |item: &Value, [x, y]: [u64; 2]| {
        let [left, top, width, height] =
            ["x", "y", "width", "height"].map(|key| item[key].as_u64().unwrap());
        (left..left + width).contains(&x) && (top..top + height).contains(&y) && width < 300
    };
    // A point on each car, read from the frame.
    for car in [[160, 300], [400, 270]] {
        assert!(
            boxes(210).iter().any(|item| covers(item, car)),
            "{:?}",
            boxes(210)
        );
    }
}

#[test]
fn a_list_of_a_video_resumes_to_the_same_file() {
    if !has_ffmpeg() {
        return;
    }
    let sandbox = Sandbox::new();
    film(&sandbox, "=a.mkv", "-t 3 -c:v ffv1");
    for name in ["a.csv", "a.jsonl"] {
        let arguments =
            format!("-i frame==a.mkv -o boxes={name} --set min_area=1 --set floor=5 --resume");
        Ran::of(&mut watch(&sandbox, &arguments)).done();
        let whole = fs::read_to_string(sandbox.path(name)).unwrap();
        assert!(whole.contains("29,'=a.mkv,2.9,") || whole.contains(r#""=a.mkv", "time": 2.9,"#));
        fs::write(sandbox.path(name), &whole[..whole.len() / 2]).unwrap();
        Ran::of(&mut watch(&sandbox, &arguments)).done();
        assert_eq!(fs::read_to_string(sandbox.path(name)).unwrap(), whole);
    }
}

#[test]
fn a_gif_of_one_frame_serves_as_a_picture_wherever_it_lies() {
    if !has_ffmpeg() {
        return;
    }
    let sandbox = Sandbox::new();
    sandbox.graph(INVERT, &["out"]);
    fs::create_dir(sandbox.path("in")).unwrap();
    film(&sandbox, "in/a.gif", "-frames:v 1");
    film(&sandbox, "b.gif", "-frames:v 3");
    sandbox
        .run("run graph.ron -i in -o listed-{stem}.png")
        .done();
    sandbox
        .run("run graph.ron -i in/a.gif -o {stem}.png")
        .done();
    assert_eq!(sandbox.read("a.png"), sandbox.read("listed-a.png"));
    sandbox
        .run("run graph.ron -i b.gif -o b.png")
        .fails(1, "put {frame} in the name");

    let graph = r#"Pipeline(inputs: {"a": Image(), "b": Image()}, nodes: {"d": AbsDiff(a: "a", b: "b")}, outputs: ["d"])"#;
    fs::write(sandbox.path("graph.ron"), graph).unwrap();
    sandbox
        .run("run graph.ron -i a=in/a.gif b=b.gif -o d.npy")
        .done();
    assert_eq!(sandbox.read("d.npy").shape().dims(), [3, 120, 160, 4]);
}
