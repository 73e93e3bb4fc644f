//! All the outputs of a run, and those among them that take every frame in order.

use std::{path::PathBuf, sync::Arc};

use anyhow::bail;
use pixgraph::{Output, Outputs};
use pixgraph_io::{
    Error, ListFormat, ListWriter, Problem, Rate, Sequence, Source, VideoOptions,
    is_standard_stream,
};

use super::{frame_files::FrameFiles, inputs::Origin, resume::Record, targets::Target};

/// An output that takes every frame, in order.
struct Collector {
    path: PathBuf,
    record: Record,
    writer: Writer,
}

enum Writer {
    /// The file is opened at the first result, so that a run which fails before then replaces nothing. That result
    /// also tells whether stdout will carry frames or lists.
    Unopened,
    Frames(Box<Sequence>),
    /// With the number of frames that an earlier run has written already.
    Lists(ListWriter, u64),
}

pub struct Sinks {
    pub files: Arc<FrameFiles>,
    /// For each output, its collector if it has one that an earlier run has not finished.
    collectors: Vec<Option<Collector>>,
    /// Whether a video takes the times of its frames from the input, and not from its rate.
    keeps_times: bool,
    /// Whether stdout is all that is written.
    pub only_stdout: bool,
}

impl Sinks {
    pub fn open(
        targets: Vec<(Target, Record)>,
        lead: &Source,
        video: VideoOptions,
        keeps_times: bool,
        resume: bool,
    ) -> anyhow::Result<Self> {
        let only_stdout = targets.iter().all(|(target, _)| target.is_stdout());
        let (mut templates, mut collectors) = (Vec::new(), Vec::new());
        for (target, record) in targets {
            let (template, collector) = match target {
                Target::Each(template) => (Some((template, record)), None),
                Target::All(path) => (None, Collector::new(path, record, lead, resume)?),
            };
            templates.push(template);
            collectors.push(collector);
        }
        Ok(Self {
            files: Arc::new(FrameFiles {
                templates,
                video,
                resume,
            }),
            collectors,
            keeps_times,
            only_stdout,
        })
    }

    /// Whether an earlier run has written everything of this frame.
    pub fn has(&self, origin: &Origin) -> bool {
        let collected = |collector: &Collector| match collector.writer {
            Writer::Lists(_, finished) => origin.number < finished,
            Writer::Unopened | Writer::Frames(_) => false,
        };
        self.files.resume
            && self.collectors.iter().flatten().all(collected)
            && self.files.missing(origin).all(|path| path.is_none())
    }

    /// Adds the next frame to the outputs that take them all.
    pub fn collect(&mut self, origin: &Origin, outputs: &Outputs) -> Result<(), Error> {
        let time = origin.time.filter(|_| self.keeps_times);
        for (collector, (_, output)) in self.collectors.iter_mut().zip(outputs.iter()) {
            if let Some(collector) = collector {
                collector.add(origin, output, &self.files.video, time)?;
            }
        }
        Ok(())
    }

    /// Completes the videos and stacks. Without this they are removed.
    ///
    /// Unless they have every frame of the input, `--resume` will write them again.
    pub fn finish(self, has_every_frame: bool) -> Result<(), Error> {
        for collector in self.collectors.into_iter().flatten() {
            if let Writer::Frames(sequence) = collector.writer {
                sequence.finish()?;
                if has_every_frame {
                    collector.record.add_sequence(&collector.path);
                }
            }
        }
        Ok(())
    }
}

impl Collector {
    /// Gives nothing if an earlier run has finished the file.
    fn new(
        path: PathBuf,
        record: Record,
        lead: &Source,
        resume: bool,
    ) -> anyhow::Result<Option<Self>> {
        let is_list = ListFormat::of_name(&path).is_some();
        if !is_list {
            // This writes nothing. It refuses, before any frame is computed, a name that cannot hold a stream.
            Sequence::new(&path, Rate::default())?;
        }
        let writer = if !resume || is_standard_stream(&path) || !path.is_file() {
            Writer::Unopened
        } else if is_list {
            // The first stale frame is named too, since its record proves that the frames before it are whole.
            let right = record.frames_in_list(&path);
            let name_of = |frame| lead.name_of(frame).filter(|_| frame <= right);
            let source_of = |frame| Some(name_of(frame)?.to_string_lossy().into_owned());
            let (writer, finished) = ListWriter::resume(&path, &source_of)?;
            Writer::Lists(writer, finished)
        } else if lead.is_live() {
            bail!(
                "{} cannot be continued, and its frames may not come again from a camera, a URL or a pipe; choose another name, or leave out --resume to replace it",
                path.display()
            );
        } else if record.has_sequence(&path) {
            return Ok(None);
        } else {
            Writer::Unopened
        };
        Ok(Some(Self {
            path,
            record,
            writer,
        }))
    }

    fn add(
        &mut self,
        origin: &Origin,
        output: &Output,
        video: &VideoOptions,
        time: Option<f64>,
    ) -> Result<(), Error> {
        if let Writer::Unopened = self.writer {
            self.writer = match output {
                Output::List(_) if is_standard_stream(&self.path) => {
                    Writer::Lists(ListWriter::stdout(), 0)
                }
                Output::List(_) => Writer::Lists(ListWriter::create(&self.path)?, 0),
                _ => Writer::Frames(Box::new(Sequence::with_options(&self.path, video.clone())?)),
            };
        }
        match (&mut self.writer, output) {
            (Writer::Frames(sequence), Output::Tensor(tensor)) => {
                sequence.write_at(tensor.view(), time)
            }
            (Writer::Lists(writer, finished), Output::List(list)) if origin.number >= *finished => {
                origin.labelled(|label| writer.write(label, list))?;
                self.record
                    .add_to_list(origin.number, origin.number == *finished);
                Ok(())
            }
            (Writer::Lists(writer, _), Output::Tensor(_)) => {
                Err(Problem::ImageExtension.at(writer.path()))
            }
            _ => Ok(()),
        }
    }
}
