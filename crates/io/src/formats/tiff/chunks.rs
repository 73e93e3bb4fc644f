//! From the strips or tiles of a page to its samples, interleaved and as they are stored.

use std::io::{Read, Seek};

use oxiarc_tiff::decode::{ChunkBuffers, chunk_output_len, decode_chunk, place_chunk};
use oxiarc_tiff::{
    ChunkGeometry, ChunkType, CompressionMethod, FillOrder, FormatError, ImageInfo, Leniency,
    OutputBudget, Predictor, SampleType, TiffError, Warnings,
};
use pixgraph_ir::{AlignedBytes, Element, Memory, Scalar, Shape, Tensor};

use super::codecs::Codecs;
use super::file::{File, limits};
use super::{NAME, problem};
use crate::formats::narrow_floats;
use crate::{Image, Problem, Reader};

const USUAL_TILE_PIXELS: u64 = 1024 * 1024;

/// The samples of a page. Chunks that the file leaves out are filled with `no_data`.
pub fn samples<R: Read + Seek>(
    file: &mut File<R>,
    page: &mut ImageInfo,
    no_data: f64,
    reader: &Reader,
) -> Result<Image, Problem> {
    let codecs = Codecs::new(page.compression, reader)?;
    let (element, stored_size) = element(page)?;
    let (width, height) = (page.width as usize, page.height as usize);
    let shape = Shape::new(width, height, page.samples_per_pixel.into());
    let mut tensor = reader.room(element, shape)?;
    settle(page, file.bytes.len())?;
    let page = &*page;
    let mut decode = |samples: &mut [u8]| {
        if is_verbatim(page, stored_size) {
            return read_verbatim(file, page, samples);
        }
        require_room_for_a_chunk(page, stored_size, reader)?;
        decompress(file, page, &codecs, samples)
    };

    let is_sparse = page.chunks.offsets().contains(&0);
    if stored_size == element.size() {
        if is_sparse {
            fill(&mut tensor, no_data);
        }
        decode(tensor.bytes_mut())?;
    } else {
        reader.limits.check_bytes(2 * tensor.bytes().len() as u64)?;
        let mut wide = AlignedBytes::zeroed(2 * tensor.bytes().len())?;
        if is_sparse {
            let samples = wide.bytes_mut().as_chunks_mut().0;
            samples.fill(no_data.to_le_bytes());
        }
        decode(wide.bytes_mut())?;
        narrow_floats(wide.bytes(), tensor.bytes_mut());
    }
    let warnings = codecs.warnings();
    Ok(Image {
        warnings,
        ..Image::picture(tensor)
    })
}

/// The type that will hold a sample, and the bytes in which the library gives one.
fn element(page: &ImageInfo) -> Result<(Element, usize), Problem> {
    let refuse = |feature| Err(Problem::unsupported(NAME, feature));
    let Some(bits) = page.uniform_bit_depth() else {
        return refuse(format!("channels of {:?} bits", page.bits_per_sample));
    };
    if page.compression == CompressionMethod::Jpeg && bits != 8 {
        return refuse(format!("JPEG data of {bits} bits"));
    }
    let stored = page.sample_type().map_err(problem)?;
    let is_whole = usize::from(bits) == 8 * stored.byte_width();
    let element = match stored {
        SampleType::U8 => Element::U8,
        SampleType::U16 => Element::U16,
        SampleType::U32 if is_whole => Element::U32,
        SampleType::U64 if is_whole => Element::U64,
        SampleType::I8 if is_whole => Element::I8,
        SampleType::I16 if is_whole => Element::I16,
        SampleType::I32 if is_whole => Element::I32,
        SampleType::I64 if is_whole => Element::I64,
        SampleType::F16 => Element::F16,
        SampleType::F32 | SampleType::F64 if is_whole => Element::F32,
        _ => return refuse(format!("{} samples of {bits} bits", page.sample_format[0])),
    };
    Ok((element, stored.byte_width()))
}

/// Mends what writers get wrong and libtiff forgives.
fn settle(page: &mut ImageInfo, file_bytes: u64) -> Result<(), Problem> {
    if page.chunks.offsets().len() < page.chunk_count() as usize {
        return Err(Problem::damaged(NAME, "it lists too few strips or tiles"));
    }
    if page.compression == CompressionMethod::Jpeg {
        page.fill_order = FillOrder::Msb2Lsb;
    }
    if !page.compression.allows_predictor() {
        page.predictor = Predictor::None;
    }
    // The length of an uncompressed strip follows from its size, whatever the file says.
    let known_counts = match has_plain_strips(page) {
        true => (0..page.chunk_count())
            .map(|strip| chunk_output_len(page, strip, &limits()))
            .collect(),
        false => Ok(Vec::new()),
    };
    let known_counts = known_counts.map_err(problem)?;
    let (ChunkGeometry::Strips {
        offsets,
        byte_counts,
        ..
    }
    | ChunkGeometry::Tiles {
        offsets,
        byte_counts,
        ..
    }) = &mut page.chunks;
    (byte_counts.iter_mut().zip(known_counts)).for_each(|(count, known)| *count = known as u64);
    let is_alone = offsets.len() == 1;
    for (offset, count) in offsets.iter().zip(byte_counts) {
        // A count that is missing or too large does no harm if the samples are all there.
        if *count > file_bytes.saturating_sub(*offset) || (*count == 0 && is_alone) {
            *count = file_bytes.saturating_sub(*offset);
        }
    }
    Ok(())
}

fn has_plain_strips(page: &ImageInfo) -> bool {
    (page.compression, page.chunk_type()) == (CompressionMethod::None, ChunkType::Strip)
}

/// Whether the strips hold the samples just as a tensor does, but for their byte order.
fn is_verbatim(page: &ImageInfo, sample_bytes: usize) -> bool {
    has_plain_strips(page)
        && (page.predictor, page.fill_order) == (Predictor::None, FillOrder::Msb2Lsb)
        && usize::from(page.bits_per_sample[0]) == 8 * sample_bytes
        && page.plane_count() == 1
        && !page.is_subsampled()
}

/// Reads such strips straight into their places. The library would copy each twice.
fn read_verbatim<R: Read + Seek>(
    file: &mut File<R>,
    page: &ImageInfo,
    samples: &mut [u8],
) -> Result<(), Problem> {
    let row_bytes = samples.len() / page.height as usize;
    let sample_bytes = usize::from(page.bits_per_sample[0] / 8);
    let (strips, mut position) = (
        samples.chunks_mut(row_bytes * page.chunk_dimensions().1 as usize),
        0,
    );
    for (strip, &offset) in strips
        .zip(page.chunks.offsets())
        .filter(|(_, offset)| **offset != 0)
    {
        // A seek would empty the file's buffer, and most strips follow each other.
        if offset != position {
            file.bytes.seek_to(offset).map_err(problem)?;
        }
        file.bytes.read_exact(strip).map_err(problem)?;
        page.endian.to_native_in_place(strip, sample_bytes);
        position = offset + strip.len() as u64;
    }
    Ok(())
}

/// The library's buffers abort if they cannot grow, so their memory is first asked for here.
fn require_room_for_a_chunk(page: &ImageInfo, size: usize, reader: &Reader) -> Result<(), Problem> {
    let (width, height) = page.chunk_dimensions();
    let pixel_bytes = u64::from(page.plane_samples_per_pixel()) * size as u64;
    let decoded = (u64::from(width) * u64::from(height)).saturating_mul(pixel_bytes);
    reader.limits.check_bytes(decoded)?;
    // A tile may be larger than its page, but not without bound.
    if u64::from(width) * u64::from(height) > USUAL_TILE_PIXELS {
        let tile = Shape::new(width as usize, height as usize, 1);
        reader.limits.check(Element::U8, tile)?;
    }
    let stored = page.chunks.byte_counts().iter().max().copied();
    let needed = decoded.saturating_mul(2) + stored.unwrap_or(0);
    let reserved = Vec::<u8>::new().try_reserve_exact(needed as usize);
    Ok(reserved.map_err(std::io::Error::from)?)
}

fn fill(tensor: &mut Tensor, value: f64) {
    let (element, bytes) = (tensor.element(), tensor.bytes_mut());
    let value = Scalar::nearest(value, element);
    (bytes.chunks_exact_mut(element.size())).for_each(|sample| value.store(element, sample));
}

fn decompress<R: Read + Seek>(
    file: &mut File<R>,
    page: &ImageInfo,
    codecs: &Codecs,
    samples: &mut [u8],
) -> Result<(), Problem> {
    let (limits, mut buffers) = (limits(), ChunkBuffers::new());
    // GDAL leaves out a chunk that has no data, and gives it the offset 0.
    let present = (0..page.chunk_count()).filter(|&at| page.chunks.offsets()[at as usize] != 0);
    for index in present {
        let mut decode = |leniency| {
            decode_chunk(
                &mut file.bytes,
                page,
                index,
                &limits,
                leniency,
                &mut OutputBudget::new(u64::MAX),
                Some(&codecs.registry),
                &mut Warnings::new(),
                &mut buffers,
            )
        };
        let chunk = match decode(Leniency::Strict) {
            Err(TiffError::Format(FormatError::ChunkSizeMismatch { got, .. })) => {
                match got >= needed_bytes(page, index).map_err(problem)? {
                    true => decode(Leniency::Lenient),
                    false => return Err(Problem::cut_short(NAME)),
                }
            }
            decoded => decoded,
        };
        let (chunk, channels) = (chunk.map_err(problem)?, page.samples_per_pixel);
        let (width, height, decoded) = (page.width, page.height, buffers.native());
        place_chunk(
            decoded,
            &chunk,
            samples,
            width,
            height,
            channels,
            page.planar,
        )
        .map_err(problem)?;
    }
    Ok(())
}

/// How much of a chunk lies on the page. Some writers leave out the rows of a tile that hang over.
fn needed_bytes(page: &ImageInfo, index: u64) -> Result<usize, TiffError> {
    let (_, stored_rows) = page.chunk_coded_dimensions(index)?;
    let (_, rows) = page.chunk_data_dimensions(index)?;
    Ok((chunk_output_len(page, index, &limits())? * rows as usize).div_ceil(stored_rows as usize))
}
