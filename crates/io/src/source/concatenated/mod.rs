//! Pictures that follow each other in one file or pipe: Motion JPEG, and its like in PNG and netpbm.

mod lookahead;
mod outline;

use std::io::Read;
use std::path::Path;

use self::lookahead::Lookahead;
use self::outline::{Outline, trace_jpeg, trace_netpbm, trace_png};
use crate::names::is_motion_jpeg;
use crate::{Format, Image, Limits, Problem, Reader};

/// How far after a picture the next may start: room for padding, or for the headers of a multipart reply.
const MAX_GAP_BYTES: usize = 4096;

/// Less than the tables of a JPEG picture.
const MAX_STRAY_BYTES: usize = 128;

/// Splits bytes into pictures by their structure, without decoding them.
pub(super) struct Concatenated<R> {
    format: Format,
    bytes: Lookahead<R>,
    frames: u64,
    /// What was wrong with the first frame that had to be left out.
    damage: Option<String>,
}

impl<R: Read> Concatenated<R> {
    /// `head` has been taken from `rest` already.
    pub fn new(format: Format, head: Vec<u8>, rest: R, limits: Limits) -> Self {
        let bytes = Lookahead {
            held: head,
            rest,
            limits,
            failure: None,
        };
        Self {
            format,
            bytes,
            frames: 0,
            damage: None,
        }
    }

    /// Whether another frame follows the first picture of the file at `path`.
    pub fn is_stream(&mut self, path: &Path) -> bool {
        let Some(first) = self.outline(0) else {
            return false;
        };
        if is_motion_jpeg(path) {
            return self.next_start(first.end, usize::MAX).is_some();
        }
        let start = self.next_start(first.end, MAX_GAP_BYTES);
        let Some(start) = start.filter(|_| !first.has_attachments) else {
            return false;
        };
        // Phones keep further pictures in trailers, which have headers of their own.
        if !is_between_frames(&self.bytes.held[first.end..start]) {
            return false;
        }
        let mut second = Outline::default();
        // A second frame that is cut short still makes a stream, which then reports the cut.
        self.trace(start, &mut second);
        // A smaller picture is a thumbnail, but netpbm has none.
        second.pixels > 0 && (second.pixels >= first.pixels || self.format == Format::Netpbm)
    }

    /// Whether the first picture follows the boundary and headers of a multipart reply, as from an IP camera.
    pub fn is_multipart(&mut self) -> bool {
        let start = self.next_start(0, MAX_GAP_BYTES);
        start.is_some_and(|start| is_between_frames(&self.bytes.held[..start]))
    }

    /// The bytes that have been read, and the rest.
    pub fn into_parts(self) -> Result<(Vec<u8>, R), Problem> {
        match self.bytes.failure {
            Some(problem @ Problem::System(_)) => Err(problem),
            // The reader of a single picture checks the limit itself, against the whole file.
            _ => Ok((self.bytes.held, self.bytes.rest)),
        }
    }

    /// The next picture. A damaged one is left out, and is reported when the rest have been read.
    pub fn read(&mut self, reader: &Reader) -> Result<Option<Image>, Problem> {
        while let Some(start) = self.next_start(0, usize::MAX) {
            // A few stray bytes are usual, but many are a frame whose start is damaged.
            let gap = &self.bytes.held[..start];
            if gap.len() > MAX_STRAY_BYTES && !is_between_frames(gap) {
                self.note("there are bytes between two frames that belong to neither");
            }
            let end = self.outline(start).map(|outline| outline.end);
            // The last frame may lack only its end marker.
            let rest = end.unwrap_or(self.bytes.held.len());
            let decoded = reader.decode(&self.bytes.held[start..rest]);
            let taken = if end.is_some() || decoded.is_ok() {
                rest
            } else {
                start + 1
            };
            self.bytes.held.drain(..taken);
            match decoded {
                Ok(image) => {
                    self.frames += 1;
                    return Ok(Some(image));
                }
                Err(problem @ Problem::Damaged { .. }) => self.note(problem),
                Err(problem) => return Err(problem),
            }
        }
        // Padding and a multipart boundary are harmless, but the first bytes of a frame are a cut.
        let (rest, magic) = (&self.bytes.held, self.magic());
        if !rest.is_empty() && (magic.starts_with(rest) || rest.starts_with(magic)) {
            self.note("one of its frames is not whole");
        }
        let frames = self.frames;
        match (self.bytes.failure.take(), self.damage.take()) {
            (Some(problem), _) => Err(problem),
            (None, Some(detail)) => Err(Problem::CutShort { frames, detail }),
            (None, None) => Ok(None),
        }
    }

    fn note(&mut self, damage: impl ToString) {
        self.damage.get_or_insert_with(|| damage.to_string());
    }

    fn magic(&self) -> &'static [u8] {
        match self.format {
            Format::Jpeg => b"\xff\xd8\xff",
            Format::Png => b"\x89PNG",
            _ => b"P",
        }
    }

    /// Where the next picture starts, if that is within `gap` bytes of `from`.
    fn next_start(&mut self, from: usize, gap: usize) -> Option<usize> {
        let (magic, mut at) = (self.magic(), from);
        loop {
            at = self.bytes.find(magic[0], at, from.saturating_add(gap))?;
            if Format::of_content(self.bytes.get(at, magic.len().max(3))?) == Some(self.format) {
                return Some(at);
            }
            at += 1;
        }
    }

    /// The picture at `start`, if it is whole.
    fn outline(&mut self, start: usize) -> Option<Outline> {
        let mut outline = Outline::default();
        outline.end = self.trace(start, &mut outline)?;
        Some(outline)
    }

    /// Follows the picture at `start`, notes what it learns on the way, and gives its end.
    fn trace(&mut self, start: usize, outline: &mut Outline) -> Option<usize> {
        let end = match self.format {
            Format::Jpeg => trace_jpeg(&mut self.bytes, start, outline)?,
            Format::Png => trace_png(&mut self.bytes, start, outline)?,
            _ => trace_netpbm(&mut self.bytes, start, outline)?,
        };
        self.bytes.get(end - 1, 1).map(|_| end)
    }
}

/// Whether bytes are padding, or the boundary and headers of a part of a multipart reply.
fn is_between_frames(bytes: &[u8]) -> bool {
    let is_padding = |byte: &u8| matches!(byte, 0 | 0xff) || byte.is_ascii_whitespace();
    bytes.iter().all(is_padding) || bytes.is_ascii() && bytes.trim_ascii_start().starts_with(b"--")
}
