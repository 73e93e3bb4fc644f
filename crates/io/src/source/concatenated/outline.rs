//! Where a picture ends. Each function follows one from `start`, and gives nothing if it loses the way.

use std::io::Read;

use memchr::memmem;

use super::lookahead::Lookahead;
use crate::formats::jpeg::markers::{END_OF_IMAGE, FIRST_RESTART, LAST_RESTART, START_OF_IMAGE};

/// What a picture's structure says of it.
#[derive(Default)]
pub struct Outline {
    pub end: usize,
    pub pixels: u64,
    /// Whether it says that what follows belongs to it, as a gain map or a second view does.
    pub has_attachments: bool,
}

/// Segments state their lengths, so a thumbnail inside one is passed over. In a scan, 0xff is escaped.
pub fn trace_jpeg(
    bytes: &mut Lookahead<impl Read>,
    start: usize,
    outline: &mut Outline,
) -> Option<usize> {
    let mut at = start + 2;
    loop {
        at = bytes.find(0xff, at, usize::MAX)? + 1;
        let marker = bytes.get(at, 1)?[0];
        match marker {
            // An escape, a marker with no segment, or fill.
            0x00 | 0x01 | FIRST_RESTART..=LAST_RESTART | 0xff => continue,
            END_OF_IMAGE => return Some(at + 1),
            // Some cameras leave out the end marker.
            START_OF_IMAGE => return Some(at - 1),
            _ => {}
        }
        let len = bytes.number(at + 1, 2)? as usize;
        let segment = bytes.get(at + 3, len.checked_sub(2)?)?;
        match (marker, segment) {
            // The starts of a frame. The three other markers in their range are tables.
            (0xc0..=0xcf, &[_, h1, h0, w1, w0, ..]) if ![0xc4, 0xc8, 0xcc].contains(&marker) => {
                let [height, width] = [[h1, h0], [w1, w0]].map(u16::from_be_bytes).map(u64::from);
                outline.pixels = width * height;
            }
            // The index of the Multi-Picture Format, or the one that Android puts in XMP.
            (0xe2, [b'M', b'P', b'F', 0, ..]) => outline.has_attachments = true,
            (0xe1, _) => {
                outline.has_attachments |= memmem::find(segment, b"Container:Directory").is_some()
            }
            _ => {}
        }
        at += 1 + len;
    }
}

pub fn trace_png(
    bytes: &mut Lookahead<impl Read>,
    start: usize,
    outline: &mut Outline,
) -> Option<usize> {
    outline.pixels = bytes.number(start + 16, 4)? * bytes.number(start + 20, 4)?;
    let mut at = start + 8;
    loop {
        // A chunk is its length, its type, its data and a checksum.
        let end = at.checked_add(usize::try_from(bytes.number(at, 4)? + 12).ok()?)?;
        if bytes.get(at + 4, 4)? == b"IEND" {
            return Some(end);
        }
        at = end;
    }
}

/// Only the binary forms may share a file.
pub fn trace_netpbm(
    bytes: &mut Lookahead<impl Read>,
    start: usize,
    outline: &mut Outline,
) -> Option<usize> {
    let (form, mut at) = (bytes.get(start + 1, 1)?[0], start + 2);
    let mut word = || {
        let mut word = String::new();
        while word.len() < 100 {
            match bytes.get(at, 1)?[0] {
                b'#' => at = bytes.find(b'\n', at, usize::MAX)?,
                byte => {
                    at += 1;
                    match byte.is_ascii_whitespace() {
                        true if word.is_empty() => {}
                        true => return Some(word),
                        false => word.push(byte.into()),
                    }
                }
            }
        }
        None
    };
    let mut fields: [usize; 4] = [0, 0, if form == b'6' { 3 } else { 1 }, 1];
    let [width, height, depth, max] = [0, 1, 2, 3];
    match form {
        b'4' | b'5' | b'6' => {
            for &field in &[width, height, max][..if form == b'4' { 2 } else { 3 }] {
                fields[field] = word()?.parse().ok()?;
            }
        }
        b'7' => loop {
            let field = match word()?.as_str() {
                "ENDHDR" => break,
                "WIDTH" => width,
                "HEIGHT" => height,
                "DEPTH" => depth,
                "MAXVAL" => max,
                _ => continue,
            };
            fields[field] = word()?.parse().ok()?;
        },
        _ => return None,
    }
    let [width, height, depth, max] = fields;
    outline.pixels = width.checked_mul(height)? as u64;
    let row_bytes = match form {
        b'4' => width.div_ceil(8),
        _ => width
            .checked_mul(depth)?
            .checked_mul(if max > 255 { 2 } else { 1 })?,
    };
    at.checked_add(row_bytes.checked_mul(height)?)
}
