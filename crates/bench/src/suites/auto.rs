//! Whether `auto` picks the quicker device for a long run of frames that come from the host.

use anyhow::Result;
use pixgraph::{Device, Options, Pipeline};

use super::jobs::JOBS;
use crate::{bench::Bench, entrants::ours};

/// Enough that the time to start a GPU does not count.
const FRAMES: u64 = 1_000_000;

/// Times one frame of each job on each device, transfers included.
pub fn run(bench: &Bench) -> Result<()> {
    let devices = [
        ("auto", Device::Auto),
        ("cpu", Device::Cpu),
        ("gpu", bench.engine.device),
    ];
    for job in JOBS {
        bench.attempt(job.name, || {
            let workload = job.workload()?;
            let entrant = |(name, device)| {
                let options = Options::new()
                    .device(device)
                    .threads(bench.machine.threads)
                    .expected_runs(FRAMES);
                ours::called(
                    name,
                    &workload,
                    Pipeline::new(workload.graph.clone(), options)?,
                )
            };
            let entrants = devices.into_iter().map(entrant).collect::<Result<_>>()?;
            bench.race(job.name, entrants, Vec::new()).map(drop)
        })?;
    }
    Ok(())
}
