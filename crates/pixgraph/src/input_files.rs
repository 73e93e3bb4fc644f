//! Reads files for a pipeline: under its limits, and as its inputs declare.

use std::{path::Path, sync::Arc};

use pixgraph_graph::catalogue;
use pixgraph_io::{Format, JpegFile, ListFile, Reader, SourceOptions};
use pixgraph_ir::Memory;

use crate::{Error, Frame, Frames, Pipeline, files};

impl Pipeline {
    /// [`read_image`](crate::read_image), under this pipeline's limits on pixels and on files.
    pub fn read_image(&self, path: impl AsRef<Path>) -> Result<Frame, Error> {
        Ok(Frame::decoded(self.reader().read(path.as_ref())?))
    }

    /// [`decode_image`](crate::decode_image), under this pipeline's limits on pixels and on files.
    pub fn decode_image(&self, file: &[u8]) -> Result<Frame, Error> {
        files::decode(file, &self.reader())
    }

    /// Reads a file for one of its inputs, under its limits: a picture, an array in the declared order of axes, or a
    /// list in a `.csv` or `.jsonl` file.
    pub fn read_input(&self, input: &str, path: impl AsRef<Path>) -> Result<Frame, Error> {
        let (options, path) = (self.source_options(input)?, path.as_ref());
        let reader = options.reader(&self.reader());
        Ok(Frame::decoded(
            match options
                .columns
                .filter(|_| Format::of_name(path) != Some(Format::Npy))
            {
                Some(columns) => (ListFile::read(path, columns, &reader)
                    .and_then(|file| file.whole(&reader)))
                .map_err(|problem| problem.at(path))?,
                None => reader.read(path)?,
            },
        ))
    }

    /// For pixgraph's own Python package: [`Pipeline::read_input`], for a frame that only goes into this pipeline. If a GPU
    /// can decode it, that is left to the run.
    #[doc(hidden)]
    pub fn open_input(&self, input: &str, path: &Path) -> Result<Frame, Error> {
        if self.decodes_on_gpu(input) {
            let reader = self.reader_for(input)?;
            if let Some(bytes) = reader.jpeg_bytes(path) {
                return for_gpu(bytes, Some(path), &reader);
            }
        }
        self.read_input(input, path)
    }

    /// [`Pipeline::open_input`], for the bytes of a file.
    #[doc(hidden)]
    pub fn open_input_bytes(&self, input: &str, file: &[u8]) -> Result<Frame, Error> {
        let reader = self.reader_for(input)?;
        match self.decodes_on_gpu(input) && Format::of_content(file) == Some(Format::Jpeg) {
            true => for_gpu(Arc::new(file.to_vec()), None, &reader),
            false => files::decode(file, &reader),
        }
    }

    /// [`Pipeline::open_input`], for the frames of a folder or a video.
    #[doc(hidden)]
    pub fn open_frames(&self, input: &str, path: &Path) -> Result<Frames, Error> {
        let keeps_jpegs = self.decodes_on_gpu(input);
        self.frames(
            path,
            SourceOptions {
                keeps_jpegs,
                ..self.source_options(input)?
            },
        )
    }

    /// With `auto` it does not, since that chooses a device only once it has the pictures.
    pub(crate) fn decodes_on_gpu(&self, name: &str) -> bool {
        let mut inputs = self.graph().inputs();
        self.opened().is_gpu()
            && inputs.any(|(known, input)| known == name && files::suits_gpu_decoding(input))
    }

    pub(crate) fn reader_for(&self, input: &str) -> Result<Reader, Error> {
        Ok(self.source_options(input)?.reader(&self.reader()))
    }

    fn source_options(&self, name: &str) -> Result<SourceOptions, Error> {
        let inputs = self.graph().inputs();
        let found = inputs.clone().find(|(known, _)| *known == name);
        let (_, input) =
            found.ok_or_else(|| Error::unknown("input", name, inputs.map(|(name, _)| name)))?;
        Ok(files::source_options(
            self.graph(),
            input,
            SourceOptions::default(),
        ))
    }

    /// [`read_frames`](crate::read_frames), as the program reads them for one of this pipeline's inputs.
    ///
    /// Its limits on pixels and on files apply. Video of more than 8 bits is decoded to 8 if the input
    /// declares `U8`.
    pub fn read_frames(&self, input: &str, path: impl AsRef<Path>) -> Result<Frames, Error> {
        self.frames(path.as_ref(), self.source_options(input)?)
    }

    fn frames(&self, path: &Path, options: SourceOptions) -> Result<Frames, Error> {
        let frames = Frames::open(path, &options, self.reader())?;
        Ok(match catalogue::stateful_node(self.graph()) {
            Some(_) => frames.for_state(),
            None => frames,
        })
    }

    fn reader(&self) -> Reader {
        files::reader(self.graph().limits(), self.options())
    }
}

fn for_gpu(bytes: Arc<dyn Memory>, path: Option<&Path>, reader: &Reader) -> Result<Frame, Error> {
    Ok(match JpegFile::new(&bytes, path, reader) {
        Some(file) => Frame::of_jpeg(file.for_gpu()),
        None => Frame::decoded(reader.decode_named(bytes.bytes(), path)?),
    })
}
