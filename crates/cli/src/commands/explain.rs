//! `pixgraph explain`

use crate::{console, job::JobFlags};

#[derive(clap::Args)]
#[command(override_usage = "pixgraph explain <GRAPH> --input <NAME=PATH>... [OPTIONS]")]
#[command(after_help = "\
Examples:
  pixgraph explain graphs/motion.ron --input before=a.png --input after=b.png --no-fuse
  pixgraph explain graphs/motion.ron -i before=a.png after=b.png --dot | dot -Tsvg > motion.svg")]
pub struct Args {
    /// Print JSON
    #[arg(long, group = "form")]
    json: bool,
    /// Print a drawing for Graphviz
    #[arg(long, group = "form")]
    dot: bool,
    /// Print the code that the device would run
    #[arg(long, group = "form")]
    source: bool,
    #[command(flatten)]
    job: JobFlags,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let explanation = args.job.open(args.job.graph()?)?.call().explain()?;
    console::print(match args {
        Args { json: true, .. } => explanation.to_json(),
        Args { dot: true, .. } => explanation.to_dot(),
        Args { source: true, .. } => explanation.source(),
        _ => explanation.to_string(),
    })
}
