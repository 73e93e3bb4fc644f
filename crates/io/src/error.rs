//! What can go wrong with a file.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use pixgraph_ir::{Element, Shape, TensorError};

const INSTALL_FFMPEG: &str = match cfg!(windows) {
    true => "`winget install Gyan.FFmpeg`",
    false => "`apt install ffmpeg` or `brew install ffmpeg`",
};

/// A [`Problem`], and the file that has it.
#[derive(Debug, thiserror::Error)]
#[error("{}: {problem}", path.display())]
pub struct Error {
    path: PathBuf,
    problem: Problem,
}

impl Error {
    /// The file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// What is wrong with it.
    #[doc(hidden)]
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// Whether the reader of a pipe has gone away.
    #[doc(hidden)]
    pub fn is_closed_pipe(&self) -> bool {
        matches!(&self.problem, Problem::System(error) if error.kind() == io::ErrorKind::BrokenPipe)
    }
}

/// Why a file cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields hold")]
pub enum Problem {
    #[error("{0}")]
    System(#[from] io::Error),
    #[error("{0}")]
    Tensor(#[from] TensorError),
    #[error("the file is empty")]
    Empty,
    #[error("the content is not PNG, JPEG, TIFF, WebP, BMP, netpbm or .npy")]
    Unrecognised,
    #[error("this {format} file is damaged: {detail}")]
    Damaged {
        format: &'static str,
        detail: String,
    },
    #[error("it holds no .csv or .jsonl files")]
    NoLists,
    #[error("line {line}: {detail}")]
    ListLine { line: u64, detail: String },
    #[error("this {format} file needs a feature that pixgraph lacks: {feature}")]
    Unsupported {
        format: &'static str,
        feature: String,
    },
    #[error("{found} {unit} are over the limit of {limit}; raise `{setting}` if that is meant")]
    OverLimit {
        found: u128,
        unit: &'static str,
        limit: u64,
        setting: &'static str,
    },
    #[error(
        "{format} cannot hold {element} samples, only {holds}; add a `Convert` node, or write .tif or .npy. A `Convert` rounds and saturates, so values beyond its type need a `scale`"
    )]
    Element {
        format: &'static str,
        element: Element,
        holds: &'static str,
    },
    #[error("{format} cannot hold a result of {shape}: {advice}")]
    Shape {
        format: &'static str,
        shape: Shape,
        advice: &'static str,
    },
    #[error(
        "the name does not say how to write an image; end it in .png, .jpg, .tif, .webp, .bmp, .pgm, .ppm, .pam or .npy"
    )]
    ImageExtension,
    #[error("the name does not say how to write a list; end it in .jsonl or .csv")]
    ListExtension,
    #[error(
        "the input is a stream, and every frame would go to this one file; put {{frame}} in the name, or {{stem}} for the files of a folder; or end it in .mp4, .mkv, .y4m, .npy or .tif for images, and .jsonl or .csv for a list"
    )]
    SequenceExtension,
    #[error(
        "frame {frame} is {found}, but this file began with {first}; add a `Scale` node, or write a file for each frame"
    )]
    Changed {
        frame: u64,
        first: String,
        found: String,
    },
    #[error(
        "{{{0}}} stands for nothing; use {{stem}}, {{name}}, {{dir}}, {{frame}} or {{frame:06}}"
    )]
    Place(String),
    #[error("there are no pictures here")]
    NoPictures,
    #[error("there are no frames in it")]
    NoFrames,
    #[error(
        "its frames differ in size or type, so they are no batch; give it as an input of its own"
    )]
    UnlikeFrames,
    #[error("this is not a valid pattern: {0}")]
    Pattern(&'static str),
    #[error("this is not a raw format; write the size and one of {0}, as in `1920x1080:nv12`")]
    RawFormat(String),
    #[error(
        "this is not Y4M; pipe `ffmpeg -i VIDEO -f yuv4mpegpipe -` into it, or state a raw format"
    )]
    NotY4m,
    #[error("the video is cut short or damaged, and gave {frames} frames: {detail}")]
    CutShort { frames: u64, detail: String },
    #[error(
        "{need}, so it needs the `ffmpeg` program, which is not on the PATH; install it with {}",
        INSTALL_FFMPEG
    )]
    NoFfmpeg { need: &'static str },
    #[error("this is not a picture, an array, or a video that ffmpeg can read: {0}")]
    NotVideo(String),
    #[error("ffmpeg failed: {0}")]
    Ffmpeg(String),
}

impl Problem {
    /// Adds the file that has this problem.
    pub fn at(self, path: impl Into<PathBuf>) -> Error {
        Error {
            path: path.into(),
            problem: self,
        }
    }

    pub(crate) fn damaged(format: &'static str, detail: impl fmt::Display) -> Self {
        let detail = detail.to_string().trim().to_owned();
        Self::Damaged { format, detail }
    }

    pub(crate) fn cut_short(format: &'static str) -> Self {
        Self::damaged(format, "it is cut short")
    }

    pub(crate) fn unsupported(format: &'static str, feature: impl fmt::Display) -> Self {
        let feature = feature.to_string();
        Self::Unsupported { format, feature }
    }

    /// A failed read, in which an early end is the file's fault and not the system's.
    pub(crate) fn reading(format: &'static str, error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::cut_short(format),
            _ if error.raw_os_error().is_none() => Self::damaged(format, error),
            _ => Self::System(error),
        }
    }
}

/// Runs some work on a file, and names that file in its error.
pub(crate) fn with_path<T>(
    path: &Path,
    work: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Error> {
    work().map_err(|problem| problem.at(path))
}
