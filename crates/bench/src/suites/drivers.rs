//! The same workloads through both drivers of one NVIDIA GPU.

use anyhow::{Result, ensure};
use pixgraph::Device;

use super::{jobs::JOBS, windows};
use crate::{bench::Bench, entrants::ours::Engine, workload::Workload};

/// Times the jobs and the chains of windows. With a device of OpenCL there is nothing to compare.
pub fn run(bench: &Bench) -> Result<()> {
    let Device::CudaAt(number) = bench.engine.device else {
        return Ok(());
    };
    let (opencl, info) = Engine::gpu(Device::OpenClAt(number))?;
    ensure!(
        bench.machine.device.starts_with(&info.name),
        "opencl:{number} is another device, {}",
        info.name
    );
    let race = |name: &str, frame: &dyn Fn() -> Result<Workload>| {
        bench.attempt(name, || {
            let workload = frame()?.batched(bench.machine.batch)?;
            let mut first = bench.ready(&bench.engine, &workload)?;
            let mut second = bench.ready(&opencl, &workload)?;
            let entrants = vec![first.entrant("cuda")?, second.entrant("opencl")?];
            bench.race(name, entrants, Vec::new()).map(drop)
        })
    };
    for job in JOBS.iter().filter(|job| job.suits_gpu()) {
        race(job.name, &|| job.workload())?;
    }
    (windows::CHAINS.iter()).try_for_each(|&(name, nodes)| race(name, &|| windows::workload(nodes)))
}
