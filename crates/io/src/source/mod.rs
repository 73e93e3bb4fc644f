//! Where frames come from: a picture, a folder, a glob, a video or a pipe.

mod concatenated;
mod folder_file;
mod listing;
mod natural_order;
mod open;
mod options;
mod other_pictures;
mod uncompressed;

use std::fs::File;
use std::mem;
use std::path::{Path, PathBuf};

use self::concatenated::Concatenated;
use self::listing::Listing;
pub use self::options::SourceOptions;
use self::uncompressed::Uncompressed;
use crate::decode::contained;
use crate::formats::tiff::Pages;
use crate::names::is_standard_stream;
use crate::video::decoder::Decoder;
pub use crate::video::ffmpeg::Stopper;
use crate::{Error, Format, Image, JpegFile, ListFile, PixelAspect, Pixels, Problem, Rate, Reader};

/// One frame of a source. A file of a folder is not read until it is loaded, which any thread may do.
#[derive(Debug)]
pub struct Frame {
    /// The file's name, from the folder or the fixed start of the glob on.
    pub name: PathBuf,
    /// Seconds from the start of the video.
    pub time: Option<f64>,
    content: Content,
}

#[derive(Debug)]
enum Content {
    File(PathBuf, SourceOptions),
    Decoded(Pixels),
}

impl Frame {
    /// Its samples. An error here concerns this frame alone.
    pub fn load(self, reader: &Reader) -> Result<Pixels, Error> {
        match self.content {
            Content::File(path, options) => folder_file::read(&path, &options, reader),
            Content::Decoded(pixels) => Ok(pixels),
        }
    }
}

/// A picture, or a stream of frames.
pub struct Source {
    path: PathBuf,
    options: SourceOptions,
    origin: Origin,
    /// Whether it is a pipe, a device or a URL, and may have no end.
    live: bool,
    taken: u64,
    ended: bool,
    has_warned: bool,
}

enum Origin {
    /// One picture or array, until it is taken.
    Single(Option<Image>),
    Jpeg(Option<JpegFile>),
    Files(Listing),
    /// A file with a list for each frame. Frames that it does not name have empty ones, so it never ends.
    Lists(ListFile),
    Pages(Box<Pages>),
    Concatenated(Box<Concatenated<File>>),
    Uncompressed(Uncompressed),
    Ffmpeg(Box<Decoder>),
}

impl Source {
    /// Opens a file, a folder, a glob, a device, a URL, or `-` for standard input.
    ///
    /// A file that exists is never taken for a pattern.
    pub fn open(path: &Path, options: &SourceOptions, reader: &Reader) -> Result<Self, Error> {
        let (origin, live) =
            open::origin(path, options, reader).map_err(|problem| problem.at(shown(path)))?;
        Ok(Self::new(path, options, origin, live))
    }

    /// The frames of a Y4M file that is in memory. Unlike a path, it is never handed to ffmpeg.
    pub fn y4m(bytes: Vec<u8>, reader: &Reader) -> Result<Self, Problem> {
        let len = Some(bytes.len() as u64);
        let frames = Uncompressed::open(Box::new(std::io::Cursor::new(bytes)), len, None, reader)?;
        let (path, origin) = (Path::new("memory"), Origin::Uncompressed(frames));
        Ok(Self::new(path, &SourceOptions::default(), origin, false))
    }

    fn new(path: &Path, options: &SourceOptions, origin: Origin, live: bool) -> Self {
        Self {
            path: path.into(),
            options: *options,
            origin,
            live,
            taken: 0,
            ended: false,
            has_warned: false,
        }
    }

    /// The path that it was opened with.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is more than one picture or array. A folder of one file is a stream.
    pub fn is_stream(&self) -> bool {
        !matches!(self.origin, Origin::Single(_) | Origin::Jpeg(_))
    }

    /// Whether it is a file with a list for each frame of another source. It gives empty lists after its last.
    pub fn has_lists_by_frame(&self) -> bool {
        matches!(self.origin, Origin::Lists(_))
    }

    /// Turns a file of [lists by frame](Source::has_lists_by_frame) into one list, if it names at most one frame.
    pub fn take_as_one_list(&mut self, reader: &Reader) -> Result<(), Error> {
        if let Origin::Lists(lists) = &self.origin
            && !lists.has_several_frames()
        {
            self.origin = Origin::Single(Some(
                lists
                    .whole(reader)
                    .map_err(|problem| problem.at(&self.path))?,
            ));
        }
        Ok(())
    }

    /// Whether it is a GIF or the like that has one frame. That is a stream, but can stand for a picture.
    pub fn is_lone_frame(&self) -> bool {
        matches!(&self.origin, Origin::Ffmpeg(decoder) if decoder.is_lone)
    }

    /// Whether it is a pipe, a device or a URL, which cannot be read again and may have no end.
    pub fn is_live(&self) -> bool {
        self.live
    }

    /// For a folder or a glob, where the names start from, and the names in their order.
    pub fn files(&self) -> Option<(&Path, &[Box<Path>])> {
        match &self.origin {
            Origin::Files(listing) => Some((&listing.base, &listing.names)),
            _ => None,
        }
    }

    /// The name that frame number `frame` has, if there can be such a frame.
    pub fn name_of(&self, frame: u64) -> Option<&Path> {
        match self.files() {
            Some((_, names)) => names.get(usize::try_from(frame).ok()?).map(AsRef::as_ref),
            None if is_standard_stream(&self.path) => Some("stdin".as_ref()),
            None => Some(self.path.file_name().map_or(&self.path, Path::new)),
        }
    }

    /// How many frames there are. For a compressed video it is an estimate.
    pub fn frames(&self) -> Option<u64> {
        match &self.origin {
            Origin::Single(_) | Origin::Jpeg(_) => Some(1),
            Origin::Files(listing) => Some(listing.names.len() as u64),
            Origin::Pages(pages) => Some(pages.count() as u64),
            Origin::Lists(lists) => Some(lists.frame_count()),
            Origin::Concatenated(_) => None,
            Origin::Uncompressed(frames) => frames.count,
            Origin::Ffmpeg(decoder) => decoder.estimate(),
        }
    }

    /// Its frames a second: as the options state it, or else as it does.
    pub fn rate(&self) -> Option<Rate> {
        self.options.rate.or(match &self.origin {
            Origin::Uncompressed(frames) => frames.rate,
            Origin::Ffmpeg(decoder) => decoder.rate(),
            _ => None,
        })
    }

    /// The shape of its pixels, if it states one.
    pub fn pixel_aspect(&self) -> Option<PixelAspect> {
        match &self.origin {
            Origin::Uncompressed(frames) => frames.pixel_aspect,
            Origin::Ffmpeg(decoder) => decoder.pixel_aspect(),
            _ => None,
        }
    }

    /// A way to end its decoder from another thread.
    pub fn stopper(&self) -> Stopper {
        match &self.origin {
            Origin::Ffmpeg(decoder) => decoder.stopper(),
            _ => Stopper::default(),
        }
    }

    /// The next frame. An error ends the stream.
    pub fn next(&mut self, reader: &Reader) -> Option<Result<Frame, Error>> {
        let name = self.name_of(self.taken).filter(|_| !self.ended)?.to_owned();
        let next = self.advance(&name, reader).transpose();
        self.ended = !matches!(next, Some(Ok(_)));
        let (mut content, time) = match next? {
            Ok(next) => next,
            Err(problem) => return Some(Err(problem.at(shown(&self.path)))),
        };
        if let Content::Decoded(Pixels::Yuv(image)) = &mut content {
            image.format.matrix = self.options.matrix.unwrap_or(image.format.matrix);
            image.format.range = self.options.range.unwrap_or(image.format.range);
        }
        if let Content::Decoded(Pixels::Image(image)) = &mut content
            && !image.warnings.is_empty()
        {
            // A camera's quirk is in every frame.
            match mem::replace(&mut self.has_warned, true) {
                true => image.warnings.clear(),
                false => image.report(&self.path),
            }
        }
        let time = time.or_else(|| Some(self.rate()?.time_of(self.taken)));
        self.taken += 1;
        Some(Ok(Frame {
            name,
            time,
            content,
        }))
    }

    fn advance(
        &mut self,
        name: &Path,
        reader: &Reader,
    ) -> Result<Option<(Content, Option<f64>)>, Problem> {
        let untimed = |pixels| (pixels, None);
        let decoded = match &mut self.origin {
            Origin::Files(listing) => {
                let file = Content::File(listing.base.join(name), self.options);
                return Ok(Some((file, None)));
            }
            Origin::Single(image) => image.take().map(Pixels::Image).map(untimed),
            Origin::Jpeg(file) => file.take().map(Pixels::Jpeg).map(untimed),
            Origin::Lists(lists) => Some(untimed(Pixels::Image(lists.frame(Some(self.taken))?))),
            Origin::Pages(pages) if self.taken == pages.count() as u64 => None,
            Origin::Pages(pages) => {
                let frames = self.taken;
                let page = contained(Format::Tiff, || pages.read(frames as usize, reader));
                let cut = |problem: Problem| match frames {
                    0 => problem,
                    _ => Problem::CutShort {
                        frames,
                        detail: problem.to_string(),
                    },
                };
                Some(untimed(Pixels::Image(page.map_err(cut)?)))
            }
            Origin::Concatenated(pictures) => {
                pictures.read(reader)?.map(Pixels::Image).map(untimed)
            }
            Origin::Uncompressed(frames) => frames.read(self.taken, reader)?.map(untimed),
            Origin::Ffmpeg(decoder) => decoder.read(reader)?,
        };
        Ok(decoded.map(|(pixels, time)| (Content::Decoded(pixels), time)))
    }
}

/// What to call a source in an error.
fn shown(path: &Path) -> &Path {
    match is_standard_stream(path) {
        true => "standard input".as_ref(),
        false => path,
    }
}

impl std::fmt::Debug for Source {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Source({})", self.path.display())
    }
}
