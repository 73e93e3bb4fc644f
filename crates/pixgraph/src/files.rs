//! Pictures, arrays and videos in files.

use std::{
    fmt,
    path::Path,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use pixgraph_io::{Reader, Source, SourceOptions, Stopper};
use pixgraph_ir::ProcessBound;

use crate::{ColorMode, Element, Error, Frame, Graph, Input, Limits, Options, View};

/// Reads a PNG, JPEG, TIFF, WebP, BMP, netpbm or `.npy` file, upright and at its own depth.
///
/// The content tells the format. [`Pipeline::read_image`](crate::Pipeline::read_image) reads under
/// other limits than the defaults.
pub fn read_image(path: impl AsRef<Path>) -> Result<Frame, Error> {
    let reader = reader(Limits::default(), &Options::default());
    Ok(Frame::decoded(reader.read(path.as_ref())?))
}

/// [`read_image`] for the bytes of a file, such as a download or a row of a database.
///
/// ```
/// let picture = pixgraph::decode_image(b"P2 2 1 255 10 20")?;
/// assert_eq!(picture.tensor().bytes(), [10, 20]);
/// # Ok::<(), pixgraph::Error>(())
/// ```
pub fn decode_image(file: &[u8]) -> Result<Frame, Error> {
    decode(file, &reader(Limits::default(), &Options::default()))
}

pub(crate) fn decode(file: &[u8], reader: &Reader) -> Result<Frame, Error> {
    Ok(Frame::decoded(reader.decode_named(file, None)?))
}

/// The frames of a folder, a glob, a video, a camera or a multi-page TIFF file; `-` is Y4M on stdin.
///
/// Video other than Y4M needs the `ffmpeg` program, and its frames stay YUV. A broken file in a folder is
/// an error among the frames, and a video that is cut short ends with one.
/// [`Pipeline::read_frames`](crate::Pipeline::read_frames) reads as the program does for one input.
///
/// ```
/// use pixgraph::{Pipeline, read_frames, read_image};
///
/// # std::env::set_current_dir("../..")?;
/// let pipeline = Pipeline::load("graphs/motion.ron")?;
/// let before = read_image("graphs/samples/before.png")?;
/// let stream = pipeline.call().input("before", &before).stream()?;
/// let results: Vec<_> = stream.run(read_frames("graphs/samples/[ab][fe]*.png")?).collect();
/// assert!(results.len() == 2 && results.iter().all(Result::is_ok));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn read_frames(path: impl AsRef<Path>) -> Result<Frames, Error> {
    Frames::open(
        path.as_ref(),
        &SourceOptions::default(),
        reader(Limits::default(), &Options::default()),
    )
}

/// The frames that [`read_frames`] has opened. Each is decoded when it is asked for.
pub struct Frames {
    /// A forked child must neither take frames from its parent's decoder, nor end it.
    source: ProcessBound<Source>,
    reader: Reader,
    taken: u64,
    /// Whether a forked child has had its error, after which the frames end.
    has_refused: bool,
    /// For a pipeline with state, whether it has warned of a file that is a batch.
    has_warned: Option<AtomicBool>,
}

impl Frames {
    pub(crate) fn open(
        path: &Path,
        options: &SourceOptions,
        reader: Reader,
    ) -> Result<Self, Error> {
        let source = ProcessBound::new(Source::open(path, options, &reader)?);
        Ok(Self {
            source,
            reader,
            taken: 0,
            has_refused: false,
            has_warned: None,
        })
    }

    /// Makes it warn of a file that is a batch.
    pub(crate) fn for_state(self) -> Self {
        let has_warned = Some(AtomicBool::new(false));
        Self { has_warned, ..self }
    }

    /// For pixgraph's own Python package: a way to end the decoder from another thread.
    #[doc(hidden)]
    pub fn stopper(&self) -> Stopper {
        self.source.get().map(Source::stopper).unwrap_or_default()
    }
}

impl Iterator for Frames {
    type Item = Result<Frame, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let Some(source) = self.source.get_mut() else {
            let forked = std::io::Error::other("they were opened before the process forked");
            let error = pixgraph_io::Problem::from(forked).at("these frames");
            return (!std::mem::replace(&mut self.has_refused, true)).then(|| Err(error.into()));
        };
        if source.has_lists_by_frame() && source.frames() == Some(self.taken) {
            return None;
        }
        self.taken += 1;
        let frame = source.next(&self.reader)?;
        let load = |frame: pixgraph_io::Frame| {
            let name = frame.name.clone();
            let frame = Frame::from_pixels(frame.load(&self.reader)?);
            if let Some(has_warned) = &self.has_warned {
                warn_of_batch(&name, &frame, has_warned);
            }
            Ok(frame)
        };
        Some(frame.and_then(load).map_err(Error::from))
    }
}

impl fmt::Debug for Frames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frames").finish_non_exhaustive()
    }
}

/// Says once that state does not run through a batch, as the user of a stack of pictures would expect it to.
pub fn warn_of_batch(name: &Path, frame: &Frame, has_warned: &AtomicBool) {
    let pictures = frame.view().shape().batch();
    if pictures > 1 && !has_warned.swap(true, Relaxed) {
        tracing::warn!(
            "{} is one batch of {pictures} pictures, and each has its own state, so none sees the \
             picture before it; to run them in order, give one TIFF file or video as the input, or a \
             folder with a file for each",
            name.display()
        );
    }
}

/// Writes a file, whole or not at all, in the format that its name says.
///
/// A type or shape that the format cannot hold is an error.
pub fn write_image<'a>(path: impl AsRef<Path>, image: impl Into<View<'a>>) -> Result<(), Error> {
    Ok(pixgraph_io::write(path.as_ref(), image.into())?)
}

/// `options`, with what a graph says of how to read the files of an input.
pub fn source_options(graph: &Graph, input: Input, options: SourceOptions) -> SourceOptions {
    SourceOptions {
        wanted: input.declared_dtype(),
        planar: input.is_planar(),
        channels: input.declared_channels(),
        draft: input.declared_draft(),
        columns: input.declared_columns(),
        pages_are_batch: pixgraph_graph::catalogue::joining_node(graph).is_some(),
        ..options
    }
}

/// Whether a GPU may decode the JPEG files of an input. It may not if their samples must be looked at first, or if they are
/// decoded at a reduced size.
pub fn suits_gpu_decoding(input: Input) -> bool {
    input.declared_color() != Some(ColorMode::Labels)
        && input.declared_dtype() != Some(Element::I8)
        && (
            input.declared_bits(),
            input.declared_draft(),
            input.declared_columns(),
        ) == (None, None, None)
}

pub(crate) fn reader(limits: Limits, options: &Options) -> Reader {
    Reader::new(pixgraph_io::Limits {
        max_pixels: limits.pixels as u64,
        max_file_bytes: options.max_file_bytes,
    })
}
