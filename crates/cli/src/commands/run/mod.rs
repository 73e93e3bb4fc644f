//! `pixgraph run`. One picture is a stream of one frame.

mod clashes;
mod flow;
mod frame_files;
mod inputs;
mod progress;
mod resume;
mod same_file;
mod signals;
mod sinks;
mod stages;
mod targets;

use std::{ffi::OsString, path::PathBuf, sync::Arc};

use anyhow::bail;
use pixgraph::Pipeline;
use pixgraph_graph::catalogue;
use pixgraph_io::{Encoding, Sequence};

use self::{
    flow::Flow,
    inputs::Inputs,
    resume::{Record, Stamps},
    sinks::Sinks,
    stages::Stages,
    targets::Target,
};
use crate::{
    bindings::{self, Binding},
    console,
    encoding_flags::EncodingFlags,
    failure::Usage,
    job::JobFlags,
};

/// A camera or a pipe does not say how long it is. Taking it for minutes suits most.
const FRAMES_IF_UNKNOWN: u64 = 10_000;

#[derive(clap::Args)]
#[command(
    override_usage = "pixgraph run <GRAPH> --input <NAME=PATH>... --output <NAME=PATH>... [OPTIONS]"
)]
#[command(after_help = "\
An input is a picture, an array, a folder, a quoted glob, a video, or - for Y4M on stdin.
An output may hold {stem}, {name}, {dir}, {frame} or {frame:06}, or be a video, or - for stdout.

Examples:
  pixgraph run graphs/motion.ron --input before=a.png --input after=b.png --output motion.png
  pixgraph run graphs/motion.ron -i before=a.png after=b.png -o motion.npy --set floor=40 --profile
  pixgraph run graphs/imagenet.ron -i 'photos/**/*.jpg' -o 'tensors/{dir}/{stem}.npy' --resume
  pixgraph run graphs/watch.ron -i street.mp4 -o boxes=boxes.jsonl drawn=boxes.mp4 --preset veryfast")]
pub struct Args {
    /// Where an output goes. NAME= may be left out if the graph has only one. Others are not computed
    #[arg(short, long, value_name = "NAME=PATH", num_args = 1.., required = true)]
    output: Vec<OsString>,
    /// Keep what an earlier run finished, and do the rest
    #[arg(long)]
    resume: bool,
    /// Write a Chrome trace, for Perfetto
    #[arg(long, value_name = "FILE.json")]
    pub trace: Option<PathBuf>,
    /// Print the time and GB/s of each fused group, and which stage holds a stream up
    #[arg(long)]
    profile: bool,
    #[command(flatten)]
    job: JobFlags,
    #[command(flatten)]
    encoding: EncodingFlags,
}

pub fn execute(args: &Args) -> anyhow::Result<()> {
    let graph = args.job.graph()?;
    let outputs = bindings::outputs(&graph, &args.output)?;
    let stages = Arc::new(Stages::start());
    let mut inputs = Inputs::open(&args.job, &graph)?;
    let targets = targets::of(&outputs, &inputs)?;
    clashes::check(
        &targets,
        &inputs,
        args.job.graph_path(),
        args.trace.as_deref(),
    )?;
    let stateless = catalogue::stateful_node(&graph).is_none();
    let video = args.encoding.options(inputs.lead());
    let encodes = |output: &Binding| Sequence::is_compressed(&output.path);
    if video.encoding != Encoding::default() && !outputs.iter().any(encodes) {
        bail!(Usage(
            "--codec, --crf and --preset are for compressed video, such as .mp4 or .mkv, and no output is one".to_owned()
        ));
    }
    let (stamps, mut text) = (Arc::new(Stamps::new(&inputs, stateless)), graph.to_ron());
    let (seed, epoch) = (args.job.seed, args.job.epoch);
    if (seed, epoch) != (0, 0) {
        text += &format!("seed {seed}, epoch {epoch}");
    }

    let frames = inputs.lead().frames().unwrap_or(FRAMES_IF_UNKNOWN);
    let pipeline =
        Pipeline::new(graph, args.job.options().expected_runs(frames))?.seeded(seed, epoch, 0);
    let stills = inputs.take_stills()?;
    let mut call = pipeline.call();
    stills
        .iter()
        .for_each(|(name, frame)| _ = call.input(name, frame));
    outputs
        .iter()
        .for_each(|output| _ = call.output(&output.name));
    let engine = call.stream()?.into_engine();
    if args.profile {
        engine.start_profile();
    }

    let (is_stream, decodes_files) = (inputs.lead().is_stream(), inputs.has_files());
    let with_record = |(target, output): (Target, &Binding)| {
        let video = Sequence::is_video(&output.path).then(|| format!("{video:?}"));
        let recipe = (&text, &output.name, format!("{:?}", args.job.video), video);
        let path = match &target {
            _ if target.is_stdout() || !is_stream => None,
            Target::Each(_) => Some(&*output.path),
            Target::All(path) => Some(&**path),
        };
        let record = Record::open(path, recipe, stamps.clone(), args.resume);
        (target, record)
    };
    let targets = targets.into_iter().zip(&outputs).map(with_record).collect();
    let keeps_times = args.job.video.fps.is_none();
    let sinks = Sinks::open(targets, inputs.lead(), video, keeps_times, args.resume)?;
    let ran = Flow::new(&engine, sinks, &stages, stateless).run(inputs);
    if args.profile {
        let workload = engine.workload();
        console::note(&workload.profile);
        if is_stream {
            console::note(stages.report(&workload, decodes_files));
        }
    }
    ran
}
