//! The suites. To add one, write a file with a `run`, and add it to [`SUITES`].
//!
//! For each row, `run` calls [`Bench::attempt`], makes [entrants](crate::race::Entrant), and gives them to
//! [`Bench::race`]. An entrant is a closure, or a Python peer: see `peers/serve.py`. A row is then printed,
//! saved, and written to any page with the marker `<!-- bench: cpu NAME -->`. Targets are in `targets.rs`.

mod auto;
mod batches;
mod cliffs;
mod drivers;
mod fusion;
mod growth;
mod jobs;
mod operators;
mod planning;
mod scaling;
pub mod start_up;
pub mod streams;
mod windows;

use anyhow::{Context, Result, ensure};

use crate::bench::Bench;

/// Workloads that answer one question.
pub struct Suite {
    /// What the command line calls it.
    pub name: &'static str,
    about: &'static str,
    devices: Devices,
    /// Times its workloads.
    pub run: fn(&Bench) -> Result<()>,
}

/// What a suite runs with.
#[derive(Clone, Copy, PartialEq)]
enum Devices {
    Cpu,
    Gpu,
    Both,
}

const SUITES: &[Suite] = &[
    Suite {
        name: "jobs",
        about: "whole graphs beside the peers and the memory floor",
        devices: Devices::Both,
        run: jobs::run,
    },
    Suite {
        name: "windows",
        about: "chains of small windows, beside the memory floor",
        devices: Devices::Gpu,
        run: windows::run,
    },
    Suite {
        name: "drivers",
        about: "the jobs and the chains of windows through CUDA, beside OpenCL",
        devices: Devices::Gpu,
        run: drivers::run,
    },
    Suite {
        name: "batches",
        about: "batches of crops that are new in every run, beside torchvision",
        devices: Devices::Gpu,
        run: batches::run,
    },
    Suite {
        name: "start-up",
        about: "the first result of a new process",
        devices: Devices::Both,
        run: start_up::run,
    },
    Suite {
        name: "operators",
        about: "each operator alone at 1080p, beside OpenCV, Pillow and fast_image_resize",
        devices: Devices::Cpu,
        run: operators::run,
    },
    Suite {
        name: "cliffs",
        about: "an odd width, three channels or an awkward factor, per byte moved",
        devices: Devices::Both,
        run: cliffs::run,
    },
    Suite {
        name: "fusion",
        about: "50 seeded random graphs, fused and unfused; --only seed/N takes any other",
        devices: Devices::Both,
        run: fusion::run,
    },
    Suite {
        name: "growth",
        about: "time per pixel, up to ten times 4K",
        devices: Devices::Cpu,
        run: growth::run,
    },
    Suite {
        name: "planning",
        about: "planning per node, up to 2,000 nodes",
        devices: Devices::Cpu,
        run: planning::run,
    },
    Suite {
        name: "scaling",
        about: "the jobs on 1, 2, 4 and more threads, up to --threads",
        devices: Devices::Cpu,
        run: scaling::run,
    },
    Suite {
        name: "streams",
        about: "a video and a folder through the program; 4K frames from the host to a GPU",
        devices: Devices::Both,
        run: streams::run,
    },
    Suite {
        name: "auto",
        about: "the device that `auto` picks, beside both, for frames from the host",
        devices: Devices::Gpu,
        run: auto::run,
    },
];

/// The suites of these names, or with none all that suit the device.
pub fn chosen(names: &[String], is_gpu: bool) -> Result<Vec<&'static Suite>> {
    let (other, flag) = if is_gpu {
        (Devices::Cpu, "cpu")
    } else {
        (Devices::Gpu, "opencl or cuda")
    };
    let suits = |suite: &Suite| suite.devices != other;
    if names.is_empty() {
        return Ok(SUITES.iter().filter(|suite| suits(suite)).collect());
    }
    let find = |name: &String| {
        let suite = SUITES.iter().find(|suite| suite.name == name);
        let suite = suite.with_context(|| format!("there is no suite `{name}`\n{}", help()))?;
        ensure!(
            suits(suite),
            "the suite `{name}` runs only with --device {flag}"
        );
        Ok(suite)
    };
    names.iter().map(find).collect()
}

/// A line for each suite.
pub fn help() -> String {
    let line = |suite: &Suite| format!("\n  {:<10} {}", suite.name, suite.about);
    SUITES
        .iter()
        .map(line)
        .fold("Suites:".to_owned(), |all, line| all + &line)
}
