//! Frames that need no decoder: Y4M, and bare frames of a stated format.

use std::io::{BufRead, BufReader, Read};

use crate::video::y4m;
use crate::{PixelAspect, Pixels, Problem, Rate, RawFormat, Reader};

pub(super) struct Uncompressed {
    bytes: BufReader<Box<dyn Read + Send>>,
    format: RawFormat,
    /// Whether a line comes before each frame.
    marked: bool,
    pub rate: Option<Rate>,
    pub pixel_aspect: Option<PixelAspect>,
    pub count: Option<u64>,
}

impl Uncompressed {
    /// Opens `len` bytes of frames in a raw format, or else of Y4M.
    pub fn open(
        bytes: Box<dyn Read + Send>,
        len: Option<u64>,
        raw: Option<RawFormat>,
        reader: &Reader,
    ) -> Result<Self, Problem> {
        // A small buffer serves the lines, and frames go past it to their own memory.
        let mut bytes = BufReader::with_capacity(256, bytes);
        if bytes.fill_buf()?.is_empty() {
            return Err(Problem::NoFrames);
        }
        let (format, rate, pixel_aspect, mark_bytes) = match raw {
            Some(format) => (format, None, None, 0),
            None => {
                let header = y4m::read_header(&mut bytes)?;
                (
                    header.format,
                    header.rate,
                    header.pixel_aspect,
                    y4m::FRAME_MARK.len(),
                )
            }
        };
        let frame_bytes = (format.frame_bytes(reader)? + mark_bytes) as u64;
        let count = len.map(|len| len / frame_bytes);
        Ok(Self {
            bytes,
            format,
            marked: raw.is_none(),
            rate,
            pixel_aspect,
            count,
        })
    }

    pub fn read(&mut self, frame: u64, reader: &Reader) -> Result<Option<Pixels>, Problem> {
        if self.bytes.fill_buf()?.is_empty() {
            return if frame == 0 {
                Err(Problem::NoFrames)
            } else {
                Ok(None)
            };
        }
        if self.marked {
            y4m::read_frame_mark(&mut self.bytes, frame)?;
        }
        self.format.read(&mut self.bytes, frame, reader).map(Some)
    }
}
