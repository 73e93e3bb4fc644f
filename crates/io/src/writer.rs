//! Writing one picture or array.

use std::io::Write;
use std::path::Path;

use pixgraph_ir::View;

use crate::error::with_path;
use crate::formats::{Samples, bmp, jpeg, netpbm, npy, png, tiff, webp};
use crate::{Error, Format, Problem, WholeFile};

/// Writes a file, whole or not at all, in the format that its name says.
pub fn write(path: &Path, view: View<'_>) -> Result<(), Error> {
    with_path(path, || {
        let format = Format::of_name(path).ok_or(Problem::ImageExtension)?;
        format.check(view.element(), view.shape())?;
        let mut copy = None;
        let samples = Samples::of(view, &mut copy)?;
        let mut file = WholeFile::create(path)?;
        match format {
            Format::Png => png::encode(samples, &mut file)?,
            Format::Jpeg => file.write_all(&jpeg::encode(samples)?)?,
            Format::WebP => file.write_all(&webp::encode(samples)?)?,
            Format::Bmp => bmp::encode(samples, &mut file)?,
            Format::Netpbm => netpbm::encode(samples, &mut file)?,
            Format::Tiff => tiff::PageWriter::new(&mut file)?.append(samples)?,
            Format::Npy => npy::encode(samples, &mut file)?,
        }
        Ok(file.commit()?)
    })
}
