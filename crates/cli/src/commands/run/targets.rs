//! Where each output goes: to a file for each frame, or to one file for the whole stream.

use std::path::PathBuf;

use anyhow::bail;
use pixgraph_io::{Format, Template, is_standard_stream};

use super::inputs::Inputs;
use crate::{bindings::Binding, failure::Usage};

pub enum Target {
    Each(Template),
    All(PathBuf),
}

impl Target {
    pub fn is_stdout(&self) -> bool {
        match self {
            Self::Each(template) => is_standard_stream(&template.fill("".as_ref(), 0)),
            Self::All(path) => is_standard_stream(path),
        }
    }
}

/// The target of each output, in the graph's order.
pub fn of(outputs: &[Binding], inputs: &Inputs) -> anyhow::Result<Vec<Target>> {
    if outputs
        .iter()
        .filter(|output| is_standard_stream(&output.path))
        .count()
        > 1
    {
        bail!(Usage("only one output can go to stdout".to_owned()));
    }
    let lead = inputs.lead();
    let target = |output: &Binding| {
        let template = Template::new(&output.path).map_err(|error| Usage(error.to_string()))?;
        let varies = template.has_frame() || template.has_name() && lead.files().is_some();
        let holds_one = !matches!(
            Format::of_name(&output.path),
            None | Some(Format::Npy | Format::Tiff)
        );
        Ok(
            match varies || !lead.is_stream() || holds_one && lead.is_lone_frame() {
                true => Target::Each(template),
                false => Target::All(template.fill(lead.name_of(0).unwrap_or(lead.path()), 0)),
            },
        )
    };
    outputs.iter().map(target).collect()
}
