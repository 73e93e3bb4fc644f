//! The first result of a new process: opening the device, parsing, planning, building and one run.

use std::{
    fs,
    io::{Write, stdout},
    path::{Path, PathBuf},
    time::Instant,
};

use anyhow::{Result, ensure};
use clap::Args;
use pixgraph::{Graph, Shape, read_image, write_image};
use serde::{Deserialize, Serialize};

use super::jobs::JOBS;
use crate::{
    bench::Bench,
    entrants::ours::{Engine, PIXGRAPH},
    results::Timing,
    settings::Settings,
    workload::Workload,
};

/// A process that opens a GPU takes the best part of a second.
const GPU_RUNS: usize = 3;

/// The flags of the new process.
#[derive(Args)]
pub struct FirstResult {
    /// It holds the graph and its inputs.
    #[arg(long)]
    folder: PathBuf,
    #[arg(long, value_delimiter = ',')]
    outputs: Vec<String>,
    #[command(flatten)]
    settings: Settings,
}

#[derive(Deserialize, Serialize)]
struct Start {
    device: String,
    seconds: f64,
    kernels_built: usize,
}

fn input_path(folder: &Path, number: usize) -> PathBuf {
    folder.join(format!("{number}.npy"))
}

impl FirstResult {
    /// Reads the files, and then times the rest.
    pub fn print(self) -> Result<()> {
        let text = fs::read_to_string(self.folder.join("graph.ron"))?;
        let paths = (0..).map(|number| input_path(&self.folder, number));
        let inputs = paths
            .take_while(|path| path.exists())
            .map(|path| Ok(read_image(path)?.into_tensor()));
        let inputs = inputs.collect::<Result<_>>()?;

        let start = Instant::now();
        let workload = Workload {
            graph: Graph::parse(&text)?,
            inputs,
            outputs: self.outputs,
        };
        workload.graph.check()?;
        let (engine, _) = Engine::open(&self.settings)?;
        let pipeline = engine.pipeline(&workload);
        let _outputs = workload.call(&pipeline).run()?;
        let seconds = start.elapsed().as_secs_f64();

        let kernels_built = engine.backend.kernels_built();
        writeln!(
            stdout(),
            "{}",
            serde_json::to_string(&Start {
                device: engine.backend.name().to_owned(),
                seconds,
                kernels_built
            })?
        )?;
        Ok(())
    }
}

/// Times the jobs on one frame of 640 x 480. On a GPU, one job with collectives stands for all.
pub fn run(bench: &Bench) -> Result<()> {
    let suits = |name: &str| match bench.machine.is_gpu {
        true => name == "edges",
        false => !name.starts_with("small/"),
    };
    for job in JOBS.iter().filter(|job| suits(job.name)) {
        bench.attempt(job.name, || {
            let workload = (job.make)(Shape::new(640, 480, job.shape.channels()))?;
            bench
                .record(job.name, time(bench, &workload)?, Vec::new())
                .map(drop)
        })?;
    }
    Ok(())
}

fn time(bench: &Bench, workload: &Workload) -> Result<Vec<Timing>> {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("graph.ron"), workload.graph.to_ron())?;
    for (number, input) in workload.inputs.iter().enumerate() {
        write_image(input_path(folder.path(), number), input)?;
    }
    let mut command = bench.settings.own_command("first-result")?;
    command
        .arg("--folder")
        .arg(folder.path())
        .args(["--outputs", &workload.outputs.join(",")]);
    command.env("PIXGRAPH_CACHE_DIR", folder.path().join("cache"));
    let mut starts = |name: &str, runs: usize| -> Result<Timing> {
        let (mut seconds, mut built) = (Vec::new(), 0);
        for _ in 0..runs {
            let output = command.output()?;
            ensure!(
                output.status.success(),
                "{}",
                String::from_utf8_lossy(&output.stderr).trim()
            );
            let start: Start = serde_json::from_slice(&output.stdout)?;
            ensure!(
                start.device == bench.engine.backend.name(),
                "the new process ran on {}",
                start.device
            );
            seconds.push(start.seconds);
            built = built.max(start.kernels_built);
        }
        let form = format!("{built} kernels built");
        Ok(Timing {
            form,
            kernels_built: Some(built),
            ..Timing::of(name, seconds)
        })
    };
    if !bench.machine.is_gpu {
        return Ok(vec![starts(PIXGRAPH, bench.settings.runs.get())?]);
    }
    let cold = starts("empty cache", 1)?;
    ensure!(
        cold.kernels_built > Some(0),
        "a run with an empty cache counted no builds"
    );
    Ok(vec![starts("cached", GPU_RUNS)?, cold])
}
