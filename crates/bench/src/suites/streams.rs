//! Whole streams, files and all: a video, a folder of JPEG files, and frames from host memory to a GPU.
//!
//! The first two time the `pixgraph` program itself, from its start to its exit.

use std::{
    env, fs,
    io::{ErrorKind, Read},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, Result, ensure};
use pixgraph::{Frame, Graph, Options, Pipeline, Profile, Shape, Stream, Tensor, write_image};
use pixgraph_io::{Rate, Sequence};

use crate::{
    bench::Bench,
    inputs::{GREY_4K, RGB_1080, photo, photos},
    race::{Entrant, time},
    results::Absence,
    settings::repository_file,
};

/// The name of the entrant that only uploads.
pub const TRANSFER: &str = "transfer";

const VIDEO_FRAMES: usize = 300;
const JPEG_FILES: usize = 200;
const GPU_FRAMES: usize = 100;

/// Times the streams that suit the device.
pub fn run(bench: &Bench) -> Result<()> {
    if bench.machine.is_gpu {
        return bench.attempt("4k-stream", || host_to_device(bench));
    }
    bench.attempt("watch", || watch(bench))?;
    bench.attempt("jpeg-folder", || jpeg_folder(bench))
}

/// Records that a workload cannot run here.
fn skip(bench: &Bench, workload: &str, reason: &str) -> Result<()> {
    let absence = Absence {
        name: "pixgraph".to_owned(),
        reason: reason.to_owned(),
        failed: false,
    };
    bench.record(workload, Vec::new(), vec![absence]).map(drop)
}

const NO_PROGRAM: &str = "the program is not built; run `cargo build --release -p pixgraph-cli`";

/// `pixgraph run` on a shipped graph, if the program lies beside this one.
fn program(bench: &Bench, graph: &str) -> Result<Option<Command>> {
    let path = env::current_exe()?.with_file_name(format!("pixgraph{}", env::consts::EXE_SUFFIX));
    let mut command = Command::new(&path);
    command.arg("run").arg(repository_file(graph)?);
    command.args([
        "--device",
        "cpu",
        "--threads",
        &bench.machine.threads.to_string(),
    ]);
    Ok(path.is_file().then_some(command))
}

fn finish(command: &mut Command) -> Result<String> {
    let output = command.output()?;
    ensure!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr).trim()
    );
    Ok(String::from_utf8(output.stdout)?)
}

fn watch(bench: &Bench) -> Result<()> {
    let Some(mut ours) = program(bench, "graphs/watch.ron")? else {
        return skip(bench, "watch", NO_PROGRAM);
    };
    if Command::new("ffmpeg").arg("-version").output().is_err() {
        return skip(bench, "watch", "ffmpeg is not installed");
    }
    let folder = tempfile::tempdir()?;
    let video = film(folder.path())?;
    ours.arg("--input")
        .arg(&video)
        .args(["--output", "boxes=-"]);
    let lines = finish(&mut ours)?;
    ensure!(
        lines.lines().count() == VIDEO_FRAMES && lines.contains("area"),
        "frames or boxes are missing"
    );

    let ours = Entrant::new("pixgraph", || finish(&mut ours).map(drop));
    let ffmpeg =
        Entrant::new("ffmpeg", || decode_into_pipe(&video)).form("decoding alone, into a pipe");
    bench
        .race(
            "watch",
            vec![
                ours.form(format!("{VIDEO_FRAMES} frames of 1080p H.264")),
                ffmpeg,
            ],
            Vec::new(),
        )
        .map(drop)
}

/// A scene whose parts move to and fro, in ffmpeg's default H.264.
fn film(folder: &Path) -> Result<PathBuf> {
    let (path, frames) = (folder.join("scene.mp4"), photos(RGB_1080, 16)?);
    let mut video = Sequence::new(&path, Rate::default())?;
    let to_and_fro = frames.iter().chain(frames[1..15].iter().rev()).cycle();
    to_and_fro
        .take(VIDEO_FRAMES)
        .try_for_each(|frame| video.write(frame.view()))?;
    video.finish()?;
    Ok(path)
}

fn decode_into_pipe(video: &Path) -> Result<()> {
    let mut command = Command::new("ffmpeg");
    command
        .args(["-nostdin", "-v", "error", "-i"])
        .arg(video)
        .args(["-f", "rawvideo", "-"]);
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    let (mut pipe, mut bytes) = (child.stdout.take().context("no pipe")?, vec![0; 1 << 17]);
    while pipe.read(&mut bytes)? > 0 {}
    ensure!(child.wait()?.success(), "ffmpeg failed");
    Ok(())
}

fn jpeg_folder(bench: &Bench) -> Result<()> {
    let Some(mut ours) = program(bench, "graphs/imagenet.ron")? else {
        return skip(bench, "jpeg-folder", NO_PROGRAM);
    };
    let folder = tempfile::tempdir()?;
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("in"))?;
    write_image(path("in/0.jpg"), &photo(Shape::new(1600, 1200, 3), 0)?)?;
    (1..JPEG_FILES)
        .try_for_each(|n| fs::copy(path("in/0.jpg"), path(&format!("in/{n}.jpg"))).map(drop))?;
    ours.current_dir(folder.path())
        .args(["--input", "in", "--output", "ours/{stem}.npy"]);
    finish(&mut ours)?;

    let mut pillow = Command::new(&bench.settings.python);
    pillow.arg(repository_file("crates/bench/peers/pillow_folder.py")?);
    pillow
        .args([path("in"), path("theirs")])
        .arg(bench.machine.threads.to_string());
    // Replacing a file makes some file systems wait for the disk, so each run starts with no outputs.
    let ours = Entrant::self_timed("pixgraph", |runs| {
        let once = |_| {
            fs::remove_dir_all(path("ours"))?;
            Ok(time(1, || finish(&mut ours).map(drop))?[0])
        };
        (0..runs).map(once).collect()
    });
    let (mut entrants, mut absent) = (
        vec![ours.form(format!("{JPEG_FILES} files of 1600 x 1200"))],
        Vec::new(),
    );
    match finish(&mut pillow) {
        Ok(_) => {
            check_close(&path("ours/0.npy"), &path("theirs/0.npy"))?;
            let mut once = move |_| {
                fs::remove_dir_all(path("theirs"))?;
                Ok(finish(&mut pillow)?.trim().parse()?)
            };
            let turn = move |runs| (0..runs).map(&mut once).collect();
            entrants.push(
                Entrant::self_timed("pillow", turn)
                    .form("a process for each thread, already started"),
            );
        }
        Err(error) => {
            let no_python = error
                .downcast_ref()
                .is_some_and(|error: &std::io::Error| error.kind() == ErrorKind::NotFound);
            let missing = no_python || error.to_string().contains("ModuleNotFoundError");
            absent.push(Absence {
                failed: !missing,
                ..Absence::failure("pillow", &error)
            });
        }
    }
    bench.race("jpeg-folder", entrants, absent).map(drop)
}

/// Whether two `.npy` files end in the same 3 x 224 x 224 floats, but for the rounding of the last step.
fn check_close(ours: &Path, theirs: &Path) -> Result<()> {
    let floats = |path: &Path| -> Result<Vec<f32>> {
        let bytes = fs::read(path)?;
        let samples = bytes.as_rchunks().1.iter().rev().take(3 * 224 * 224);
        Ok(samples.map(|&sample| f32::from_le_bytes(sample)).collect())
    };
    let (ours, theirs) = (floats(ours)?, floats(theirs)?);
    let close =
        ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(a, b)| (a - b).abs() < 1e-5);
    ensure!(close, "Pillow's result differs");
    Ok(())
}

/// Pairs of 4K frames through `motion.ron`, results and all, beside their uploads alone.
fn host_to_device(bench: &Bench) -> Result<()> {
    let (graph, options) = (
        Graph::load(repository_file("graphs/motion.ron")?)?,
        Options::new().device(bench.engine.device),
    );
    let pipeline = Pipeline::with_backend(graph, options, bench.engine.backend.clone());
    let (mut stream, frames) = (pipeline.call().stream()?, photos(GREY_4K, 2)?);
    let pinned = |stream: &Stream, frame: &Tensor| -> Result<Tensor> {
        let mut buffer = stream.buffer(frame.element(), frame.shape())?;
        buffer.bytes_mut().copy_from_slice(frame.bytes());
        Ok(buffer)
    };
    let (before, after) = (pinned(&stream, &frames[0])?, pinned(&stream, &frames[1])?);
    // As a decoder would, but once: a copy for each frame would measure the host's memory.
    let filled = frames
        .iter()
        .cycle()
        .take(16)
        .map(|frame| pinned(&stream, frame));
    drop(filled.collect::<Result<Vec<_>>>()?);

    let ours = Entrant::new("pixgraph", move || {
        for _ in 0..GPU_FRAMES {
            let frame = || stream.buffer(frames[0].element(), GREY_4K).map(Frame::from);
            let pair = [frame()?, frame()?];
            stream
                .push(pair)
                .into_iter()
                .try_for_each(|result| result.map(drop))?;
        }
        Ok(stream
            .flush()
            .into_iter()
            .try_for_each(|result| result.map(drop))?)
    });
    let upload_seconds = |_| {
        let mut profile = Profile::new();
        pipeline
            .call()
            .input("before", &before)
            .input("after", &after)
            .profile(&mut profile)
            .run()?;
        let row = profile
            .rows()
            .iter()
            .find(|row| row.name == "(upload)")
            .context("nothing was uploaded")?;
        Ok(row.time.as_secs_f64() * GPU_FRAMES as f64)
    };
    let transfer = Entrant::self_timed(TRANSFER, |runs| (0..runs).map(upload_seconds).collect());
    let entrants = vec![
        ours.form(format!(
            "{GPU_FRAMES} pairs of frames from pinned memory, and back"
        )),
        transfer.form("their uploads alone, on the device's clock"),
    ];
    bench.race("4k-stream", entrants, Vec::new()).map(drop)
}
