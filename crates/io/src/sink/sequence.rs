//! One file that takes every frame of a stream.

use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};

use pixgraph_ir::{Element, Shape, View};

use crate::error::with_path;
use crate::formats::{Samples, npy, tiff::PageWriter};
use crate::names::{extension, is_standard_stream};
use crate::video::encoder::{self, Encoder};
use crate::video::{Clock, ffmpeg, y4m};
use crate::whole_file::Draft;
use crate::{Error, Format, Problem, Rate, VideoOptions, WholeFile};

/// A video, Y4M, a `.npy` stack or the pages of a TIFF file. `-` is Y4M on standard output.
///
/// The file takes its name when it is finished. Dropping it before then leaves nothing.
pub struct Sequence {
    path: PathBuf,
    container: Container,
    video: VideoOptions,
    /// What the first frame began.
    begun: Option<(Writer, Element, Shape)>,
    pictures: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Stdout,
    Y4m,
    Video,
    Stack,
    Pages,
}

enum Writer {
    /// With no file, it is standard output.
    Y4m {
        file: Option<WholeFile>,
        planes: Vec<u8>,
        clock: Clock,
    },
    Video(Encoder),
    Stack(WholeFile),
    Pages(PageWriter<std::fs::File>, Draft),
}

impl Container {
    fn of(path: &Path) -> Option<Self> {
        Some(match extension(path).as_str() {
            _ if is_standard_stream(path) => Self::Stdout,
            "y4m" => Self::Y4m,
            "npy" => Self::Stack,
            "tif" | "tiff" => Self::Pages,
            other if encoder::EXTENSIONS.contains(&other) => Self::Video,
            _ => return None,
        })
    }
}

impl Sequence {
    /// Whether a path names video, and so can be nothing but a sequence.
    pub fn is_video(path: &Path) -> bool {
        matches!(
            Container::of(path),
            Some(Container::Stdout | Container::Y4m | Container::Video)
        )
    }

    /// Whether a path names video that ffmpeg encodes.
    pub fn is_compressed(path: &Path) -> bool {
        Container::of(path) == Some(Container::Video)
    }

    /// A sequence in the format that its name says. Nothing is written before the first frame.
    pub fn new(path: &Path, rate: Rate) -> Result<Self, Error> {
        let video = VideoOptions {
            rate,
            ..VideoOptions::default()
        };
        Self::with_options(path, video)
    }

    /// [`Sequence::new`], with all that can be said of a video.
    pub fn with_options(path: &Path, video: VideoOptions) -> Result<Self, Error> {
        let container = Container::of(path).ok_or_else(|| Problem::SequenceExtension.at(path))?;
        let path = if container == Container::Stdout {
            "standard output".as_ref()
        } else {
            path
        };
        Ok(Self {
            path: path.into(),
            container,
            video,
            begun: None,
            pictures: 0,
        })
    }

    /// Adds a frame, or each picture of a batch.
    pub fn write(&mut self, view: View<'_>) -> Result<(), Error> {
        self.write_at(view, None)
    }

    /// [`Sequence::write`], for a frame that is shown at `time`, in seconds. A video starts at its first frame.
    pub fn write_at(&mut self, view: View<'_>, time: Option<f64>) -> Result<(), Error> {
        (self.append(view, time)).map_err(|problem| problem.at(&self.path))
    }

    fn append(&mut self, view: View<'_>, mut time: Option<f64>) -> Result<(), Problem> {
        let (element, shape) = (view.element(), view.shape().without_batch());
        if view.shape().batch() == 0 && self.container != Container::Stack {
            return Err(Problem::Shape {
                format: "this file",
                shape: view.shape(),
                advice: "it has no pictures; write an empty batch to .npy",
            });
        }
        if self.begun.is_none() {
            self.begun = Some((self.begin(element, shape, time.is_some())?, element, shape));
        }
        let (writer, first_element, first_shape) = self.begun.as_mut().expect("it has begun");
        if self.container == Container::Pages {
            Format::Tiff.check(element, shape)?;
        } else if (element, shape) != (*first_element, *first_shape) {
            return Err(Problem::Changed {
                frame: self.pictures,
                first: format!("{first_shape} {first_element}"),
                found: format!("{shape} {element}"),
            });
        }
        let mut copy = None;
        let samples = Samples::of(view, &mut copy)?;
        match writer {
            Writer::Y4m {
                file,
                planes,
                clock,
            } => {
                (0..view.shape().batch()).for_each(|_| _ = clock.place(time.take()));
                match file {
                    Some(file) => y4m::write_frames(samples, planes, file)?,
                    None => y4m::write_frames(samples, planes, &mut io::stdout().lock())?,
                }
            }
            Writer::Video(encoder) => {
                for picture in samples.pictures() {
                    encoder.write(picture, time.take())?;
                }
            }
            Writer::Stack(file) => file.write_all(samples.bytes)?,
            Writer::Pages(pages, _) => pages.append(samples)?,
        }
        self.pictures += view.shape().batch() as u64;
        Ok(())
    }

    fn begin(&self, element: Element, shape: Shape, timed: bool) -> Result<Writer, Problem> {
        let file_with = |header: &[u8]| {
            let mut file = WholeFile::create(&self.path)?;
            file.write_all(header).map(|()| file)
        };
        let y4m_header = || y4m::header(element, shape, &self.video).map(String::into_bytes);
        let y4m_writer = |file| Writer::Y4m {
            file,
            planes: Vec::new(),
            clock: Clock::steady(self.video.rate),
        };
        Ok(match self.container {
            Container::Stdout => {
                ffmpeg::widen(io::stdout());
                io::stdout().write_all(&y4m_header()?)?;
                y4m_writer(None)
            }
            Container::Y4m => y4m_writer(Some(file_with(&y4m_header()?)?)),
            Container::Video => Writer::Video(Encoder::start(
                &self.path,
                element,
                shape,
                &self.video,
                timed,
            )?),
            Container::Stack => Writer::Stack(file_with(&npy::header(
                element,
                &shape.with_batch(0).dims(),
            ))?),
            Container::Pages => {
                let (draft, file) = Draft::create(&self.path)?;
                Writer::Pages(PageWriter::new(file)?, draft)
            }
        })
    }

    /// Completes the file and gives it its name. With no frames, there is no file.
    pub fn finish(self) -> Result<(), Error> {
        let Some((writer, element, shape)) = self.begun else {
            return Ok(());
        };
        let moved = match &writer {
            Writer::Y4m { clock, .. } => clock.greatest_error(),
            Writer::Video(encoder) => encoder.clock().greatest_error(),
            Writer::Stack(_) | Writer::Pages(..) => None,
        };
        if let Some(seconds) = moved {
            tracing::warn!(
                "{}: the input's frames come at uneven times, which this format cannot hold, so some are up to {seconds:.2} s off; .mp4 and .mkv keep them",
                self.path.display()
            );
        }
        with_path(&self.path, || match writer {
            Writer::Y4m { file, .. } => Ok(file.map_or(Ok(()), WholeFile::commit)?),
            Writer::Video(encoder) => encoder.finish(),
            Writer::Stack(mut file) => {
                file.rewind()?;
                file.write_all(&npy::header(
                    element,
                    &shape.with_batch(self.pictures as usize).dims(),
                ))?;
                Ok(file.commit()?)
            }
            Writer::Pages(pages, draft) => {
                drop(pages);
                Ok(draft.commit()?)
            }
        })
    }
}

impl std::fmt::Debug for Sequence {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Sequence({})", self.path.display())
    }
}
