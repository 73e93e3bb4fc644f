//! Writing TIFF files, a page at a time.

use std::io::{self, Seek, Write};

use oxiarc_tiff::{ColorType, Encoder, ImageSpec, Layout, SampleFormat, TiffError, UsageError};

use crate::formats::Samples;

/// The library copies each strip, and one of this size stays in the cache meanwhile.
const STRIP_BYTES: usize = 1 << 18;

/// Writes uncompressed pages of any element type. The file is whole after each page.
pub struct PageWriter<W: Write + Seek>(Encoder<W>);

impl<W: Write + Seek> PageWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        Encoder::new(out).map(Self).map_err(io_error)
    }

    /// Adds a page for each picture of a batch.
    pub fn append(&mut self, samples: Samples<'_>) -> io::Result<()> {
        let (element, shape) = (samples.element, samples.shape);
        let bit_depth = 8 * element.size() as u8;
        let color = match shape.channels() as u16 {
            1 => ColorType::Gray(bit_depth),
            2 => ColorType::GrayA(bit_depth),
            3 => ColorType::Rgb(bit_depth),
            4 => ColorType::Rgba(bit_depth),
            num_samples => ColorType::Multiband {
                bit_depth,
                num_samples,
            },
        };
        let format = match (element.is_float(), element.is_signed()) {
            (true, _) => SampleFormat::IeeeFp,
            (false, true) => SampleFormat::Int,
            (false, false) => SampleFormat::Uint,
        };
        let (width, height) = (shape.width() as u32, shape.height() as u32);
        let page = ImageSpec::new(width, height, color);
        let row_bytes = shape.width() * shape.channels() * element.size();
        let rows_per_strip = (STRIP_BYTES / row_bytes).clamp(1, shape.height()) as u32;
        let page = (page.with_sample_format(format)).with_layout(Layout::Strips { rows_per_strip });
        samples
            .pictures()
            .try_for_each(|bytes| self.0.write_image(&page, bytes))
            .map_err(io_error)
    }
}

fn io_error(error: TiffError) -> io::Error {
    match error {
        TiffError::Io(error) => error,
        TiffError::Usage(UsageError::ClassicTiffOverflow { .. }) => {
            io::Error::other("TIFF files end at 4 GiB; write .npy")
        }
        error => io::Error::other(error),
    }
}
