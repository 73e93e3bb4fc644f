//! What ffmpeg's complaints about an input amount to.
//!
//! ffmpeg exits with 0 after most cuts and most damage, and it logs errors about videos that are whole.
//! So a complaint is weighed by which part of ffmpeg made it, and when. Its words matter only where they
//! stand for one of ffmpeg's two flags of corruption.

use std::collections::BTreeMap;

/// One line of the log, such as `[h264 @ 0x55d0] [error] no frame!`.
pub struct Line<'a> {
    /// The innermost part of ffmpeg that is named, or nothing for the program itself.
    source: &'a str,
    pub level: &'a str,
    pub words: &'a str,
}

impl<'a> Line<'a> {
    /// Gives nothing for a line that only continues another.
    pub fn parse(mut text: &'a str) -> Option<Self> {
        let mut source = "";
        loop {
            let (tag, rest) = text.strip_prefix('[')?.split_once(']')?;
            text = rest.trim_start();
            match tag.split_once(" @ ") {
                Some((name, _address)) => source = name,
                None => {
                    return Some(Self {
                        source,
                        level: tag,
                        words: text,
                    });
                }
            }
        }
    }
}

/// Takes the colours off a line of the log, and gives apart a complaint that has joined it.
///
/// A message that one of ffmpeg's threads logs while another is halfway through a line ends that line, with
/// no source and no level of its own. It is put down to the decoder, whose thread runs beside our filter's.
pub fn untangle(colored: &str) -> (String, Option<Line<'_>>) {
    let mut pieces = colored.split("\x1b[");
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    let mut has_level = false;
    for (color, words) in pieces.filter_map(|piece| piece.split_once('m')) {
        // Builds for Windows put the numbers of that system's console, 14 and 12, into the same sequence.
        let level = match color {
            "0;33" | "0;314" => Some("warning"),
            "1;31" | "4;31" | "0;312" => Some("error"),
            _ => None,
        };
        if let Some(level) = level.filter(|_| !has_level) {
            has_level = Line::parse(words).is_some_and(|tag| tag.words.is_empty());
            if !has_level {
                let source = "NULL";
                return (
                    plain,
                    Some(Line {
                        source,
                        level,
                        words,
                    }),
                );
            }
        }
        plain += words;
    }
    (plain, None)
}

/// How far ffmpeg had come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// It tries the first packets of every stream, and will decode ours again.
    #[default]
    Probing,
    BeforeFirstFrame,
    AfterFirstFrame,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Error,
    /// ffmpeg flags a packet that lacks bytes, and a frame with concealed parts. Only the log shows the flags.
    CorruptPacket,
    CorruptFrame,
}

/// The first words of each kind, from each source in each phase.
#[derive(Debug, Default)]
pub struct Complaints(BTreeMap<(Phase, Kind, String), String>);

/// What is known of a decoding that has ended, apart from the complaints.
pub struct Facts<'a> {
    /// ffmpeg's names for the format and the codec.
    pub container: &'a str,
    pub codec: &'a str,
    /// Whether the exit status says that a packet could not be decoded.
    pub lost_packets: bool,
    /// Whether the first frame comes later than the start of the input.
    pub starts_late: bool,
    /// Whether the last frame ends before the length that the input states.
    pub ends_early: bool,
}

#[derive(Debug, PartialEq)]
pub enum Verdict {
    Whole,
    /// The stream starts between two key frames, so its first frames cannot be shown.
    JoinedLate,
    /// The decoder complained, but gave no sign that pixels were lost.
    Doubtful,
    Damaged,
}

/// Formats with no header, of which a recording may start at any byte, and those of broadcasts.
const JOINABLE: &[&str] = &[
    "mpegts",
    "mpeg",
    "mpegvideo",
    "h264",
    "hevc",
    "m4v",
    "flv",
    "rtsp",
    "rtp",
    "sdp",
    "hls",
];

/// The flag of corruption that some text reports, and the words for it.
fn flag_in(text: &str) -> Option<(Kind, &'static str)> {
    let flags = [
        (Kind::CorruptFrame, "corrupt decoded frame"),
        (Kind::CorruptPacket, "corrupt input packet"),
        (Kind::CorruptPacket, "Packet corrupt"),
    ];
    flags.into_iter().find(|(_, words)| text.contains(words))
}

impl Complaints {
    pub fn note(&mut self, line: &Line<'_>, phase: Phase) {
        let kind = match (line.level, flag_in(line.words)) {
            ("error" | "fatal" | "panic", _) => Kind::Error,
            ("warning", Some((kind, _))) => kind,
            _ => return,
        };
        if !line.words.is_empty() {
            let words = self.0.entry((phase, kind, line.source.into()));
            words.or_insert_with(|| line.words.into());
        }
    }

    /// The first few complaints of the last phase that has any.
    pub fn words(&self) -> Option<String> {
        let ((last, ..), _) = self.0.last_key_value()?;
        let mut words = Vec::new();
        // A part of ffmpeg knows the cause, and the program itself only that something failed.
        for is_from_part in [true, false] {
            for ((phase, _, source), said) in &self.0 {
                if phase == last && source.is_empty() != is_from_part && !words.contains(&&**said) {
                    words.push(said);
                }
            }
        }
        words.truncate(3);
        Some(words.join("; "))
    }

    pub fn verdict(&self, facts: &Facts<'_>) -> Verdict {
        let any = |test: &dyn Fn(Phase, Kind, &str) -> bool| {
            (self.0.keys()).any(|(phase, kind, source)| test(*phase, *kind, source))
        };
        let joined_late = JOINABLE.contains(&facts.container)
            && any(&|phase, kind, source| {
                phase < Phase::AfterFirstFrame
                    && kind != Kind::CorruptPacket
                    && (facts.starts_late || phase == Phase::Probing && facts.is_decoder(source))
            });
        let from = match joined_late {
            true => Phase::AfterFirstFrame,
            false => Phase::BeforeFirstFrame,
        };
        let counts = |kind| any(&|phase, found, _| phase >= from && found == kind);
        let error_of = |decoder| {
            any(&|phase, kind, source| {
                phase >= from && kind == Kind::Error && facts.is_decoder(source) == decoder
            })
        };
        let (decoder_error, read_error) = (error_of(true), error_of(false));
        // A short file is read to its end while it is probed. But errors of that phase are often
        // about metadata, and those of MP4 always are, since it reports a cut at every later packet.
        let probe_error = !facts.container.starts_with("mov,")
            && any(&|phase, _, source| phase == Phase::Probing && facts.is_container(source));
        // Where two transport streams are joined, a counter jumps and a whole packet is flagged.
        let flags_whole_packets = matches!(facts.container, "mpegts" | "hls");
        // GIF's decoder flags nothing, and has no strict mode to ask.
        let is_damaged = read_error
            || decoder_error && facts.codec == "gif"
            || counts(Kind::CorruptFrame)
            || counts(Kind::CorruptPacket) && (decoder_error || !flags_whole_packets)
            || probe_error && (decoder_error || facts.ends_early)
            || facts.lost_packets && (decoder_error || !joined_late);
        if is_damaged {
            Verdict::Damaged
        } else if decoder_error || counts(Kind::CorruptPacket) {
            Verdict::Doubtful
        } else if joined_late {
            Verdict::JoinedLate
        } else {
            Verdict::Whole
        }
    }
}

impl Facts<'_> {
    /// A codec's parser has no name, and decoders from other libraries are named after those.
    fn is_decoder(&self, source: &str) -> bool {
        let starts = ["NULL", "lib", "dec:", "vist#"];
        !source.is_empty() && self.codec.starts_with(source)
            || starts.iter().any(|start| source.starts_with(start))
    }

    /// A bare stream's format has the name of its codec, and makes no complaints of its own.
    fn is_container(&self, source: &str) -> bool {
        source.starts_with("in#") || source == self.container && !self.is_decoder(source)
    }
}
