//! Reading TIFF files, a page at a time.

use pixgraph_ir::{Element, Shape, Tensor};
use tiff::TiffError;
use tiff::decoder::Decoder;
use tiff::tags::{PlanarConfiguration, SampleFormat, Tag};

use super::colors::{self, Colors, Stored};
use super::patched::{Patched, replace_tag};
use super::{NAME, problem};
use crate::reader::Content;
use crate::{Problem, Reader, orientation};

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

/// The pages of a file, without the previews among them.
pub struct Pages {
    decoder: Decoder<Patched>,
    /// For each page, its place among the directories. One that cannot be read ends the list.
    places: Vec<usize>,
}

impl Pages {
    pub fn open(content: Box<dyn Content>) -> Result<Self, Problem> {
        const PREVIEW_OR_MASK: u32 = 0b101;
        let mut limits = tiff::decoder::Limits::default();
        // It bounds a compressed strip, which is read as a stream and may be the whole picture.
        limits.intermediate_buffer_size = usize::MAX;
        let mut decoder = Decoder::new(Patched::new(content))
            .map_err(problem)?
            .with_limits(limits);
        let description = decoder.get_tag_ascii_string(Tag::ImageDescription);
        if !decoder.more_images() && description.is_ok_and(|text| describes_a_stack(&text)) {
            let feature = "a stack with only one directory, as ImageJ writes over 4 GiB";
            return Err(Problem::unsupported(NAME, feature));
        }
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
        self.decoder.inner().restore();
        self.decoder
            .seek_to_image(self.places[page])
            .map_err(problem)?;
        let colors = Colors::of(&mut self.decoder)?;
        let (_, height) = self.decoder.dimensions().map_err(problem)?;
        let replacements = self.replacements(&colors, height)?;
        for &(tag, value) in &replacements {
            replace_tag(&mut self.decoder, tag, value)?;
        }
        if !replacements.is_empty() {
            self.decoder
                .seek_to_image(self.places[page])
                .map_err(problem)?;
        }
        let tensor = colors::resolve(self.samples(height, reader)?, &colors, reader)?;
        let turn = self
            .decoder
            .find_tag_unsigned(Tag::Orientation)
            .ok()
            .flatten();
        orientation::upright(tensor, turn.unwrap_or(1), reader)
    }

    /// The tags that must read otherwise, for the library to give all of this page's samples.
    fn replacements(&mut self, colors: &Colors, height: u32) -> Result<Vec<(Tag, u64)>, Problem> {
        const BLACK_IS_ZERO: u64 = 1;
        const UNSPECIFIED: u64 = 0;
        const ALPHA: u64 = 2;
        let mut tag = |tag| self.decoder.find_tag_unsigned::<u64>(tag).ok().flatten();
        let (channels, mut replacements) = (tag(Tag::SamplesPerPixel).unwrap_or(1), Vec::new());
        if channels > 4 {
            return Err(Problem::unsupported(NAME, format!("{channels} channels")));
        }
        // It refuses palettes, but will give their indices as grey.
        if matches!(colors, Colors::Palette(_)) {
            replacements.push((Tag::PhotometricInterpretation, BLACK_IS_ZERO));
        }
        // It drops a fourth band that is not alpha, and then undoes a predictor wrongly.
        if channels == 4 && tag(Tag::ExtraSamples) == Some(UNSPECIFIED) {
            replacements.push((Tag::ExtraSamples, ALPHA));
        }
        // It leaves out the rows that pad the lowest tiles only in the first plane. So keep them all.
        let planar = u64::from(PlanarConfiguration::Planar.to_u16());
        let has_planes = channels > 1 && tag(Tag::PlanarConfiguration) == Some(planar);
        let padded =
            tag(Tag::TileLength).and_then(|rows| u64::from(height).checked_next_multiple_of(rows));
        replacements.extend(
            padded
                .filter(|_| has_planes)
                .map(|rows| (Tag::ImageLength, rows)),
        );
        Ok(replacements)
    }

    /// The samples of a page that is `height` high, whatever the library has been told.
    fn samples(&mut self, height: u32, reader: &Reader) -> Result<Stored, Problem> {
        let (width, plane_rows) = self.decoder.dimensions().map_err(problem)?;
        let color = self.decoder.colortype().map_err(problem)?;
        let shape = |channels| Shape::new(width as usize, height as usize, channels);
        reader.limits.check(Element::U8, shape(1))?;
        let (bits, channels) = (color.bit_depth(), color.num_samples().into());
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
            plane_rows: plane_rows as usize,
        })
    }
}

/// Whether ImageJ or tifffile says here that more pictures follow the first.
fn describes_a_stack(description: &str) -> bool {
    let mut images = description
        .lines()
        .filter_map(|line| line.strip_prefix("images="));
    description.starts_with("ImageJ=")
        && images.any(|count| count.parse().is_ok_and(|n: u64| n > 1))
        || description.starts_with("{\"shape\"") && description.contains("\"truncated\": true")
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
