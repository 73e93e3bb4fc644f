//! `pixgraph bench`

use std::time::Duration;

use serde_json::json;

use crate::{console, job::JobFlags};

#[derive(clap::Args)]
#[command(override_usage = "pixgraph bench <GRAPH> --input <NAME=PATH>... [OPTIONS]")]
#[command(after_help = "\
A run is the whole graph, waited for, with no file work. They take about a second in all.

Example:
  pixgraph bench graphs/motion.ron --input before=a.png --input after=b.png --device opencl")]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    job: JobFlags,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let job = args.job.open(args.job.graph()?)?;
    let timed = job.call().benchmark(Duration::from_secs(1))?;
    let milliseconds = |time: Duration| time.as_nanos() as f64 / 1e6;
    let [median, min, compile] = [timed.median, timed.min, timed.compile].map(milliseconds);
    let (device, runs) = (timed.device.to_string(), timed.runs);
    if args.json {
        return console::print(json!({
            "device": device, "median_ms": median, "min_ms": min, "runs": runs, "compile_ms": compile,
        }));
    }
    console::print(format_args!(
        "{device}: median {median:.4} ms, fastest {min:.4} ms, over {runs} runs; compiled in {compile:.1} ms"
    ))
}
