//! Timing a pipeline on data that is already on its device.

use std::time::{Duration, Instant};

use crate::Device;

/// Fewer runs have no median worth the name.
const MIN_RUNS: usize = 3;
/// More runs only take memory.
const MAX_RUNS: usize = 1_000_000;

/// What [`Call::benchmark`](crate::Call::benchmark) measured.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Benchmark {
    /// The device that ran it. It is never `Auto`.
    pub device: Device,
    /// The median time of a run.
    pub median: Duration,
    /// The shortest.
    pub min: Duration,
    /// How many runs were timed.
    pub runs: usize,
    /// The time taken to plan it and build its kernels. It is about zero if an earlier call did that.
    pub compile: Duration,
}

impl Benchmark {
    pub(crate) fn measure<E>(
        mut rerun: impl FnMut() -> Result<(), E>,
        budget: Duration,
        device: Device,
        compile: Duration,
    ) -> Result<Self, E> {
        let began = Instant::now();
        // The first run touches fresh memory.
        rerun()?;
        let mut times = Vec::new();
        while times.len() < MIN_RUNS || (began.elapsed() < budget && times.len() < MAX_RUNS) {
            let start = Instant::now();
            rerun()?;
            times.push(start.elapsed());
        }
        times.sort_unstable();
        Ok(Self {
            device,
            median: times[times.len() / 2],
            min: times[0],
            runs: times.len(),
            compile,
        })
    }
}
