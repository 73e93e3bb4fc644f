//! Reading TIFF files, a page at a time.

use std::io::{self, Read, Seek, SeekFrom};

use pixgraph_ir::{Element, Shape, Tensor};
use tiff::TiffError;
use tiff::decoder::Decoder;
use tiff::tags::{ByteOrder, SampleFormat, Tag};

use super::tiff_colors::{self, Colors, Stored};
use crate::reader::Content;
use crate::{Format, Problem, Reader, orientation};

pub const NAME: &str = Format::Tiff.name();

/// The one page of a file, or all of them as a batch.
pub fn decode(content: Box<dyn Content>, reader: &Reader) -> Result<Tensor, Problem> {
    let mut pages = Pages::open(content)?;
    let first = pages.read(0, reader)?;
    if pages.count() == 1 {
        return Ok(first);
    }
    let (element, shape) = (first.element(), first.shape());
    let mut batch = reader.room(element, shape.with_batch(pages.count()))?;
    let (start, rest) = batch.bytes_mut().split_at_mut(first.bytes().len());
    start.copy_from_slice(first.bytes());
    for (n, room) in rest.chunks_exact_mut(start.len()).enumerate() {
        let page = pages.read(n + 1, reader)?;
        if (page.element(), page.shape()) != (element, shape) {
            let feature =
                "a batch of pages that differ in size or type; run the file as a stream of its own";
            return Err(Problem::unsupported(NAME, feature));
        }
        room.copy_from_slice(page.bytes());
    }
    Ok(batch)
}

/// A file with a few of its bytes replaced.
struct Patched {
    content: Box<dyn Content>,
    position: u64,
    patches: Vec<(u64, u8)>,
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

/// The pages of a file, without the previews among them.
pub struct Pages {
    decoder: Decoder<Patched>,
    /// For each page, its place among the directories. One that cannot be read ends the list.
    places: Vec<usize>,
}

impl Pages {
    pub fn open(content: Box<dyn Content>) -> Result<Self, Problem> {
        const PREVIEW_OR_MASK: u32 = 0b101;
        let patched = Patched {
            content,
            position: 0,
            patches: Vec::new(),
        };
        let mut limits = tiff::decoder::Limits::default();
        // It bounds a compressed strip, which is read as a stream and may be the whole picture.
        limits.intermediate_buffer_size = usize::MAX;
        let mut decoder = Decoder::new(patched).map_err(problem)?.with_limits(limits);
        let (mut places, mut place) = (Vec::new(), 0);
        loop {
            let kind = decoder
                .find_tag_unsigned(Tag::NewSubfileType)
                .ok()
                .flatten();
            if kind.is_none_or(|kind: u32| kind & PREVIEW_OR_MASK == 0) {
                places.push(place);
            }
            place += 1;
            if !decoder.more_images() {
                break;
            }
            if let Err(error) = decoder.next_image() {
                if matches!(
                    error,
                    TiffError::FormatError(tiff::TiffFormatError::CycleInOffsets)
                ) {
                    return Err(problem(error));
                }
                places.push(place);
                break;
            }
        }
        if places.is_empty() {
            return Err(Problem::unsupported(
                NAME,
                "a main picture that is not among its pages, as in camera raw files",
            ));
        }
        Ok(Self { decoder, places })
    }

    pub fn count(&self) -> usize {
        self.places.len()
    }

    pub fn read(&mut self, page: usize, reader: &Reader) -> Result<Tensor, Problem> {
        self.decoder.inner().patches.clear();
        self.decoder
            .seek_to_image(self.places[page])
            .map_err(problem)?;
        let colors = Colors::of(&mut self.decoder)?;
        if matches!(colors, Colors::Palette(_)) {
            // The library refuses palettes, but will give their indices as grey.
            self.relabel_as_gray()?;
            self.decoder
                .seek_to_image(self.places[page])
                .map_err(problem)?;
        }
        let tensor = tiff_colors::resolve(self.samples(reader)?, &colors, reader)?;
        let turn = self
            .decoder
            .find_tag_unsigned(Tag::Orientation)
            .ok()
            .flatten();
        orientation::upright(tensor, turn.unwrap_or(1), reader)
    }

    fn samples(&mut self, reader: &Reader) -> Result<Stored, Problem> {
        let (width, height) = self.decoder.dimensions().map_err(problem)?;
        let color = self.decoder.colortype().map_err(problem)?;
        let shape = |channels| Shape::new(width as usize, height as usize, channels);
        reader.limits.check(Element::U8, shape(1))?;
        let (bits, channels) = (color.bit_depth(), color.num_samples().into());
        if channels > 4 {
            return Err(Problem::unsupported(NAME, format!("{channels} channels")));
        }
        let layout = self.decoder.image_buffer_layout().map_err(problem)?;
        let element = element(layout.sample_format, bits)?;
        reader.limits.check(element, shape(channels))?;
        reader.limits.check_bytes(layout.complete_len as u64)?;
        let mut memory = pixgraph_ir::AlignedBytes::zeroed(layout.complete_len)?;
        let bytes = pixgraph_ir::Memory::bytes_mut(&mut memory);
        self.decoder.read_image_bytes(bytes).map_err(problem)?;
        Ok(Stored {
            memory,
            element,
            bits: bits.into(),
            shape: shape(channels),
            planes: layout.planes,
        })
    }

    /// Makes this page's photometric interpretation read as "black is zero".
    fn relabel_as_gray(&mut self) -> Result<(), Problem> {
        let directory = self.decoder.ifd_pointer().map_or(0, |pointer| pointer.0);
        let little_endian = self.decoder.byte_order() == ByteOrder::LittleEndian;
        let decoder = &mut self.decoder;
        let mut find = || {
            decoder.goto_offset(2)?;
            let big = decoder.read_short()? == 43;
            let (first, entry_bytes, value_at) = if big { (8, 20, 12) } else { (2, 12, 8) };
            let mut entry = directory + first;
            loop {
                decoder.goto_offset_u64(entry)?;
                if decoder.read_short()? == Tag::PhotometricInterpretation.to_u16() {
                    return Ok(entry + value_at + u64::from(!little_endian));
                }
                entry += entry_bytes;
            }
        };
        let low_byte = find().map_err(|error| Problem::reading(NAME, error))?;
        self.decoder.inner().patches.push((low_byte, 1));
        Ok(())
    }
}

fn element(format: SampleFormat, bits: u8) -> Result<Element, Problem> {
    Ok(match (format, bits) {
        (SampleFormat::Uint, 1..=8) => Element::U8,
        (SampleFormat::Uint, 16) => Element::U16,
        (SampleFormat::Uint, 32) => Element::U32,
        (SampleFormat::Uint, 64) => Element::U64,
        (SampleFormat::Int, 8) => Element::I8,
        (SampleFormat::Int, 16) => Element::I16,
        (SampleFormat::Int, 32) => Element::I32,
        (SampleFormat::Int, 64) => Element::I64,
        (SampleFormat::IEEEFP, 16) => Element::F16,
        (SampleFormat::IEEEFP, 32 | 64) => Element::F32,
        _ => {
            return Err(Problem::unsupported(
                NAME,
                format!("{format:?} samples of {bits} bits"),
            ));
        }
    })
}

pub fn problem(error: TiffError) -> Problem {
    match error {
        TiffError::IoError(error) => Problem::reading(NAME, error),
        TiffError::UnsupportedError(feature) => Problem::unsupported(NAME, feature),
        TiffError::FormatError(detail) => Problem::damaged(NAME, detail),
        error => Problem::damaged(NAME, error),
    }
}
