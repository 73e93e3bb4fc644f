//! Whether the scans of a JPEG file hold all of its pixels, and no more.
//!
//! A scan has no checksum. The only sign of most damage is that its codes run out before the last block, or
//! go on after it. libjpeg reports both; zune-jpeg reports only the first, and only in a baseline file.

use std::borrow::Cow;
use std::cell::Cell;

use zune_jpeg::zune_core::bytestream::{ZByteIoError, ZByteReaderTrait, ZCursor, ZSeekFrom};

use super::NAME;
use super::markers::*;
use crate::Problem;

/// Bits that are all 1, as a scan stores them. No Huffman code is, so a decoder that reaches them fails.
const FENCE: [[u8; 2]; 16] = [[0xff, 0]; 16];

/// A file as the decoder is given it.
pub struct Scans<'a> {
    bytes: Cow<'a, [u8]>,
    /// Whether the end marker follows the last scan. Some cameras leave it out.
    pub has_end: bool,
    unused_bytes: Cell<usize>,
}

impl<'a> Scans<'a> {
    /// Adds a missing end marker, and puts a fence behind each stretch of progressive codes.
    pub fn of(file: &'a [u8]) -> Result<Self, Problem> {
        let walk = Walk::over(file);
        if let Some(feature) = walk.unsupported {
            return Err(Problem::unsupported(NAME, feature));
        }
        if !walk.has_end && !walk.is_complete() {
            return Err(Problem::cut_short(NAME));
        }
        let mut bytes = Cow::Borrowed(file);
        if !walk.has_end || !walk.fences.is_empty() {
            let (mut copy, mut from) = (Vec::new(), 0);
            copy.try_reserve_exact(file.len() + size_of_val(&FENCE) * walk.fences.len() + 2)
                .map_err(std::io::Error::from)?;
            for to in walk.fences {
                copy.extend_from_slice(&file[from..to]);
                copy.extend_from_slice(FENCE.as_flattened());
                from = to;
            }
            copy.extend_from_slice(&file[from..walk.end]);
            copy.extend([0xff, END_OF_IMAGE]);
            bytes = Cow::Owned(copy);
        }
        Ok(Self {
            bytes,
            has_end: walk.has_end,
            unused_bytes: Cell::new(0),
        })
    }

    pub fn source(&self) -> Source<'_> {
        Source {
            cursor: ZCursor::new(&self.bytes),
            bytes: &self.bytes,
            unused_bytes: &self.unused_bytes,
        }
    }

    /// About how many bytes of codes were left when the decoder had all its blocks.
    pub fn unused_bytes(&self) -> usize {
        self.unused_bytes.get()
    }
}

/// What the markers of a file say.
#[derive(Default)]
struct Walk {
    /// Where the last scan ends, and whether the end marker stands there.
    end: usize,
    has_end: bool,
    is_progressive: bool,
    /// What the decoder lacks, and would call damage.
    unsupported: Option<&'static str>,
    /// The id of each component, and a bit for each of its 64 coefficients that the scans complete.
    components: Vec<(u8, u64)>,
    /// Where each stretch of progressive codes ends.
    fences: Vec<usize>,
}

impl Walk {
    /// Faults in the headers are left to the decoder, which names them.
    fn over(file: &[u8]) -> Self {
        let (mut walk, mut at, mut in_scan) = (Self::default(), 0, false);
        loop {
            let (start, code) = next_marker(file, at);
            if in_scan && walk.is_progressive {
                walk.fences.push(start);
            }
            (walk.end, at) = (start, start + 2);
            match code {
                None | Some(END_OF_IMAGE) => {
                    walk.has_end = code.is_some();
                    return walk;
                }
                Some(FIRST_RESTART..=LAST_RESTART) => {}
                // What follows the last pixels may be anything.
                Some(code) if in_scan && walk.is_complete() && code != NUMBER_OF_LINES => {
                    return walk;
                }
                Some(START_OF_IMAGE) => {}
                Some(code) => {
                    let Some(segment) = segment(file, at) else {
                        return walk;
                    };
                    walk.note(code, segment);
                    (at, in_scan) = (at + 2 + segment.len(), code == START_OF_SCAN);
                }
            }
        }
    }

    fn is_complete(&self) -> bool {
        self.components.iter().all(|&(_, done)| done == u64::MAX)
    }

    fn note(&mut self, code: u8, segment: &[u8]) {
        match (code, segment) {
            (BASELINE..=LOSSLESS, [bits, _, _, _, _, _, components @ ..]) => {
                let mut sampling = components.iter().skip(1).step_by(3);
                self.unsupported = match bits {
                    9..=16 => Some("samples of more than 8 bits"),
                    _ => sampling
                        .any(|both| both >> 4 == 3)
                        .then_some("sampling by thirds"),
                };
                self.is_progressive = code == PROGRESSIVE;
                self.components = components.iter().step_by(3).map(|&id| (id, 0)).collect();
            }
            (START_OF_SCAN, &[_, ref components @ .., first, last, approximation]) => {
                let completed = match (self.is_progressive, approximation & 0xf) {
                    (false, _) => u64::MAX,
                    (true, 0) => (first..=last.min(63)).fold(0, |bits, n| bits | 1 << n),
                    // A later scan has the low bits.
                    (true, _) => 0,
                };
                for (id, done) in &mut self.components {
                    if components.iter().step_by(2).any(|listed| listed == id) {
                        *done |= completed;
                    }
                }
            }
            _ => {}
        }
    }
}

/// Where the next marker starts, and its code; or else where the file ends.
fn next_marker(file: &[u8], from: usize) -> (usize, Option<u8>) {
    let mut candidates = memchr::memchr_iter(0xff, &file[from..]).map(|at| from + at);
    // Within a scan, 0xff is stored as 0xff 0. Any number of 0xff may pad a marker.
    let found = candidates.find(|&at| !matches!(file.get(at + 1), Some(0 | 0xff)));
    found.map_or((file.len(), None), |at| (at, file.get(at + 1).copied()))
}

/// The content of the segment whose length stands at `at`.
fn segment(file: &[u8], at: usize) -> Option<&[u8]> {
    let len = u16::from_be_bytes(*file.get(at..)?.first_chunk()?);
    file.get(at + 2..at + usize::from(len).max(2))
}

/// The decoder's input, which counts the bytes that the decoder skips on its way to a marker.
pub struct Source<'a> {
    cursor: ZCursor<&'a [u8]>,
    bytes: &'a [u8],
    unused_bytes: &'a Cell<usize>,
}

impl ZByteReaderTrait for Source<'_> {
    /// The decoder asks this before each byte that it skips, and never for a byte that it decodes.
    fn is_eof(&mut self) -> Result<bool, ZByteIoError> {
        let next = self.bytes.get(self.cursor.z_position()? as usize);
        // Markers, their padding and our fences all start with 0xff.
        if next.is_some_and(|&byte| byte != 0xff) {
            self.unused_bytes.set(self.unused_bytes.get() + 1);
        }
        Ok(next.is_none())
    }

    #[inline(always)]
    fn read_byte_no_error(&mut self) -> u8 {
        self.cursor.read_byte_no_error()
    }

    #[inline(always)]
    fn read_exact_bytes(&mut self, bytes: &mut [u8]) -> Result<(), ZByteIoError> {
        self.cursor.read_exact_bytes(bytes)
    }

    #[inline(always)]
    fn read_bytes(&mut self, bytes: &mut [u8]) -> Result<usize, ZByteIoError> {
        self.cursor.read_bytes(bytes)
    }

    fn peek_bytes(&mut self, bytes: &mut [u8]) -> Result<usize, ZByteIoError> {
        self.cursor.peek_bytes(bytes)
    }

    fn peek_exact_bytes(&mut self, bytes: &mut [u8]) -> Result<(), ZByteIoError> {
        self.cursor.peek_exact_bytes(bytes)
    }

    #[inline(always)]
    fn z_seek(&mut self, from: ZSeekFrom) -> Result<u64, ZByteIoError> {
        self.cursor.z_seek(from)
    }

    #[inline(always)]
    fn z_position(&mut self) -> Result<u64, ZByteIoError> {
        self.cursor.z_position()
    }

    fn read_remaining(&mut self, sink: &mut Vec<u8>) -> Result<usize, ZByteIoError> {
        self.cursor.read_remaining(sink)
    }
}
