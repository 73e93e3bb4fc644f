//! `pixgraph run`

use std::{ffi::OsString, path::PathBuf};

use pixgraph::{Call, Error, Output, Profile};
use pixgraph_io::{Format, Label, ListFormat, Problem};

use crate::{
    bindings::{self, Binding},
    console,
    job::JobFlags,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  pixgraph run graphs/motion.ron --input before=a.png --input after=b.png --output motion.png
  pixgraph run graphs/motion.ron -i before=a.png after=b.png -o motion.npy --set floor=40 --profile")]
pub struct Args {
    /// Where an output goes. NAME= may be left out if the graph has only one. Others are not computed
    #[arg(short, long, value_name = "NAME=PATH", num_args = 1.., required = true)]
    output: Vec<OsString>,
    /// Write a Chrome trace, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Print the time and GB/s of each fused group
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    job: JobFlags,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let graph = args.job.graph()?;
    let files = bindings::outputs(&graph, &args.output)?;
    let (job, mut profile) = (args.job.open(graph)?, Profile::new());
    let mut call = job.call();
    for file in &files {
        call.output(&file.name);
    }
    // One output that cannot be written must not leave the others behind.
    files
        .iter()
        .try_for_each(|file| check_format(&call, file))?;
    if args.profile {
        call.profile(&mut profile);
    }
    let outputs = call.run()?;
    drop(call);
    let source = job.inputs[0].path.to_string_lossy();
    for (file, (_, output)) in files.iter().zip(outputs.iter()) {
        write(file, output, &source)?;
    }
    if args.profile {
        console::note(profile);
    }
    Ok(())
}

fn check_format(call: &Call<'_>, file: &Binding) -> Result<(), Error> {
    let checked = match call.output_type(&file.name) {
        Ok((element, shape)) => (Format::of_name(&file.path).ok_or(Problem::ImageExtension))
            .and_then(|format| format.check(element, shape)),
        Err(Error::OutputKind { .. }) => {
            (ListFormat::of_name(&file.path).map(drop)).ok_or(Problem::ListExtension)
        }
        Err(error) => return Err(error),
    };
    Ok(checked.map_err(|problem| problem.at(&file.path))?)
}

fn write(file: &Binding, output: &Output, source: &str) -> Result<(), Error> {
    let _span = tracing::info_span!("write", name = file.name).entered();
    let label = Label {
        frame: 0,
        source,
        time: None,
    };
    match output {
        Output::Tensor(tensor) => pixgraph::write_image(&file.path, tensor),
        Output::List(list) => Ok(pixgraph_io::write_list(&file.path, label, list)?),
    }
}
