//! Whole graphs, beside the peers and the memory floor.

use std::thread;

use anyhow::{Context, Result};
use pixgraph::{Element, Shape};

use crate::{
    bench::Bench,
    entrants::{floor, ours::PIXGRAPH, python::Guests},
    inputs::{GREY_4K, GREY_1080, RGB_1080, micrograph, photos},
    workload::Workload,
};

/// A graph that users run, at the size that they run it.
pub struct Job {
    /// Its name.
    pub name: &'static str,
    /// The size of its inputs.
    pub shape: Shape,
    /// The graph, on inputs of any size.
    pub make: fn(Shape) -> Result<Workload>,
    cpu_peers: &'static [&'static str],
    /// With none, it is not timed on a GPU.
    gpu_peers: &'static [&'static str],
}

const OPENCV: &[&str] = &["opencv"];
const UMAT: &[&str] = &["umat"];
const CUDA: &[&str] = &["npp", "torch/fused", "torch/staged", "umat"];

/// The jobs.
pub const JOBS: &[Job] = &[
    Job {
        name: "peaks",
        shape: GREY_4K,
        make: |shape| peaks(shape, 0.5),
        cpu_peers: OPENCV,
        gpu_peers: CUDA,
    },
    Job {
        name: "small/peaks",
        shape: Shape::new(320, 240, 1),
        make: |shape| peaks(shape, 0.5),
        cpu_peers: OPENCV,
        gpu_peers: &[],
    },
    Job {
        name: "harris",
        shape: GREY_4K,
        make: |shape| Workload::of_nodes(r#""out": HarrisResponse(input: "a")"#, photos(shape, 1)?),
        cpu_peers: &[
            "opencv",
            "halide/hand",
            "halide/adams2019",
            "halide/mullapudi2016",
            "halide/li2018",
            "halide/anderson2021",
        ],
        gpu_peers: CUDA,
    },
    Job {
        name: "motion-boxes",
        shape: RGB_1080,
        make: |shape| Workload::shipped("motion-boxes", &["boxes"], photos(shape, 2)?),
        cpu_peers: OPENCV,
        gpu_peers: UMAT,
    },
    Job {
        name: "slam-features",
        shape: GREY_1080,
        make: |shape| Workload::shipped("slam-features", &["features"], photos(shape, 1)?),
        cpu_peers: OPENCV,
        gpu_peers: UMAT,
    },
    Job {
        name: "detector-input",
        shape: RGB_1080,
        make: |shape| Workload::shipped("detector-input", &["tensor"], photos(shape, 1)?),
        cpu_peers: OPENCV,
        gpu_peers: CUDA,
    },
    Job {
        name: "imagenet",
        shape: Shape::new(1600, 1200, 3),
        make: |shape| Workload::shipped("imagenet", &["tensor"], photos(shape, 1)?),
        cpu_peers: &["pillow"],
        gpu_peers: UMAT,
    },
    Job {
        name: "spots",
        shape: Shape::new(2048, 2048, 1),
        make: |shape| Workload::shipped("spots", &["spots"], vec![micrograph(shape)?]),
        cpu_peers: OPENCV,
        gpu_peers: UMAT,
    },
    Job {
        name: "edges",
        shape: GREY_1080,
        make: |shape| Workload::shipped("edges", &["edges"], photos(shape, 1)?),
        cpu_peers: OPENCV,
        gpu_peers: UMAT,
    },
];

/// The local peaks of the difference of two frames, scaled.
pub fn peaks(shape: Shape, factor: f64) -> Result<Workload> {
    let nodes = format!(
        r#""diff": AbsDiff(a: "a", b: "b"),
        "small": Scale(input: "diff", size: Factor({factor}), interpolation: Bilinear),
        "out": Nms(input: "small")"#
    );
    Workload::of_nodes(&nodes, photos(shape, 2)?)
}

impl Job {
    /// Whether it is timed on a GPU.
    pub fn suits_gpu(&self) -> bool {
        !self.gpu_peers.is_empty()
    }

    /// The graph on inputs of its own size.
    pub fn workload(&self) -> Result<Workload> {
        (self.make)(self.shape)
    }

    fn recipe(&self) -> &str {
        self.name.trim_start_matches("small/")
    }
}

/// Times each job.
pub fn run(bench: &Bench) -> Result<()> {
    if bench.machine.is_gpu {
        return on_gpu(bench);
    }
    (JOBS.iter()).try_for_each(|job| bench.attempt(job.name, || on_cpu(bench, job)))
}

fn on_cpu(bench: &Bench, job: &Job) -> Result<()> {
    let workload = job.workload()?;
    let mut ours = bench.ready(&bench.engine, &workload)?;
    let guests = bench.invite(job.cpu_peers, job.recipe(), &workload)?.wait();
    let (peers, absent) = guests.compared_with(ours.answers());
    let floor = floor::entrants(&workload.inputs, ours.output_bytes(), bench.machine.threads)?;
    let entrants = [ours.entrant(PIXGRAPH)?]
        .into_iter()
        .chain(floor)
        .chain(peers);
    bench.race(job.name, entrants.collect(), absent).map(drop)
}

/// Some peers compile for half a minute. So all get ready at once, and none is timed until all are idle.
fn on_gpu(bench: &Bench) -> Result<()> {
    let mut invited = Vec::new();
    for job in JOBS.iter().filter(|job| job.suits_gpu()) {
        bench.attempt(job.name, || {
            let frame = job.workload()?;
            let invitations = bench.invite(job.gpu_peers, job.recipe(), &frame)?;
            invited.push((job.name, frame.batched(bench.machine.batch)?, invitations));
            Ok(())
        })?;
    }
    if invited.is_empty() {
        return Ok(());
    }
    let copy = copy()?;
    let copier = bench.invite(&["cuda"], "copy", &copy)?;
    thread::scope(|scope| {
        for (_, workload, _) in &invited {
            let engine = &bench.engine;
            // This only fills the kernel cache. A failure comes again, and is reported, when it is timed.
            scope.spawn(move || drop(engine.compile(workload)));
        }
    });
    let ready: Vec<_> = (invited.into_iter())
        .map(|(name, workload, peers)| (name, workload, peers.wait()))
        .collect();
    let rate = copy_rate(bench, &copy.batched(bench.machine.batch)?, copier.wait())?;
    for (name, workload, guests) in ready {
        bench.attempt(name, || {
            let mut ours = bench.ready(&bench.engine, &workload)?;
            let (peers, absent) = guests.compared_with(ours.answers());
            let floor = floor::at_rate(ours.moved_bytes(), rate);
            let entrants = [ours.entrant(PIXGRAPH)?, floor].into_iter().chain(peers);
            bench.race(name, entrants.collect(), absent).map(drop)
        })?;
    }
    Ok(())
}

/// What gives a GPU's floor.
pub fn copy() -> Result<Workload> {
    let mut frame = pixgraph_cpu::image_zeros(Element::U32, GREY_4K)?;
    fastrand::Rng::with_seed(0).fill(frame.bytes_mut());
    Workload::of_nodes(r#""out": Convert(input: "a", dtype: U32)"#, vec![frame])
}

/// The bytes read and written in a second by the quicker of pixgraph's copy and CUDA's.
pub fn copy_rate(bench: &Bench, copy: &Workload, guests: Guests) -> Result<f64> {
    let mut ours = bench.engine.ready(copy)?;
    let bytes = ours.moved_bytes() as f64;
    let (peers, absent) = guests.compared_with(ours.answers());
    let entrants = [ours.entrant(PIXGRAPH)?].into_iter().chain(peers);
    let row = bench.race("copy", entrants.collect(), absent)?;
    let best = row.best(&[PIXGRAPH, "cuda"]).context("no copy was timed")?;
    Ok(bytes / (best.median_ms / 1e3))
}
