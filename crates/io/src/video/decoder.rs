//! Frames from anything that ffmpeg opens.

use std::ffi::OsString;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pixgraph_ir::Element;

use super::complaints::{Facts, Verdict};
use super::ffmpeg::{self, Process, Stopper};
use super::log::{Log, Misreading, Notice};
use super::{Layout, PixelAspect, Rate};
use crate::{Pixels, Problem, Reader};

const NEED: &str = "this is not a picture, an array or plain Y4M";

/// ffmpeg's exit status when more packets have failed to decode than `-max_error_rate` allows.
const LOST_PACKETS: i32 = 69;

/// What ffmpeg is to read.
#[derive(Clone)]
pub struct Input {
    /// What to call it in a warning.
    pub name: PathBuf,
    /// The options that open it, up to the value of `-i`.
    pub arguments: Vec<OsString>,
    /// Whether a second reading gives the same bytes.
    pub is_file: bool,
    /// Whether it is an animated AVIF or HEIC file, whose first stream may be only its still picture.
    pub is_image_sequence: bool,
}

/// What to ask ffmpeg for.
#[derive(Clone, Copy)]
struct Request {
    /// Samples of more than 8 bits, where the video has them.
    deep: bool,
    yuv: bool,
    frame_rate_mode: &'static str,
    /// The index of the stream, unless that is the first video.
    stream: Option<usize>,
}

/// An ffmpeg child that decodes into a pipe.
pub struct Decoder {
    input: Input,
    request: Request,
    process: Process,
    frames: BufReader<ChildStdout>,
    notices: Receiver<Notice>,
    log: Option<JoinHandle<Log>>,
    /// The frame that is waiting in the pipe, if its notice has been taken.
    next: Option<Notice>,
    first: Option<Notice>,
    /// The first frame, if it has been read ahead.
    ahead: Option<(Pixels, Option<f64>)>,
    /// Whether the input is known to have one frame and no more.
    pub is_lone: bool,
    last_time: Option<f64>,
    count: u64,
}

impl Decoder {
    /// Opens a file, a device or a URL, and waits for its first frame.
    pub fn open(input: &Input, deep: bool) -> Result<Self, Problem> {
        // Asking ffmpeg for the option's name takes as long as starting it, so the usual one is tried first.
        let mut request = Request {
            deep,
            yuv: true,
            frame_rate_mode: ffmpeg::FPS_MODE,
            stream: None,
        };
        loop {
            match Self::start(input.clone(), None, request) {
                Err(Problem::NotVideo(_))
                    if request.frame_rate_mode != ffmpeg::frame_rate_mode() =>
                {
                    request.frame_rate_mode = ffmpeg::frame_rate_mode()
                }
                Ok(decoder)
                    if decoder.first.is_some_and(|first| first.foreign_matrix) && request.yuv =>
                {
                    request.yuv = false
                }
                Ok(Self {
                    first:
                        Some(Notice {
                            track: track @ Some(1..),
                            ..
                        }),
                    ..
                }) if input.is_image_sequence && request.stream.is_none() => request.stream = track,
                opened => return opened,
            }
        }
    }

    /// Decodes the bytes of a pipe, which can be read only once.
    pub fn feed(name: &Path, bytes: Box<dyn Read + Send>, deep: bool) -> Result<Self, Problem> {
        let input = Input {
            name: name.into(),
            arguments: vec!["-i".into(), "pipe:0".into()],
            is_file: false,
            is_image_sequence: false,
        };
        let request = Request {
            deep,
            yuv: true,
            frame_rate_mode: ffmpeg::frame_rate_mode(),
            stream: None,
        };
        Self::start(input, Some(bytes), request)
    }

    fn start(
        input: Input,
        bytes: Option<Box<dyn Read + Send>>,
        request: Request,
    ) -> Result<Self, Problem> {
        let filter = format!("frames{:x}", RandomState::new().hash_one(&input.name));
        let mut command = ffmpeg::command("info");
        command.args(["-max_error_rate", "0"]);
        let filters = format!("format={},showinfo@{filter}=checksum=0", request.layouts());
        request.pipe_frames(&mut command, &input, &filters);
        if bytes.is_some() {
            command.stdin(Stdio::piped());
        }
        let mut child = ffmpeg::spawn(&mut command, NEED)?;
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
            input,
            request,
            process,
            frames: BufReader::with_capacity(64, stdout),
            notices,
            log: Some(thread::Builder::new().spawn(follow)?),
            next: None,
            first: None,
            ahead: None,
            is_lone: false,
            last_time: None,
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
            Some(Misreading::Tiles) => Err(Problem::unsupported(
                "AVIF or HEIC",
                "a picture that is stored as a grid of tiles; convert it to PNG first",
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

    pub fn pixel_aspect(&self) -> Option<PixelAspect> {
        self.first?.pixel_aspect
    }

    /// About how many frames there are.
    pub fn estimate(&self) -> Option<u64> {
        Some((self.first?.duration? / self.rate()?.time_of(1)).round() as u64)
    }

    /// Reads the first frame ahead, to learn whether it is the only one.
    pub fn look_ahead(&mut self, reader: &Reader) -> Result<(), Problem> {
        self.ahead = self.read(reader)?;
        self.next = self.notice()?;
        self.is_lone = self.next.is_none();
        Ok(())
    }

    /// The next frame and its time.
    pub fn read(&mut self, reader: &Reader) -> Result<Option<(Pixels, Option<f64>)>, Problem> {
        if self.ahead.is_some() || self.is_lone {
            return Ok(self.ahead.take());
        }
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
        let mut pixels = notice.format.read(&mut self.frames, self.count, reader)?;
        if let (Pixels::Image(image), Some(stored)) = (&mut pixels, notice.stored) {
            stored.mark(image, reader)?;
        }
        self.count += 1;
        self.last_time = notice.time;
        Ok(Some((pixels, notice.time.filter(|_| !notice.is_bare))))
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

    /// Whether the video was whole.
    fn end(&mut self) -> Result<(), Problem> {
        let log = self.log.take().and_then(|log| log.join().ok());
        let (log, status) = (log.unwrap_or_default(), self.process.wait()?);
        let detail = (log.complaints.words()).unwrap_or(format!("ffmpeg ended with {status}"));
        if self.count == 0 {
            return Err(match log.complaints.words() {
                None if status.success() => Problem::NoFrames,
                _ => Problem::NotVideo(detail),
            });
        }
        let facts = Facts {
            container: &log.container,
            codec: log.codec(),
            lost_packets: status.code() == Some(LOST_PACKETS),
            starts_late: self.first.and_then(|first| first.time) > Some(0.0),
            ends_early: self.ends_early() == Some(true),
        };
        let verdict = match status.success() || facts.lost_packets {
            true => log.complaints.verdict(&facts),
            false => Verdict::Damaged,
        };
        if verdict != Verdict::Damaged && facts.ends_early && self.input.is_file {
            let again = self.read_packets_again()?.complaints;
            if again.verdict(&facts) == Verdict::Damaged {
                let (frames, detail) = (self.count, again.words().unwrap_or(detail));
                return Err(Problem::CutShort { frames, detail });
            }
        }
        let name = self.input.name.display();
        match verdict {
            Verdict::Whole => {}
            Verdict::JoinedLate => tracing::warn!(
                "{name}: it starts between two key frames, so it was read from the first frame that can be shown"
            ),
            Verdict::Doubtful if !(self.input.is_file && self.strict_decoder_loses_frames()?) => {
                tracing::warn!("{name}: it was read to its end, but ffmpeg remarks: {detail}")
            }
            Verdict::Doubtful | Verdict::Damaged => {
                let frames = self.count;
                return Err(Problem::CutShort { frames, detail });
            }
        }
        Ok(())
    }

    /// Whether there is room for another frame between the last and the stated end.
    fn ends_early(&self) -> Option<bool> {
        Some(self.last_time? + 1.5 * self.rate()?.time_of(1) < self.first?.duration?)
    }

    /// What ffmpeg says of the container alone. Its one complaint about a cut can get lost among the lines
    /// that describe frames, so this reading decodes none.
    fn read_packets_again(&mut self) -> Result<Log, Problem> {
        let mut command = ffmpeg::command("error");
        command.args(&self.input.arguments);
        command.args(["-map", "0:V:0", "-c", "copy", "-f", "null", "-"]);
        let mut child = ffmpeg::spawn(&mut command, NEED)?;
        let log = child.stderr.take().expect("it was asked for");
        self.process.replace(child);
        let log = Log::default().follow(log, drop);
        self.process.wait()?;
        Ok(log)
    }

    /// Decodes the file again, and has ffmpeg drop each frame whose errors it would otherwise conceal.
    fn strict_decoder_loses_frames(&self) -> Result<bool, Problem> {
        let mut command = ffmpeg::command("quiet");
        command.args(["-err_detect", "explode"]);
        let one_byte_each = "scale=1:1:flags=neighbor,format=gray";
        (self.request).pipe_frames(&mut command, &self.input, one_byte_each);
        let mut child = ffmpeg::spawn(command.stderr(Stdio::null()), NEED)?;
        let mut frames = child.stdout.take().expect("it was asked for");
        self.process.replace(child);
        let count = io::copy(&mut frames, &mut io::sink())?;
        let was_killed = self.process.wait()?.code().is_none();
        // Damage hits some frames. What all of many have is a habit of the camera, such as odd metadata.
        let is_habit = count == 0 && self.count > 1;
        Ok(was_killed || count < self.count && !is_habit)
    }
}

impl Request {
    /// Completes a command that writes each frame once, after some filters, as bare samples.
    fn pipe_frames(self, command: &mut Command, input: &Input, filters: &str) {
        command.args(&input.arguments);
        let stream = self
            .stream
            .map_or("0:V:0".into(), |index| format!("0:{index}"));
        command.args(["-map", &stream, "-map_metadata", "-1"]);
        command.args(["-map_chapters", "-1", "-vf", filters]);
        command.args([self.frame_rate_mode, "passthrough", "-noautoscale"]);
        // Bare frames carry no times, but ffmpeg logs an error if two would share one.
        command.args(["-bsf:v", "setts=ts=N", "-f", "rawvideo", "pipe:1"]);
        command.stdout(Stdio::piped());
    }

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
