//! Streams through pipes, and the ways in which they end early.
#![cfg(target_os = "linux")]

use std::{
    fs,
    io::{BufRead, BufReader, Read, Write},
    process::{Child, ChildStdout, Command, Stdio},
    thread,
};

use crate::{
    folders::{INVERT, PREVIOUS, names},
    sandbox::{Ran, Sandbox},
    videos::{film, has_ffmpeg},
};

const FRAME_BYTES: usize = "FRAME\n".len() + 64 * 64;
const HEADER: &[u8] = b"YUV4MPEG2 W64 H64 F10:1 Cmono\n";

fn frames(count: usize) -> Vec<u8> {
    (0..count)
        .flat_map(|n| [&b"FRAME\n"[..], &[n as u8; 64 * 64]].concat())
        .collect()
}

fn start(sandbox: &Sandbox, arguments: &str) -> (Child, BufReader<ChildStdout>) {
    let mut command = sandbox.command(arguments);
    // Nothing here may need ffmpeg, unless it reads a compressed video.
    if !arguments.contains(".mkv") {
        command.env("PATH", "");
    }
    let pipes = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = pipes.spawn().unwrap();
    let stdout = BufReader::new(child.stdout.take().unwrap());
    (child, stdout)
}

fn line(stdout: &mut impl BufRead) -> String {
    stdout.lines().next().unwrap().unwrap()
}

/// The exit status and the messages. Stdin stays open, as that of a stalled source does.
fn end(mut child: Child) -> (Option<i32>, String) {
    let _stdin = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    (
        output.status.code(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

fn interrupt(child: &Child) {
    let script = format!("kill -INT {}", child.id());
    assert!(
        Command::new("sh")
            .args(["-c", &script])
            .status()
            .unwrap()
            .success()
    );
}

fn children(child: &Child) -> Vec<String> {
    let is_child = |stat: &String| {
        stat.rsplit(')').next().unwrap().split(' ').nth(2) == Some(&child.id().to_string())
    };
    let stats = fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| fs::read_to_string(entry.ok()?.path().join("stat")).ok());
    stats
        .filter(is_child)
        .map(|stat| format!("/proc/{}", stat.split(' ').next().unwrap()))
        .collect()
}

fn two_outputs() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.graph(
        &format!(r#"{INVERT}, "copy": Not(input: "out")"#),
        &["out", "copy"],
    );
    sandbox
}

#[test]
fn each_y4m_frame_comes_out_before_the_next_goes_in_and_ctrl_c_ends_a_live_stream_whole() {
    let sandbox = two_outputs();
    let (mut child, mut stdout) = start(&sandbox, "run graph.ron -i - -o out=- copy=all.npy");
    let mut stdin = child.stdin.as_mut().unwrap();
    stdin.write_all(&[HEADER, &frames(1)].concat()).unwrap();
    assert_eq!(
        line(&mut stdout),
        "YUV4MPEG2 W64 H64 F10:1 Ip A1:1 Cmono XCOLORRANGE=FULL"
    );
    for _ in 0..2 {
        let mut frame = [0; FRAME_BYTES];
        stdout.read_exact(&mut frame).unwrap();
        assert!(frame[6..] == [255; 64 * 64]);
        Write::write_all(&mut stdin, &frames(1)).unwrap();
    }
    stdout.read_exact(&mut [0; FRAME_BYTES]).unwrap();
    interrupt(&child);
    assert_eq!(
        end(child),
        (Some(130), "interrupted after 3 frames\n".into())
    );
    assert_eq!(sandbox.read("all.npy").shape().dims(), [3, 64, 64, 1]);
}

#[test]
fn ctrl_c_and_a_closed_pipe_leave_no_child_and_no_part_of_a_file() {
    if !has_ffmpeg() {
        return;
    }
    let sandbox = two_outputs();
    film(&sandbox, "in.mkv", "-t 40 -c:v ffv1");
    fs::create_dir(sandbox.path("out")).unwrap();
    for closes in [false, true] {
        let (child, mut stdout) =
            start(&sandbox, "run graph.ron -i in.mkv -o out=- copy=out/a.mp4");
        stdout.read_exact(&mut vec![0; 1 << 20]).unwrap();
        let ffmpegs = children(&child);
        if !closes {
            interrupt(&child);
            std::io::copy(&mut stdout, &mut std::io::sink()).unwrap();
        }
        drop(stdout);
        let (status, words) = end(child);
        assert_eq!(status, Some(if closes { 1 } else { 130 }), "{words}");
        assert!(
            ffmpegs.len() == 2 && ffmpegs.iter().all(|path| fs::metadata(path).is_err()),
            "{ffmpegs:?}"
        );
        assert!(names(&sandbox, "out").is_empty());
    }
}

#[test]
fn a_reader_of_the_only_output_may_leave() {
    let sandbox = two_outputs();
    fs::write(sandbox.path("in.y4m"), [HEADER, &frames(1000)].concat()).unwrap();
    let (child, mut stdout) = start(&sandbox, "run graph.ron -i in.y4m -o out=-");
    line(&mut stdout);
    drop(stdout);
    assert_eq!(end(child), (Some(0), String::new()));
}

#[test]
fn a_full_disk_ends_the_run_and_leaves_no_part_of_a_file() {
    let sandbox = two_outputs();
    fs::write(sandbox.path("in.y4m"), [HEADER, &frames(50)].concat()).unwrap();
    fs::create_dir(sandbox.path("out")).unwrap();
    for output in ["out/{frame}.pgm", "out/all.npy", "out/all.y4m"] {
        let mut command = Command::new("sh");
        command.args([
            "-c",
            "ulimit -f 2; exec \"$@\"",
            "sh",
            env!("CARGO_BIN_EXE_pixgraph"),
        ]);
        command.args([
            "run",
            "graph.ron",
            "-i",
            "in.y4m",
            "-o",
            &format!("out={output}"),
        ]);
        Ran::of(command.current_dir(sandbox.path(""))).fails(1, "File too large");
        assert!(names(&sandbox, "out").is_empty(), "{output}");
    }
}

#[test]
fn ten_thousand_frames_peak_within_a_tenth_of_one_thousand() {
    for nodes in [INVERT, PREVIOUS] {
        let sandbox = Sandbox::new();
        sandbox.graph(nodes, &["out"]);
        let (mut child, mut stdout) =
            start(&sandbox, "run graph.ron -i - -o - --device cpu --threads 2");
        let mut stdin = child.stdin.take().unwrap();
        let feeder = thread::spawn(move || {
            stdin.write_all(HEADER).unwrap();
            let hundred = frames(100);
            (0..100).for_each(|_| stdin.write_all(&hundred).unwrap());
            stdin
        });
        line(&mut stdout);
        let mut peak_after = |count| {
            (0..count).for_each(|_| stdout.read_exact(&mut [0; FRAME_BYTES]).unwrap());
            let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
            let kibibytes = status
                .split("VmHWM:")
                .nth(1)
                .unwrap()
                .split_whitespace()
                .next();
            kibibytes.unwrap().parse::<f64>().unwrap()
        };
        let (early, late) = (peak_after(1000), peak_after(9000));
        drop(feeder.join().unwrap());
        assert_eq!(end(child), (Some(0), String::new()));
        assert!(late <= 1.1 * early, "{early} KiB, then {late}");
    }
}
