//! Frames from anything that ffmpeg opens.

use std::ffi::OsStr;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read};
use std::process::{ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pixgraph_ir::Element;

use super::ffmpeg::{self, Process, Stopper};
use super::log::{Log, Misreading, Notice};
use super::{Layout, Pixels, Rate};
use crate::{Problem, Reader};

/// What to ask ffmpeg for.
#[derive(Clone, Copy)]
struct Request {
    /// Samples of more than 8 bits, where the video has them.
    deep: bool,
    yuv: bool,
    /// The option that keeps every frame once. Version 5.1 renamed it.
    timing: &'static str,
}

/// An ffmpeg child that decodes into a pipe.
pub struct Decoder {
    process: Process,
    frames: BufReader<ChildStdout>,
    notices: Receiver<Notice>,
    log: Option<JoinHandle<String>>,
    /// The frame that is waiting in the pipe, if its notice has been taken.
    next: Option<Notice>,
    first: Option<Notice>,
    count: u64,
}

impl Decoder {
    /// Opens a file argument, a device or a URL, and waits for its first frame.
    pub fn open(input: &OsStr, deep: bool) -> Result<Self, Problem> {
        let mut request = Request {
            deep,
            yuv: true,
            timing: "-fps_mode",
        };
        loop {
            match Self::start(input, None, request) {
                Err(Problem::NotVideo(words))
                    if words.contains("fps_mode") && request.timing != "-vsync" =>
                {
                    request.timing = "-vsync"
                }
                Ok(decoder)
                    if decoder.first.is_some_and(|first| first.foreign_matrix) && request.yuv =>
                {
                    request.yuv = false
                }
                opened => return opened,
            }
        }
    }

    /// Decodes bytes that can be read only once.
    pub fn feed(bytes: Box<dyn Read + Send>, deep: bool) -> Result<Self, Problem> {
        let request = Request {
            deep,
            yuv: true,
            timing: "-fps_mode",
        };
        Self::start("pipe:0".as_ref(), Some(bytes), request)
    }

    fn start(
        input: &OsStr,
        bytes: Option<Box<dyn Read + Send>>,
        request: Request,
    ) -> Result<Self, Problem> {
        let filter = format!("frames{:x}", RandomState::new().hash_one(input));
        let mut command = ffmpeg::command("info");
        command.arg("-i").arg(input).args([
            "-map",
            "0:V:0",
            "-map_metadata",
            "-1",
            "-map_chapters",
            "-1",
        ]);
        command.arg("-vf").arg(format!(
            "format={},showinfo@{filter}=checksum=0",
            request.layouts()
        ));
        command.args([
            request.timing,
            "passthrough",
            "-autoscale",
            "0",
            "-f",
            "rawvideo",
            "pipe:1",
        ]);
        command.stdout(Stdio::piped());
        if bytes.is_some() {
            command.stdin(Stdio::piped());
        }
        let mut child =
            ffmpeg::spawn(&mut command, "this is not a picture, an array or plain Y4M")?;
        let (stdin, pipes) = (
            child.stdin.take(),
            child.stdout.take().zip(child.stderr.take()),
        );
        let (process, (stdout, stderr)) =
            (Process::new(child), pipes.expect("both were asked for"));
        if let Some((mut bytes, mut stdin)) = bytes.zip(stdin) {
            // If this fails, ffmpeg sees an early end, and says so.
            thread::Builder::new().spawn(move || io::copy(&mut bytes, &mut stdin))?;
        }
        ffmpeg::widen(&stdout);
        // ffmpeg is never more than a pipe's worth of frames ahead, which bounds this queue.
        let (send, notices) = mpsc::channel();
        let follow = move || Log::new(filter).follow(stderr, |notice| _ = send.send(notice));
        let mut decoder = Self {
            process,
            frames: BufReader::with_capacity(64, stdout),
            notices,
            log: Some(thread::Builder::new().spawn(follow)?),
            next: None,
            first: None,
            count: 0,
        };
        let first = decoder.notice()?.ok_or(Problem::NoFrames)?;
        (decoder.first, decoder.next) = (Some(first), Some(first));
        match first.misreading {
            Some(Misreading::Text) => Err(Problem::NotVideo(
                "it would draw the bytes as letters; for bare frames, state a raw format".into(),
            )),
            Some(Misreading::Floats) => Err(Problem::unsupported(
                "picture or video",
                "float samples, other than in .tif and .npy",
            )),
            None => Ok(decoder),
        }
    }

    pub fn stopper(&self) -> Stopper {
        self.process.stopper()
    }

    pub fn rate(&self) -> Option<Rate> {
        self.first?.rate
    }

    /// About how many frames there are.
    pub fn estimate(&self) -> Option<u64> {
        Some((self.first?.duration? / self.rate()?.time_of(1)).round() as u64)
    }

    /// The next frame and its time.
    pub fn read(&mut self, reader: &Reader) -> Result<Option<(Pixels, Option<f64>)>, Problem> {
        let Some(mut notice) = self
            .next
            .take()
            .map_or_else(|| self.notice(), |next| Ok(Some(next)))?
        else {
            return Ok(None);
        };
        if notice.foreign_matrix {
            return Err(Problem::unsupported(
                "video",
                "a colour matrix other than BT.601 and BT.709, in a pipe or after the first frame",
            ));
        }
        // If the layout changes on the way, ffmpeg converts to the first after our filter has spoken.
        let first = self
            .first
            .map_or(notice.format.layout, |first| first.format.layout);
        if !matches!((first, notice.format.layout), (Layout::Yuv(a), Layout::Yuv(b)) if (a.chroma, a.range) == (b.chroma, b.range))
        {
            notice.format.layout = first;
        }
        let pixels = notice.format.read(&mut self.frames, self.count, reader)?;
        self.count += 1;
        Ok(Some((pixels, notice.time)))
    }

    /// Waits for the next frame to start, and says what it is.
    fn notice(&mut self) -> Result<Option<Notice>, Problem> {
        if self.frames.fill_buf()?.is_empty() {
            return self.end().map(|()| None);
        }
        // The notice was logged before the frame was written, so this is a wait for our own thread.
        let notice = self.notices.recv_timeout(Duration::from_secs(60));
        let unknown = |_| {
            Problem::Ffmpeg(
                "its log does not describe its frames; version 4.4 or later is needed".into(),
            )
        };
        notice.map(Some).map_err(unknown)
    }

    /// Whether all went well. ffmpeg exits with 0 after a cut, so its log counts too.
    fn end(&mut self) -> Result<(), Problem> {
        let log = self.log.take().and_then(|log| log.join().ok());
        let (complaints, status) = (log.unwrap_or_default(), self.process.wait()?);
        let detail = match complaints.is_empty() {
            true if status.success() => return Ok(()),
            true => format!("ffmpeg ended with {status}"),
            false => complaints,
        };
        Err(match self.count {
            0 => Problem::NotVideo(detail),
            frames => Problem::CutShort { frames, detail },
        })
    }
}

impl Request {
    /// The layouts to choose from. ffmpeg passes a frame through if it is in one of them.
    fn layouts(self) -> String {
        let wanted = Layout::NAMED.iter().filter(|(_, layout)| match layout {
            Layout::Yuv(_) => self.yuv,
            Layout::Interleaved(Element::U8, _) => true,
            // ffmpeg scales floats to 0..1, so it must not choose them for whole numbers.
            Layout::Interleaved(Element::F32, _) => false,
            Layout::Interleaved(_, channels) => self.deep || *channels == 1,
        });
        wanted.map(|&(name, _)| name).collect::<Vec<_>>().join("|")
    }
}
