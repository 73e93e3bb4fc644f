//! Where each output goes: to a file for each frame, or to one file for the whole stream.

use std::{
    fs,
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::bail;
use pixgraph::{Output, Outputs, Tensor};
use pixgraph_io::{
    Error, Format, Label, ListFormat, ListWriter, Problem, Rate, Sequence, Source, Template,
};

use super::inputs::{Inputs, Origin};
use crate::{bindings::Binding, failure::Usage};

pub enum Target {
    Each(Template),
    All(PathBuf),
}

pub fn is_stdout(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// The target of each output, in the graph's order.
pub fn targets(outputs: &[Binding], inputs: &Inputs) -> anyhow::Result<Vec<Target>> {
    if outputs
        .iter()
        .filter(|output| is_stdout(&output.path))
        .count()
        > 1
    {
        bail!(Usage("only one output can go to stdout".to_owned()));
    }
    let lead = inputs.lead();
    let target = |output: &Binding| {
        let template = Template::new(&output.path);
        let varies = template.has_frame() || template.has_name() && lead.files().is_some();
        match varies || !lead.is_stream() {
            true => Target::Each(template),
            false => Target::All(template.fill(lead.name_of(0).unwrap_or(lead.path()), 0)),
        }
    };
    Ok(outputs.iter().map(target).collect())
}

/// The outputs that have a file for each frame. Any thread may write them.
pub struct Files {
    /// For each output, its template if it is one of these.
    templates: Vec<Option<Template>>,
    rate: Rate,
    resume: bool,
}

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
    pub files: Arc<Files>,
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
            files: Arc::new(Files {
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

impl Origin {
    fn labelled<T>(&self, with: impl FnOnce(Label<'_>) -> T) -> T {
        with(Label {
            frame: self.number,
            source: &self.name.to_string_lossy(),
            time: self.time,
        })
    }
}

impl Files {
    /// For each output, the file that is still to be written for this frame, if there is one.
    fn missing(&self, origin: &Origin) -> impl Iterator<Item = Option<PathBuf>> {
        self.templates.iter().map(|template| {
            let path = template.as_ref()?.fill(&origin.name, origin.number);
            (!(self.resume && path.is_file())).then_some(path)
        })
    }

    pub fn write(&self, origin: &Origin, outputs: &Outputs) -> Result<(), Error> {
        let files = self
            .missing(origin)
            .zip(outputs.iter())
            .zip(&self.templates);
        let files: Vec<_> = files
            .filter_map(|((path, (name, output)), template)| {
                Some((path?, name, output, template.as_ref()?))
            })
            .collect();
        // One output that cannot be written must not leave the others behind.
        for (path, _, output, _) in &files {
            check(path, output).map_err(|problem| problem.at(path))?;
        }
        for (path, name, output, template) in files {
            let _span = tracing::info_span!("write", name).entered();
            if let Some(folder) = path
                .parent()
                .filter(|_| template.has_frame() || template.has_name())
            {
                fs::create_dir_all(folder).map_err(|error| Problem::from(error).at(folder))?;
            }
            #[deny(clippy::wildcard_enum_match_arm)]
            match output {
                Output::List(list) if is_stdout(&path) => {
                    origin.labelled(|label| ListWriter::stdout().write(label, list))?
                }
                Output::List(list) => {
                    origin.labelled(|label| pixgraph_io::write_list(&path, label, list))?
                }
                Output::Tensor(tensor) => self.write_tensor(&path, tensor)?,
                _ => unreachable!("every kind of output is listed"),
            }
        }
        Ok(())
    }

    fn write_tensor(&self, path: &Path, tensor: &Tensor) -> Result<(), Error> {
        if !Sequence::is_video(path) {
            return pixgraph_io::write(path, tensor.view());
        }
        let mut video = Sequence::new(path, self.rate)?;
        video.write(tensor.view())?;
        video.finish()
    }
}

fn check(path: &Path, output: &Output) -> Result<(), Problem> {
    match output {
        _ if is_stdout(path) => Ok(()),
        Output::Tensor(_) if Sequence::is_video(path) => Ok(()),
        Output::Tensor(tensor) => Format::of_name(path)
            .ok_or(Problem::ImageExtension)?
            .check(tensor.element(), tensor.shape()),
        _ => ListFormat::of_name(path)
            .map(drop)
            .ok_or(Problem::ListExtension),
    }
}
