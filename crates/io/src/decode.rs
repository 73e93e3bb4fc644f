//! Reading one picture or array: tells its format, and hands it to that format's decoder.

use std::fs::File;
use std::io::{BufReader, Cursor, Read, Seek};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use pixgraph_ir::Memory;

use crate::error::with_path;
use crate::formats::{bmp, jpeg, netpbm, npy, png, tiff, webp};
use crate::{Error, Format, Image, Problem, Reader};

impl Reader {
    /// Reads a file. Its content tells the format, whatever its name says.
    pub fn read(&self, path: &Path) -> Result<Image, Error> {
        with_path(path, || {
            let mut file = File::open(path)?;
            let head = head(&mut file)?;
            let mut image = self.read_rest(file, head)?;
            image.report(path);
            Ok(image)
        })
    }

    /// Reads a file that is already in memory. Its warnings are still to be [reported](Image::report).
    pub fn decode(&self, bytes: &[u8]) -> Result<Image, Problem> {
        let format = recognise(bytes)?;
        contained(format, || match format {
            Format::Png => png::decode(bytes, self),
            Format::Jpeg => jpeg::decode(bytes, jpeg::Channels::GrayOrRgb, self.draft, self),
            Format::WebP => webp::decode(bytes, self),
            Format::Bmp => bmp::decode(bytes, self),
            Format::Netpbm => netpbm::decode(bytes, self),
            Format::Tiff => tiff::decode(Cursor::new(bytes), self),
            Format::Npy => npy::decode(&mut Cursor::new(bytes), self),
        })
    }

    /// [`Reader::decode`], for bytes that may have come from a path. It reports the warnings.
    pub fn decode_named(&self, bytes: &[u8], path: Option<&Path>) -> Result<Image, Error> {
        let name = path.unwrap_or(Path::new("the file in memory"));
        let mut image = self.decode(bytes).map_err(|problem| problem.at(name))?;
        image.report(name);
        Ok(image)
    }

    /// Reads a file whose head has been taken from it already. It may be a pipe.
    pub(crate) fn read_rest(&self, mut file: File, bytes: Vec<u8>) -> Result<Image, Problem> {
        let (format, metadata) = (recognise(&bytes)?, file.metadata()?);
        // These are often as large as their samples, so they are not held in memory twice.
        if metadata.is_file() && matches!(format, Format::Tiff | Format::Npy) {
            file.rewind()?;
            let mut content = BufReader::new(file);
            return contained(format, || match format {
                Format::Tiff => tiff::decode(content, self),
                _ => npy::decode(&mut content, self),
            });
        }
        self.decode(&self.all_bytes(file, metadata.len(), bytes)?)
    }

    /// The whole of a file whose head, `bytes`, has been read already. `len` is the length that it states, which
    /// is 0 for a pipe.
    pub(crate) fn all_bytes(
        &self,
        file: File,
        len: u64,
        mut bytes: Vec<u8>,
    ) -> Result<Vec<u8>, Problem> {
        self.limits.check_bytes(len)?;
        bytes
            .try_reserve_exact(len as usize)
            .map_err(std::io::Error::from)?;
        file.take(self.limits.max_file_bytes)
            .read_to_end(&mut bytes)?;
        self.limits.check_bytes(bytes.len() as u64)?;
        Ok(bytes)
    }

    /// The bytes of an ordinary JPEG file. For anything else, [`Reader::read`] has the picture or the error.
    pub fn jpeg_bytes(&self, path: &Path) -> Option<Arc<dyn Memory>> {
        let metadata = path.metadata().ok().filter(|it| it.is_file())?;
        let mut file = File::open(path).ok()?;
        let head = head(&mut file)
            .ok()
            .filter(|head| Format::of_content(head) == Some(Format::Jpeg))?;
        self.limits.check_bytes(metadata.len()).ok()?;
        let mut memory = self.pool.memory(metadata.len() as usize).ok()?;
        head.as_slice()
            .chain(file)
            .read_exact(memory.bytes_mut())
            .ok()?;
        Some(memory.into())
    }
}

/// The first bytes of a file: enough to tell its format.
pub(crate) fn head(file: &mut File) -> std::io::Result<Vec<u8>> {
    let mut head = Vec::with_capacity(Format::HEAD_BYTES);
    file.take(Format::HEAD_BYTES as u64)
        .read_to_end(&mut head)?;
    Ok(head)
}

fn recognise(head: &[u8]) -> Result<Format, Problem> {
    Format::of_content(head).ok_or(match head {
        [] => Problem::Empty,
        _ => Problem::Unrecognised,
    })
}

/// Runs a decoder. Most are other people's, and one file that trips them must not end a long job.
pub(crate) fn contained<T>(
    format: Format,
    decode: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    catch_unwind(AssertUnwindSafe(decode))
        .map_err(|_| Problem::damaged(format.name(), "its decoder cannot follow it"))?
}
