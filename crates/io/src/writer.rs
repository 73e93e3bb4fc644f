//! Writing one picture or array.

use std::io::Write;
use std::path::Path;

use pixgraph_ir::{Element, Shape, Tensor, View};

use crate::error::with_path;
use crate::formats::{bmp, jpeg, netpbm, npy, png, tiff, webp};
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

/// Packed samples, as the encoders take them.
#[derive(Clone, Copy)]
pub(crate) struct Samples<'a> {
    pub bytes: &'a [u8],
    pub element: Element,
    pub shape: Shape,
}

impl<'a> Samples<'a> {
    /// The samples of a view. `copy` holds them if the view is not packed.
    pub fn of(view: View<'a>, copy: &'a mut Option<Tensor>) -> Result<Self, Problem> {
        let (element, shape) = (view.element(), view.shape());
        let packed = View::from_bytes(view.bytes(), element, shape);
        let bytes = match packed.is_ok_and(|packed| packed.strides() == view.strides()) {
            true => view.bytes(),
            false => copy.insert(view.to_tensor()?).bytes(),
        };
        Ok(Self {
            bytes,
            element,
            shape,
        })
    }

    pub fn rows(self) -> std::slice::ChunksExact<'a, u8> {
        let row_bytes = self.shape.width() * self.shape.channels() * self.element.size();
        self.bytes.chunks_exact(row_bytes)
    }

    /// Writes the samples with their high bytes first.
    pub fn write_big_endian(self, out: &mut dyn Write) -> std::io::Result<()> {
        if self.element.size() == 1 {
            return out.write_all(self.bytes);
        }
        self.rows().try_for_each(|row| {
            let mut row = row.to_vec();
            crate::formats::swap_bytes(&mut row, self.element.size());
            out.write_all(&row)
        })
    }
}
