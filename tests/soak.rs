//! Runs pipelines for a long time, prints the resident memory, and fails if that grows. For Linux.
//!
//! It needs no files, so it can be copied to a machine with a GPU.
#![forbid(unsafe_code)]

use std::{env, error::Error, fs, ops::Range, process::ExitCode, thread, time::Instant};

use fastrand::Rng;
use pixgraph::{Device, Element, Frame, Graph, Options, Outputs, Pipeline, Shape, Tensor, View};
use pixgraph_tests::random_image;

const USAGE: &str =
    "usage: pixgraph-soak [--device DEVICE] [--frames N] [--runs N] [--cycles N] [--calls N]";
const THREADS: usize = 8;
/// More than a pipeline keeps plans for.
const SIZES: usize = 40;
/// A phase is measured after each of this many equal parts.
const PARTS: usize = 10;
/// Pools and caches fill during the first parts.
const WARM_PARTS: usize = 3;
const ALLOWED_GROWTH_MIB: f64 = 8.0;

type Outcome<T = ()> = Result<T, Box<dyn Error + Send + Sync>>;

/// Stages, state and a list. The offset is part of a kernel, so each new one is compiled.
fn graph(offset: usize) -> Outcome<Graph> {
    let (dx, dy) = (offset % 16, offset / 16 % 64);
    Ok(Graph::parse(&format!(
        r#"Pipeline(
            inputs: {{ "frame": Image() }},
            nodes: {{
                "soft": Gaussian(input: "frame", size: 3),
                "average": RunningAverage(input: "soft", alpha: 0.25),
                "change": Expr(inputs: {{"a": "average", "f": "frame"}}, formula: "abs(f[{dx},{dy}] - a)", dtype: U8),
                "peaks": Nms(input: "change"),
                "points": Points(input: "peaks", limit: 10),
            }},
            outputs: ["peaks", "points"],
        )"#
    ))?)
}

fn frame(size: usize) -> Tensor {
    random_image(
        size as u64,
        Element::U8,
        Shape::new(64 + size, 48, 1),
        false,
    )
}

fn run(pipeline: &Pipeline, frame: &Tensor) -> Outcome<Outputs> {
    Ok(pipeline.call().input("frame", frame).run()?)
}

fn reference(graph: Graph) -> Outcome<Pipeline> {
    Ok(Pipeline::new(
        graph,
        Options::new().device(Device::Reference),
    )?)
}

fn require_same(found: &Outputs, expected: &Outputs) -> Outcome {
    (found == expected)
        .then_some(())
        .ok_or_else(|| "a result is not the reference's".into())
}

fn resident_mib() -> Outcome<f64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmRSS:"));
    let kib: f64 = line
        .ok_or("no VmRSS")?
        .trim_end_matches("kB")
        .trim()
        .parse()?;
    Ok(kib / 1024.0)
}

/// Does `count` steps, and tells whether the memory stayed level.
fn phase(
    name: &str,
    count: usize,
    mut steps: impl FnMut(Range<usize>) -> Outcome,
) -> Outcome<bool> {
    let (started, mut resident) = (Instant::now(), Vec::new());
    print!("{count} {name}, MiB:");
    for part in 0..PARTS {
        steps(count * part / PARTS..count * (part + 1) / PARTS)?;
        resident.push(resident_mib()?);
        print!(" {:.1}", resident[part]);
        std::io::Write::flush(&mut std::io::stdout())?;
    }
    let growth = resident[PARTS - 1] - resident[WARM_PARTS - 1];
    println!("; grew {growth:.1} once warm; {:.0?}", started.elapsed());
    Ok(growth < ALLOWED_GROWTH_MIB)
}

fn stream(options: &Options, frames: usize) -> Outcome<bool> {
    let mut stream = Pipeline::new(graph(0)?, options.clone())?.call().stream()?;
    let frame = frame(0);
    phase("frames of one stream", frames, |steps| {
        for _ in steps {
            let ready = stream.push([Frame::from(frame.clone())]);
            ready
                .into_iter()
                .try_for_each(|outputs| outputs.map(drop))?;
        }
        Ok(stream
            .flush()
            .into_iter()
            .try_for_each(|outputs| outputs.map(drop))?)
    })
}

fn threads(options: &Options, runs: usize) -> Outcome<bool> {
    let (pipeline, reference) = (
        Pipeline::new(graph(1)?, options.clone())?,
        reference(graph(1)?)?,
    );
    let frames: Vec<_> = (0..SIZES).map(frame).collect();
    let expected = frames.iter().map(|frame| run(&reference, frame));
    let expected = expected.collect::<Outcome<Vec<_>>>()?;
    let step = |number: usize| {
        let size = number / 64 % SIZES;
        require_same(&run(&pipeline, &frames[size])?, &expected[size])
    };
    phase("runs of one pipeline on 8 threads", runs, |steps| {
        thread::scope(|scope| {
            let shares = (0..THREADS).map(|first| steps.clone().skip(first).step_by(THREADS));
            let callers: Vec<_> = shares
                .map(|mut share| scope.spawn(move || share.try_for_each(step)))
                .collect();
            callers
                .into_iter()
                .try_for_each(|caller| caller.join().expect("a run does not panic"))
        })
    })
}

fn cycles(options: &Options, cycles: usize) -> Outcome<bool> {
    let frame = frame(0);
    phase(
        "pipelines compiled, run and dropped",
        cycles,
        |mut steps| {
            steps.try_for_each(|number| {
                let found = run(&Pipeline::new(graph(number)?, options.clone())?, &frame)?;
                require_same(&found, &run(&reference(graph(number)?)?, &frame)?)
            })
        },
    )
}

/// Hardly two calls have the same sizes and values. Every hundredth is a batch of ten unlike items.
fn changing(options: &Options, calls: usize) -> Outcome<bool> {
    let graph = Graph::parse(
        r#"Pipeline(
            inputs: { "frame": Image() },
            params: { "x": 0, "width": 9, "sigma": 1, "fill": 0 },
            nodes: {
                "part": Crop(input: "frame", x: "$x", y: 0, width: "$width", height: 20),
                "small": Scale(input: "part", size: Exact(12, 12)),
                "soft": Gaussian(input: "small", size: 3, sigma: "$sigma", border: Constant("$fill")),
            },
            outputs: ["soft"],
        )"#,
    )?;
    let pipeline = Pipeline::new(graph, options.clone())?;
    let (samples, mut rng) = (vec![7u8; 600 * 400], Rng::with_seed(0));
    let mut step = |number: usize| {
        let shape = Shape::new(rng.usize(400..600), rng.usize(20..400), 1);
        let mut call = pipeline.call();
        call.input("frame", View::with_row_stride(&samples, shape, 600)?)
            .param("x", rng.usize(..100))
            .param("sigma", 0.3 + rng.f64())
            .param("fill", rng.u8(..));
        match number % 100 {
            0 => call.param_each("width", [(); 10].map(|()| rng.usize(1..300))),
            _ => call.param("width", rng.usize(1..300)),
        };
        Ok(call.run().map(drop)?)
    };
    phase("calls with new sizes and values", calls, |mut steps| {
        steps.try_for_each(&mut step)
    })
}

fn soak() -> Outcome {
    let (mut device, mut counts) = (Device::Cpu, [1_000_000, 1_000_000, 200, 1_000_000]);
    let mut arguments = env::args().skip(1);
    while let Some(flag) = arguments.next() {
        let value = arguments.next().ok_or(USAGE)?;
        match &*flag {
            "--device" => device = value.parse()?,
            "--frames" => counts[0] = value.parse()?,
            "--runs" => counts[1] = value.parse()?,
            "--cycles" => counts[2] = value.parse()?,
            "--calls" => counts[3] = value.parse()?,
            _ => return Err(USAGE.into()),
        }
    }
    let (options, mut is_level) = (Options::new().device(device), true);
    for (phase, count) in [stream, threads, cycles, changing].into_iter().zip(counts) {
        is_level &= count == 0 || phase(&options, count)?;
    }
    is_level
        .then_some(())
        .ok_or_else(|| "the memory grew".into())
}

fn main() -> ExitCode {
    match soak() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}
