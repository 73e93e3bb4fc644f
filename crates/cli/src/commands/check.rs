//! `pixgraph check`

use pixgraph::{Error, Graph};

use crate::{console, job::JobFlags};

#[derive(clap::Args)]
#[command(override_usage = "pixgraph check <GRAPH> [--input <NAME=PATH>...] [OPTIONS]")]
#[command(after_help = "\
Examples:
  pixgraph check graphs/motion.ron
  pixgraph check graphs/motion.ron --input before=a.png --input after=b.png")]
pub struct Args {
    #[command(flatten)]
    job: JobFlags,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let graph = args.job.graph()?;
    if args.job.input.is_empty() {
        return console::print(declared_types(&graph)?);
    }
    console::print(args.job.open(graph)?.call().explain()?.shapes())
}

fn declared_types(graph: &Graph) -> Result<String, Error> {
    let rows = pixgraph_graph::check(graph)?.into_iter().map(|node| {
        let result = node
            .result
            .unwrap_or_else(|| "depends on the data".to_owned());
        [node.name, node.operator.to_owned(), result]
    });
    Ok(console::table(rows.collect()))
}
