//! Reading TIFF files, a frame at a time. A frame is a page, or a page for each channel.

use std::collections::HashSet;
use std::io::{BufReader, Read, Seek};

use oxiarc_tiff::{Directory, Tag};
use pixgraph_ir::{MAX_CHANNELS, Shape, Tensor};

use super::colors::Colors;
use super::file::File;
use super::frames::Frames;
use super::{NAME, axes, chunks};
use crate::formats::orientation;
use crate::{Image, Kind, Problem, Reader};

const IMAGE_DEPTH: u16 = 32997;
/// MetaMorph's tag, with a value for each plane of a stack.
const METAMORPH_PLANES: u16 = 33629;
/// The tag of Zeiss's LSM files, which call their fluorescence channels RGB.
const ZEISS_INFO: u16 = 34412;

/// The one frame of a file, or all of them as a batch.
pub fn decode(content: impl Read + Seek, reader: &Reader) -> Result<Image, Problem> {
    let mut pages = Pages::open(content, reader.channels)?;
    let (first, count) = (pages.read(0, reader)?, pages.count());
    if count == 1 {
        return Ok(first);
    }
    let mut batch = first.try_map(|first| {
        let mut batch = reader.room(first.element(), first.shape().with_batch(count))?;
        place(&first, 0, &mut batch).map(|()| batch)
    })?;
    for position in 1..count {
        let frame = pages.read(position, reader)?;
        place(&frame.tensor, position, &mut batch.tensor)?;
        match (frame.other, &mut batch.other) {
            (Some((reading, tensor)), Some((all, batch))) if reading == *all => {
                place(&tensor, position, batch)?
            }
            _ => batch.other = None,
        }
        batch.warnings.extend(frame.warnings);
    }
    Ok(batch)
}

fn place(frame: &Tensor, position: usize, batch: &mut Tensor) -> Result<(), Problem> {
    if (frame.element(), frame.shape()) != (batch.element(), batch.shape().without_batch()) {
        let feature =
            "a batch of pages that differ in size or type; run the file as a stream of its own";
        return Err(Problem::unsupported(NAME, feature));
    }
    let bytes = frame.bytes();
    batch.bytes_mut()[position * bytes.len()..][..bytes.len()].copy_from_slice(bytes);
    Ok(())
}

/// The pages of a file, without the previews among them.
pub struct Pages<R = BufReader<std::fs::File>> {
    file: File<R>,
    /// Where the directory of each page lies.
    directories: Vec<u64>,
    frames: Frames,
    is_microscopy: bool,
    is_zeiss: bool,
}

impl<R: Read + Seek> Pages<R> {
    pub fn open(content: R, declared_channels: Option<usize>) -> Result<Self, Problem> {
        let mut file = File::open(content)?;
        let first = file.directory(file.first_directory())?;
        let description = file.text(&first, Tag::ImageDescription);
        let description = description.unwrap_or_default();
        let directories = page_directories(&mut file, &first)?;
        if directories.len() == 1 && is_stacked(&mut file, &first, &description)? {
            let feature =
                "a stack with only one directory, as MetaMorph writes, and ImageJ over 4 GiB";
            return Err(Problem::unsupported(NAME, feature));
        }
        let mut frames = axes::frames(&description, directories.len());
        let channels = frames.frames.iter().map(Vec::len).max().unwrap_or(1);
        let samples = file.number(&first, Tag::SamplesPerPixel).unwrap_or(1);
        let total = (channels as u64).saturating_mul(samples);
        let doubt = match channels {
            2.. if samples > 1 || channels > MAX_CHANNELS => Some("which no image can be"),
            5.. if axes::may_be_guessed(&description) && declared_channels != Some(channels) => {
                Some(
                    "as tifffile calls any stack, and the input does not declare so many `channels`",
                )
            }
            _ => None,
        };
        if let Some(doubt) = doubt {
            frames = Frames::page_by_page(
                directories.len(),
                Some(&format!("makes {total} channels of its pages, {doubt}")),
            );
        }
        let is_zeiss = first.get_raw(ZEISS_INFO).is_some();
        Ok(Self {
            file,
            directories,
            frames,
            is_microscopy: is_zeiss || axes::is_microscopy(&description),
            is_zeiss,
        })
    }

    /// How many frames there are.
    pub fn count(&self) -> usize {
        self.frames.frames.len()
    }

    pub fn read(&mut self, frame: usize, reader: &Reader) -> Result<Image, Problem> {
        let pages = self.frames.frames[frame].clone().into_iter();
        let pages = pages.map(|page| self.page(page, reader));
        let mut pages = pages.collect::<Result<Vec<_>, _>>()?;
        let mut image = match pages.len() {
            1 => pages.remove(0),
            _ => as_bands(pages, reader)?,
        };
        image.warnings.extend(self.frames.warning.take());
        Ok(image)
    }

    fn page(&mut self, page: usize, reader: &Reader) -> Result<Image, Problem> {
        const CMYK: u64 = 1;
        let file = &mut self.file;
        let directory = file.directory(self.directories[page])?;
        if let Some(slices @ 2..) = file.number(&directory, Tag::from_u16(IMAGE_DEPTH)) {
            let feature = format!("a volume of {slices} slices in one page (the tag ImageDepth)");
            return Err(Problem::unsupported(NAME, feature));
        }
        let mut layout = file.layout(&directory)?;
        let mut colors = Colors::of(&layout, self.is_microscopy)?;
        if self.is_zeiss && layout.samples_per_pixel > 1 {
            colors = colors.into_bands();
        }
        if colors.is_cmyk() && file.number(&directory, Tag::InkSet).unwrap_or(CMYK) != CMYK {
            return Err(Problem::unsupported(NAME, "inks other than CMYK"));
        }
        let no_data = file.text(&directory, Tag::GdalNoData);
        let no_data = no_data.and_then(|text| text.trim().parse().ok());
        let stored = chunks::samples(file, &mut layout, no_data.unwrap_or(0.0), reader)?;
        let image = Image {
            warnings: stored.warnings,
            ..colors.resolve(stored.tensor, &layout, reader)?
        };
        orientation::upright(image, layout.orientation.to_u16(), reader)
    }
}

/// Follows the chain of directories. One that cannot be read is the last page, and fails in its turn.
fn page_directories<R: Read + Seek>(
    file: &mut File<R>,
    first: &Directory,
) -> Result<Vec<u64>, Problem> {
    const PREVIEW_OR_MASK: u64 = 0b101;
    const OLD_PREVIEW: u64 = 2;
    let (mut pages, mut seen, mut next) = (Vec::new(), HashSet::new(), Some(first.offset()));
    while let Some(offset) = next {
        if !seen.insert(offset) {
            return Err(Problem::damaged(NAME, "its pages run in a circle"));
        }
        let Ok(directory) = file.directory(offset) else {
            pages.push(offset);
            break;
        };
        let kind = file.number(&directory, Tag::NewSubfileType).unwrap_or(0);
        let old_kind = file.number(&directory, Tag::SubfileType);
        if kind & PREVIEW_OR_MASK == 0 && old_kind != Some(OLD_PREVIEW) {
            pages.push(offset);
        }
        next = directory.next_ifd().map(|pointer| pointer.get());
    }
    match pages.is_empty() {
        true if first.contains(Tag::SubIfds) => Err(Problem::unsupported(
            NAME,
            "a main picture that is not among its pages, as in camera raw files",
        )),
        // A level that was taken out of a pyramid is still marked as a preview.
        true => Ok(vec![first.offset()]),
        false => Ok(pages),
    }
}

/// Whether the samples of more pictures follow those of a file's only page.
fn is_stacked<R: Read + Seek>(
    file: &mut File<R>,
    directory: &Directory,
    description: &str,
) -> Result<bool, Problem> {
    let planes = directory.get_raw(METAMORPH_PLANES);
    if axes::stacked_pictures(description) < 2 && planes.is_none_or(|tag| tag.count < 2) {
        return Ok(false);
    }
    // A program that saves one page of a stack often keeps the stack's tags.
    let page = file.layout(directory)?;
    let start = page.chunks.offsets().first().copied().unwrap_or(0);
    let page_bytes = page.expected_total_bytes().map_err(super::problem)?;
    Ok(file.bytes.len().saturating_sub(start) / 2 >= page_bytes)
}

/// One frame from a page for each of its channels.
fn as_bands(pages: Vec<Image>, reader: &Reader) -> Result<Image, Problem> {
    let (element, shape) = (pages[0].tensor.element(), pages[0].tensor.shape());
    let is_plane = |page: &Image| (page.tensor.element(), page.tensor.shape()) == (element, shape);
    if shape.channels() > 1 || !pages.iter().all(is_plane) {
        let feature = "channels that are colour pictures, or differ in size or type";
        return Err(Problem::unsupported(NAME, feature));
    }
    let (size, channels) = (element.size(), pages.len());
    let bands = reader.room(element, Shape::new(shape.width(), shape.height(), channels))?;
    let mut image = Image::new(Kind::Bands, bands);
    for (channel, page) in pages.into_iter().enumerate() {
        let pixels = image.tensor.bytes_mut().chunks_exact_mut(channels * size);
        for (pixel, sample) in pixels.zip(page.tensor.bytes().chunks_exact(size)) {
            pixel[channel * size..][..size].copy_from_slice(sample);
        }
        image.warnings.extend(page.warnings);
    }
    Ok(image)
}
