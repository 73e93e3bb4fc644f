//! The EXIF data of a PNG file, which may lie before its pixels or after them.

use std::borrow::Cow;
use std::io::Read;

use flate2::bufread::ZlibDecoder;

/// The start of the text chunk in which ImageMagick and older programs keep it, as hexadecimal digits.
const RAW_PROFILE: &[u8] = b"Raw profile type exif\0";
/// The orientation is in the first directory, near the start.
const MAX_TEXT_BYTES: u64 = 1 << 18;

pub fn find(file: &[u8]) -> Option<Cow<'_, [u8]>> {
    let standard = chunks(file).find(|(kind, _)| *kind == b"eXIf");
    (standard.map(|(_, data)| data.into()))
        .or_else(|| chunks(file).find_map(raw_profile).map(Cow::Owned))
}

/// The type and data of each whole chunk.
fn chunks(file: &[u8]) -> impl Iterator<Item = (&[u8; 4], &[u8])> {
    let mut rest = file.get(8..).unwrap_or_default();
    std::iter::from_fn(move || {
        let (len, after) = rest.split_first_chunk()?;
        let (kind, after) = after.split_first_chunk()?;
        let (data, after) = after.split_at_checked(u32::from_be_bytes(*len) as usize)?;
        rest = after.get(4..)?;
        Some((kind, data))
    })
}

fn raw_profile((kind, data): (&[u8; 4], &[u8])) -> Option<Vec<u8>> {
    let (stored, mut text) = (data.strip_prefix(RAW_PROFILE)?, String::new());
    let stored: Box<dyn Read> = match kind {
        b"tEXt" => Box::new(stored),
        b"zTXt" => Box::new(ZlibDecoder::new(stored.get(1..)?)),
        _ => return None,
    };
    stored.take(MAX_TEXT_BYTES).read_to_string(&mut text).ok()?;
    // The first two words are the profile's name and its length.
    let digits: String = text.split_ascii_whitespace().skip(2).collect();
    let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
    Some((0..).step_by(2).map_while(byte).collect())
}
