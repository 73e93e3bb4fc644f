//! What ffmpeg's log says about each frame, and about what went wrong.
//!
//! Raw frames carry no size, time or colour tags. The `showinfo` filter logs all three before the
//! frame is written, which spares a second pass over a camera or a pipe to probe it.

use std::io::{BufRead, BufReader, Read};

use pixgraph_ir::{YuvMatrix, YuvRange};

use super::{Layout, Rate, RawFormat};

/// One frame, as the log describes it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Notice {
    pub format: RawFormat,
    pub time: Option<f64>,
    /// Whether its colours need a matrix other than BT.601 and BT.709.
    pub foreign_matrix: bool,
    pub rate: Option<Rate>,
    /// The length of the whole input in seconds, if that is known.
    pub duration: Option<f64>,
    pub misreading: Option<Misreading>,
}

/// Why frames that ffmpeg gives with no complaint are not what their file holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Misreading {
    /// It takes `.txt` and `.bin` files for text art, and draws their letters.
    Text,
    /// It clips floats to 0..1, and rounds them to whole numbers.
    Floats,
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
    frame: Option<Notice>,
    range: Option<YuvRange>,
    complaints: Vec<String>,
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

    /// Reads a log to its end, and gives its complaints.
    pub fn follow(mut self, log: impl Read, mut each_frame: impl FnMut(Notice)) -> String {
        for line in BufReader::new(log).split(b'\n').map_while(Result::ok) {
            if let Some(notice) = self.line(String::from_utf8_lossy(&line).trim_end()) {
                each_frame(notice);
            }
        }
        self.complaints.join("; ")
    }

    fn line(&mut self, line: &str) -> Option<Notice> {
        self.note_complaint(line);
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
                foreign_matrix: false,
                rate: self.rate,
                duration: self.duration,
                misreading: self.stream.as_deref().and_then(misreading),
            });
        }
        if let Some(range) = value(line, "color_range:") {
            self.range = match range {
                "tv" => Some(YuvRange::Limited),
                "pc" => Some(YuvRange::Full),
                _ => None,
            };
        }
        self.finish_frame(value(line, "color_space:")?)
    }

    fn finish_frame(&mut self, space: &str) -> Option<Notice> {
        let mut frame = self.frame.take()?;
        let matrix = match space {
            "bt709" => Some(YuvMatrix::Bt709),
            "bt470bg" | "smpte170m" | "unknown" | "reserved" => Some(YuvMatrix::Bt601),
            _ => None,
        };
        frame.foreign_matrix = matrix.is_none() && matches!(frame.format.layout, Layout::Yuv(_));
        frame.format.layout = frame.format.layout.tagged(matrix, self.range);
        Some(frame)
    }

    fn note_complaint(&mut self, line: &str) {
        const KEPT: usize = 3;
        let level = |level| line.split_once(level).map(|(_, words)| words);
        let corrupt = || level("[warning] ").filter(|words| words.contains("corrupt"));
        let Some(words) = level("[error] ")
            .or_else(|| level("[fatal] "))
            .or_else(corrupt)
        else {
            return;
        };
        // Raw frames carry no times, so it does not matter that two would share one.
        let harmless = words.contains("non monotonically increasing dts");
        if !harmless
            && self.complaints.len() < KEPT
            && !self.complaints.iter().any(|kept| kept == words)
        {
            self.complaints.push(words.into());
        }
    }
}

fn video_stream(line: &str) -> Option<String> {
    let stream = line
        .strip_prefix("[info]")?
        .trim_start()
        .strip_prefix("Stream #")?;
    Some(stream.split_once(": Video: ")?.1.into())
}

fn misreading(stream: &str) -> Option<Misreading> {
    let (codec, rest) = stream.split_once(", ")?;
    let layout = rest.split([',', '(']).next()?;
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
    use super::*;

    #[test]
    fn only_our_filter_announces_frames() {
        let frame = "[info] n: 0 pts:900001 pts_time:36000 fmt:nv12 sar:1/1 s:6x4 i:P\n\
                     [info] color_range:pc color_space:bt709 color_primaries:bt709\n";
        let config = "[ours @ 0x1] [info] config in time_base: 1/25, frame_rate: 25/1\n";
        let text = format!("[info] Input #0, from 'a\n{frame}.mp4'\n{config}{frame}[error] bad\n");
        let mut notices = Vec::new();
        let complaints =
            Log::new("ours".into()).follow(text.as_bytes(), |notice| notices.push(notice));
        let layout = Layout::named("nv12")
            .unwrap()
            .tagged(Some(YuvMatrix::Bt709), Some(YuvRange::Full));
        let found: Vec<_> = notices
            .iter()
            .map(|notice| (notice.format, notice.time))
            .collect();
        assert_eq!(
            found,
            [(
                RawFormat {
                    width: 6,
                    height: 4,
                    layout
                },
                Some(36000.04)
            )]
        );
        assert_eq!(complaints, "bad");
    }
}
