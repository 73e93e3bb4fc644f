//! What ffmpeg's log says about each frame, and about what went wrong.
//!
//! Raw frames carry no size, time or colour tags. The `showinfo` filter logs all three before the
//! frame is written, which spares a second pass over a camera or a pipe to probe it.

use std::io::{BufRead, BufReader, Read};

use pixgraph_ir::{YuvMatrix, YuvRange};

use super::complaints::{Complaints, Line, Phase, untangle};
use super::stored::Stored;
use super::{Layout, PixelAspect, Rate, RawFormat};

/// One frame, as the log describes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Notice {
    pub format: RawFormat,
    pub time: Option<f64>,
    /// Whether the stream has no container, and so no times. Those that ffmpeg 4.4 makes up are uneven.
    pub is_bare: bool,
    /// Whether its colours need a matrix other than BT.601 and BT.709.
    pub foreign_matrix: bool,
    pub rate: Option<Rate>,
    pub pixel_aspect: Option<PixelAspect>,
    /// The length of the whole input in seconds, if that is known.
    pub duration: Option<f64>,
    pub misreading: Option<Misreading>,
    pub stored: Option<Stored>,
    /// The index of the first video stream that is a track of an MP4 or AVIF file, and no still item.
    pub track: Option<usize>,
}

/// Why frames that ffmpeg gives with no complaint are not what their file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misreading {
    /// It takes `.txt` and `.bin` files for text art, and draws their letters.
    Text,
    /// It clips floats to 0..1, and rounds them to whole numbers.
    Floats,
    /// It gives each tile of an AVIF or HEIC picture as a stream of its own.
    Tiles,
}

/// Follows a log from line to line.
#[derive(Default)]
pub struct Log {
    /// The name of our filter. File names and titles are logged before it speaks, and may say anything.
    filter: String,
    /// The ticks in a second, once the filter has spoken.
    clock: Option<Rate>,
    rate: Option<Rate>,
    duration: Option<f64>,
    /// What the log says of the first video stream: its codec, its layout and more.
    stream: Option<String>,
    track: Option<usize>,
    is_tiled: bool,
    frame: Option<Notice>,
    range: Option<YuvRange>,
    phase: Phase,
    /// ffmpeg's name for the format of the input.
    pub container: String,
    pub complaints: Complaints,
}

/// The word after `key`.
fn value<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (_, rest) = line.split_once(key)?;
    rest.trim_start().split([' ', ',', '[']).next()
}

impl Log {
    pub fn new(filter: String) -> Self {
        Self {
            filter,
            ..Self::default()
        }
    }

    /// Reads a log to its end.
    pub fn follow(mut self, log: impl Read, mut each_frame: impl FnMut(Notice)) -> Self {
        for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
            let colored = String::from_utf8_lossy(&line);
            let (line, joined) = untangle(colored.trim_end());
            if let Some(joined) = joined {
                self.complaints.note(&joined, self.phase);
            }
            if let Some(notice) = self.line(line.trim_end()) {
                self.phase = Phase::AfterFirstFrame;
                each_frame(notice);
            }
        }
        self
    }

    /// ffmpeg's name for the codec of the first video stream.
    pub fn codec(&self) -> &str {
        let stream = self.stream.as_deref().unwrap_or_default();
        stream.split([' ', ',']).next().unwrap_or_default()
    }

    fn line(&mut self, line: &str) -> Option<Notice> {
        if let Some(line) = Line::parse(line) {
            self.complaints.note(&line, self.phase);
            let input = line.words.strip_prefix("Input #0, ");
            if let Some((container, _)) = input.and_then(|input| input.split_once(", "))
                && self.phase == Phase::Probing
            {
                (self.container, self.phase) = (container.into(), Phase::BeforeFirstFrame);
            }
        }
        if line.contains(&self.filter) && line.contains("config in") {
            let tick = value(line, "time_base:").and_then(Rate::parse)?;
            self.clock = Some(Rate {
                frames: tick.seconds,
                seconds: tick.frames,
            });
            self.rate = value(line, "frame_rate:").and_then(Rate::parse);
        }
        let Some(clock) = self.clock else {
            self.duration = self.duration.or_else(|| duration(line));
            self.stream = self.stream.take().or_else(|| video_stream(line));
            self.track = self.track.or_else(|| video_track(line));
            self.is_tiled |= self.stream.is_none()
                && stream_line(line, "Stream group #")
                    .is_some_and(|group| group.contains(": Tile Grid: "));
            return None;
        };
        if line.contains(" pts_time:") {
            // The log rounds `pts_time` to six digits, which is too coarse after an hour.
            let ticks = value(line, " pts:").and_then(|ticks| ticks.parse::<i64>().ok());
            self.frame = Some(Notice {
                format: RawFormat::of_size(
                    value(line, " s:")?,
                    Layout::named(value(line, " fmt:")?)?,
                )?,
                time: ticks.map(|ticks| clock.time_of(ticks.unsigned_abs()).copysign(ticks as f64)),
                is_bare: matches!(&*self.container, "h264" | "hevc"),
                foreign_matrix: false,
                rate: self.rate,
                pixel_aspect: value(line, " sar:").and_then(PixelAspect::parse),
                duration: self.duration,
                misreading: match self.is_tiled {
                    true => Some(Misreading::Tiles),
                    false => self.stream.as_deref().and_then(misreading),
                },
                stored: self.stream.as_deref().and_then(stored),
                track: self.track,
            });
        }
        // Another thread's message can follow a tag with no space between, so only its start is compared.
        if let Some(range) = value(line, "color_range:") {
            self.range = match range.get(..2) {
                Some("tv") => Some(YuvRange::Limited),
                Some("pc") => Some(YuvRange::Full),
                _ => None,
            };
        }
        self.finish_frame(value(line, "color_space:")?)
    }

    fn finish_frame(&mut self, space: &str) -> Option<Notice> {
        let mut frame = self.frame.take()?;
        let matrices = [
            ("bt709", YuvMatrix::Bt709),
            ("bt470bg", YuvMatrix::Bt601),
            ("smpte170m", YuvMatrix::Bt601),
            ("unknown", YuvMatrix::Bt601),
            ("reserved", YuvMatrix::Bt601),
        ];
        let matrix = (matrices.into_iter())
            .find_map(|(name, matrix)| space.starts_with(name).then_some(matrix));
        frame.foreign_matrix = matrix.is_none() && matches!(frame.format.layout, Layout::Yuv(_));
        frame.format.layout = frame.format.layout.tagged(matrix, self.range);
        Some(frame)
    }
}

/// The rest of a line that describes a stream or a group of them.
fn stream_line<'a>(line: &'a str, start: &str) -> Option<&'a str> {
    line.strip_prefix("[info]")?
        .trim_start()
        .strip_prefix(start)
}

fn video_stream(line: &str) -> Option<String> {
    let (_, description) = stream_line(line, "Stream #")?.split_once(": Video: ")?;
    Some(description.into())
}

/// Only a track has a language, as in `Stream #0:1[0x1](und): Video: av1`.
fn video_track(line: &str) -> Option<usize> {
    let (name, _) = stream_line(line, "Stream #0:")?.split_once("): Video: ")?;
    name.split(['[', '(']).next()?.parse().ok()
}

fn codec_and_layout(stream: &str) -> Option<(&str, &str)> {
    let (codec, rest) = stream.split_once(", ")?;
    Some((codec, rest.split([',', '(']).next()?))
}

/// What a stream stores, from ffmpeg's description of it, such as `ffv1, gray10le, 64x48`.
fn stored(stream: &str) -> Option<Stored> {
    let (codec, layout) = codec_and_layout(stream)?;
    if layout == "pal8" || codec.starts_with("gif") {
        return Some(Stored::Palette);
    }
    if layout.starts_with("mono") {
        return Some(Stored::Gray(1));
    }
    let named = layout
        .strip_prefix("gray")?
        .trim_end_matches(['l', 'b', 'e']);
    // JPEG 2000 has a layout of 16 bits for any depth, and states that as in `gray16le(12 bpc)`.
    let stated = stream
        .split_once(" bpc")
        .and_then(|(start, _)| start.rsplit('(').next());
    stated.unwrap_or(named).parse().ok().map(Stored::Gray)
}

fn misreading(stream: &str) -> Option<Misreading> {
    let (codec, layout) = codec_and_layout(stream)?;
    if ["ansi", "bintext", "xbin", "idf"].contains(&codec) {
        return Some(Misreading::Text);
    }
    (layout.contains("f32") || layout.contains("f16")).then_some(Misreading::Floats)
}

fn duration(line: &str) -> Option<f64> {
    let mut parts = value(line, "  Duration:")?.split(':');
    parts.try_fold(0.0, |seconds, part| {
        Some(seconds * 60.0 + part.parse::<f64>().ok()?)
    })
}

#[cfg(test)]
mod tests {
    use super::{
        super::complaints::{Facts, Verdict},
        *,
    };

    #[test]
    fn only_our_filter_announces_frames() {
        let frame = "[info] n: 0 pts:900001 pts_time:36000 fmt:nv12 sar:1/1 s:6x4 i:P\n\
                     [info] color_range:pc color_space:bt709 color_primaries:bt709\n";
        let config = "[ours @ 0x1] [info] config in time_base: 1/25, frame_rate: 25/1\n";
        let text = format!("[info] Input #0, from 'a\n{frame}.mp4'\n{config}{frame}[error] bad\n");
        let mut notices = Vec::new();
        let log = Log::new("ours".into()).follow(text.as_bytes(), |notice| notices.push(notice));
        let layout = Layout::named("nv12")
            .unwrap()
            .tagged(Some(YuvMatrix::Bt709), Some(YuvRange::Full));
        let found: Vec<_> = notices
            .iter()
            .map(|notice| (notice.format, notice.time))
            .collect();
        assert_eq!(found, [(RawFormat::new(6, 4, layout), Some(36000.04))]);
        assert_eq!(log.complaints.words().unwrap(), "bad");
    }

    #[test]
    fn a_complaint_counts_though_it_joins_the_line_of_another_thread() {
        let verdict = |title: &str, joined: &str| {
            let text = format!(
                "[info] Input #0, mpegts, from 'a.ts':\n[info]     title : {title}\n\
                 [showinfo@ours @ 0x1] [info] config in time_base: 1/90000, frame_rate: 10/1\n\
                 [showinfo@ours @ 0x1] [info]   side data - GOP timecode: {joined}\n"
            );
            let log = Log::new("ours".into()).follow(text.as_bytes(), drop);
            log.complaints.verdict(&Facts {
                container: &log.container,
                codec: "mpeg2video",
                lost_packets: false,
                starts_late: false,
                ends_early: false,
            })
        };
        let (flag, error) = ("\x1b[0;33mcorrupt decoded frame", "\x1b[1;31mbad vlc");
        assert_eq!(verdict("", flag), Verdict::Damaged);
        assert_eq!(verdict("", error), Verdict::Doubtful);
        assert_eq!(verdict(error, ""), Verdict::Doubtful);
        let on_windows = ["\x1b[0;314mcorrupt decoded frame\r", "\x1b[0;312mbad vlc\r"];
        assert_eq!(
            on_windows.map(|joined| verdict("", joined)),
            [Verdict::Damaged, Verdict::Doubtful]
        );
        assert_eq!(verdict("", "Output #0"), Verdict::Whole);
        assert_eq!(verdict("corrupt decoded frame", ""), Verdict::Whole);
    }
}
