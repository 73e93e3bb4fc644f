//! A JPEG file that is decoded only once a run knows what it needs of it, and where.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pixgraph_ir::jpeg::Baseline;
use pixgraph_ir::{Element, Memory, Rect, Shape, Tensor};

use crate::decode::contained;
use crate::formats::jpeg;
use crate::{Error, Format, Image, Reader};

/// A JPEG file in memory, of which only the headers have been checked.
pub struct JpegFile {
    bytes: Arc<dyn Memory>,
    path: Option<PathBuf>,
    header: jpeg::Header,
    baseline: Option<Baseline>,
    reader: Reader,
}

impl JpegFile {
    /// If this gives nothing, [`Reader::decode_named`] has the picture or the error.
    pub fn new(bytes: &Arc<dyn Memory>, path: Option<&Path>, reader: &Reader) -> Option<Self> {
        if reader.draft.is_some() || Format::of_content(bytes.bytes()) != Some(Format::Jpeg) {
            return None;
        }
        let header = contained(Format::Jpeg, || jpeg::header(bytes.bytes())).ok()?;
        reader.limits.check(Element::U8, header.shape).ok()?;
        Some(Self {
            bytes: bytes.clone(),
            path: path.map(Path::to_owned),
            header,
            baseline: None,
            reader: reader.clone(),
        })
    }

    /// Takes it apart, if it is of a kind that a GPU decodes.
    pub fn for_gpu(mut self) -> Self {
        if self.header.is_gray_or_ycbcr {
            self.baseline = jpeg::parse_baseline(
                self.bytes.bytes(),
                self.header.shape,
                self.header.orientation,
                &self.reader.pool,
            );
        }
        self
    }

    /// What [`JpegFile::for_gpu`] found.
    pub fn baseline(&self) -> Option<&Baseline> {
        self.baseline.as_ref()
    }

    /// The shape of the upright picture, whose samples are U8.
    pub fn shape(&self) -> Shape {
        self.header.orientation.upright_shape(self.header.shape)
    }

    /// The length of the file.
    pub fn file_bytes(&self) -> usize {
        self.bytes.bytes().len()
    }

    /// The whole picture, by the CPU.
    pub fn decode(&self) -> Result<Image, Error> {
        self.reader
            .decode_named(self.bytes.bytes(), self.path.as_deref())
    }

    /// A rectangle of that. The codes below it are not looked at. If anything is amiss before those, or with the
    /// file's markers, this gives nothing, and `decode` says why.
    pub fn decode_part(&self, part: Rect) -> Option<Tensor> {
        contained(Format::Jpeg, || {
            jpeg::decode_part(self.bytes.bytes(), part, &self.reader)
        })
        .ok()
    }
}

impl PartialEq for JpegFile {
    fn eq(&self, other: &Self) -> bool {
        self.bytes.bytes() == other.bytes.bytes()
    }
}

impl fmt::Debug for JpegFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JpegFile({})", self.shape())
    }
}
