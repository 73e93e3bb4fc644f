//! The directories of a TIFF file, and the values of their tags.

use std::io::{Read, Seek};

use oxiarc_tiff::{
    Directory, EndianReader, Entry, Header, ImageInfo, Leniency, Limits, Tag, TiffError, Value,
    ValueSource, Warnings,
};

use super::problem;
use crate::Problem;

pub struct File<R> {
    pub bytes: EndianReader<R>,
    header: Header,
}

impl<R: Read + Seek> File<R> {
    pub fn open(mut content: R) -> Result<Self, Problem> {
        let header = Header::read_from(&mut content).map_err(problem)?;
        let bytes = EndianReader::new(content, header.endian).map_err(problem)?;
        Ok(Self { bytes, header })
    }

    pub fn first_directory(&self) -> u64 {
        self.header.first_ifd
    }

    pub fn directory(&mut self, offset: u64) -> Result<Directory, Problem> {
        let (variant, ignored) = (self.header.variant, &mut Warnings::new());
        Directory::read(&mut self.bytes, offset, variant, &limits(), ignored).map_err(problem)
    }

    /// The first number of a tag, if the tag is there and can be read.
    pub fn number(&mut self, directory: &Directory, tag: Tag) -> Option<u64> {
        self.load(directory.get(tag)?).ok()?.first_u64()
    }

    /// The text of a tag. Microscopes write units such as µm in any encoding, and nothing here needs them.
    pub fn text(&mut self, directory: &Directory, tag: Tag) -> Option<String> {
        let value = self.load(directory.get(tag)?).ok()?;
        let (bytes, _) = value.to_bytes(self.header.endian).ok()?;
        Some(
            String::from_utf8_lossy(&bytes)
                .trim_end_matches('\0')
                .into(),
        )
    }

    /// How the samples of a page are stored.
    pub fn layout(&mut self, directory: &Directory) -> Result<ImageInfo, Problem> {
        let is_tiled = directory.contains(Tag::TileWidth);
        let mut needed = Directory::new(directory.offset());
        for (_, entry) in directory.iter() {
            let tag = match entry.tag() {
                // A fault in one of these says nothing about the pixels.
                Tag::XResolution | Tag::YResolution | Tag::SubIfds | Tag::ExifIfd => continue,
                // As in libtiff, the tags of strips may place tiles.
                Tag::StripOffsets if is_tiled && !directory.contains(Tag::TileOffsets) => {
                    Tag::TileOffsets
                }
                Tag::StripByteCounts if is_tiled && !directory.contains(Tag::TileByteCounts) => {
                    Tag::TileByteCounts
                }
                tag => tag,
            };
            let mut entry = *entry;
            entry.tag = tag.to_u16();
            needed.insert(entry);
        }
        let (len, endian) = (self.bytes.len(), self.header.endian);
        let (lenient, ignored) = (Leniency::Normal, &mut Warnings::new());
        ImageInfo::from_directory(&needed, self, &limits(), lenient, ignored, len, endian)
            .map_err(problem)
    }
}

impl<R: Read + Seek> ValueSource for File<R> {
    fn load(&mut self, entry: &Entry) -> Result<Value, TiffError> {
        let endian = self.header.endian;
        let Some(offset) = entry.offset(endian)? else {
            return entry.inline_value(endian)?.ok_or(TiffError::IntOverflow);
        };
        let len = limits().check_value_size(entry.tag, entry.value_bytes()?);
        if !self.bytes.range_in_bounds(offset, entry.value_bytes()?) {
            return Err(std::io::Error::from(std::io::ErrorKind::UnexpectedEof).into());
        }
        let mut bytes = vec![0; len?];
        self.bytes.read_exact_at(offset, &mut bytes)?;
        Ok(Value::decode(
            entry.ty_raw,
            entry.count as usize,
            &bytes,
            endian,
        ))
    }
}

/// The bounds on directories and tags. Those on samples are the reader's, and are checked by us.
pub fn limits() -> Limits {
    Limits::unlimited()
        .with_max_ifd_entries(u16::MAX.into())
        .with_max_chunks(1 << 25)
        .with_ifd_value_size(1 << 28)
}
