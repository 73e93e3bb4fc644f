//! Pictures, arrays and videos in files.

use std::{fmt, path::Path};

use pixgraph_io::{Reader, Source, SourceOptions};

use crate::{Element, Error, Frame, Limits, Options, View};

/// Reads a PNG, JPEG, TIFF, WebP, BMP, netpbm or `.npy` file, upright and at its own depth.
///
/// The content tells the format. [`Pipeline::read_image`](crate::Pipeline::read_image) reads under
/// other limits than the defaults.
pub fn read_image(path: impl AsRef<Path>) -> Result<Frame, Error> {
    let reader = reader(Limits::default(), &Options::default());
    Ok(Frame::decoded(reader.read(path.as_ref())?))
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
        None,
        reader(Limits::default(), &Options::default()),
    )
}

/// The frames that [`read_frames`] has opened. Each is decoded when it is asked for.
pub struct Frames {
    source: Source,
    reader: Reader,
}

impl Frames {
    pub(crate) fn open(
        path: &Path,
        wanted: Option<Element>,
        reader: Reader,
    ) -> Result<Self, Error> {
        let options = SourceOptions {
            wanted,
            ..SourceOptions::default()
        };
        let source = Source::open(path, &options, &reader)?;
        Ok(Self { source, reader })
    }
}

impl Iterator for Frames {
    type Item = Result<Frame, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        let frame = self.source.next(&self.reader)?;
        let pixels = frame.and_then(|frame| frame.load(&self.reader));
        Some(pixels.map(Frame::from_pixels).map_err(Error::from))
    }
}

impl fmt::Debug for Frames {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Frames").finish_non_exhaustive()
    }
}

/// Writes a file, whole or not at all, in the format that its name says.
///
/// A type or shape that the format cannot hold is an error.
pub fn write_image<'a>(path: impl AsRef<Path>, image: impl Into<View<'a>>) -> Result<(), Error> {
    Ok(pixgraph_io::write(path.as_ref(), image.into())?)
}

pub(crate) fn reader(limits: Limits, options: &Options) -> Reader {
    Reader::new(pixgraph_io::Limits {
        max_pixels: limits.pixels as u64,
        max_file_bytes: options.max_file_bytes,
    })
}
