//! Deflate and JPEG within a TIFF file, through the libraries that decode them elsewhere.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, PoisonError};

use flate2::bufread::ZlibDecoder;
use oxiarc_tiff::{
    Codec, CodecContext, CodecRegistry, CompressionMethod, PhotometricInterpretation, TiffError,
};

use super::NAME;
use crate::formats::jpeg::{self, Channels};
use crate::{Problem, Reader};

/// The codecs for one page.
pub struct Codecs {
    pub registry: CodecRegistry,
    jpeg: Arc<Jpeg>,
}

impl Codecs {
    /// Refuses a compression that neither these nor the TIFF library can decode.
    pub fn new(compression: CompressionMethod, reader: &Reader) -> Result<Self, Problem> {
        use CompressionMethod as Method;
        let jpeg = Arc::new(Jpeg {
            reader: reader.clone(),
            warnings: Mutex::default(),
        });
        let mut registry = CodecRegistry::new();
        match compression {
            Method::Jpeg => registry.register(jpeg.clone()),
            Method::Deflate | Method::AdobeDeflate8 => {
                registry.register(Arc::new(Deflate(compression)))
            }
            Method::None | Method::PackBits | Method::Lzw | Method::Zstd => {}
            Method::CcittRle | Method::CcittRleWord | Method::CcittFax3 | Method::CcittFax4 => {}
            other => return Err(Problem::unsupported(NAME, format!("{other} compression"))),
        }
        Ok(Self { registry, jpeg })
    }

    /// What may be wrong with the chunks so far.
    pub fn warnings(&self) -> Vec<String> {
        let warnings = self.jpeg.warnings.lock();
        std::mem::take(&mut warnings.unwrap_or_else(PoisonError::into_inner))
    }
}

/// TIFF has two compression numbers for Deflate. This holds the one that the page uses.
#[derive(Debug)]
struct Deflate(CompressionMethod);

impl Codec for Deflate {
    fn method(&self) -> u16 {
        self.0.to_u16()
    }

    fn decode_into(
        &self,
        stored: &[u8],
        samples: &mut [u8],
        _: &CodecContext<'_>,
    ) -> Result<usize, TiffError> {
        let (mut stream, mut filled) = (ZlibDecoder::new(stored), 0);
        while filled < samples.len() {
            match stream.read(&mut samples[filled..])? {
                0 => return Ok(filled),
                len => filled += len,
            }
        }
        // Reading on checks the sum at the stream's end. Some writers leave that out.
        match stream.read(&mut [0]) {
            Err(error) if error.kind() != io::ErrorKind::UnexpectedEof => Err(error.into()),
            _ => Ok(filled),
        }
    }
}

#[derive(Debug)]
struct Jpeg {
    reader: Reader,
    /// Those of the first chunk that had any.
    warnings: Mutex<Vec<String>>,
}

impl Codec for Jpeg {
    fn method(&self) -> u16 {
        CompressionMethod::Jpeg.to_u16()
    }

    fn decode_into(
        &self,
        stored: &[u8],
        samples: &mut [u8],
        chunk: &CodecContext<'_>,
    ) -> Result<usize, TiffError> {
        // The shared tables are a JPEG file of their own. Joining drops their end marker and the chunk's start marker.
        let whole = match (chunk.jpeg_tables, stored) {
            (Some([tables @ .., _, _]), [_, _, scans @ ..]) => &[tables, scans].concat(),
            _ => stored,
        };
        // JFIF is always YCbCr, though some writers tag it as the RGB that it shows.
        let is_jfif = stored.get(6..10) == Some(b"JFIF");
        let channels = match chunk.photometric {
            PhotometricInterpretation::Rgb if is_jfif => Channels::GrayOrRgb,
            _ => Channels::Stored,
        };
        let image = jpeg::decode(whole, channels, None, &self.reader).map_err(io::Error::other)?;
        let (decoded, shape) = (image.tensor.bytes(), image.tensor.shape());
        if (shape.width(), shape.channels()) != (chunk.width, chunk.samples_per_pixel.into()) {
            let feature = "JPEG data of another width or channel count than its tags state";
            return Err(io::Error::other(Problem::unsupported(NAME, feature)).into());
        }
        let mut warnings = self.warnings.lock().unwrap_or_else(PoisonError::into_inner);
        if warnings.is_empty() {
            *warnings = image.warnings;
        }
        let len = decoded.len().min(samples.len());
        samples[..len].copy_from_slice(&decoded[..len]);
        Ok(len)
    }
}
