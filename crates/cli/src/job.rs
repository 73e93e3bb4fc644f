//! The flags that every command on a pipeline shares, and what they open.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use pixgraph::{
    Call, Device, Error, Frame, Graph, Options, ParamValue, Pipeline,
    internal::{source_options, suits_gpu_decoding},
};
use pixgraph_io::{Problem, Reader, Source};

use crate::{
    bindings::{self, Binding},
    failure::Usage,
    limits::LimitFlags,
    video_flags::VideoFlags,
};

#[derive(clap::Args)]
pub struct JobFlags {
    // It must come before `--input`, which would take it for one more value. Each command's usage says so.
    /// The pipeline file
    graph: PathBuf,
    /// The data of an input. NAME= may be left out if the graph has only one
    #[arg(short, long, value_name = "NAME=PATH", num_args = 1..)]
    pub input: Vec<OsString>,
    /// Replace the default of a parameter, as in floor=25 or "m=[[1,0,0],[0,1,0]]"
    #[arg(long, value_name = "NAME=VALUE", value_parser = setting)]
    set: Vec<(String, ParamValue)>,
    /// What random parameters and nodes draw by. The files of a folder and the frames of a video count from 0
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    /// Each epoch has other draws
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub epoch: u64,
    /// auto, cpu, opencl, opencl:N, cuda, cuda:N or reference. Each gives the same bytes
    #[arg(long, default_value = "auto")]
    device: Device,
    /// CPU threads [default: one for each core]
    #[arg(long, value_name = "N")]
    threads: Option<usize>,
    /// Run each node alone, and store its result
    #[arg(long)]
    no_fuse: bool,
    /// Let a device that flushes denormals run float graphs, though its bytes may differ
    #[arg(long)]
    allow_flushed_denormals: bool,
    #[command(flatten)]
    pub video: VideoFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

fn setting(text: &str) -> Result<(String, ParamValue), String> {
    let (name, value) = (text.rsplit_once('=')).ok_or("write NAME=VALUE, as in floor=25")?;
    let value = value.parse().map_err(|error| format!("{error}"))?;
    Ok((name.to_owned(), value))
}

impl JobFlags {
    /// The graph, with the parameters that were set.
    pub fn graph(&self) -> anyhow::Result<Graph> {
        let loaded = Graph::load_with_limits(&self.graph, self.limits.of_graph());
        let mut graph = loaded.map_err(Error::from)?;
        for (name, value) in &self.set {
            (graph.set_param(name, value.clone()))
                .map_err(|error| Usage(format!("--set: {error}")))?;
        }
        Ok(graph)
    }

    pub fn options(&self) -> Options {
        let options = Options::new()
            .device(self.device)
            .threads(self.threads.unwrap_or(0))
            .fuse(!self.no_fuse)
            .allow_flushed_denormals(self.allow_flushed_denormals);
        self.limits.apply(options)
    }

    pub fn graph_path(&self) -> &Path {
        &self.graph
    }

    pub fn reader(&self) -> Reader {
        Reader::new(self.limits.of_files())
    }

    /// Opens the picture or the stream of an input.
    pub fn source(&self, graph: &Graph, input: &Binding) -> Result<Source, Error> {
        let _span = tracing::info_span!("read", name = input.name).entered();
        let declared = graph.inputs().find(|(name, _)| *name == input.name);
        let declared = declared.expect("each binding names an input").1;
        let mut options = source_options(graph, declared, self.video.options());
        let is_gpu = matches!(
            self.device,
            Device::OpenCl | Device::OpenClAt(_) | Device::Cuda | Device::CudaAt(_)
        );
        options.keeps_jpegs = is_gpu && suits_gpu_decoding(declared);
        Ok(Source::open(&input.path, &options, &self.reader())?)
    }

    /// Opens the device, and reads the first frame of each input.
    pub fn open(&self, graph: Graph) -> anyhow::Result<Job> {
        let inputs = bindings::inputs(&graph, &self.input)?;
        let pipeline = Pipeline::new(graph, self.options())?.seeded(self.seed, self.epoch, 0);
        let reader = self.reader();
        let read = |input: &Binding| {
            let first = self.source(pipeline.graph(), input)?.next(&reader);
            let first = first.unwrap_or_else(|| Err(Problem::NoFrames.at(&input.path)))?;
            Ok::<_, Error>(Frame::from_pixels(first.load(&reader)?))
        };
        let frames = inputs.iter().map(read).collect::<Result<_, _>>()?;
        Ok(Job {
            pipeline,
            inputs,
            frames,
        })
    }
}

/// A pipeline with a frame for each input.
pub struct Job {
    pipeline: Pipeline,
    pub inputs: Vec<Binding>,
    frames: Vec<Frame>,
}

impl Job {
    pub fn call(&self) -> Call<'_> {
        let mut call = self.pipeline.call();
        for (input, frame) in self.inputs.iter().zip(&self.frames) {
            call.input(&input.name, frame);
        }
        call
    }
}
