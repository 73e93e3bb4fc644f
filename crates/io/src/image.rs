//! What a file holds, once it is decoded.

use std::path::Path;

use pixgraph_ir::{Column, Tensor};

use crate::Problem;

/// What the channels of a file stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Grey or RGB, with alpha or without. It may be converted to the colour and type that a graph declares.
    Picture,
    /// A picture in the colours of a palette, whose decoder does not give the indices.
    PaletteColors,
    /// Measurements that are no colours, such as a microscope's channels. Only their type may be converted.
    Bands,
    /// An array, which must match as it is.
    Array,
    /// A list with these columns, [packed](pixgraph_ir::collective::Rows::pack).
    List(&'static [Column]),
}

/// A second reading of a file's pixels, which some declarations of an input ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reading {
    /// The indices into its palette, or into a scale of grey that runs from white to black.
    Indices,
    /// Its samples as they are stored, before they were stretched to their type's range.
    Unscaled,
    /// The colours in which a viewer shows its measurements.
    Display,
}

/// The content of a file.
#[derive(Debug)]
pub struct Image {
    /// The samples. The frames of a TIFF file that has several are a batch.
    pub tensor: Tensor,
    /// What they stand for.
    pub kind: Kind,
    /// The same pixels read another way, if the file has one.
    pub other: Option<(Reading, Tensor)>,
    /// What may be wrong with it, until [`Image::report`] says so.
    pub warnings: Vec<String>,
}

impl Image {
    /// Samples with one reading, and nothing wrong.
    pub fn new(kind: Kind, tensor: Tensor) -> Self {
        Self {
            tensor,
            kind,
            other: None,
            warnings: Vec::new(),
        }
    }

    pub(crate) fn picture(tensor: Tensor) -> Self {
        Self::new(Kind::Picture, tensor)
    }

    pub(crate) fn with(self, reading: Reading, tensor: Tensor) -> Self {
        let other = Some((reading, tensor));
        Self { other, ..self }
    }

    /// Applies one change to both readings.
    pub(crate) fn try_map(
        self,
        change: impl Fn(Tensor) -> Result<Tensor, Problem>,
    ) -> Result<Self, Problem> {
        let other = (self.other).map(|(reading, tensor)| change(tensor).map(|new| (reading, new)));
        Ok(Self {
            tensor: change(self.tensor)?,
            other: other.transpose()?,
            ..self
        })
    }

    /// Logs its warnings under the name of its file.
    pub fn report(&mut self, path: &Path) {
        for warning in self.warnings.drain(..) {
            tracing::warn!("{}: {warning}", path.display());
        }
    }
}
