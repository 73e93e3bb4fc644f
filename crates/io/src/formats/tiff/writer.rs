//! Writing TIFF files, a page at a time.

use std::io::{self, Seek, Write};

use tiff::encoder::TiffEncoder;
use tiff::tags::Tag;
use tiff::{TiffError, TiffResult};

use crate::writer::Samples;

/// Writes uncompressed pages of any element type.
pub struct PageWriter<W>(TiffEncoder<W>);

impl<W: Write + Seek> PageWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        TiffEncoder::new(out).map(Self).map_err(io_error)
    }

    /// Adds a page for each picture of a batch.
    pub fn append(&mut self, samples: Samples<'_>) -> io::Result<()> {
        let mut pages = samples
            .bytes
            .chunks_exact(samples.bytes.len() / samples.shape.batch());
        pages
            .try_for_each(|bytes| self.page(Samples { bytes, ..samples }))
            .map_err(io_error)
    }

    fn page(
        &mut self,
        Samples {
            bytes,
            element,
            shape,
        }: Samples<'_>,
    ) -> TiffResult<()> {
        const UNASSOCIATED_ALPHA: u16 = 2;
        let channels = shape.channels();
        let format: u16 = 1 + u16::from(element.is_signed()) + u16::from(element.is_float());
        let gray_or_rgb: u16 = if channels < 3 { 1 } else { 2 };
        let mut page = self.0.image_directory()?;
        let start = page.write_data(bytes)?;
        page.write_tag(Tag::ImageWidth, shape.width() as u32)?;
        page.write_tag(Tag::ImageLength, shape.height() as u32)?;
        page.write_tag(
            Tag::BitsPerSample,
            &[8 * element.size() as u16; 4][..channels],
        )?;
        page.write_tag(Tag::SampleFormat, &[format; 4][..channels])?;
        page.write_tag(Tag::SamplesPerPixel, channels as u16)?;
        page.write_tag(Tag::PhotometricInterpretation, gray_or_rgb)?;
        page.write_tag(Tag::Compression, 1u16)?;
        page.write_tag(Tag::RowsPerStrip, shape.height() as u32)?;
        page.write_tag(Tag::StripOffsets, u32::try_from(start)?)?;
        page.write_tag(Tag::StripByteCounts, u32::try_from(bytes.len())?)?;
        if channels % 2 == 0 {
            page.write_tag(Tag::ExtraSamples, UNASSOCIATED_ALPHA)?;
        }
        page.finish()
    }
}

fn io_error(error: TiffError) -> io::Error {
    match error {
        TiffError::IoError(error) => error,
        TiffError::IntSizeError => io::Error::other("TIFF files end at 4 GiB; write .npy"),
        error => io::Error::other(error),
    }
}
