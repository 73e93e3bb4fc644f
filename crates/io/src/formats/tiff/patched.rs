//! Tags that read otherwise than the file has them, which steers the library around its gaps.

use std::io::{self, Read, Seek, SeekFrom};

use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, Tag, Type};

use super::NAME;
use crate::Problem;
use crate::reader::Content;

/// A file with a few of its bytes replaced.
pub struct Patched {
    content: Box<dyn Content>,
    position: u64,
    patches: Vec<(u64, u8)>,
}

impl Patched {
    pub fn new(content: Box<dyn Content>) -> Self {
        Self {
            content,
            position: 0,
            patches: Vec::new(),
        }
    }

    /// Makes every byte read as it is stored.
    pub fn restore(&mut self) {
        self.patches.clear();
    }
}

impl Read for Patched {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let len = self.content.read(bytes)?;
        for &(at, byte) in &self.patches {
            if (self.position..self.position + len as u64).contains(&at) {
                bytes[(at - self.position) as usize] = byte;
            }
        }
        self.position += len as u64;
        Ok(len)
    }
}

impl Seek for Patched {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.position = self.content.seek(to)?;
        Ok(self.position)
    }
}

/// Replaces the one number of a tag that this page has. It counts once the page is read again.
pub fn replace_tag(decoder: &mut Decoder<Patched>, tag: Tag, value: u64) -> Result<(), Problem> {
    let (at, ty) = find(decoder, tag).map_err(|error| Problem::reading(NAME, error))?;
    let len = match Type::from_u16(ty) {
        Some(Type::BYTE) => 1,
        Some(Type::SHORT) => 2,
        Some(Type::LONG) => 4,
        _ => 8,
    };
    let mut bytes = value.to_le_bytes();
    let (bytes, rest) = bytes.split_at_mut(len);
    if rest.iter().any(|&byte| byte != 0) {
        return Err(Problem::unsupported(
            NAME,
            format!("a short {tag:?} in this layout"),
        ));
    }
    if decoder.byte_order() == ByteOrder::BigEndian {
        bytes.reverse();
    }
    decoder
        .inner()
        .patches
        .extend((at..).zip(bytes.iter().copied()));
    Ok(())
}

/// Where the value of a tag lies in this page's directory, and the code of its type.
fn find(decoder: &mut Decoder<Patched>, tag: Tag) -> io::Result<(u64, u16)> {
    const BIG_TIFF: u16 = 43;
    let directory = decoder.ifd_pointer().map_or(0, |pointer| pointer.0);
    decoder.goto_offset(2)?;
    let (first, entry_bytes, value_at) = match decoder.read_short()? {
        BIG_TIFF => (8, 20, 12),
        _ => (2, 12, 8),
    };
    let mut entry = directory + first;
    loop {
        decoder.goto_offset_u64(entry)?;
        if decoder.read_short()? == tag.to_u16() {
            return Ok((entry + value_at, decoder.read_short()?));
        }
        entry += entry_bytes;
    }
}
