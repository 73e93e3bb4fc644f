//! All the outputs of a run, and those among them that take every frame in order.

use std::{path::PathBuf, sync::Arc};

use pixgraph::{Output, Outputs};
use pixgraph_io::{Error, ListFormat, ListWriter, Problem, Rate, Sequence, Source};

use super::{
    frame_files::FrameFiles,
    inputs::Origin,
    targets::{Target, is_stdout},
};

/// An output that takes every frame, in order.
enum Collector {
    /// It is not one, or an earlier run has finished it.
    None,
    /// Nothing is replaced before there is a result. That also tells what stdout will carry.
    Unopened(PathBuf),
    Frames(Box<Sequence>),
    /// An earlier run has written the frames before this one.
    Lists(ListWriter, u64),
}

pub struct Sinks {
    pub files: Arc<FrameFiles>,
    collectors: Vec<Collector>,
    /// Whether stdout is all that is written.
    pub only_stdout: bool,
}

impl Sinks {
    pub fn open(targets: Vec<Target>, lead: &Source, resume: bool) -> Result<Self, Error> {
        let only_stdout = targets.iter().all(|target| match target {
            Target::Each(template) => is_stdout(&template.fill("".as_ref(), 0)),
            Target::All(path) => is_stdout(path),
        });
        let (mut templates, mut collectors) = (Vec::new(), Vec::new());
        for target in targets {
            let (template, collector) = match target {
                Target::Each(template) => (Some(template), Collector::None),
                Target::All(path) => (None, Collector::new(path, lead, resume)?),
            };
            templates.push(template);
            collectors.push(collector);
        }
        let rate = lead.rate().unwrap_or_default();
        Ok(Self {
            files: Arc::new(FrameFiles {
                templates,
                rate,
                resume,
            }),
            collectors,
            only_stdout,
        })
    }

    /// Whether an earlier run has written everything of this frame.
    pub fn has(&self, origin: &Origin) -> bool {
        let collected = |collector: &Collector| match collector {
            Collector::None => true,
            Collector::Lists(_, finished) => origin.number < *finished,
            Collector::Unopened(_) | Collector::Frames(_) => false,
        };
        self.files.resume
            && self.collectors.iter().all(collected)
            && self.files.missing(origin).all(|path| path.is_none())
    }

    /// Adds the next frame to the outputs that take them all.
    pub fn collect(&mut self, origin: &Origin, outputs: &Outputs) -> Result<(), Error> {
        let mut pairs = self.collectors.iter_mut().zip(outputs.iter());
        pairs
            .try_for_each(|(collector, (_, output))| collector.add(origin, output, self.files.rate))
    }

    /// Completes the videos and stacks. Without this they are removed.
    pub fn finish(self) -> Result<(), Error> {
        self.collectors
            .into_iter()
            .try_for_each(|collector| match collector {
                Collector::Frames(sequence) => sequence.finish(),
                _ => Ok(()),
            })
    }
}

impl Collector {
    fn new(path: PathBuf, lead: &Source, resume: bool) -> Result<Self, Error> {
        let is_list = ListFormat::of_name(&path).is_some();
        if !is_list {
            Sequence::new(&path, Rate::default())?;
        }
        if !resume || is_stdout(&path) || !path.is_file() {
            return Ok(Self::Unopened(path));
        }
        if !is_list {
            return Ok(Self::None);
        }
        let source_of = |frame| Some(lead.name_of(frame)?.to_string_lossy().into_owned());
        ListWriter::resume(&path, &source_of)
            .map(|(writer, finished)| Self::Lists(writer, finished))
    }

    fn add(&mut self, origin: &Origin, output: &Output, rate: Rate) -> Result<(), Error> {
        if let Self::Unopened(path) = self {
            *self = match output {
                Output::List(_) if is_stdout(path) => Self::Lists(ListWriter::stdout(), 0),
                Output::List(_) => Self::Lists(ListWriter::create(path)?, 0),
                _ => Self::Frames(Box::new(Sequence::new(path, rate)?)),
            };
        }
        match (self, output) {
            (Self::Frames(sequence), Output::Tensor(tensor)) => sequence.write(tensor.view()),
            (Self::Lists(writer, finished), Output::List(list)) if origin.number >= *finished => {
                origin.labelled(|label| writer.write(label, list))
            }
            (Self::Lists(writer, _), Output::Tensor(_)) => {
                Err(Problem::ImageExtension.at(writer.path()))
            }
            _ => Ok(()),
        }
    }
}
