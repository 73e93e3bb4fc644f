//! Video files, written by ffmpeg.

use std::io::{self, Write};
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::thread::{self, JoinHandle};

use pixgraph_ir::{Element, Shape};

use super::codec::Codec;
use super::ffmpeg::{self, Process};
use super::log::Log;
use super::{Clock, VideoOptions, matroska, y4m};
use crate::Problem;
use crate::names::extension;
use crate::whole_file::Draft;

/// The containers that are written.
pub const EXTENSIONS: &[&str] = &[
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "gif", "ts", "mpg", "mpeg", "ogv", "flv", "wmv",
    "nut",
];

/// An ffmpeg child that encodes from a pipe.
pub struct Encoder {
    // The child must be gone before the draft is removed, or it could make the file again.
    process: Process,
    frames: Option<ChildStdin>,
    log: Option<JoinHandle<Log>>,
    clock: Clock,
    draft: Draft,
}

impl Encoder {
    /// Starts a video of such frames. `timed` says whether they will come with times.
    pub fn start(
        path: &Path,
        element: Element,
        shape: Shape,
        options: &VideoOptions,
        timed: bool,
    ) -> Result<Self, Problem> {
        y4m::check("video", element, shape)?;
        let (draft, _) = Draft::create(path)?;
        let (container, rate) = (extension(path), options.rate);
        let codec = Codec::new(&options.encoding, &container);
        let mut command = ffmpeg::command("error");
        // Without this, ffmpeg can exit with 0 after it has failed to write the end of a file.
        command.arg("-xerror");
        if !timed {
            command.args(["-r", &rate.to_string()]);
        }
        command.args(["-f", "matroska", "-i", "pipe:0", "-fflags", "+bitexact"]);
        // Tags and flags of the stream that carries the frames are none of the output's.
        command.args(["-map_metadata", "-1"]);
        let clock = match timed && codec.takes_any_times() {
            true => Clock::fine(rate),
            false => Clock::whole_frames(rate),
        };
        match container.as_str() {
            _ if !timed => &mut command,
            "gif" => command.args(["-enc_time_base", "1:100"]),
            // ffmpeg takes the nearest rate that the codec allows, and repeats frames to fill gaps.
            _ if codec.has_fixed_rates() => command.args(["-r", &rate.to_string()]),
            _ => command
                .args([ffmpeg::frame_rate_mode(), "passthrough"])
                .args(["-enc_time_base", &clock.time_base()]),
        };
        let (width, height) = (options.pixel_aspect.width, options.pixel_aspect.height);
        if width != height {
            command.args(["-vf", &format!("setsar={width}/{height}:max=65535")]);
        }
        command.args(codec.arguments(path, shape));
        command
            .arg("-y")
            .arg(ffmpeg::file_argument(draft.path()))
            .stdin(Stdio::piped());
        // Ctrl-C must reach us alone, or an encoder would finish its file early and call it whole.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        #[cfg(windows)]
        {
            // Ctrl-Break reaches every process of a console, even in another group. This gives the child a hidden one.
            const CREATE_NO_WINDOW: u32 = 0x0800_0000;
            std::os::windows::process::CommandExt::creation_flags(&mut command, CREATE_NO_WINDOW);
        }
        let mut child = ffmpeg::spawn(&mut command, "this is a compressed video")?;
        let pipes = child.stdin.take().zip(child.stderr.take());
        let (process, (stdin, stderr)) = (Process::new(child), pipes.expect("both were asked for"));
        ffmpeg::widen(&stdin);
        let log = thread::Builder::new().spawn(|| Log::default().follow(stderr, drop))?;
        let mut encoder = Self {
            process,
            frames: Some(stdin),
            log: Some(log),
            clock,
            draft,
        };
        encoder.send(&matroska::header(shape, rate))?;
        Ok(encoder)
    }

    /// Adds one frame, which is shown at `time`, or else a frame's length after the last.
    pub fn write(&mut self, frame: &[u8], time: Option<f64>) -> Result<(), Problem> {
        let nanoseconds = self.clock.place(time);
        self.send(&matroska::frame_header(nanoseconds, frame.len()))?;
        self.send(frame)
    }

    pub fn clock(&self) -> &Clock {
        &self.clock
    }

    fn send(&mut self, bytes: &[u8]) -> Result<(), Problem> {
        let pipe = self.frames.as_mut().ok_or(io::ErrorKind::BrokenPipe.into());
        pipe.and_then(|pipe| pipe.write_all(bytes))
            .or_else(|error| {
                self.end()?;
                Err(Problem::Ffmpeg(format!(
                    "it stopped taking frames: {error}"
                )))
            })
    }

    pub fn finish(mut self) -> Result<(), Problem> {
        self.end()?;
        Ok(self.draft.commit()?)
    }

    fn end(&mut self) -> Result<(), Problem> {
        self.frames = None;
        let log = self.log.take().and_then(|log| log.join().ok());
        let status = self.process.wait()?;
        if status.success() {
            return Ok(());
        }
        let words = log.and_then(|log| log.complaints.words());
        Err(Problem::Ffmpeg(
            words.unwrap_or(format!("it ended with {status}")),
        ))
    }
}
