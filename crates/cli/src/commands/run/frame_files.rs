//! The outputs that have a file for each frame.

use std::{
    fs,
    path::{Path, PathBuf},
};

use pixgraph::{Output, Outputs, Tensor};
use pixgraph_io::{
    Error, Format, ListFormat, ListWriter, Problem, Sequence, Template, VideoOptions,
    is_standard_stream,
};

use super::{inputs::Origin, resume::Record};

/// Any thread may write them.
pub struct FrameFiles {
    /// For each output, its template and what is finished of it, if it is one of these.
    pub templates: Vec<Option<(Template, Record)>>,
    pub video: VideoOptions,
    pub resume: bool,
}

impl FrameFiles {
    /// For each output, the file that is still to be written for this frame, if there is one.
    pub fn missing(&self, origin: &Origin) -> impl Iterator<Item = Option<PathBuf>> {
        self.templates.iter().map(|template| {
            let (template, record) = template.as_ref()?;
            let path = template.fill(&origin.name, origin.number);
            let is_finished = self.resume
                && !is_standard_stream(&path)
                && record.has_file(&path, origin.number, template.has_frame());
            (!is_finished).then_some(path)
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
        for (path, name, output, (template, record)) in files {
            let _span = tracing::info_span!("write", name).entered();
            if let Some(folder) = path
                .parent()
                .filter(|_| template.has_frame() || template.has_name())
            {
                fs::create_dir_all(folder).map_err(|error| Problem::from(error).at(folder))?;
            }
            #[deny(clippy::wildcard_enum_match_arm)]
            match output {
                Output::List(list) if is_standard_stream(&path) => {
                    origin.labelled(|label| ListWriter::stdout().write(label, list))?
                }
                Output::List(list) => {
                    origin.labelled(|label| pixgraph_io::write_list(&path, label, list))?
                }
                Output::Tensor(tensor) => self.write_tensor(&path, tensor)?,
                Output::Tensors(_) => unreachable!("a stream gives each frame its own results"),
                Output::DeviceTensor(_) | Output::DeviceTensors(_) | _ => {
                    unreachable!("files give results on the host")
                }
            }
            record.add_file(&path, origin.number);
        }
        Ok(())
    }

    fn write_tensor(&self, path: &Path, tensor: &Tensor) -> Result<(), Error> {
        if !Sequence::is_video(path) {
            return pixgraph_io::write(path, tensor.view());
        }
        let mut video = Sequence::with_options(path, self.video.clone())?;
        video.write(tensor.view())?;
        video.finish()
    }
}

fn check(path: &Path, output: &Output) -> Result<(), Problem> {
    match output {
        _ if is_standard_stream(path) => Ok(()),
        Output::Tensor(_) if Sequence::is_video(path) => Ok(()),
        Output::Tensor(tensor) => Format::of_name(path)
            .ok_or(Problem::ImageExtension)?
            .check(tensor.element(), tensor.shape()),
        _ => ListFormat::of_name(path)
            .map(drop)
            .ok_or(Problem::ListExtension),
    }
}
