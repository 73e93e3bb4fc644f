//! Video files, written by ffmpeg.

use std::io::{self, Write};
use std::path::Path;
use std::process::{ChildStdin, Stdio};
use std::thread::{self, JoinHandle};

use pixgraph_ir::{Element, Shape};

use super::ffmpeg::{self, Process};
use super::log::Log;
use super::{Rate, y4m};
use crate::Problem;
use crate::format::extension;
use crate::whole_file::Draft;

/// The containers that are written, each with ffmpeg's own choice of codec.
pub const EXTENSIONS: &[&str] = &[
    "mp4", "m4v", "mov", "mkv", "webm", "avi", "gif", "ts", "mpg", "mpeg", "ogv", "flv", "wmv",
    "nut",
];

/// An ffmpeg child that encodes from a pipe.
pub struct Encoder {
    // The child must be gone before the draft is removed, or it could make the file again.
    process: Process,
    frames: Option<ChildStdin>,
    log: Option<JoinHandle<String>>,
    draft: Draft,
}

impl Encoder {
    pub fn start(path: &Path, element: Element, shape: Shape, rate: Rate) -> Result<Self, Problem> {
        y4m::check("video", element, shape)?;
        let (draft, _) = Draft::create(path)?;
        let (width, height) = (shape.width(), shape.height());
        let layout = if shape.channels() == 1 {
            "gray"
        } else {
            "rgb24"
        };
        let mut command = ffmpeg::command("error");
        command.args([
            "-f",
            "rawvideo",
            "-pixel_format",
            layout,
            "-video_size",
            &format!("{width}x{height}"),
        ]);
        command.args([
            "-framerate",
            &rate.to_string(),
            "-i",
            "pipe:0",
            "-fflags",
            "+bitexact",
        ]);
        if extension(path) != "gif" {
            // Every player shows 4:2:0, but it needs even sides.
            let chroma = if width % 2 == 0 && height % 2 == 0 {
                "yuv420p"
            } else {
                "yuv444p"
            };
            // ffmpeg converts with this matrix; without the tag, players guess another for HD.
            command.args([
                "-pix_fmt",
                chroma,
                "-colorspace",
                "smpte170m",
                "-color_range",
                "tv",
            ]);
        }
        command
            .arg("-y")
            .arg(ffmpeg::file_argument(draft.path()))
            .stdin(Stdio::piped());
        // Ctrl-C must reach us alone, or an encoder would finish its file early and call it whole.
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        let mut child = ffmpeg::spawn(&mut command, "this is a compressed video")?;
        let pipes = child.stdin.take().zip(child.stderr.take());
        let (process, (stdin, stderr)) = (Process::new(child), pipes.expect("both were asked for"));
        ffmpeg::widen(&stdin);
        let log = thread::Builder::new().spawn(|| Log::default().follow(stderr, drop))?;
        Ok(Self {
            process,
            frames: Some(stdin),
            log: Some(log),
            draft,
        })
    }

    pub fn write(&mut self, frames: &[u8]) -> Result<(), Problem> {
        let pipe = self.frames.as_mut().ok_or(io::ErrorKind::BrokenPipe.into());
        pipe.and_then(|pipe| pipe.write_all(frames))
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

    /// ffmpeg can exit with 0 after it has failed to write the end of a file, so its log counts too.
    fn end(&mut self) -> Result<(), Problem> {
        self.frames = None;
        let log = self.log.take().and_then(|log| log.join().ok());
        match (log.unwrap_or_default(), self.process.wait()?) {
            (complaints, _) if !complaints.is_empty() => Err(Problem::Ffmpeg(complaints)),
            (_, status) if !status.success() => {
                Err(Problem::Ffmpeg(format!("it ended with {status}")))
            }
            _ => Ok(()),
        }
    }
}
